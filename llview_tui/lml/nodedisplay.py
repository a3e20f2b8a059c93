"""LML's nodedisplay: a scheme for the empty machine, and data that say who owns which part.

Both are compressed trees. One Scheme stands for a whole run of like siblings, and one Data for
any set of siblings with the same owner, which everything below inherits unless it is overridden.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from llview_tui.lml.owners import Group
from llview_tui.model.idset import IdSet


@dataclass(slots=True)
class Scheme:
    tag: str
    #: A range, or a list in any order.
    ids: Sequence[int]
    children: tuple["Scheme", ...] = ()
    #: A printf format for the id, used unless there are `names`.
    mask: str = "%d"
    #: One name for each id, by position.
    names: Sequence[str] | None = None
    #: Its names are whole, as host names are, and not to be joined to the parent's.
    whole_names: bool = False
    #: The leaves in one element.
    size: int = field(init=False)

    def __post_init__(self) -> None:
        self.size = sum(len(child.ids) * child.size for child in self.children) or 1

    def label(self, position: int) -> str:
        return self.mask % self.ids[position] if self.names is None else self.names[position]


@dataclass(slots=True)
class Data:
    ids: IdSet
    #: An object's id; None inherits.
    owner: str | None = None
    #: Where siblings overlap, the first wins. A function puts off making them until they are drawn.
    children: Sequence["Data"] | Callable[[], Sequence["Data"]] = ()
    #: Leaves by owner in one element, which saves descending. Leaves not counted are idle.
    usage: Mapping[str, int] | None = None


@dataclass(frozen=True)
class NodeDisplay:
    title: str
    scheme: tuple[Scheme, ...]
    data: Sequence[Data]
    #: The colour and legend entry of an owner.
    group_of: Callable[[str], Group]
