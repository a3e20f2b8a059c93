"""Writes what is shown to a file."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from textual.widget import Widget

from llview_tui.accounting.reports import formats
from llview_tui.accounting.reports.document import Block, Chart, Paragraph, Report, Table
from llview_tui.backends.transports.base import Question
from llview_tui.base.errors import LlviewError
from llview_tui.base.paths import replacing
from llview_tui.base.text import one_line
from llview_tui.screens.accounting.answers import Answer, Entry
from llview_tui.screens.dialogs import QuestionDialog
from llview_tui.widgets.plot_view import Drawing

_FORMS = ("csv", "json", "xml", "html", "pdf")
_ENDINGS = "Its ending picks the format: .csv, .json, .xml, .html or .pdf."


def report_of(
    answer: Answer,
    entries: Sequence[Entry],
    drawings: Sequence[Drawing],
    subtitle: str,
    notes: Sequence[str],
) -> Report:
    table = Table(answer.columns, [one.values for one in entries])
    headline = ", ".join(f"{figure} {noun}" for figure, noun in answer.headline)
    blocks: list[Block] = [Paragraph(text) for text in (headline, *notes) if text]
    blocks += [*(Chart(one.plot, None) for one in drawings), table]
    return Report(answer.title, blocks, subtitle, plain_rows=table)


async def export(owner: Widget, report: Report) -> None:
    """Run it in a worker. After a name that cannot be used, it asks again."""
    ask, details = owner.app.push_screen_wait, f"{report.title}; {report.subtitle}."
    while name := await ask(_question(details)):
        path = Path(os.path.expanduser(name.strip()))  # noqa: PTH111 (never raises)
        try:
            try:
                await asyncio.to_thread(_write, report, path, False)
            except FileExistsError:
                question = Question("Export", f"{path} exists. Replace it?", confirm=True)
                if not await ask(QuestionDialog(question)):
                    continue
                await asyncio.to_thread(_write, report, path, True)
        except (LlviewError, OSError, ValueError) as error:
            details = one_line(f"Cannot write {path}: {getattr(error, 'strerror', '') or error}")
        else:
            owner.notify(one_line(f"Wrote {path.absolute()}"), markup=False)
            return


def _question(details: str) -> QuestionDialog:
    return QuestionDialog(Question("Export", f"The file's name.\n{_ENDINGS}", details=details))


def _write(report: Report, path: Path, replace: bool) -> None:
    if (form := path.suffix.lower()[1:]) not in _FORMS:
        raise LlviewError("its ending names no format")
    data = formats.render(report, form)
    if replace:
        with replacing(path.resolve(), path.stat().st_mode & 0o777) as file:
            file.write(data)
        return
    file = path.open("xb")
    try:
        with file:
            file.write(data)
    except OSError:
        path.unlink()
        raise
