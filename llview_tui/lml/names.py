"""Finds an element by its name, without going through the elements."""

import re
from collections.abc import Callable, Iterator, Sequence

from llview_tui.lml.expander import Address, Element
from llview_tui.lml.nodedisplay import Scheme

_DIGITS = re.compile(r"[ +]*([0-9]{1,40})")
_BEFORE_THE_ID = re.compile(r"(?:[^%]|%%)*")


def find(root: Element, name: str) -> Element | None:
    """The first element of that name. Failing that, case and the default mask's dash may differ."""
    for fold in (str, str.lower):
        for text in (name, name.strip(), name.strip() + "-"):
            if text and (path := _Search(fold(text), fold).below(root.scheme.children, 0)):
                found = root.resolve(Address(path))
                return found if isinstance(found, Element) else None
    return None


def first_and_last(root: Element) -> tuple[Element, Element]:
    """Two leaves, whose names show how the others are made."""
    first = last = root
    while first.child_count:
        first = first.child(0)
    while last.child_count:
        last = last.child(last.child_count - 1)
    return first, last


class _Search:
    """Masks such as R%d and %d can split R123 in two ways, so a wrong turn is taken back."""

    def __init__(self, text: str, fold: Callable[[str], str]) -> None:
        self._text, self._fold = text, fold
        self._dead_ends: set[tuple[int, int]] = set()

    def below(self, siblings: Sequence[Scheme], start: int) -> tuple[int, ...] | None:
        """The path to the element whose labels make up the text from `start` on."""
        if (id(siblings), start) in self._dead_ends:
            return None
        self._dead_ends.add((id(siblings), start))
        first = 0
        for scheme in siblings:
            for position, end in self._labels(scheme, start):
                if end == len(self._text):
                    return (first + position,)
                if path := self.below(scheme.children, end):
                    return (first + position, *path)
            # A host's name does not begin with its rack's.
            hosts = any(one.whole_names for one in scheme.children)
            if hosts and (path := self.below(scheme.children, 0)):
                return (first, *path)
            first += len(scheme.ids)
        return None

    def _labels(self, scheme: Scheme, start: int) -> Iterator[tuple[int, int]]:
        """The positions whose label stands in the text at `start`, each with where that ends."""
        named = range(min(len(scheme.names or ()), len(scheme.ids)))
        for position in (*named, *self._masked(scheme, start)):
            label = self._fold(scheme.label(position))
            if self._text.startswith(label, start):
                yield position, start + len(label)

    def _masked(self, scheme: Scheme, start: int) -> Iterator[int]:
        before = _BEFORE_THE_ID.match(scheme.mask)
        prefix = self._fold(before[0] % () if before else "")
        if number := _DIGITS.match(self._text, start + len(prefix)):
            ids = dict.fromkeys(int(number[1][:end]) for end in range(1, len(number[1]) + 1))
            yield from (scheme.ids.index(id) for id in ids if id in scheme.ids)
