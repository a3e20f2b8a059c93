"""Expands a nodedisplay one element at a time. Cost follows what is asked for, not the machine."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import pairwise
from typing import NamedTuple

from llview_tui.base.pacing import paced
from llview_tui.lml.nodedisplay import Arrangement, Data, NodeDisplay, Notes, Scheme
from llview_tui.lml.owners import EMPTY, NOBODY, UNTOLD
from llview_tui.model.idset import IdSet

Usage = Mapping[str, int]

_NO_NOTES = Notes()


class Run(NamedTuple):
    """Consecutive children that are alike in all but their names."""

    start: int
    stop: int
    scheme: Scheme
    #: The place of the first one among the scheme's ids.
    offset: int
    data: Data | None


class Address(NamedTuple):
    """Finds a part again in a later tree."""

    path: tuple[int, ...]
    #: For a span, which of the children.
    window: range | None = None


class Part(ABC):
    """An element, or a span of an element's children."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def label(self) -> str:
        """What to call it where its parent is evident."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How many leaves it has."""

    @property
    @abstractmethod
    def child_count(self) -> int: ...

    @property
    @abstractmethod
    def address(self) -> Address: ...

    @abstractmethod
    def child(self, position: int) -> "Element": ...

    @abstractmethod
    def span(self, start: int, stop: int) -> "Span": ...

    @abstractmethod
    def usage(self) -> Usage:
        """Leaves by owner."""

    def children(self) -> Iterator["Element"]:
        return map(self.child, range(self.child_count))


class Element(Part):
    def __init__(
        self,
        scheme: Scheme,
        data: Data | None,
        parent: "Element | None" = None,
        position: int = 0,
        offset: int = 0,
    ) -> None:
        self.scheme = scheme
        # Not the parent itself: without cycles, an old tree is freed at once.
        self._prefix: str = parent.name if parent and parent.path and not scheme.whole_names else ""
        self.path: tuple[int, ...] = (*parent.path, position) if parent else ()
        self.data = data
        self._offset = offset
        #: Of whatever its children do not override.
        self.owner: str = _owner(scheme, data, parent.owner if parent else NOBODY)
        #: Its own or, except for what it stands for, those of the nearest element that has them.
        self.notes: Notes = _notes(
            data.notes if data else None, parent.notes if parent else _NO_NOTES
        )
        above = parent.arrangement if parent else None
        self.arrangement: Arrangement | None = above.of_child(self.id) if above else None
        self._runs: list[Run] | None = None
        self._children: dict[int, Element] = {}
        self._usage: Usage | None = None

    @property
    def name(self) -> str:
        return self._prefix + self.label

    @property
    def label(self) -> str:
        return self.scheme.label(self._offset)

    @property
    def id(self) -> int:
        return self.scheme.ids[self._offset]

    @property
    def size(self) -> int:
        return self.scheme.size

    @property
    def child_count(self) -> int:
        return self.scheme.child_count

    @property
    def address(self) -> Address:
        return Address(self.path)

    def children(self) -> Iterator["Element"]:
        """Going by runs saves a search for each."""
        known = self._children
        for start, stop, scheme, offset, data in self.runs():
            for position in range(start, stop):
                if position not in known:
                    known[position] = Element(
                        scheme, data, self, position, offset + position - start
                    )
                yield known[position]

    def runs(self) -> list[Run]:
        if self._runs is None:
            below = self.data.children if self.data else ()
            self._runs = _runs(self.scheme.children, below() if callable(below) else below)
        return self._runs

    def child(self, position: int) -> "Element":
        if position not in self._children:
            if not 0 <= position < self.child_count:
                raise IndexError(position)
            runs = self.runs()
            run = runs[bisect_right(runs, position, key=lambda run: run.start) - 1]
            offset = run.offset + position - run.start
            self._children[position] = Element(run.scheme, run.data, self, position, offset)
        return self._children[position]

    def span(self, start: int, stop: int) -> "Span":
        return Span(self, range(self.child_count)[start:stop])

    def usage(self) -> Usage:
        if self._usage is None:
            self._usage = _summary(self.scheme, self.data, self.owner) or self.usage_between(
                range(self.child_count)
            )
        return self._usage

    def runs_between(self, window: range) -> Iterator[tuple[Run, int]]:
        """The runs that reach into the window, each with the number of its children there."""
        runs = self.runs()
        first = bisect_right(runs, window.start, key=lambda run: run.stop)
        for run in runs[first : bisect_left(runs, window.stop, key=lambda run: run.start)]:
            yield run, min(run.stop, window.stop) - max(run.start, window.start)

    def usage_between(self, window: range) -> Usage:
        # A list of ids makes many runs of one kind. Descending into each would be exponential.
        kinds: dict[tuple[int, int], tuple[Run, int]] = {}
        for run, count in paced(self.runs_between(window)):
            first, earlier = kinds.get(kind := (id(run.scheme), id(run.data)), (run, 0))
            kinds[kind] = (first, earlier + count)
        total: dict[str, int] = {}
        for run, count in paced(kinds.values(), 8):
            owner = _owner(run.scheme, run.data, self.owner)
            usage = _summary(run.scheme, run.data, owner) or self.child(run.start).usage()
            for oid, leaves in usage.items():
                total[oid] = total.get(oid, 0) + leaves * count
        return total

    def resolve(self, address: Address) -> Part | None:
        element = self
        try:
            for position in address.path:
                element = element.child(position)
        except IndexError:
            return None
        if address.window is None:
            return element
        return Span(element, address.window) if address.window.stop <= element.child_count else None


