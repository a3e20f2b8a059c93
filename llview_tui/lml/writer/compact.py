"""Makes a data tree small in LML's two ways: by inheritance, and by lists of like siblings."""

from collections.abc import Callable, Sequence

from llview_tui.lml.expander import claims_of
from llview_tui.lml.nodedisplay import Data, Notes
from llview_tui.model.idset import IdSet

Rewrite = Callable[[str], str]


def compact(
    siblings: Sequence[Data], rename: Rewrite, reword: Rewrite, inherited: str | None = None
) -> list[Data]:
    """Every leaf keeps its owner. Siblings no longer overlap, and each names its owner.

    `rename` is applied to owners, and `reword` to statuses.
    """
    spans: dict[int, tuple[Data, list[tuple[int, int]]]] = {}
    for start, stop, data in claims_of(siblings):
        spans.setdefault(id(data), (data, []))[1].append((start, stop))
    alike: dict[object, tuple[Data, list[tuple[int, int]]]] = {}
    for data, own in spans.values():
        made = _compacted(data, rename, reword, inherited)
        if made.owner != inherited or made.children or made.notes or made.usage is not None:
            alike.setdefault(_shape(made), (made, []))[1].extend(own)
    for made, own in alike.values():
        made.ids = IdSet.from_spans(own)
    return [made for made, _ in alike.values()]


def _compacted(data: Data, rename: Rewrite, reword: Rewrite, inherited: str | None) -> Data:
    owner = rename(data.owner) if data.owner else inherited
    given = data.children() if callable(data.children) else data.children
    below = compact(given, rename, reword, owner)
    usage = None if data.usage is None else {rename(oid): n for oid, n in data.usage.items()}
    if usage is not None and given and not below:
        # Without any child, the summary would mean that the tree was cut here.
        below = [Data(given[0].ids, owner)]
    # A description is free text, which could hold anything that an export promises to leave out.
    status = reword(data.notes.status) if data.notes else ""
    notes = Notes(status) if status else None
    return Data(data.ids, owner, below, usage, notes)


def _shape(data: Data) -> object:
    assert not callable(data.children)
    usage = None if data.usage is None else tuple(data.usage.items())
    return data.owner, data.notes, usage, tuple((one.ids, _shape(one)) for one in data.children)
