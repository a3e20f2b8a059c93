"""qdel, qhold, qrls, qsig and qrerun, and what they say of each job."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from llview_tui.backends.abilities.control import Control, Refusal
from llview_tui.backends.pbs.backend import PbsBackend
from llview_tui.backends.pbs.server import ENVIRONMENT, Server
from llview_tui.backends.pbs.values import NO_ANSWER
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import decode, one_line
from llview_tui.model.actions import Action, Reach, Request
from llview_tui.model.address import Address, address_of, tasks_of
from llview_tui.model.idset import IdSet
from llview_tui.model.status import JobStatus

_COMMANDS = {
    Action.CANCEL: ["qdel"],
    Action.HOLD: ["qhold"],
    Action.RELEASE: ["qrls"],
    Action.SUSPEND: ["qsig", "-s", "suspend"],
    Action.RESUME: ["qsig", "-s", "resume"],
    Action.REQUEUE: ["qrerun"],
}
_HOLDING = (Action.HOLD, Action.RELEASE)
_MOST_OPERANDS = 200
#: Torque copies the value of -t into 1,024 bytes.
_MOST_SPANS = 40
_ABOUT_A_JOB = re.compile(r"q\w+: (.*) ([0-9]+)(?:\[([0-9,:-]*)\])?(?:\.[\w.-]+)?(?:@\S+)?")
_NEVER_REQUEUED = re.compile(
    "Unknown Job|has finished|invalid for|not rerunn?able|Unauthorized", re.IGNORECASE
)


class _Call(NamedTuple):
    arguments: list[str]
    meant: list[Address]


class PbsControl(Control):
    def __init__(self, backend: PbsBackend) -> None:
        self._backend = backend

    async def act(self, request: Request, addresses: Sequence[Address]) -> list[Refusal]:
        if request.action is Action.SIGNAL and request.reach is not Reach.ALL:
            return [Refusal(one, "PBS cannot signal only a part of a job") for one in addresses]
        server = await self._backend.server()
        refusals = [Refusal(one, "it is no id of PBS") for one in addresses if not _is_id(one)]
        addresses = list(filter(_is_id, addresses))
        if request.action in _HOLDING and not server.torque:
            partial = await self._not_all_that_wait(addresses)
            why = "PBS holds and releases only all the waiting tasks of an array together"
            refusals += (Refusal(one, why) for one in addresses if one.family in partial)
            addresses = [one for one in addresses if one.family not in partial]
        command = _COMMANDS.get(request.action, ["qsig", "-s", request.signal])
        calls = list(self._calls(server, request.action, addresses))
        for at, call in enumerate(calls):
            try:
                result = await self._backend.commands.run([*command, *call.arguments], ENVIRONMENT)
            except LlviewError as error:
                refusals += (Refusal(one, error.cause, doubtful=True) for one in call.meant)
                rest = (one for later in calls[at + 1 :] for one in later.meant)
                return [*refusals, *(Refusal(one, f"not tried: {error.cause}") for one in rest)]
            said = decode(result.stderr + b"\n" + result.stdout)
            refusals += parse_refusals(said, result.exit_code, call.meant)
        return refusals

    async def _not_all_that_wait(self, addresses: Sequence[Address]) -> set[str]:
        """The arrays of which a hold on the whole would reach more tasks than are given."""
        families = list({one.family: None for one in addresses if one.tasks})
        jobs = (await self._backend.find(families, fresh=True)).items
        waiting = [address_of(job) for job in jobs if job.status is JobStatus.PENDING]
        return {
            family
            for family in families
            if tasks_of(one for one in waiting if one.family == family)
            - tasks_of(one for one in addresses if one.family == family)
        }

    def _calls(
        self, server: Server, action: Action, addresses: Sequence[Address]
    ) -> Iterator[_Call]:
        operands: list[tuple[str, Address]] = []
        for address in addresses:
            family, tasks = address.family, address.tasks
            if tasks is None:
                whole = "" if family in self._backend.arrays else None
                operands.append((server.operand(family, whole), address))
            elif not server.torque and action in _HOLDING:
                operands.append((server.operand(family, ""), address))
            elif server.torque and len(tasks) > 1 and action in (Action.CANCEL, *_HOLDING):
                for part in _parts(tasks, _MOST_SPANS):
                    arguments = ["-t", str(part), server.operand(family, "")]
                    yield _Call(arguments, [Address(family, part)])
            else:
                # Only OpenPBS reads a range within an id.
                parts = (IdSet([one]) for one in tasks) if server.torque else _parts(tasks, 1)
                operands += ((server.operand(family, str(p)), Address(family, p)) for p in parts)
        for start in range(0, len(operands), _MOST_OPERANDS):
            some = operands[start : start + _MOST_OPERANDS]
            yield _Call([operand for operand, _ in some], [address for _, address in some])


def _is_id(address: Address) -> bool:
    """To Torque's qdel, `all` is every job."""
    return address.family.partition(".")[0].isdecimal() and not address.component


def _parts(tasks: IdSet, spans_each: int) -> Iterator[IdSet]:
    """The highest first, since those wait, and would start in the place of cancelled ones."""
    spans = list(tasks.spans())[::-1]
    for start in range(0, len(spans), spans_each):
        yield IdSet.from_spans(spans[start : start + spans_each])


def parse_refusals(said: str, exit_code: int, meant: Sequence[Address]) -> list[Refusal]:
    refusals: list[Refusal] = []
    general = []
    for line in filter(None, map(str.strip, said.splitlines())):
        about = _ABOUT_A_JOB.fullmatch(line)
        if about and (named := list(_named(about[2], about[3], meant))):
            refusals += (_refusal(one, about[1]) for one in named)
        else:
            general.append(line)
    if exit_code and (not refusals or any("connect" in line for line in general)):
        words = one_line("\n".join(general)) or f"exit status {exit_code}"
        told = {one.address for one in refusals}
        # Of several, some may have been done before the failure.
        unsure = len(meant) > 1 and (bool(refusals) or "connect" not in words)
        refusals += (_refusal(one, words, unsure) for one in meant if one not in told)
    return refusals


def _named(number: str, tasks: str | None, meant: Sequence[Address]) -> Iterator[Address]:
    for address in meant:
        if address.family.partition(".")[0] != number:
            continue
        if not (tasks and address.tasks and re.fullmatch("[0-9]{1,18}(-[0-9]{1,18})?", tasks)):
            yield address
            continue
        first, _, last = tasks.partition("-")
        if both := address.tasks & IdSet.from_spans([(int(first), int(last or first) + 1)]):
            yield address._replace(tasks=both)


def _refusal(address: Address, words: str, unsure: bool = False) -> Refusal:
    doubtful = unsure or bool(NO_ANSWER.search(words))
    return Refusal(address, one_line(words), bool(_NEVER_REQUEUED.search(words)), doubtful)
