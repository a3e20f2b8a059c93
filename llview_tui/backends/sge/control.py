"""qdel, qhold, qrls and qmod, and what they say of each job.

Their exit status tells little: qmod succeeds when it refuses a requeue.
"""

import re
from collections.abc import Iterator, Sequence

from llview_tui.backends.abilities.control import Control, Refusal
from llview_tui.backends.sge.backend import ENVIRONMENT, SgeBackend
from llview_tui.backends.sge.values import JOB_NUMBER, NO_ANSWER, native_ids
from llview_tui.base.text import decode, one_line
from llview_tui.model.actions import Action, Request
from llview_tui.model.address import Address, address_of, by_family, tasks_of, with_tasks
from llview_tui.model.elements import Job
from llview_tui.model.idset import IdSet
from llview_tui.model.status import JobStatus

#: qmod's plain -s and -r would also take a queue of that name.
_COMMANDS = {
    Action.CANCEL: ["qdel"],
    Action.HOLD: ["qhold"],
    Action.RELEASE: ["qrls"],
    Action.SUSPEND: ["qmod", "-sj"],
    Action.RESUME: ["qmod", "-usj"],
    Action.REQUEUE: ["qmod", "-rj"],
}
_CLEAR_ERROR = ["qmod", "-cj"]
_DONE = re.compile(
    "has deleted|has registered|already in deletion|^modified hold|- (un)?suspended job"
    "|is already (un)?suspended|^Pushed rescheduling|cleared error state"
)
_JOB = re.compile(
    r'(?:job|tasks?) "?([0-9]{1,10})(?:(?:\.|"? task "?)([0-9]+(?:-[0-9]+(?::[0-9]+)?)?))?',
    re.IGNORECASE,
)
_NEVER_REQUEUED = re.compile("not rerunable|not restartable|does not exist|invalid queue or job")


class SgeControl(Control):
    def __init__(self, backend: SgeBackend) -> None:
        self._backend = backend

    async def act(self, request: Request, addresses: Sequence[Address]) -> list[Refusal]:
        # Anything else would be taken for a name, a pattern or an option.
        valid = [one for one in addresses if JOB_NUMBER.fullmatch(one.family)]
        refusals = [Refusal(one, "it is not a job's id") for one in addresses if one not in valid]
        if not valid:
            return refusals
        if request.action is Action.CANCEL:
            return refusals + await self._cancel(valid)
        if request.action is Action.RELEASE:
            return refusals + await self._release(valid)
        return refusals + await self._run(_COMMANDS[request.action], valid)

    async def _run(self, command: Sequence[str], addresses: Sequence[Address]) -> list[Refusal]:
        if not (ids := [id for one in addresses for id in native_ids(one.family, one.tasks)]):
            return []
        result = await self._backend.commands.run([*command, *ids], ENVIRONMENT)
        said = decode(result.stdout + b"\n" + result.stderr)
        return parse_refusals(said, result.exit_code, addresses)

    async def _cancel(self, addresses: Sequence[Address]) -> list[Refusal]:
        backend = self._backend
        cluster, listed = await backend.identity(), backend.departures.listed
        # Another process may read a job's record before qdel has answered us.
        intent = backend.cancels.note(cluster, addresses)
        refusals = await self._run(_COMMANDS[Action.CANCEL], addresses)
        done = _unrefused(addresses, refusals)
        waiting = (job for job in _rows(done, listed) if job.status is JobStatus.PENDING)
        if perhaps := done + [one.address for one in refusals if one.doubtful]:
            backend.cancels.note(cluster, perhaps, waiting)
        backend.cancels.withdraw(intent)
        backend.departures.note_cancelled(done)
        return refusals

    async def _release(self, addresses: Sequence[Address]) -> list[Refusal]:
        """qrls lifts only the user's own hold, and reports success whatever else remains."""
        refusals = await self._run(_COMMANDS[Action.RELEASE], addresses)
        done = _unrefused(addresses, refusals)
        listing = await self._backend.find([one.family for one in done], fresh=True)
        rows = _rows(done, listing.items)
        in_error = [address_of(job) for job in rows if "E" in job.state]
        refusals += await self._run(_CLEAR_ERROR, in_error)
        return refusals + [Refusal(address_of(job), _hold(job)) for job in rows if "h" in job.state]


def _hold(job: Job) -> str:
    if job.dependency:
        return f"it still waits for job {job.dependency}, which a release does not change"
    return "it is still held: by an operator, by the system, or for another array's tasks"


def _rows(addresses: Sequence[Address], jobs: Sequence[Job]) -> list[Job]:
    given = by_family(addresses)
    parts = (
        with_tasks(job, one.tasks) if one.tasks else job
        for job in jobs
        for one in given.get(job.family, ())
    )
    return list(filter(None, parts))


def _unrefused(addresses: Sequence[Address], refusals: Sequence[Refusal]) -> list[Address]:
    refused, rest = by_family(one.address for one in refusals), []
    for address in addresses:
        if not (its := refused.get(address.family)):
            rest.append(address)
        elif address.tasks and (tasks := address.tasks - tasks_of(its)):
            rest.append(address._replace(tasks=tasks))
    return rest


def parse_refusals(said: str, exit_code: int, addresses: Sequence[Address]) -> list[Refusal]:
    refusals, general, given, done = list[Refusal](), [], by_family(addresses), set[str]()
    for line in filter(None, map(str.strip, said.splitlines())):
        found = _JOB.search(line)
        if _DONE.search(line):
            done.update([found[1]] if found else [])
        elif found and found[1] in given:
            refusals += (_refusal(one, line) for one in _meant(given[found[1]], found[2]))
        else:
            general.append(line)
    if exit_code and (general or not (refusals or done)):
        words = "\n".join(general) or f"exit status {exit_code}"
        told = done | {one.address.family for one in refusals}
        refusals += (_refusal(one, words) for one in addresses if one.family not in told)
    return refusals


def _meant(addresses: Sequence[Address], tasks: str | None) -> Iterator[Address]:
    for address in addresses:
        if not (tasks and address.tasks):
            yield address
        elif both := address.tasks & IdSet.parse(tasks):
            yield address._replace(tasks=both)


def _refusal(address: Address, words: str) -> Refusal:
    impossible, doubtful = _NEVER_REQUEUED.search(words), NO_ANSWER.search(words)
    return Refusal(address, one_line(words), bool(impossible), bool(doubtful))
