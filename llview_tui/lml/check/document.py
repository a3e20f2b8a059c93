"""Runs every check on a file, and lists the faults by line."""

from pathlib import Path
from typing import BinaryIO, NamedTuple

from llview_tui.base.errors import DocumentError
from llview_tui.lml.check.displays import check_displays
from llview_tui.lml.check.findings import Findings, Severity
from llview_tui.lml.check.layouts import check_layouts
from llview_tui.lml.check.lines import exact_lines
from llview_tui.lml.check.references import check_references
from llview_tui.lml.check.root import check_root
from llview_tui.lml.check.schema import load_schema
from llview_tui.lml.check.structure import check_structure
from llview_tui.lml.check.tables import check_tables
from llview_tui.lml.check.usage import check_bars
from llview_tui.lml.check.validation import validate
from llview_tui.lml.reader.document import read_document
from llview_tui.lml.reader.markup import Parsed, Tag, line_of, name_of, parse


class Fault(NamedTuple):
    line: int | None
    severity: Severity
    #: One printable line.
    cause: str


def check(file: BinaryIO, schema: Path | None = None) -> list[Fault]:
    """Reads a seekable file, plain or gzip. Raises InputError only if the schema is unusable."""
    xsd = None if schema is None else load_schema(schema)
    try:
        parsed = parse(file)
    except DocumentError as error:
        return [Fault(error.line, "error", error.cause)]
    found = Findings()
    check_root(parsed, xsd, found)
    _check_rules(parsed.root, found)
    if xsd:
        validate(parsed, xsd, found)
    faults = [*_placed(file, parsed, found), *_refusal(file, found)]
    return sorted(dict.fromkeys(faults), key=lambda fault: fault.line or 0)


def _check_rules(root: Tag, found: Findings) -> None:
    """The order matters: an attribute keeps its first error, which should be the most basic."""
    check_structure(root, found)
    objects = check_references(root, found)
    check_tables(root, found)
    check_layouts(root, found)
    check_bars(root, check_displays(root, objects, found), found)


def _placed(file: BinaryIO, parsed: Parsed, found: Findings) -> list[Fault]:
    listed = found.listed()
    lines = exact_lines(file, parsed, {tag for tag, _, _ in listed})
    return [Fault(lines[tag], severity, cause) for tag, severity, cause in listed]


def _refusal(file: BinaryIO, found: Findings) -> list[Fault]:
    """Whatever the reader refuses is an error, even where no rule covers it, as with its limits."""
    try:
        read_document(file)
    except DocumentError as error:
        if not any(_is_about(error, tag) for tag in found.faulty_tags()):
            return [Fault(error.line, "error", error.cause)]
    return []


def _is_about(error: DocumentError, tag: Tag) -> bool:
    if error.line is None:
        # Only the record of a failed run is refused without a line.
        return (tag.get("type"), tag.get("name")) == ("system", "error")
    return error.cause.startswith(f"<{name_of(tag)}>") and error.line == line_of(tag)
