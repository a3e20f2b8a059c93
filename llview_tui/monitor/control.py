"""Carries out a plan, and tells what became of each job."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from llview_tui.backends.abilities.control import Control, Refusal
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import LlviewError
from llview_tui.model.address import Address, by_family, joined, tasks_of
from llview_tui.model.idset import IdSet
from llview_tui.monitor.lookup import listed
from llview_tui.monitor.plan import Entry, Plan, Result

#: For one call: few enough to end within its time-out, and to fit a command line.
_MOST_ADDRESSES = 200
_MOST_CHARACTERS = 60_000
_MOST_SPANS = 2000


async def carry_out(
    cluster: Cluster, plan: Plan, progress: Callable[[str], object] = lambda text: None
) -> list[Entry]:
    """What became of each of the plan's hits. It raises only if nothing was tried."""
    control = cluster.use(Control)
    await cluster.transport.connect()
    hits, entries = await _still_as_shown(cluster, plan)
    addresses = list(_addresses(hits, plan.whole))
    refusals: list[Refusal] = []
    tried = 0
    for call in _calls(addresses):
        progress(f"{tried:,} of {len(addresses):,}")
        tried += len(call)
        try:
            refusals += await control.act(plan.request, call)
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
    guarded = [one.address for one in plan.hits if one.address.family in plan.guarded]
    if not guarded:
        return plan.hits, []
    index, kept, moved = await listed(cluster, guarded, fresh=True), [], []
    for hit in plan.hits:
        if hit.address.family not in plan.guarded or hit.job is None:
            kept.append(hit)
            continue
        same = [job for job in index.rows(hit.address) if job.status is hit.job.status]
        why = f"it is no longer {hit.job.status.lower()}"
        part, rest = _split(hit, joined(same)) if same else (None, hit)
        kept += filter(None, [part])
        moved += [rest._replace(result=Result.SKIPPED, message=why)] if rest else []
    return kept, moved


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
        yield rest._replace(result=Result.DONE)
