"""scancel and scontrol, and what they say of each job.

scancel's filters are never used: with --state, 22.05 cancels all of an array's waiting tasks when
it is given only some of them.
"""

import contextlib
import re
from collections.abc import Iterator, Sequence

from llview_tui.backends.abilities.control import Control, Refusal
from llview_tui.backends.slurm.backend import UNKNOWN_JOB, SlurmBackend
from llview_tui.base.text import decode, one_line
from llview_tui.model.actions import Action, Reach, Request
from llview_tui.model.address import Address

_ID = r"(?P<id>[0-9]+(?:[_+][][0-9,%:*-]+?)?)"
_ABOUT_A_JOB = (
    re.compile(rf"scancel: error: Kill job error on job (?:step )?id {_ID}: (?P<words>.*)"),
    re.compile(rf"(?P<words>.*) for job {_ID}"),
    re.compile(rf"{_ID}: (?P<words>.*)"),
)
#: scancel reports a job that is gone only with --verbose, which brings other lines too.
_CHATTER = re.compile(r"scancel: (?!error|fatal)|slurm_suspend error: No error")
_REACH = {Reach.ALL: ["--full"], Reach.SCRIPT: ["--batch"], Reach.STEPS: []}
_NEVER_REQUEUED = re.compile(f"{UNKNOWN_JOB}|presently disabled|Only batch jobs")
_NO_ANSWER = re.compile("timed out|Zero Bytes|receive failure")


class SlurmControl(Control):
    def __init__(self, backend: SlurmBackend) -> None:
        self._commands, self._env = backend.commands, backend.env

    async def act(self, request: Request, addresses: Sequence[Address]) -> list[Refusal]:
        result = await self._commands.run([*_command(request), *map(str, addresses)], self._env)
        said = decode(result.stderr + b"\n" + result.stdout)
        return parse_refusals(said, result.exit_code, addresses)


def _command(request: Request) -> list[str]:
    match request.action:
        case Action.CANCEL:
            return ["scancel", "--verbose"]
        case Action.SIGNAL:
            return ["scancel", "--verbose", f"--signal={request.signal}", *_REACH[request.reach]]
    return ["scontrol", request.action.value]


def parse_refusals(said: str, exit_code: int, addresses: Sequence[Address]) -> list[Refusal]:
    refusals: list[Refusal] = []
    general = []
    for line in said.splitlines():
        if about := _about_a_job(line.strip()):
            address, words = about
            if words != "No error":
                refusals += (_refusal(one, words) for one in _meant(address, addresses))
        elif not _CHATTER.match(line):
            general.append(line)
    if exit_code and not refusals:
        words = one_line("\n".join(general)) or f"exit status {exit_code}"
        return [_refusal(address, words) for address in addresses]
    return refusals


def _about_a_job(line: str) -> tuple[Address, str] | None:
    for pattern in _ABOUT_A_JOB:
        if found := pattern.fullmatch(line):
            with contextlib.suppress(ValueError):
                return Address.parse(found["id"]), found["words"]
    return None


def _meant(named: Address, addresses: Sequence[Address]) -> Iterator[Address]:
    """Slurm may name some of the tasks that it was given, or the whole of their array."""
    for address in addresses:
        if address.family != named.family:
            continue
        if address.tasks is not None and named.tasks is not None:
            if tasks := address.tasks & named.tasks:
                yield address._replace(tasks=tasks)
        elif address.component == named.component or not (address.component and named.component):
            yield address


def _refusal(address: Address, words: str) -> Refusal:
    return Refusal(
        address,
        one_line(words),
        bool(_NEVER_REQUEUED.search(words)),
        bool(_NO_ANSWER.search(words)),
    )
