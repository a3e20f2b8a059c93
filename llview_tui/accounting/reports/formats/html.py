"""A report as one page that needs no other file and runs no script."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files

from llview_tui.accounting.reports.document import Block, Chart, Heading, Paragraph, Report, Table
from llview_tui.accounting.reports.formats import cells, svg
from llview_tui.accounting.reports.formats.marks import PALETTE

STYLE = files(__package__).joinpath("report.css").read_text("utf-8") + "".join(
    f".report .s{n} {{ color: {colour}; }}\n" for n, colour in enumerate(PALETTE)
)
#: A longer text may be broken anywhere. A shorter one, such as a date, stays on one line.
_LONG = 28


def write(report: Report) -> bytes:
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{_text(report.title or "Report")}</title>
<style>
{STYLE}</style>
</head>
<body>
<main>
{body(report)}
</main>
</body>
</html>
""".encode()


def body(report: Report) -> str:
    """For any page that has STYLE."""
    top = _element("h1", report.title) + _element("p", report.subtitle)
    parts = [f"<header>{top}</header>" if top else "", *map(_block, report.blocks)]
    return "\n".join(['<article class="report">', *parts, "</article>"])


def _text(text: str) -> str:
    return escape(cells.legible(text))


def _element(name: str, text: str) -> str:
    return f"<{name}>{_text(text)}</{name}>" if text else ""


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return _element(f"h{min(max(level, 1), 5) + 1}", text)
        case Paragraph(text):
            name = "pre" if cells.is_laid_out(text) else "p"
            return f"<{name}>{'<br>'.join(map(escape, cells.lines_of(text)))}</{name}>"
        case Chart(plot, table, caption):
            content = f'<div class="scroll">{svg.drawn(plot, caption)}</div>'
            if table:
                content += f"<details><summary>Figures</summary>{_table(table)}</details>"
        case Table():
            content = _table(block)
    return f"<figure>{_element('figcaption', block.caption)}{content}</figure>"


def _table(table: Table) -> str:
    def row(name: str, texts: Sequence[str]) -> str:
        parts = []
        for column, text in zip(table.columns, texts, strict=True):
            kind = ' class="number"' if column.numeric else ' class="long"' * (len(text) > _LONG)
            parts.append(f"<{name}{kind}>{escape(text)}</{name}>")
        return f"<tr>{''.join(parts)}</tr>\n"

    head = row("th", [cells.legible(one.title) for one in table.columns])
    rows = "".join(row("td", cells.shown_row(table, one)) for one in table.rows)
    foot = f"<tfoot>{row('td', cells.shown_row(table, table.total))}</tfoot>" if table.total else ""
    return (
        f'<div class="scroll"><table>\n<thead>{head}</thead><tbody>\n{rows}</tbody>{foot}</table>'
        f"</div>{'' if rows else _element('p', cells.NO_ROWS)}"
    )
