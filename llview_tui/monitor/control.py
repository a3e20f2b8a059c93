"""Carries out a plan, and tells what became of each job."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from llview_tui.backends.abilities.control import Control, Refusal
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import LlviewError
from llview_tui.model.actions import Action
from llview_tui.model.address import Address, by_family, joined, tasks_of
from llview_tui.model.elements import Job
from llview_tui.model.idset import IdSet
from llview_tui.monitor.lookup import listed
from llview_tui.monitor.plan import GONE, Entry, Plan, Result, stands_alone

#: For one call: few enough to end within its time-out, and to fit a command line.
_MOST_ADDRESSES = 200
_MOST_CHARACTERS = 60_000
_MOST_SPANS = 2000


async def carry_out(cluster: Cluster, plan: Plan, progress: Callable[[str], object]) -> list[Entry]:
    """What became of each of the plan's hits. Of a rerun, it does the part that is a requeue."""
    control, request = cluster.use(Control), plan.request
    if request.action is Action.RERUN:
        request = request._replace(action=Action.REQUEUE)
    try:
        await cluster.transport.connect()
        hits, entries = await _still_as_shown(cluster, plan)
    except LlviewError as error:
        why = f"not tried: {error}"
        return [hit._replace(result=Result.REFUSED, message=why) for hit in plan.hits]
    addresses = list(_addresses(hits, plan.whole - {one.address.family for one in entries}))
    refusals: list[Refusal] = []
    tried = 0
    for call in _calls(addresses):
        progress(f"{tried:,} of {len(addresses):,}")
        tried += len(call)
        try:
            refusals += await control.act(request, call)
        except LlviewError as error:
            refusals += (Refusal(one, error.cause, doubtful=True) for one in call)
            refusals += (Refusal(one, f"not tried: {error.cause}") for one in addresses[tried:])
            break
    refused: dict[str, list[Refusal]] = {}
    for refusal in refusals:
        refused.setdefault(refusal.address.family, []).append(refusal)
    for hit in hits:
        entries += _results(hit, refused.get(hit.address.family, ()))
    return entries


async def _still_as_shown(cluster: Cluster, plan: Plan) -> tuple[list[Entry], list[Entry]]:
    """The hits, and those of them that have moved on while the user was deciding."""
    rerun = plan.request.action is Action.RERUN
    kept = [hit for hit in plan.hits if not rerun and hit.address.family not in plan.guarded]
    guarded = [hit for hit in plan.hits if rerun or hit.address.family in plan.guarded]
    if not guarded:
        return kept, []
    index, others = await listed(cluster, (hit.address for hit in guarded), fresh=True), []
    for hit in guarded:
        assert hit.job is not None
        status, rows = hit.job.status, index.rows(hit.address)
        same, rest = _part(hit, [job for job in rows if job.status is status and stands_alone(job)])
        moved, absent = _part(rest, [job for job in rows if job.status is not status])
        kept += filter(None, [same])
        why = f"it is no longer {status.lower()}"
        others += [moved._replace(result=Result.SKIPPED, message=why)] if moved else []
        if absent:
            result = Result.REFUSED if rerun else Result.SKIPPED
            others.append(absent._replace(result=result, message=GONE, impossible=rerun))
    return kept, others


def _part(entry: Entry | None, rows: Sequence[Job]) -> tuple[Entry | None, Entry | None]:
    return _split(entry, joined(rows)) if entry and rows else (None, entry)


def _split(entry: Entry, address: Address) -> tuple[Entry | None, Entry | None]:
    """The part of the entry that the address names, and the rest."""
    own = entry.address
    if own.tasks is None or address.tasks is None:
        named = address.component in ("", own.component)
        return (entry, None) if named else (None, entry)

    def part(tasks: IdSet) -> Entry | None:
        return entry._replace(address=own._replace(tasks=tasks)) if tasks else None

    return part(own.tasks & address.tasks), part(own.tasks - address.tasks)


def _addresses(hits: Sequence[Entry], whole: set[str]) -> Iterator[Address]:
    """An array's tasks go together, so that none starts in the place of one that was cancelled."""
    for family, addresses in by_family(hit.address for hit in hits).items():
        if family in whole:
            yield Address(family)
            continue
        yield from (address for address in addresses if not address.tasks)
        # The highest first, since those are the ones that wait.
        spans = list(tasks_of(addresses).spans())[::-1]
        for start in range(0, len(spans), _MOST_SPANS):
            yield Address(family, IdSet.from_spans(spans[start : start + _MOST_SPANS]))


def _calls(addresses: Sequence[Address]) -> Iterator[list[Address]]:
    call, length = list[Address](), 0
    for address in addresses:
        if len(call) == _MOST_ADDRESSES or length > _MOST_CHARACTERS:
            yield call
            call, length = [], 0
        call.append(address)
        length += len(str(address))
    if call:
        yield call


def _results(hit: Entry, refusals: Iterable[Refusal]) -> Iterator[Entry]:
    rest: Entry | None = hit
    for refusal in refusals:
        part, rest = _split(rest, refusal.address) if rest else (None, None)
        if part:
            result = Result.UNKNOWN if refusal.doubtful else Result.REFUSED
            yield part._replace(
                result=result, message=refusal.message, impossible=refusal.impossible
            )
    if rest:
        yield rest._replace(result=Result.DONE, message="")
