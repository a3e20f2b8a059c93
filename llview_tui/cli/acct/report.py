"""`acct report`."""

import sys
import time
from pathlib import Path
from typing import Any

import click

from llview_tui.accounting.books import Books, Location, open_books
from llview_tui.accounting.reports import adhoc, formats
from llview_tui.accounting.reports.adhoc import Request
from llview_tui.accounting.reports.document import Report
from llview_tui.base import output
from llview_tui.base.errors import StoreError
from llview_tui.base.units import format_duration
from llview_tui.cli import terminal
from llview_tui.cli.acct.destination import destination
from llview_tui.cli.acct.options import selection_options, store_options
from llview_tui.cli.acct.remote import remote_options, remote_report
from llview_tui.cli.help import Command
from llview_tui.cli.options import FILE

_OFFICE = (".xlsx", ".xls", ".ods", ".docx", ".doc", ".odt")
_CURRENT_SECONDS = 60


def _assignment(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not (name and sign):
        raise ValueError(f"write NAME=VALUE, not {text!r}")
    return name, value


@click.command(cls=Command)
@click.argument("template", required=False)
@click.option("--by", multiple=True, metavar="PROPERTY", help="Such as user, project or month.")
@selection_options
@click.option("--pro-rata", is_flag=True, help="Share each job out over the time that it ran.")
@click.option("--show", multiple=True, metavar="METRIC", help="Such as charge or 'median(wait)'.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Only the N largest.")
@click.option("--jobs", is_flag=True, help="A row for each job.")
@click.option(
    "--parameter",
    "-p",
    "parameters",
    multiple=True,
    type=_assignment,
    metavar="NAME=VALUE",
    help="For a template.",
)
@click.option("--list", "listing", is_flag=True, help="List our templates and their parameters.")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(formats.FORMATS)),
    help="Default: by the file's ending, or else table.",
)
@click.option("-o", "--output", "file", type=FILE, metavar="FILE", help="Write it there.")
@remote_options
@store_options
def report(
    location: Location,
    template: str | None,
    listing: bool,
    form: str | None,
    file: Path | None,
    server: Any,
    **asked: Any,
) -> None:
    """Usage in total, by groups, or as a TEMPLATE lays it out: one of ours, or an XML file."""
    if listing:
        _list_templates()
        return
    request = Request(
        *(asked[name] for name in ("by", "query", "first", "last", "pro_rata", "show")),
        **{
            "top": asked["top"] or 0,
            "jobs": asked["jobs"],
            "parameters": dict(asked["parameters"]),
        },
    )
    if not form and file and file.suffix.lower() in _OFFICE:
        raise click.UsageError(f"{file.suffix} is not written. A spreadsheet opens .csv and .html.")
    form = form or formats.of_file(file)
    if form == "pdf" and not file and sys.stdout.isatty():
        raise click.UsageError("A PDF is not for a terminal. Add -o FILE.")
    if server:
        screen = None if file else formats.terminal_of(sys.stdout)
        data = remote_report(server, template, request, form, location.zone, screen)
    else:
        made = _local_report(location, template, request, for_people=form == "table")
        data = formats.render(made, form, None if file else formats.terminal_of(sys.stdout))
    with destination(file) as out:
        out.write(data)


def _local_report(
    location: Location, template: str | None, request: Request, for_people: bool
) -> Report:
    with open_books(location) as books:
        terminal.warn(books.warnings())
        if books.database.path is None:
            terminal.warn(["There are no records yet. `acct sync` or `acct load` brings them in."])
        if for_people and not request.last:
            terminal.warn(_behind(books))
        if template is None:
            return adhoc.report(books, request)
        from llview_tui.accounting.reports import templates

        return templates.find(template).run(books, request)


def _behind(books: Books) -> list[str]:
    """`acct` and the tab sync by themselves, so their users expect a report to be current too."""
    from llview_tui.accounting.sync.notes import last_sync

    try:
        latest, of_all = last_sync(books), last_sync(books, everyone=True)
    except StoreError as error:
        return [str(error)]
    if not latest or (age := time.time() - (of_all or latest)) < _CURRENT_SECONDS:
        return []
    whose, option = (" of everyone's jobs", " --all-users") if of_all else ("", "")
    ago = format_duration(age)
    return [f"The last sync{whose} was {ago} ago. `acct sync{option}` adds what has ended since."]


def _list_templates() -> None:
    from llview_tui.accounting.reports import templates

    rows = [
        [name, one.title, " ".join(parameter.name for parameter in one.parameters)]
        for name, one in templates.available().items()
    ]
    output.write_table(("Template", "Title", "Parameters"), rows, (), sys.stdout)
