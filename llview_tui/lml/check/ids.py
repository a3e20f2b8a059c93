"""The ids of el1, el2 and so on: how they are written, and which of them two elements share."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import gcd

from llview_tui.base.errors import DocumentError
from llview_tui.lml.check.findings import Findings
from llview_tui.lml.reader.attributes import hint, ids
from llview_tui.lml.reader.markup import Tag


def is_stub(tag: Tag) -> bool:
    """A bare <el1/>, with which a request asks for a display."""
    return not len(tag) and not tag.attrib


def checked_ids(
    tag: Tag, found: Findings, *, required: bool = True, in_scheme: bool = False
) -> Sequence[int] | None:
    """None if it has none, or if they cannot be told."""
    listed, first, last = (tag.get(name) is not None for name in ("list", "min", "max"))
    if not in_scheme and tag.get("step") is not None:
        found.error(tag, "step", "has a step, which only a scheme may have; use list")
    if listed and (first or last):
        found.error(tag, "list", "has both list and min or max; give one or the other")
    elif last and not first:
        found.error(tag, "min", "has max but no min")
    elif not (listed or first):
        if required:
            found.error(tag, "min", "has no ids; give min or list")
    else:
        return _read(tag, (hint(tag, "step") or 1) if in_scheme else 1, found)
    return None


def _read(tag: Tag, step: int, found: Findings) -> Sequence[int] | None:
    try:
        return ids(tag, step) or None
    except DocumentError:
        # A value that is no number has been told by the grammar.
        low, high = hint(tag, "min"), hint(tag, "max")
        if low is not None and high is not None:
            found.error(tag, "max", "has max={} below min={}", high, low)
        return None


def ranges(own: Sequence[int]) -> list[range]:
    return [own] if isinstance(own, range) else [range(one, one + 1) for one in own]


def first_shared(left: range, right: range) -> int | None:
    """The lowest id in both. With steps, that is the Chinese remainder theorem."""
    divisor = gcd(left.step, right.step)
    if (right.start - left.start) % divisor:
        return None
    turns = right.step // divisor
    steps = (right.start - left.start) // divisor * pow(left.step // divisor, -1, turns)
    low = max(left.start, right.start)
    shared = low + (left.start + steps * left.step - low) % (left.step * turns)
    return shared if shared < min(left.stop, right.stop) else None


class Siblings:
    """Finds among many siblings, by their positions, those that have certain ids."""

    def __init__(self, siblings: Sequence[Sequence[int]]) -> None:
        pieces = [(piece, place) for place, own in enumerate(siblings) for piece in ranges(own)]
        self._pieces = sorted(pieces, key=lambda piece: piece[0].start)
        self._starts = [piece.start for piece, _ in self._pieces]
        self._reach = list(accumulate((piece.stop for piece, _ in self._pieces), max))

    def having(self, wanted: range) -> Iterator[int]:
        near = range(
            bisect_right(self._reach, wanted.start), bisect_left(self._starts, wanted.stop)
        )
        for piece, place in map(self._pieces.__getitem__, near):
            if first_shared(piece, wanted) is not None:
                yield place

    def overlaps(self) -> Iterator[tuple[int, int]]:
        """The later one of two that overlap, and an id that they share."""
        opened: list[tuple[range, int]] = []
        for piece, place in self._pieces:
            opened = [one for one in opened if one[0].stop > piece.start]
            for index, (other, other_place) in enumerate(opened):
                if (shared := first_shared(piece, other)) is not None:
                    yield max(place, other_place), shared
                    # Keeping both would make a pile of like siblings take quadratic time.
                    if piece.stop > other.stop:
                        opened[index] = (piece, place)
                    break
            else:
                opened.append((piece, place))