class Span(Part):
    """Siblings drawn as one block, where there are too many to draw each."""

    def __init__(self, parent: Element, window: range) -> None:
        self._parent = parent
        self._window = window

    @property
    def name(self) -> str:
        return f"{self.child(0).name} to {self.child(self.child_count - 1).name}"

    @property
    def label(self) -> str:
        return self.child(0).label + "+"

    @property
    def size(self) -> int:
        runs = self._parent.runs_between(self._window)
        return sum(run.scheme.size * count for run, count in runs)

    @property
    def child_count(self) -> int:
        return len(self._window)

    @property
    def address(self) -> Address:
        return Address(self._parent.path, self._window)

    def child(self, position: int) -> Element:
        return self._parent.child(self._window[position])

    def span(self, start: int, stop: int) -> "Span":
        return Span(self._parent, self._window[start:stop])

    def usage(self) -> Usage:
        return self._parent.usage_between(self._window)


def expand(display: NodeDisplay) -> Element:
    """The element that stands for the whole machine."""
    scheme = Scheme("machine", (0,), display.scheme, names=(display.title,))
    root = Element(scheme, Data(IdSet((0,)), None, display.data))
    root.arrangement = display.arrangement
    return root


def _notes(own: Notes | None, above: Notes) -> Notes:
    if above is _NO_NOTES:
        return own or _NO_NOTES
    status, description, object, stands_for = own or _NO_NOTES
    return Notes(
        status or above.status, description or above.description, object or above.object, stands_for
    )


def _owner(scheme: Scheme, data: Data | None, inherited: str) -> str:
    if data is None:
        return inherited
    if data.usage is not None and not data.children and scheme.children:
        # The tree was cut here, so a mixed element does not tell which of its parts is whose.
        first, *others = _with_idle(data.usage, scheme.size)
        return UNTOLD if others else first
    return data.owner or inherited


def _with_idle(usage: Usage, size: int) -> Usage:
    idle = size - sum(usage.values())
    return {**usage, EMPTY: usage.get(EMPTY, 0) + idle} if idle > 0 else usage


def _summary(scheme: Scheme, data: Data | None, owner: str) -> Usage | None:
    """The usage of one element, if it can be told without descending."""
    divided = bool(data and data.children and scheme.children)
    usage = data.usage if data else None
    # One that is too large counts something other than leaves, so children are the better guide.
    if usage is not None and (not divided or sum(usage.values()) <= scheme.size):
        return _with_idle(usage, scheme.size)
    return None if divided else {owner: scheme.size}


def claims_of(siblings: Sequence[Data]) -> list[tuple[int, int, Data]]:
    """Sorted spans of ids that do not overlap, each with the first sibling that names it."""
    claims = [(start, stop, data) for data in siblings for start, stop in data.ids.spans()]
    claims.sort(key=lambda claim: claim[0])
    if all(left[1] <= right[0] for left, right in pairwise(claims)):
        return claims
    return list(_first_claims(siblings, claims))


def _first_claims(
    siblings: Sequence[Data], claims: list[tuple[int, int, Data]]
) -> Iterator[tuple[int, int, Data]]:
    """Sweeps over sorted claims that overlap, keeping those that are open in a heap by rank."""
    rank = {id(data): index for index, data in enumerate(siblings)}
    opened: list[tuple[int, int]] = []
    waiting = claims[::-1]
    for start, stop in pairwise(sorted({edge for claim in claims for edge in claim[:2]})):
        while waiting and waiting[-1][0] <= start:
            _, end, data = waiting.pop()
            heappush(opened, (rank[id(data)], end))
        while opened and opened[0][1] <= start:
            heappop(opened)
        if opened:
            yield start, stop, siblings[opened[0][0]]


def _runs(schemes: Sequence[Scheme], siblings: Sequence[Data]) -> list[Run]:
    claims = claims_of(siblings)
    runs: list[Run] = []
    first = 0
    for scheme in schemes:
        for start, stop, data in _pieces(scheme.ids, claims):
            runs.append(Run(first + start, first + stop, scheme, start, data))
        first += len(scheme.ids)
    return runs


def _pieces(
    ids: Sequence[int], claims: list[tuple[int, int, Data]]
) -> Iterator[tuple[int, int, Data | None]]:
    """Cuts the positions of the ids into pieces that each have one claim, or none."""
    position = 0
    while position < len(ids):
        index = bisect_right(claims, ids[position], key=lambda claim: claim[1])
        start, stop, data = claims[index] if index < len(claims) else (None, None, None)
        if start is None or start > ids[position]:
            stop, data = start, None
        if not isinstance(ids, range):
            end = position + 1
        else:
            end = len(ids) if stop is None else bisect_left(ids, stop)
        yield position, end, data
        position = end
