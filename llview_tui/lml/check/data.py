"""Checks a nodedisplay's data against its scheme, by ranges and never leaf by leaf."""

from collections.abc import Sequence
from dataclasses import replace

from llview_tui.lml.check.findings import Findings
from llview_tui.lml.check.ids import Siblings, checked_ids, is_stub, ranges
from llview_tui.lml.check.schemes import elements
from llview_tui.lml.check.usage import check_agreement, checked_summary
from llview_tui.lml.expander import Element
from llview_tui.lml.nodedisplay import Data, Scheme
from llview_tui.lml.reader.markup import Tag, child
from llview_tui.model.idset import IdSet


class DataChecker:
    def __init__(self, found: Findings, is_view: bool) -> None:
        self._found, self._is_view = found, is_view
        #: By the identity of a scheme element, its children.
        self._indexes: dict[int, Siblings] = {}

    def checked(self, parent: Tag, schemes: Sequence[Scheme], level: int = 1) -> list[Data]:
        """`schemes` are those that the parent stands for; with none, ids are not looked up.

        The result has summaries only where the tree is cut, so that others can be held against it.
        """
        pairs = [(tag, self._one(tag, schemes, level)) for tag in elements(parent, level)]
        known = [(tag, one[0], one[1]) for tag, one in pairs if one]
        if len(known) > 1:
            for place, shared in Siblings([own for _, own, _ in known]).overlaps():
                wording = "has the id {}, as an earlier sibling does; the earlier one counts"
                self._found.warning(known[place][0], "(overlap)", wording, shared)
        return [data for _, _, data in known]

    def _one(
        self, tag: Tag, parents: Sequence[Scheme], level: int
    ) -> tuple[Sequence[int], Data] | None:
        errors = self._found.error_count
        own = checked_ids(tag, self._found, required=not (level == 1 and is_stub(tag)))
        schemes = self._schemes_of(tag, own, parents) if own and parents else []
        below = self.checked(tag, schemes, level + 1) if len(tag) else []
        if own is None:
            return None
        self._check_single(tag, own)
        spans = ((piece.start, piece.stop) for piece in ranges(own))
        data = Data(IdSet.from_spans(spans), tag.get("oid"), below)
        if len(tag) and (usage := child(tag, "usage")) is not None:
            # An element of a view is as large as the one that it stands for.
            sized = [] if self._is_view else schemes
            summary = checked_summary(usage, [scheme.size for scheme in sized], self._found)
            if not below:
                data = replace(data, usage=summary)
            elif summary is not None and len(sized) == 1 and errors == self._found.error_count:
                tree = Element(sized[0], data).usage()
                check_agreement(usage, summary, tree, "the elements below", self._found)
        return own, data

    def _check_single(self, tag: Tag, own: Sequence[int]) -> None:
        for name in ("name", "refid") if len(own) > 1 else ():
            if tag.get(name) is not None:
                wording = "has a {} and {:,} ids; a {} needs a single id"
                self._found.error(tag, f"(ids of {name})", wording, name, len(own), name)

    def _schemes_of(self, tag: Tag, own: Sequence[int], parents: Sequence[Scheme]) -> list[Scheme]:
        """A range may run across a scheme's gaps and steps, so only its ends must exist."""
        for one in (own[0], own[-1]) if isinstance(own, range) else own:
            if not self._having([range(one, one + 1)], parents):
                if any(parent.children for parent in parents):
                    wording = "has the id {}, which the scheme does not have here"
                else:
                    wording = "has the id {}, but the scheme ends above this level"
                self._found.error(tag, "(ids)", wording, one)
                break
        return self._having(ranges(own), parents)

    def _having(self, pieces: Sequence[range], parents: Sequence[Scheme]) -> list[Scheme]:
        schemes: list[Scheme] = []
        for parent in parents:
            if (index := self._indexes.get(id(parent))) is None:
                index = self._indexes[id(parent)] = Siblings([one.ids for one in parent.children])
            places = {place for piece in pieces for place in index.having(piece)}
            schemes += (parent.children[place] for place in sorted(places))
        return schemes
