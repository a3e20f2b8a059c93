"""Tables of jobs, of groups of jobs, and those that are written out cell by cell."""

from llview_tui.accounting.expressions import Expression
from llview_tui.accounting.questions import JOBS, How, Total
from llview_tui.accounting.reports.document import Column, Table, check_width
from llview_tui.accounting.reports.templates import atoms, operations
from llview_tui.accounting.reports.templates.asking import LIMITS
from llview_tui.accounting.reports.templates.part import Part
from llview_tui.accounting.reports.templates.sheet import Heading, Sheet
from llview_tui.accounting.reports.templates.values import Kind, order_key
from llview_tui.base.errors import QueryError

_REDUCTIONS = {
    **{"SumColumn": How.SUM, "AverageColumn": How.AVERAGE, "MedianColumn": How.MEDIAN},
    **{"MinColumn": How.MINIMUM, "MaxColumn": How.MAXIMUM, "CountDistinctColumn": How.DISTINCT},
}


def sheet_of(part: Part) -> Sheet:
    make = {"Table": _of_jobs, "SummaryTable": _of_groups, "CompoundTable": _compound}[part.name]
    sheet = Sheet(part.run.books.zone)
    with part.node.blamed():
        make(sheet, part)
        if not sheet.columns:
            raise QueryError("It has no columns")
    for one in part.children(*operations.OPERATIONS):
        if part.name != "Table" or one.name not in ("MaxRows", "SkipRows"):
            with one.node.blamed():
                operations.apply(sheet, one)
                check_width(len(sheet.columns))
    return sheet


def _add_column(sheet: Sheet, part: Part) -> tuple[str, Expression]:
    source, how = part.need("Property"), _REDUCTIONS.get(part.name)
    expression, kind = formula = source.formula()
    name = part.label("Name", source.prose())
    with part.node.blamed():
        if how:
            (_, expression), kind = atoms.reduction(how, formula)
        sheet.add(Heading(name, kind, how, is_index=part.name == "Index"))
        check_width(len(sheet.columns))
    return name, expression


def _of_jobs(sheet: Sheet, part: Part) -> None:
    columns = dict(_add_column(sheet, one) for one in part.children("Column"))
    skip = part.count("SkipRows", 0, 0, LIMITS["rows"])
    most = part.count("MaxRows", 10**9, 0, 10**9)
    for number, row in enumerate(part.run.rows(part.jobs, list(columns.values()), skip, most)):
        sheet.rows[number + 1,] = dict(zip(columns, row, strict=True))


def _of_groups(sheet: Sheet, part: Part) -> None:
    by: dict[str, Expression] = {}
    totals: dict[str, Total] = {}
    for one in part.children("Index", "Column", *_REDUCTIONS):
        name, expression = _add_column(sheet, one)
        if one.name == "Index":
            by[name] = expression
        else:
            # A plain Column follows from the indexes, so any one of its values will do.
            totals[name] = Total(_REDUCTIONS.get(one.name, How.MINIMUM), expression)
    groups = part.run.totals(part.jobs, list(totals.values()) or [JOBS], list(by.values()))
    part.run.spend("cells", len(groups) * len(sheet.columns))
    for group in sorted(groups, key=lambda group: list(map(order_key, group.keys))):
        row = dict(zip([*by, *totals], (*group.keys, *group.totals), strict=False))
        row |= {name: row[name] or 0 for name, one in totals.items() if one.how is How.SUM}
        sheet.rows[group.keys] = row


def _compound(sheet: Sheet, part: Part) -> None:
    """Rows with the same indexes become one, and columns of the same name are added up."""
    for inner in map(sheet_of, part.children("SummaryTable", "CompoundTable")):
        for name, heading in inner.columns.items():
            if sheet.columns.setdefault(name, heading).kind is not heading.kind:
                raise QueryError(f"Its tables hold different kinds of value in {name!r}")
        check_width(len(sheet.columns))
        for key, row in inner.rows.items():
            operations.merge(sheet, key, row)
        for key, row in inner.footers.items():
            if key in sheet.footers:
                sheet.rows[key] = sheet.footers[key]
            operations.merge(sheet, key, row)
            sheet.footers[key] = sheet.rows.pop(key)


def written_table(part: Part) -> Table:
    """A first row of <th> cells gives the titles."""
    rows = [row.children() for row in part.children()]
    headed = bool(rows) and all(cell.name == "th" for cell in rows[0])
    width = max(map(len, rows), default=0)
    check_width(width)
    part.run.spend("cells", width * len(rows))
    texts = [[cell.prose() for cell in row] + [""] * (width - len(row)) for row in rows]
    titles = texts[0] if headed else [""] * width

    def holds_figures(position: int) -> bool:
        found = (
            cell.only_value() for row in rows[headed:] for cell in row[position : position + 1]
        )
        return all(one and one.kind in (Kind.NUMBER, Kind.DURATION) for one in found)

    keys = [t if t and titles.count(t) == 1 else f"column_{n + 1}" for n, t in enumerate(titles)]
    columns = [Column(keys[n], title, numeric=holds_figures(n)) for n, title in enumerate(titles)]
    return Table(columns, texts[headed:])
