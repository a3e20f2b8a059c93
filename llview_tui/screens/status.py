"""Puts the monitor's state into words for the header and the notice."""

from llview_tui.base.errors import LoginError
from llview_tui.base.units import format_duration, format_time
from llview_tui.model.status import Status
from llview_tui.monitor.state import State

_AGE_STEP_SECONDS = 5


def places(state: State) -> tuple[tuple[str, Status], ...]:
    found = [(f"ssh {state.host}", state.host_status)] if state.host else []
    if machine := state.snapshot.machine:
        found.append((f"{state.name} ({machine.system})", machine.status))
    elif state.name and not state.host:
        found.append((state.name, Status.UNKNOWN))
    return tuple(found)


def _ago(taken: float, now: float) -> str:
    """In steps, because every change of the header costs a repaint."""
    seconds = (now - taken) // _AGE_STEP_SECONDS * _AGE_STEP_SECONDS
    return f"{format_duration(seconds)} ago" if seconds > 0 else "just now"


def ages(state: State, now: float) -> tuple[tuple[str, ...], str]:
    """How current the rows are, from the fullest wording to the shortest, and its tone."""
    if state.jobs_taken is None or state.mine_taken is None:
        return (("no data",), "bad") if state.problem else (("loading",), "dim")
    if not state.live:
        return (f"saved {format_time(state.jobs_taken)}", "saved"), "warn"
    everyone, mine = _ago(state.jobs_taken, now), _ago(state.mine_taken, now)
    if state.problem:
        return (f"STALE, last updated {everyone}", f"STALE, {everyone}", "STALE"), "bad"
    if state.paused:
        return (f"polling off, updated {everyone}", f"off, {everyone}", "off"), "warn"
    if mine == everyone:
        return (f"updated {everyone}", everyone), "dim"
    return (f"updated {everyone}, mine {mine}", f"updated {everyone}", everyone), "dim"


def notice(state: State) -> str:
    """What is wrong with rows that are showing. Where none are, the tab itself says why."""
    if state.problem and state.jobs_taken is not None:
        again = " Press r to log in." if isinstance(state.problem, LoginError) else ""
        return f"Stale: {state.problem}{again}"
    if "nodes" in state.problems and state.nodes_taken is not None:
        return f"The nodes are stale: {state.problems['nodes']}"
    return ""
