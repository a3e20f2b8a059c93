"""Lets long computations in other threads make way for key presses.

Python runs one thread at a time. A thread that parses 100,000 jobs would take half of the
interpreter from the interface, and delay it again at each system call. So such loops go through
`paced`, which sleeps while a key is being answered.
"""

import contextlib
import time
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")

#: Longer than it takes to answer a key, and shorter than the gap between a held key's repeats.
_ANSWER_SECONDS = 0.022
_CHUNK = 100
_RUN = 4000

_answering_until = 0.0
_awaited = ContextVar("awaited", default=False)


def key_pressed() -> None:
    global _answering_until
    _answering_until = time.monotonic() + _ANSWER_SECONDS


def make_way() -> None:
    remaining = _answering_until - time.monotonic()
    if remaining > 0 and not _awaited.get():
        time.sleep(remaining)


def paced(items: Iterable[T], chunk: int = _CHUNK) -> Iterator[T]:
    source = iter(items)
    while batch := list(islice(source, chunk)):
        yield from batch
        make_way()


def paced_sort(items: Sequence[T], keys: Sequence[Any], reverse: bool = False) -> list[T]:
    """A stable sort by the given keys.

    One call of `sort` cannot be interrupted. Merging runs that are already sorted is the short
    part, so the runs are sorted one by one first.
    """
    order: list[int] = []
    for start in range(0, len(items), _RUN):
        run = range(start, min(start + _RUN, len(items)))
        order += sorted(run, key=keys.__getitem__, reverse=reverse)
        make_way()
    order.sort(key=keys.__getitem__, reverse=reverse)
    return [items[index] for index in paced(order, 1000)]


@contextlib.contextmanager
def awaited() -> Iterator[None]:
    """Work in this block is itself the answer to a key, so it makes way for nothing."""
    token = _awaited.set(True)
    try:
        yield
    finally:
        _awaited.reset(token)
