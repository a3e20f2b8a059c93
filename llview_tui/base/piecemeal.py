"""Collections that are freed a piece at a time, in a thread that makes way for keys.

Freeing 100,000 jobs at once stops every thread for 20 ms, in whichever lets go of them last.
No finalizer may read one: among garbage in a cycle, it may have been emptied by then.
"""

import threading
from queue import SimpleQueue
from typing import Any, TypeVar

from llview_tui.base import pacing

K = TypeVar("K")
V = TypeVar("V")

_PIECE = 500
#: Unlike other queues, it may be filled from `__del__`.
_unwanted: SimpleQueue[dict[Any, Any] | list[Any]] = SimpleQueue()
_started = threading.Event()


class _Piecemeal:
    def __del__(self: Any) -> None:
        """Python calls this once, when only garbage holds it. At exit our globals may be gone."""
        if _started and _started.is_set() and len(self) > _PIECE:
            _unwanted.put(self)


class PiecemealDict(_Piecemeal, dict[K, V]):
    pass


class PiecemealList(_Piecemeal, list[V]):
    pass


def free_in_background() -> None:
    """Until it is called, they are freed like any others."""
    if not _started.is_set():
        _started.set()
        threading.Thread(target=_free_for_ever, name="freeing", daemon=True).start()


def _free_for_ever() -> None:
    while True:
        _empty(_unwanted.get())


def _empty(items: dict[Any, Any] | list[Any]) -> None:
    drop = items.popitem if isinstance(items, dict) else items.pop
    for _ in pacing.paced(range(len(items)), _PIECE):
        drop()
