"""`lml`: questions to one LML file. The readers load only when a command runs."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from llview_tui.base.errors import DocumentError, InputError, LlviewError, QueryError
from llview_tui.base.text import plural, visible
from llview_tui.cli import terminal
from llview_tui.cli.export import export
from llview_tui.cli.help import Group
from llview_tui.cli.options import format_option

if TYPE_CHECKING:
    from llview_tui.lml.document import Component, Document
    from llview_tui.lml.expander import Element

C = TypeVar("C", bound="Component")

_file = click.argument("file", type=click.Path(readable=False, allow_dash=True))
_id = click.option("--id", "wanted", metavar="ID", help="Which one, if there are several.")
_MOST_NAMED = 8


@click.group(commands=[export], cls=Group)
def lml() -> None:
    """Check, query and export LML, the format of LLview and Eclipse PTP."""


@lml.command()
@_file
@click.option("--schema", type=click.Path(path_type=Path), metavar="XSD", help="Validate as well.")
def check(file: str, schema: Path | None) -> None:
    """Print each fault with its line and cause."""
    from llview_tui.backends.lml.files import open_local, reading
    from llview_tui.lml.check.document import check as find_faults

    with open_local(file) as stream, reading(file):
        faults = find_faults(stream, schema)
    name = _label(file)
    for line, severity, cause in faults:
        click.echo(visible(f"{name}:{f'{line}:' if line else ''} {severity}: {cause}"))
    if errors := sum(fault.severity == "error" for fault in faults):
        raise LlviewError(f"{name} has {plural(errors, 'error')}")
    rules = "LML's rules" + (" and the schema" if schema else "")
    click.echo(visible(f"{name} keeps to {rules}."))


@lml.command()
@_file
@_id
@click.option("--sort", metavar="COLUMN", help="Sort by it, as numbers, dates or text.")
@click.option("--reverse", is_flag=True, help="Sort downwards.")
@click.option("--filter", "query", default="", metavar="QUERY", help="Such as 'totalcores>64'.")
@click.option("--no-layout", is_flag=True, help="Ignore the layout's order, sort and filters.")
@format_option
def table(
    file: str,
    wanted: str | None,
    sort: str | None,
    reverse: bool,
    query: str,
    no_layout: bool,
    form: str,
) -> None:
    """Print a table."""
    from llview_tui.lml.document import TableData
    from llview_tui.lml.document_table import DocumentTable, TableChoices, number

    document = _read(file)
    data = _choose(document.all(TableData), TableData.kind, file, wanted)
    names = [column.name for column in data.columns]
    if reverse and sort is None:
        raise click.UsageError("--reverse needs --sort COLUMN.")
    choices = TableChoices(query, sort and _column(names, sort), reverse, (), not no_layout)
    try:
        shown = DocumentTable(document, data, choices)
    except QueryError as error:
        raise click.UsageError(visible(str(error))) from None
    terminal.warn(shown.warnings)
    if shown.left_out:
        terminal.warn([f"The layout leaves out {plural(shown.left_out, 'row')}; see --no-layout."])
    hidden = [place for place in range(len(names)) if place not in shown.places]
    places = [*shown.places, *(hidden if form != "table" else ())]
    numeric = {place for place in places if shown.column(place).sort == "numeric"}

    def value(text: str, place: int) -> object:
        """Without a declared type, 123.10 may well be a job step."""
        if text in ("", "?"):
            return None
        typed = number(text) if data.columns[place].sort == "numeric" else None
        return typed if typed is not None and (form == "json" or str(typed) == text) else text

    rows = ([value(row[place], place) for place in places] for row in shown.rows)
    right = {index for index, place in enumerate(places) if place in numeric}
    _print([names[place] for place in places], rows, form, right)


@lml.command()
@_file
@_id
@click.option("--element", metavar="NAME", help="Only within this one, such as R37-M0.")
@format_option
def usage(file: str, wanted: str | None, element: str | None, form: str) -> None:
    """Print how many leaves of the nodedisplay, usually cores, each job has."""
    import json

    document, found = _element(file, wanted, element)
    leaves = _owners(found)
    if form == "json":
        click.echo(json.dumps(leaves))
    else:
        rows = ((oid, document.label(oid), count) for oid, count in leaves.items())
        _print(("oid", "name", "leaves"), rows, form, right={2})


@lml.command()
@_file
@click.argument("element")
@_id
def owner(file: str, element: str, wanted: str | None) -> None:
    """Print the oid of an element's owner; for a shared one, each, the largest first."""
    _, found = _element(file, wanted, element)
    if not (leaves := _owners(found, must_exist=True)):
        raise InputError(f"{_label(file)} gives no owner for {found.name}")
    for oid in leaves:
        click.echo(visible(oid))


