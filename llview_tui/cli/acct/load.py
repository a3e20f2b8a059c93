"""`acct load`."""

import contextlib
import gc
import re
import sys
from pathlib import Path
from typing import TextIO

import click

from llview_tui.accounting.books import Books, Location, open_books, own_store
from llview_tui.accounting.inputs import Inputs
from llview_tui.accounting.loading import Origin, Tally, load_log
from llview_tui.accounting.parsers import parser_named
from llview_tui.accounting.parsers.base import BadLine
from llview_tui.base import output
from llview_tui.base.errors import InputError, LlviewError
from llview_tui.base.text import plural, visible
from llview_tui.cli import terminal
from llview_tui.cli.acct.options import store_options, tally_format
from llview_tui.cli.help import Command
from llview_tui.cli.options import FILE
from llview_tui.cli.progress import Progress

_MOST_BAD_LINES = 20
_BAD_LINE = re.compile(rb"[^\0]+, line \d+: ")


@click.command(cls=Command)
@click.argument("files", nargs=-1, required=True, type=FILE, metavar="FILE...")
@click.option("--source", default="", metavar="NAME", help="Its name in the settings.")
@click.option("--parser", default="", metavar="NAME", help="The format, instead of detecting it.")
@click.option("--machine", default="", metavar="NAME", help="For records that name none.")
@click.option("--bad-lines", type=FILE, metavar="FILE", help="List every bad line there.")
@click.option("--strict", is_flag=True, help="Exit with 1 if there was a bad line.")
@tally_format
@store_options
def load(
    location: Location,
    files: tuple[Path, ...],
    source: str,
    parser: str,
    machine: str,
    bad_lines: Path | None,
    strict: bool,
    form: str,
) -> None:
    """Read logs into the store: files, packed or not, folders of them, or - for standard input."""
    if parser:
        try:
            parser_named(parser)
        except LlviewError as error:
            raise click.UsageError(str(error)) from None
    # A batch is many thousands of small objects without cycles, which need no looking over.
    gc.set_threshold(100_000)
    inputs, tally = Inputs(files), Tally()
    origin = Origin(source, parser, machine, location.zone)
    with contextlib.ExitStack() as stack:
        listing = stack.enter_context(_listing(bad_lines, location)) if bad_lines else None
        books = stack.enter_context(open_books(location, write=True))
        books.database.keep_scratch_in_memory()
        progress = stack.enter_context(Progress())
        try:
            failures = _load_all(books, inputs, origin, tally, _Teller(progress, listing))
        except (LlviewError, KeyboardInterrupt):
            progress.say(f"Stopped after {tally}. It is safe to load the same files again.")
            raise
        terminal.warn([*books.warnings(), *_twins(books)])
    if form == "json":
        output.write_json([{**vars(tally), "unreadable": failures}], sys.stdout)
    else:
        click.echo(f"{tally}.")
    if failures:
        raise LlviewError(f"{plural(failures, 'file')} could not be loaded, or only in part")
    if tally.bad and (strict or not (tally.added or tally.known)):
        raise LlviewError(f"{plural(tally.bad, 'line')} could not be read")


def _listing(path: Path, location: Location) -> TextIO:
    """Only an earlier list is replaced: in `--bad-lines logs/*`, the file would be a log."""
    try:
        precious = path.resolve() == (location.path or own_store()).resolve()
        if not precious and path.is_file():
            with path.open("rb") as file:
                start = file.readline(8192)
            precious = bool(start) and not _BAD_LINE.match(start)
        if precious:
            raise LlviewError(
                f"{path} is no list of bad lines, and is not written over",
                "Name a new file after --bad-lines.",
            )
        return path.open("w", encoding="utf-8")
    except OSError as error:
        raise LlviewError(f"Cannot write {path}: {error.strerror}") from None


def _twins(books: Books) -> list[str]:
    return [
        f"{plural(count, 'job')} with the same id, name and times came earlier from the machine "
        f"{machine!r}. If that is the same cluster, they now count twice: "
        "`acct info` shows both names, and `acct forget` removes one."
        for machine, count in books.writer.twins.items()
    ]


class _Teller:
    def __init__(self, progress: Progress, listing: TextIO | None) -> None:
        self.progress, self._listing, self._count = progress, listing, 0

    def bad_line(self, bad: BadLine) -> None:
        self._count += 1
        if self._listing:
            print(visible(str(bad)), file=self._listing)
        if self._count <= _MOST_BAD_LINES:
            self.progress.say(f"Warning: {bad}")
        elif self._count == _MOST_BAD_LINES + 1:
            self.progress.say("Warning: there are more bad lines; --bad-lines FILE lists them all")


def _load_all(books: Books, inputs: Inputs, origin: Origin, tally: Tally, teller: _Teller) -> int:
    """One file that cannot be read does not keep the others out. Returns how many there were."""
    failures, named = 0, {"", *books.settings.sources}
    for one in inputs:

        def tell(name: str = one.name) -> None:
            teller.progress.update(f"{tally.added + tally.known:,} records  {name}", inputs.share())

        try:
            with one.open() as log:
                log.on_bad_line = teller.bad_line
                source = load_log(books, log, origin, tally, tell)
        except InputError as error:
            failures += 1
            teller.progress.say(f"Warning: {error}")
            continue
        if books.settings.sources and source not in named:
            named.add(source)
            teller.progress.say(
                f"Warning: {one.name} was loaded as the source {source!r}, which the settings "
                f"lack. With --source, it gets the policies of: {', '.join(books.settings.sources)}"
            )
    return failures
