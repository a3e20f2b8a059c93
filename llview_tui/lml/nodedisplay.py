"""LML's nodedisplay: a scheme for the empty machine, and data that say who owns which part.

Both are compressed trees. One Scheme stands for a whole run of like siblings, and one Data for
any set of siblings with the same owner, which everything below inherits unless it is overridden.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from llview_tui.lml.owners import Group
from llview_tui.model.idset import IdSet

#: Where a layout does not say.
DEFAULT_COLUMNS = 8


@dataclass(slots=True)
class Scheme:
    tag: str
    #: A range, or a list in any order.
    ids: Sequence[int]
    children: tuple["Scheme", ...] = ()
    #: A printf format for the id, used where there is no name.
    mask: str = "%d"
    #: One name for each id, by position.
    names: Sequence[str] | None = None
    #: Its names are whole, as host names are, and not to be joined to the parent's.
    whole_names: bool = False
    #: The leaves in one element.
    size: int = field(init=False)
    child_count: int = field(init=False)

    def __post_init__(self) -> None:
        self.child_count = sum(len(child.ids) for child in self.children)
        self.size = sum(len(child.ids) * child.size for child in self.children) or 1

    def label(self, position: int) -> str:
        if self.names is not None and position < len(self.names):
            return self.names[position]
        return self.mask % self.ids[position]


class Notes(NamedTuple):
    """What a document says of an element, besides its owner."""

    status: str = ""
    description: str = ""
    #: The id of the object that the element is.
    object: str = ""
    #: In a second view, the name of the element that it stands for.
    stands_for: str = ""


@dataclass(slots=True)
class Data:
    ids: IdSet
    #: An object's id; None inherits.
    owner: str | None = None
    #: Where siblings overlap, the first wins. A function puts off making them until they are drawn.
    children: Sequence["Data"] | Callable[[], Sequence["Data"]] = ()
    #: Leaves by owner in one element, which saves descending. Leaves not counted are idle.
    usage: Mapping[str, int] | None = None
    notes: Notes | None = None


@dataclass(frozen=True)
class Arrangement:
    """How a document wants an element's children set out. Nothing in it is inherited."""

    #: The elements that it is for; None for all.
    ids: IdSet | None = None
    #: The columns decide, and then the rows. With neither, any grid will do.
    columns: int = 0
    rows: int = 0
    #: The deepest level to draw while this element is in focus.
    deepest: int | None = None
    titled: bool = False
    last_row_first: bool = False
    last_column_first: bool = False
    children: tuple["Arrangement", ...] = ()

    def of_child(self, id: int) -> "Arrangement | None":
        return next((one for one in self.children if one.ids is None or id in one.ids), None)


@dataclass(frozen=True)
class NodeDisplay:
    title: str
    scheme: tuple[Scheme, ...]
    data: Sequence[Data]
    #: The colour and legend entry of an owner.
    group_of: Callable[[str], Group]
    arrangement: Arrangement | None = None
