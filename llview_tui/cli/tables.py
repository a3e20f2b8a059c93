"""Tables of fields. On a terminal that is too narrow, they give way rather than wrap."""

import shutil
import sys
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from llview_tui.base import output
from llview_tui.base.text import visible
from llview_tui.model.attributes import HOSTS, PROSE, WORDS
from llview_tui.model.fields import JOB_ID, Field

#: Cut to this, a text still says more than a spare column does.
_ROOMY = 20
_LEAST = 8
_GAP = 2


def print_table(
    fields: Sequence[Field], rows: Iterable[Sequence[str]], spare: Sequence[str] = ()
) -> None:
    """`spare` names the columns that may be left out, the least needed first."""
    if sys.stdout.isatty():
        fields, rows = fitted(fields, list(rows), spare, shutil.get_terminal_size().columns)
    right = {
        at for at, one in enumerate(fields) if one.type.sort == "numeric" and one.type is not JOB_ID
    }
    output.write_table([one.title for one in fields], rows, right, sys.stdout)


def fitted(
    fields: Sequence[Field], rows: Sequence[Sequence[str]], spare: Sequence[str], room: int
) -> tuple[Sequence[Field], Sequence[Sequence[str]]]:
    """Only prose and lists are cut, so the result may still be too wide."""
    needed = [
        max((cell_len(visible(row[at])) for row in rows), default=0) for at in range(len(fields))
    ]
    needed[:-1] = (min(width, output.WIDEST) for width in needed[:-1])
    widths = {at: max(needed[at], cell_len(one.title)) for at, one in enumerate(fields)}
    texts = [at for at, one in enumerate(fields) if at and one.type in (PROSE, HOSTS, WORDS)]

    def too_wide() -> bool:
        return sum(widths.values()) + _GAP * (len(widths) - 1) > room

    def leave_out(columns: Iterable[int]) -> None:
        for at in columns:
            if too_wide():
                widths.pop(at, None)

    def cut_texts(least: int) -> None:
        def loose() -> list[int]:
            return [at for at in texts if widths.get(at, 0) > max(least, len(fields[at].title))]

        while too_wide() and loose():
            widths[max(loose(), key=widths.__getitem__)] -= 1

    for at in texts:
        widths[at] = min(widths[at], max(room, _ROOMY))
    leave_out(at for at, width in enumerate(needed) if rows and not width)
    cut_texts(_ROOMY)
    leave_out(at for name in spare for at, one in enumerate(fields) if one.name == name)
    cut_texts(_LEAST)
    kept = [[output.cut(row[at], width) for at, width in widths.items()] for row in rows]
    return [fields[at] for at in widths], kept
