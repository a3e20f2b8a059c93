"""An element once its parameters, conditions, loops and atoms have been expanded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from llview_tui.accounting.reports.templates import formulas, values
from llview_tui.accounting.reports.templates.asking import Jobs, Run
from llview_tui.accounting.reports.templates.formulas import Formula
from llview_tui.accounting.reports.templates.tree import Node
from llview_tui.accounting.reports.templates.values import Digits, Given, Kind

T = TypeVar("T")


@dataclass(frozen=True)
class Part:
    node: Node
    #: Only a plain string is the template's own text.
    pieces: Sequence["Part | Given | str"]
    jobs: Jobs
    run: Run

    @property
    def name(self) -> str:
        """Without its prefix."""
        return self.node.name.rpartition(":")[2]

    def children(self, *names: str) -> list["Part"]:
        parts = (one for one in self.pieces if isinstance(one, Part))
        return [one for one in parts if not names or one.name in names]

    def find(self, name: str) -> "Part | None":
        found = self.children(name)
        if found[1:]:
            raise found[1].node.error(f"may stand only once in <{self.node.name}>")
        return found[0] if found else None

    def need(self, name: str) -> "Part":
        if found := self.find(name):
            return found
        raise self.node.error(f"needs a <{name}>")

    def inline(self) -> list[str | Given]:
        return [one for one in self.pieces if not isinstance(one, Part)]

    def only_value(self) -> Given | None:
        """If it holds one and nothing else."""
        pieces = [one for one in self.inline() if isinstance(one, Given) or one.strip()]
        return pieces[0] if len(pieces) == 1 and isinstance(pieces[0], Given) else None

    def prose(self) -> str:
        return " ".join(written(self.inline()).split())

    def text(self) -> str:
        """To be read by a program: a value comes exactly, not as it is shown."""
        one = self.only_value()
        if one and one.kind in (Kind.NUMBER, Kind.DURATION, Kind.TEXT):
            return "" if one.value is None else str(one.value)
        return self.prose()

    def get(self, name: str, read: Callable[[str], T], default: T) -> T:
        """What a child says. An empty one, as from a parameter that is not set, says nothing."""
        child = self.find(name)
        if child is None or not child.text():
            return default
        with child.node.blamed():
            return read(child.text())

    def label(self, name: str, default: str = "") -> str:
        child = self.find(name)
        return (child and child.prose()) or default

    def count(self, name: str, default: int, least: int, most: int) -> int:
        return self.get(name, lambda text: values.read_count(text, least, most), default)

    def flag(self, attribute: str) -> bool:
        return values.read_flag(self.node.attributes.get(attribute, "false"))

    def digits(self, usual: Digits) -> Digits:
        """As its attributes or its children set them."""

        def setting(attribute: str, child: str, default: int) -> int:
            if attribute in self.node.attributes:
                return values.read_count(self.node.attributes[attribute], 0, values.MOST_DIGITS)
            return self.count(child, default, 0, values.MOST_DIGITS)

        return replace(
            usual,
            least=setting("min_fraction", "MinimumFractionDigits", usual.least),
            most=setting("max_fraction", "MaximumFractionDigits", usual.most),
            whole=setting("min_integer", "MinimumIntegerDigits", usual.whole),
        )

    def formula(self) -> Formula:
        with self.node.blamed():
            return formulas.translate(self.inline(), self.run.books.catalog)

    def value(self, kind: Kind) -> Any:
        """None if it is empty."""
        one = self.only_value()
        if one and one.kind is kind:
            return one.value
        with self.node.blamed():
            return values.read_as(kind, self.text(), self.run.books.zone) if self.text() else None


def written(pieces: Sequence[str | Given]) -> str:
    return "".join(one if isinstance(one, str) else one.shown for one in pieces)
