"""Resolves a second view, whose elements stand for those of another nodedisplay.

Each such element takes on the whole subtree that it stands for. So the result is an ordinary
display, which zooms down to the same leaves and counts them the same.
"""

from collections.abc import Sequence
from dataclasses import replace

from llview_tui.lml import names
from llview_tui.lml.document import DisplayData, Document
from llview_tui.lml.expander import Element, Run, expand
from llview_tui.lml.nodedisplay import Data, Scheme
from llview_tui.lml.owners import UNTOLD


def resolved(view: DisplayData, base: DisplayData) -> tuple[DisplayData, list[str]]:
    """Also gives the names that the base does not have."""
    grafter = _Grafter(expand(Document().display(base)))
    data = grafter.data(view.data)
    scheme = grafter.schemes(expand(Document().display(view)))
    return replace(view, scheme=scheme, data=data), grafter.missing


class _Grafter:
    def __init__(self, base: Element) -> None:
        self._base = base
        self.missing: list[str] = []
        #: By the identity of the view's data.
        self._targets: dict[int, Element] = {}
        self._subtrees: dict[tuple[int, int], tuple[Scheme, ...]] = {}

    def data(self, siblings: Sequence[Data]) -> list[Data]:
        return [self._one(data) for data in siblings]

    def _one(self, data: Data) -> Data:
        assert not callable(data.children)
        name = data.notes.stands_for if data.notes else ""
        target = names.find(self._base, name) if name else None
        if target is None or data.notes is None:
            self.missing += [name] * bool(name)
            return replace(data, children=self.data(data.children))
        notes = target.notes._replace(stands_for=name)
        if data.children:
            first, *others = target.usage()
            return Data(
                data.ids, UNTOLD if others else first, self.data(data.children), None, notes
            )
        self._targets[id(data)] = target
        source = target.data or Data(data.ids)
        return Data(data.ids, target.owner, source.children, source.usage, notes)

    def schemes(self, element: Element) -> tuple[Scheme, ...]:
        found = []
        for run in element.runs():
            part, labels = slice(run.offset, run.offset + run.stop - run.start), run.scheme.names
            below = self._below(element, run)
            own = labels[part] if labels else None
            found.append(replace(run.scheme, ids=run.scheme.ids[part], children=below, names=own))
        return tuple(found)

    def _below(self, element: Element, run: Run) -> tuple[Scheme, ...]:
        if target := self._targets.get(id(run.data)):
            return target.scheme.children
        if not (run.data and run.data.children):
            return run.scheme.children
        if (kind := (id(run.scheme), id(run.data))) not in self._subtrees:
            self._subtrees[kind] = self.schemes(element.child(run.start))
        return self._subtrees[kind]
