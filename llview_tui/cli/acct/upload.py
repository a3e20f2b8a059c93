"""`acct upload`."""

import contextlib
import pickle
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from llview_tui.accounting.books import Location, open_books
from llview_tui.accounting.expressions import call
from llview_tui.accounting.inputs import Inputs
from llview_tui.accounting.loading import Origin
from llview_tui.accounting.parsers import parser_named
from llview_tui.accounting.records import Record
from llview_tui.accounting.reports.adhoc import Request
from llview_tui.accounting.server.protocol import Outcome, Status
from llview_tui.accounting.settings import Settings
from llview_tui.accounting.store.listing import Selection
from llview_tui.base import output
from llview_tui.base.errors import InputError, LlviewError
from llview_tui.base.text import plural
from llview_tui.cli.acct.options import selection_options, store_options, tally_format
from llview_tui.cli.acct.remote import remote_options
from llview_tui.cli.help import Command
from llview_tui.cli.options import FILE
from llview_tui.cli.progress import Progress

if TYPE_CHECKING:
    from llview_tui.accounting.server.sending import Sender, Sent
    from llview_tui.web.client import Client


@click.command(cls=Command)
@click.argument("files", nargs=-1, type=FILE, metavar="[FILE...]")
@click.option("--source", default="", metavar="NAME", help="Its name in the server's settings.")
@click.option("--parser", default="", metavar="NAME", help="The format, instead of detecting it.")
@click.option("--machine", default="", metavar="NAME", help="For records that name none.")
@selection_options
@click.option("--strict", is_flag=True, help="Exit with 1 if there was a bad line.")
@tally_format
@remote_options
@store_options
def upload(
    location: Location,
    server: "Client | None",
    files: tuple[Path, ...],
    source: str,
    parser: str,
    machine: str,
    query: str,
    first: str,
    last: str,
    strict: bool,
    form: str,
) -> None:
    """Send logs to a server; with no FILE, the records of the store."""
    from llview_tui.accounting.server.sending import Sender

    if server is None:
        raise click.UsageError("Name the server with --url.")
    if (query or first or last) if files else (parser or machine):
        raise click.UsageError(
            "--filter, --from and --to are for the store; --parser and --machine are for files."
        )
    try:
        parser and parser_named(parser)
    except LlviewError as error:
        raise click.UsageError(str(error)) from None
    with open_books(location) as books:
        settings = books.settings
    with Progress() as progress:
        teller = _Teller(progress, Inputs(files))
        sender = Sender(server, settings.export, teller.outcome)
        try:
            if files:
                _send_logs(sender, Origin(source, parser, machine, location.zone), settings, teller)
            else:
                request = Request(filter=query, first=first, last=last)
                for own_source, record in _stored(location, request):
                    sender.add(record, source or own_source, "")
            sender.flush()
        except (LlviewError, KeyboardInterrupt):
            progress.say(f"Stopped after {sender}. It is safe to send the same again.")
            raise
    _conclude(sender, teller, form, strict)


class _Teller:
    def __init__(self, progress: Progress, inputs: Inputs) -> None:
        self.progress, self.inputs = progress, inputs
        self.answered = self.bad = self.unreadable = 0
        self.skipped: Counter[str] = Counter()

    def outcome(self, item: "Sent", outcome: Outcome) -> None:
        self.answered += 1
        if outcome.status in (Status.INVALID, Status.REFUSED):
            name = f"job {item[0]}" + f" ({outcome.record_id})" * bool(outcome.record_id)
            self.progress.say(f"Not stored: {name} is {outcome.status}: {outcome.cause}")
        if self.answered % 1000 == 0:
            self.progress.update(plural(self.answered, "record"), self.inputs.share())

    def bad_line(self, bad: object) -> None:
        self.bad += 1
        self.progress.say(f"Warning: {bad}")


def _send_logs(sender: "Sender", origin: Origin, settings: Settings, teller: _Teller) -> None:
    for one in teller.inputs:
        try:
            with one.open() as log:
                log.on_bad_line, log.skipped = teller.bad_line, teller.skipped
                sender.add_log(log, origin, settings)
        except InputError as error:
            teller.unreadable += 1
            teller.progress.say(f"Warning: {error}")


def _stored(location: Location, request: Request) -> Iterator[tuple[str, Record]]:
    """Each with its source. By way of a file: a reader holds up every load."""
    with tempfile.TemporaryFile() as spool:
        with open_books(location) as books, books.database.reading():
            for (source,) in books.database.run("SELECT source FROM sources").fetchall():
                scope = request.scope(books, call("=", books.catalog["source"].expression, source))
                for record in books.records(Selection(*scope)):
                    pickle.dump((source, *record), spool)
        spool.seek(0)
        with contextlib.suppress(EOFError):
            while True:
                source, *values = pickle.load(spool)
                yield source, Record._make(values)


def _conclude(sender: "Sender", teller: _Teller, form: str, strict: bool) -> None:
    counts = {status.value: sender.counts[status] for status in Status}
    if form == "json":
        ours = {"bad": teller.bad, "skipped": teller.skipped, "unreadable": teller.unreadable}
        output.write_json([counts | ours], sys.stdout)
    else:
        bad = f", {plural(teller.bad, 'bad line')}" * bool(teller.bad)
        skipped = ", ".join(f"{noun} ({count:,})" for noun, count in teller.skipped.items())
        click.echo(f"{sender}{bad}{f'; skipped: {skipped}' * bool(skipped)}.")
    if lost := counts[Status.INVALID] + counts[Status.REFUSED]:
        raise LlviewError(f"The server did not take {plural(lost, 'record')}")
    if teller.unreadable:
        raise LlviewError(f"{plural(teller.unreadable, 'file')} could not be sent, or only in part")
    if teller.bad and (strict or not teller.answered):
        raise LlviewError(f"{plural(teller.bad, 'line')} could not be read")
