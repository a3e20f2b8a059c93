"""What a document says about an object or an element, as items for a sheet."""

from collections.abc import Iterable, Iterator
from heapq import nlargest
from operator import itemgetter

from llview_tui.base.text import natural_key, plural
from llview_tui.lml import names
from llview_tui.lml.document import Document, InfoBox, PairLayout
from llview_tui.lml.document_table import DocumentTable
from llview_tui.lml.expander import Element, Part
from llview_tui.lml.owners import FIXED_GROUPS
from llview_tui.widgets.sheet import Heading, Item, Pair, Share

_MOST_OWNERS = 40


def laid_out(pairs: Iterable[tuple[str, str]], layout: PairLayout) -> list[Pair]:
    ordered = list(pairs)
    if sort := layout.sorted_by:
        ordered.sort(key=lambda pair: natural_key(pair[sort[0]]), reverse=sort[1])
    return [Pair(*(pair[::-1] if layout.values_first else pair)) for pair in ordered]


def _heading(document: Document, oid: str) -> Heading:
    if relation := document.relations.get(oid):
        return Heading(relation.name, f"relation of {plural(len(relation.members), 'member')}")
    entity, group = document.objects.get(oid), document.group_of(oid)
    note = f"{entity.type if entity else 'not declared'}" + f" {oid}" * (group.label != oid)
    return Heading(group.label, note, group.shade)


def about_object(document: Document, oid: str) -> list[Item]:
    if not oid:
        return []
    pairs = [Pair(*pair) for info in document.information.get(oid, ()) for pair in info.pairs()]
    if related := [document.relations[one].name for one in document.relations_of(oid)]:
        pairs.append(Pair("in relations", ", ".join(related)))
    return [_heading(document, oid), *pairs]


def about_row(document: Document, table: DocumentTable | None, index: int) -> list[Item]:
    """Where the object has no information, the row's own cells, which the table may have cut."""
    if not table:
        return []
    *cells, oid = table.rows[index]
    items = about_object(document, oid)
    if oid not in document.information:
        items += map(Pair, (column.name for column in table.data.columns), cells)
    return items


def in_infobox(document: Document, box: InfoBox, oid: str) -> list[Item]:
    if not oid:
        return ["Point at a job to see its information."]
    infos = (info for info in document.information.get(oid, ()) if info.type == box.type)
    pairs = laid_out((pair for info in infos for pair in info.pairs()), box.layout)
    missing = [] if pairs else [f"It has no information of the type {box.type}."]
    return [_heading(document, oid), *pairs, *missing]


def largest_job(part: Part) -> str:
    """Its oid, or nothing."""
    jobs = (entry for entry in part.usage().items() if entry[0] not in FIXED_GROUPS)
    return max(jobs, key=itemgetter(1), default=("", 0))[0]


def about_part(document: Document, part: Part) -> list[Item]:
    usage = part.usage()
    note = ", ".join(filter(None, _descriptions(part)))
    items: list[Item] = [Heading(part.name, note)]
    # A job that has all of it is named below anyway.
    shared = len(usage) > 1 or not largest_job(part)
    for oid, leaves in nlargest(_MOST_OWNERS * shared, usage.items(), key=itemgetter(1)):
        group = document.group_of(oid)
        items.append(Share(group.label, f"{leaves:,}", group.shade))
    if len(usage) > _MOST_OWNERS:
        items.append(f"and {len(usage) - _MOST_OWNERS:,} more")
    if isinstance(part, Element):
        items += filter(None, [part.notes.description])
        items += about_object(document, part.notes.object)
    return [*items, *about_object(document, largest_job(part))]


def _descriptions(part: Part) -> Iterator[str]:
    if not isinstance(part, Element):
        yield plural(part.child_count, part.child(0).scheme.tag)
        return
    leaves = plural(part.size, names.first_and_last(part)[0].scheme.tag)
    yield f"{part.scheme.tag} of {leaves}" if part.child_count else part.scheme.tag
    yield part.notes.status
    yield part.notes.stands_for and f"stands for {part.notes.stands_for}"
