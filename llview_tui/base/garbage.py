"""Collects garbage in the pauses between keys, because that stops every thread for up to 0.4 s.

Python seldom gives memory back, so the largest heap of garbage decides how large the process stays.
The more has piled up, the shorter the pause that is taken for it. A little goes too, but seldom:
left to pile up for days, it makes the process creep.
"""

import asyncio
import gc
import sys
import time

from llview_tui.base import pacing

_LOOK_SECONDS = 3.0
_PAUSE_SECONDS, _SHORT_PAUSE_SECONDS = 2.0, 0.5
#: Of the heap, against its size after the last full collection.
_GROWN_A_LITTLE, _GROWN, _OVERGROWN = 1.01, 1.1, 1.2
#: For a little garbage, we look through so many blocks a second on average: under 0.1% of a core.
_BLOCKS_A_SECOND = 5000
#: Less is what a refresh takes and gives back, which is no reason to collect at each one.
_SHRUNK = 0.7
_MANY_YOUNG = 5000


class Collector:
    def __init__(self) -> None:
        self._clean_size, self._cleaned = sys.getallocatedblocks(), time.monotonic()

    def look(self) -> float:
        """Collects if it is due and nobody types. Returns the seconds until the next look."""
        size = sys.getallocatedblocks()
        if size < self._clean_size * _SHRUNK:
            self._clean_size = size
        growth = size / max(1, self._clean_size)
        rested = time.monotonic() - self._cleaned > size / _BLOCKS_A_SECOND
        old_are_due = growth >= (_GROWN_A_LITTLE if rested else _GROWN)
        if not old_are_due and gc.get_count()[0] < _MANY_YOUNG:
            return _LOOK_SECONDS
        pause = _PAUSE_SECONDS if growth < _OVERGROWN else _SHORT_PAUSE_SECONDS
        # Looks at a fixed rate could fall between the same keys again and again.
        if (wait := pause - pacing.seconds_since_key()) > 0:
            return wait
        # With PYTHONMALLOC=malloc the size is always 0, so old garbage would never be due.
        if size and not old_are_due:
            gc.collect(1)
        else:
            gc.collect()
            self._clean_size, self._cleaned = sys.getallocatedblocks(), time.monotonic()
        return _LOOK_SECONDS


def collect_in_pauses() -> None:
    """For as long as the running event loop does."""
    loop, collector = asyncio.get_running_loop(), Collector()

    def look() -> None:
        loop.call_later(collector.look(), look)

    loop.call_later(_LOOK_SECONDS, look)
