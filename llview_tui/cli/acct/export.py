"""`acct export`."""

import contextlib
from collections.abc import Generator, Iterable
from pathlib import Path

import click

from llview_tui.accounting.books import Location, open_books
from llview_tui.accounting.ogf.writing import write_records
from llview_tui.accounting.records import Record
from llview_tui.accounting.reports.adhoc import Request
from llview_tui.accounting.store.listing import Selection
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import plural
from llview_tui.cli import terminal
from llview_tui.cli.acct.destination import destination
from llview_tui.cli.acct.options import selection_options, store_options
from llview_tui.cli.help import Command
from llview_tui.cli.options import FILE
from llview_tui.cli.progress import Progress


@click.command(cls=Command)
@selection_options
@click.option("-o", "--output", "file", type=FILE, metavar="FILE", help="Write it there.")
@store_options
def export(location: Location, query: str, first: str, last: str, file: Path | None) -> None:
    """Write jobs as OGF usage records."""
    lacking = 0
    to_file = file is not None and str(file) != "-"
    with open_books(location) as books, Progress() as progress:

        def left_out(record: Record, why: str) -> None:
            nonlocal lacking
            lacking += 1
            progress.say(f"Warning: job {record.id} on {record.machine} is left out: {why}")

        terminal.warn(books.warnings())
        scope = Request(filter=query, first=first, last=last).scope(books)
        with (
            contextlib.closing(
                _counted(books.records(Selection(*scope)), progress, to_file)
            ) as records,
            destination(file) as out,
        ):
            count = write_records(records, out, books.settings.export, left_out)
        if to_file:
            progress.say(f"{plural(count, 'record')} written to {file}.")
    if lacking:
        raise LlviewError(
            f"Left out {plural(lacking, 'record')} for lack of something required",
            "See `required` under [export] in accounting.toml.",
        )


def _counted(
    records: Iterable[Record], progress: Progress, shown: bool
) -> Generator[Record, None, None]:
    """Progress must not get between the records on a terminal."""
    for count, record in enumerate(records):
        if shown:
            progress.update(plural(count, "record"))
        yield record
