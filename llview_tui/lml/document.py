"""An LML document: objects, what is known about them, and the components that show them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, TypeVar

from llview_tui.lml.chart import Plot
from llview_tui.lml.nodedisplay import Arrangement, Data, NodeDisplay, Scheme
from llview_tui.lml.owners import FIXED_GROUPS, Group, shade_of
from llview_tui.model.elements import Rgb

NAMESPACE = "http://eclipse.org/ptp/lml"
#: Starts the id of a component that `lml export` made from the information beside it.
DERIVED = "llview-tui."
#: LML's marks for a value that is not there.
NO_VALUE = frozenset({"", "?", "-"})


class Entity(NamedTuple):
    """LML's `object`."""

    type: str
    name: str = ""
    colour: Rgb | None = None


class Info(NamedTuple):
    """Keys and values are apart, so that 100,000 jobs can share one tuple of keys."""

    keys: tuple[str, ...]
    values: tuple[str, ...]
    type: str = "short"

    def pairs(self) -> Iterator[tuple[str, str]]:
        return zip(self.keys, self.values, strict=True)


class Relation(NamedTuple):
    name: str
    #: Ids of objects or of other relations.
    members: tuple[str, ...]
    #: The object that the members have in common.
    key: str | None = None


@dataclass(frozen=True, kw_only=True)
class Component:
    kind: ClassVar[str]
    id: str
    title: str = ""
    description: str = ""

    @property
    def caption(self) -> str:
        """LML_da uses an id such as org.eclipse.ptp.rm.lml.ui.ActiveJobsView as the title."""
        title = self.title or self.id
        return (title.rpartition(".")[2] if title == self.id else title) or self.kind


class TableColumn(NamedTuple):
    name: str
    #: numeric, alpha, date, or empty where the document does not say.
    sort: str = ""
    description: str = ""


class Condition(NamedTuple):
    """A row must meet it to be shown."""

    #: The column's place, if the table has that column, and its key in the information.
    place: int | None
    key: str
    #: As in `select`: =, !=, lt, le, gt, ge, =~ or !~.
    relation: str
    value: str


@dataclass(frozen=True)
class TableLayout:
    #: The places of the columns to show, in their order. Empty for all.
    order: tuple[int, ...] = ()
    #: By place, in any one unit.
    widths: Mapping[int, float] = field(default_factory=dict)
    #: A place, and whether the order is descending.
    sorted_by: tuple[int, bool] | None = None
    conditions: tuple[Condition, ...] = ()


#: A text for each column, empty where there is none, and then the row's oid.
Record = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class TableData(Component):
    kind = "table"
    columns: tuple[TableColumn, ...]
    rows: Sequence[Record]
    content: str = "other"
    layout: TableLayout = TableLayout()


@dataclass(frozen=True, kw_only=True)
class DisplayData(Component):
    kind = "nodedisplay"
    scheme: tuple[Scheme, ...]
    data: Sequence[Data]
    arrangement: Arrangement | None = None
    #: The display of which it is a second view.
    refers_to: str | None = None


@dataclass(frozen=True, kw_only=True)
class Bar(Component):
    kind = "usagebar"
    cpus: int
    #: CPUs by oid, in the document's order.
    usage: Mapping[str, int]
    #: Its scale: CPUs to a unit, that unit's name, and units from one tick to the next.
    cpus_per_unit: int = 1
    unit: str = "CPUs"
    interval: int = 4


@dataclass(frozen=True, kw_only=True)
class Chart(Component):
    kind = "chart"
    plots: tuple[Plot, ...]


@dataclass(frozen=True)
class PairLayout:
    #: 0 for keys or 1 for values, and whether the order is descending.
    sorted_by: tuple[int, bool] | None = None
    values_first: bool = False


@dataclass(frozen=True, kw_only=True)
class Text(Component):
    kind = "text"
    text: str = ""
    pairs: tuple[tuple[str, str], ...] = ()
    layout: PairLayout = PairLayout()


@dataclass(frozen=True, kw_only=True)
class InfoBox(Component):
    kind = "infobox"
    #: Which information it shows about the object in focus.
    type: str = "notype"
    layout: PairLayout = PairLayout()


class Area(NamedTuple):
    """Where a component goes, in fractions of the window."""

    id: str
    left: float
    top: float
    right: float
    bottom: float


C = TypeVar("C", bound=Component)


@dataclass(frozen=True, eq=False)
class Document:
    objects: Mapping[str, Entity] = field(default_factory=dict)
    information: Mapping[str, Sequence[Info]] = field(default_factory=dict)
    relations: Mapping[str, Relation] = field(default_factory=dict)
    components: Sequence[Component] = ()
    #: Each splitlayout, and then each abslayout.
    windows: Sequence[Sequence[Area]] = ()
    #: What was wrong with it, and was put up with.
    warnings: tuple[str, ...] = ()

    def all(self, kind: type[C]) -> list[C]:
        return [one for one in self.components if isinstance(one, kind)]

    def facts(self, oid: str) -> dict[str, str]:
        """All information about an object. Later records win."""
        facts: dict[str, str] = {}
        for info in self.information.get(oid, ()):
            facts.update(info.pairs())
        return facts

    def label(self, oid: str) -> str:
        entity = self.objects.get(oid)
        return entity.name if entity and entity.name else oid

    def group_of(self, oid: str) -> Group:
        if fixed := FIXED_GROUPS.get(oid):
            return fixed
        entity, label = self.objects.get(oid), self.label(oid)
        return Group(label, entity.colour if entity and entity.colour else shade_of(label))

    def display(self, component: DisplayData) -> NodeDisplay:
        scheme, data, arrangement = component.scheme, component.data, component.arrangement
        return NodeDisplay(component.caption, scheme, data, self.group_of, arrangement)

    def relations_of(self, oid: str) -> list[str]:
        return [name for name, one in self.relations.items() if oid in one.members]

    def with_related(self, oid: str) -> frozenset[str]:
        """It and all that it stands for: a relation's members, or those whose key it is."""
        keyed: dict[str | None, list[str]] = {}
        for name, relation in self.relations.items():
            keyed.setdefault(relation.key, []).append(name)
        found, waiting = set(), [oid]
        while waiting:
            if (one := waiting.pop()) not in found:
                found.add(one)
                waiting += self.relations[one].members if one in self.relations else ()
                waiting += keyed.get(one, ())
        return frozenset(found)