@lml.command()
@_file
@click.argument("wanted", metavar="[ID]", required=False)
@format_option
def show(file: str, wanted: str | None, form: str) -> None:
    """List what a file holds, or print one chart, text, usagebar, relation or object."""
    from llview_tui.lml import contents

    document = _read(file)
    found = contents.overview(document) if wanted is None else contents.content(document, wanted)
    if found is None:
        kind = next((one.kind for one in document.components if one.id == wanted), None)
        command = {"table": "table", "nodedisplay": "usage"}.get(kind or "")
        if command:
            raise InputError(f"{wanted} is a {kind}", f"`lml {command} --id` prints it.")
        raise InputError(f"{_label(file)} has no {wanted!r}", "Leave it out for a list.")
    _print(found.keys, found.rows, form)


def _label(file: str) -> str:
    return "standard input" if file == "-" else file


def _read(file: str) -> "Document":
    from llview_tui.backends.lml.files import open_local, reading
    from llview_tui.lml.reader.document import read_document

    try:
        with open_local(file) as stream, reading(file):
            document = read_document(stream)
    except DocumentError as error:
        raise error.of_file(_label(file)) from None
    terminal.warn(f"{_label(file)}, {warning}" for warning in document.warnings)
    return document


def _choose(components: Sequence[C], kind: str, file: str, wanted: str | None) -> C:
    """By id or, since PTP's ids are long, by caption."""
    if not components:
        raise InputError(
            f"{_label(file)} has no {kind}", "`lml show` lists what it has; `jobs --lml` its jobs."
        )
    ids = ", ".join(one.id for one in components[:_MOST_NAMED])
    if wanted is None:
        if len(components) > 1:
            terminal.warn([f"This is the first {kind}. --id chooses from: {ids}"])
        return components[0]
    found = [one for one in components if one.id == wanted]
    found += (one for one in components if one.caption == wanted)
    if not found:
        raise InputError(f"{_label(file)} has no {kind} {wanted!r}", f"It has: {ids}")
    return found[0]


def _column(names: Sequence[str], wanted: str) -> str:
    found = [name for name in names if name == wanted]
    found += (name for name in names if name.lower() == wanted.lower())
    if not found:
        raise click.UsageError(
            visible(f"There is no column {wanted!r}. Known: {', '.join(names)}.")
        )
    return found[0]


def _element(file: str, wanted: str | None, name: str | None) -> tuple["Document", "Element"]:
    from llview_tui.lml import contents, names
    from llview_tui.lml.document import DisplayData
    from llview_tui.lml.expander import expand

    document = _read(file)
    # A second view counts the same cores again, so it is taken only when it is asked for.
    displays = [one for one in document.all(DisplayData) if wanted or one.refers_to is None]
    if not displays and (made := contents.with_display_of_nodes(document)):
        document, displays = made, made.all(DisplayData)
    root = expand(document.display(_choose(displays, DisplayData.kind, file, wanted)))
    found = root if name is None else names.find(root, name)
    if found is None:
        first, last = names.first_and_last(root)
        raise InputError(
            f"{_label(file)} has no element {name!r}",
            f"Its leaves are {first.name} to {last.name}.",
        )
    return document, found


def _owners(element: "Element", must_exist: bool = False) -> dict[str, int]:
    """Leaves by oid, the largest first."""
    from llview_tui.lml.owners import NOBODY, UNTOLD

    leaves = dict(sorted(element.usage().items(), key=lambda entry: -entry[1]))
    if (counted := sum(leaves.values())) > element.size:
        terminal.warn([f"Its summaries count {counted:,} CPUs in {element.size:,} leaves."])
    if (untold := leaves.pop(UNTOLD, 0)) and leaves:
        terminal.warn([f"The owners of {untold:,} of the leaves are given only in a summary."])
    elif untold:
        raise InputError(
            f"{element.name} lies in an element of which the document gives only a summary",
            "Ask about that element instead.",
        )
    if (unowned := leaves.pop(NOBODY, 0)) and (leaves or not must_exist):
        terminal.warn([f"The document gives no owner for {unowned:,} of the leaves."])
    return leaves


def _print(
    keys: Sequence[str], rows: Iterable[Sequence[Any]], form: str, right: Iterable[int] = ()
) -> None:
    from llview_tui.base import output

    records = (dict(zip(keys, row, strict=True)) for row in rows)
    if form == "json":
        output.write_json(records, sys.stdout)
    elif form == "csv":
        output.write_csv(keys, records, sys.stdout)
    else:
        output.write_table(keys, (list(map(_text, row)) for row in rows), set(right), sys.stdout)
    # At exit it would be too late to report a closed pipe or a full disk.
    sys.stdout.flush()


def _text(value: object) -> str:
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)
