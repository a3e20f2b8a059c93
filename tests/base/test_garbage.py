import gc
import sys
import time
import weakref

import pytest

from llview_tui.base import pacing
from llview_tui.base.garbage import Collector

pytestmark = pytest.mark.usefixtures("no_collector")


class Screen:
    def __init__(self, blocks):
        self.itself, self.parts = self, [object() for _ in range(blocks)]


def closed_screen(share):
    """Old garbage, of that share of the heap."""
    screen = Screen(int(share * sys.getallocatedblocks()))
    gc.collect()
    return weakref.ref(screen)


def look(collector, after, hours_on=0):
    now = time.monotonic() + hours_on * 3600
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: now)
        patch.setattr(pacing, "seconds_since_key", lambda: after)
        return collector.look()


@pytest.mark.parametrize(
    ("share", "pause", "collected"),
    [(0.03, 60, False), (0.15, 1, False), (0.15, 2, True), (0.3, 0.2, False), (0.3, 0.5, True)],
)
def test_the_more_garbage_there_is_the_shorter_the_pause_it_takes(share, pause, collected):
    collector, screen = Collector(), closed_screen(share)
    look(collector, after=pause)
    assert (screen() is None) == collected


def test_a_little_garbage_goes_in_time_and_the_next_waits_as_long():
    collector, screen = Collector(), closed_screen(0.03)
    look(collector, after=60, hours_on=1)
    assert screen() is None
    screen = closed_screen(0.03)
    look(collector, after=60, hours_on=1)
    assert screen() is not None


def test_a_heap_that_has_not_grown_is_never_looked_through():
    collector, screen = Collector(), closed_screen(0)
    look(collector, after=60, hours_on=100)
    assert screen() is not None


def test_it_looks_again_just_when_the_pause_will_be_long_enough():
    collector, screen = Collector(), closed_screen(0.15)
    wait = look(collector, after=0.75)
    assert wait == 1.25
    look(collector, after=0.75 + wait)
    assert screen() is None


def test_what_stays_in_use_is_looked_through_only_once():
    collector, in_use = Collector(), Screen(sys.getallocatedblocks())
    look(collector, after=60)
    screen = closed_screen(0.03)
    look(collector, after=60)
    assert screen() is not None and in_use.parts


def test_what_each_refresh_takes_and_gives_back_is_looked_through_only_once():
    collector, blocks = Collector(), sys.getallocatedblocks() // 4
    listing = [object() for _ in range(blocks)]
    look(collector, after=60)
    listing.clear()
    look(collector, after=60)
    screen = closed_screen(0.03)
    listing += (object() for _ in range(blocks))
    look(collector, after=60)
    assert screen() is not None


def test_growth_counts_anew_once_a_large_queue_has_gone():
    queue = [object() for _ in range(sys.getallocatedblocks())]
    collector = Collector()
    queue.clear()
    look(collector, after=60)
    screen = closed_screen(0.15)
    look(collector, after=60)
    assert screen() is None


def test_old_garbage_goes_where_python_cannot_tell_the_size_of_its_heap(monkeypatch):
    screen = closed_screen(0.03)
    monkeypatch.setattr(sys, "getallocatedblocks", lambda: 0)
    collector, in_use = Collector(), [[] for _ in range(10_000)]
    look(collector, after=60)
    assert screen() is None and in_use
