"""Carries out any plan. That of a rerun may have to submit, which is why it is here."""

from collections.abc import Callable

from llview_tui.backends.abilities.history import History
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import LlviewError, TransportError
from llview_tui.model.actions import Action
from llview_tui.model.address import Address, tasks_of
from llview_tui.monitor.control import carry_out
from llview_tui.monitor.history.keeper import Keeper
from llview_tui.monitor.plan import Entry, Plan, Result


async def perform(
    cluster: Cluster, plan: Plan, progress: Callable[[str], object] = lambda text: None
) -> list[Entry]:
    """What became of each of its hits. It does not raise."""
    if plan.request.action is not Action.RERUN:
        return await carry_out(cluster, plan, progress)
    entries: list[Entry] = []
    anew: dict[str, list[Entry]] = {}
    for entry in await carry_out(cluster, plan, progress):
        if entry.impossible and entry.job and entry.job.user == cluster.backend.user:
            anew.setdefault(entry.address.family, []).append(entry)
        else:
            entries.append(entry._replace(message=entry.message or "requeued"))
    for parts in anew.values():
        result, message = await _submit_again(cluster, parts)
        entries += (one._replace(result=result, message=message) for one in parts)
    return entries


async def _submit_again(cluster: Cluster, parts: list[Entry]) -> tuple[Result, str]:
    # Launching takes long to import, and most actions never come here.
    from llview_tui.launch.resubmit import resubmit

    job, tasks = parts[0].job, tasks_of(one.address for one in parts)
    assert job is not None
    try:
        new = await resubmit(cluster, job, tasks or None)
    except LlviewError as error:
        return Result.UNKNOWN if isinstance(error, TransportError) else Result.REFUSED, str(error)
    if History.name in cluster.abilities:
        await Keeper(cluster).with_store(lambda store: store.note_rerun(job, tasks, new))
    return Result.DONE, f"submitted again as {Address(new, tasks or None)}"
