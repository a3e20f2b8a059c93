import threading
import weakref

import pytest

from llview_tui.base.piecemeal import PiecemealDict, PiecemealList, free_in_background
from tests.support.waiting import wait_for

KINDS = [PiecemealList, lambda items: PiecemealDict(enumerate(items))]


class Item:
    pass


def watched(count, threads):
    items = [Item() for _ in range(count)]
    for one in items:
        weakref.finalize(one, lambda: threads.append(threading.current_thread()))
    return items


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("count", "here"), [(10, True), (2001, False)])
def test_all_is_freed_but_only_a_little_by_whoever_lets_go(kind, count, here):
    free_in_background()
    threads = []
    kind(watched(count, threads))
    wait_for(lambda: len(threads) == count)
    assert {one is threading.current_thread() for one in threads} == {here}


@pytest.mark.parametrize("kind", KINDS)
def test_one_that_is_still_being_read_stays_whole(kind):
    free_in_background()
    threads = []
    reading = iter(kind(range(2000)))
    kind(watched(2000, threads))
    wait_for(lambda: len(threads) == 2000)
    assert list(reading) == list(range(2000))
