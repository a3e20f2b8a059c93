"""Other writers give a dead node to `empty`, and tell of it only in its `status`."""

from collections.abc import Sequence

from llview_tui.lml.nodedisplay import Data
from llview_tui.lml.owners import DOWN, EMPTY, UNAVAILABLE
from llview_tui.lml.raw.nodes import status_of
from llview_tui.model.status import Status

_OUT_OF_SERVICE = {Status.DOWN: DOWN, Status.UNAVAILABLE: UNAVAILABLE}


def with_states(siblings: Sequence[Data], idle: str = EMPTY, above: str = "") -> list[Data]:
    """For drawing: idle parts of such elements belong to `down` or `unavailable` instead.

    `idle` and `above` are the parent's stand-in for `empty`, and its owner in the document.
    """
    return [_with_state(data, idle, above) for data in siblings]


def _with_state(data: Data, idle: str, above: str) -> Data:
    assert not callable(data.children)
    status, owner = data.notes and data.notes.status, data.owner or above
    free = _OUT_OF_SERVICE.get(status_of(status), EMPTY) if status else idle
    below = with_states(data.children, free, owner)
    if free == idle == EMPTY and all(a is b for a, b in zip(below, data.children, strict=True)):
        return data
    # Beside children, a summary would go on counting those parts as idle.
    usage = None if below else data.usage
    return Data(data.ids, free if owner == EMPTY else owner or None, below, usage, data.notes)
