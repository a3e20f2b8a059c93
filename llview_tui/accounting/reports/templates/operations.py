"""What a template does to a table once it has its figures, in the order in which it says so."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, TypeVar

from llview_tui.accounting import periods
from llview_tui.accounting.questions import How
from llview_tui.accounting.reports.templates import values
from llview_tui.accounting.reports.templates.atoms import combine
from llview_tui.accounting.reports.templates.part import Part
from llview_tui.accounting.reports.templates.sheet import Heading, Row, Sheet, row_name
from llview_tui.accounting.reports.templates.values import Digits, Kind, order_key, read_number
from llview_tui.base.errors import ConfigError, QueryError

K = TypeVar("K")
V = TypeVar("V")
_OPERATORS = {name.upper(): name for name in ("Add", "Sub", "Mul", "Div", "Min", "Max")}
_MERGED_BY = {How.SUM: "Add", How.MINIMUM: "Min", How.MAXIMUM: "Max"}
_FAR = 10**9


def apply(sheet: Sheet, part: Part) -> None:
    part.run.spend("expanded elements", 1 + len(sheet.rows) // 10)
    OPERATIONS[part.name](sheet, part)


def merge(sheet: Sheet, key: Hashable, row: Row) -> None:
    """Adds the row to the one that has the key."""
    kept = sheet.rows.setdefault(key, {})
    for name, value in row.items():
        old, heading = kept.get(name), sheet.columns[name]
        if old is None or value is None:
            kept[name] = value if old is None else old
        elif heading.how in _MERGED_BY and heading.kind is not Kind.TEXT:
            kept[name] = combine(_MERGED_BY[heading.how], [old, value])
        elif heading.how:
            raise QueryError(f"Two figures in {name!r} meet in one row, and cannot be added up")
        elif old != value:
            kept[name] = ""


def _column(sheet: Sheet, part: Part, child: str = "Column") -> str:
    return sheet.column(part.need(child).prose())


def _figures(sheet: Sheet, part: Part, child: str = "Column") -> str:
    name = _column(sheet, part, child)
    if sheet.columns[name].kind not in (Kind.NUMBER, Kind.DURATION):
        raise QueryError(f"The column {name!r} holds no numbers")
    return name


def _sum(rows: Iterable[Row], column: str) -> float | None:
    found = (row.get(column) for row in rows)
    return combine("Add", [0, *(one for one in found if isinstance(one, int | float))])


def _of_jobs(sheet: Sheet) -> list[Row]:
    return [row for key, row in sheet.rows.items() if isinstance(key, tuple)]


def _percent_column(sheet: Sheet, part: Part) -> None:
    name, source = part.need("Name").prose(), _figures(sheet, part)
    whole = part.get("TotalOver", read_number, _sum(_of_jobs(sheet), source))
    sheet.add(Heading(name, show=part.digits(Digits(0, 1, percent=True)), always_shown=True))
    for row in sheet.all_rows():
        row[name] = combine("Div", [row.get(source), whole])


def _total_column(sheet: Sheet, part: Part) -> None:
    name, column = part.need("Name").prose(), _figures(sheet, part)
    row = sheet.footers.setdefault(name, sheet.rows.pop(name, {}))
    row[column] = _sum(_of_jobs(sheet), column)
    if sheet.columns[first := next(iter(sheet.columns))].is_index:
        row.setdefault(first, name)


def _category_totals(sheet: Sheet, part: Part) -> None:
    category, column = _column(sheet, part, "Category"), _figures(sheet, part)
    groups: dict[Any, dict[Hashable, Row]] = {}
    for key, row in sheet.rows.items():
        if isinstance(key, tuple):
            groups.setdefault(row.get(category), {})[key] = row
    rows: dict[Hashable, Row] = {}
    for value, members in groups.items():
        name = f"{row_name(value)} Total"
        total = sheet.rows.get(name, {}) | {column: _sum(members.values(), column)}
        if part.find("Label"):
            total[_column(sheet, part, "Label")] = name
        rows |= {**members, name: total}
    sheet.rows = rows | {key: row for key, row in sheet.rows.items() if key not in rows}


def _combine_column(sheet: Sheet, part: Part) -> None:
    name, operator = part.need("Dest").prose(), part.need("Operator").prose()
    operator = values.one_of(_OPERATORS, operator)
    left, right = (_figures(sheet, part, child) for child in ("Arg1", "Arg2"))
    sheet.columns.setdefault(name, Heading(name))
    for row in sheet.all_rows():
        row[name] = combine(operator, [row.get(left), row.get(right)])


def _sort_by(sheet: Sheet, part: Part) -> None:
    text = part.need("Columns").prose()
    names = [text] if text in sheet.columns else [sheet.column(n.strip()) for n in text.split(",")]
    reverse, rows = part.get("Reverse", values.read_flag, False), list(sheet.rows.items())
    for name in reversed(names):
        known = [one for one in rows if one[1].get(name) is not None]
        known.sort(key=lambda one: order_key(one[1][name]), reverse=reverse)
        rows = known + [one for one in rows if one[1].get(name) is None]
    sheet.rows = dict(rows)


def _sort_rows(sheet: Sheet, part: Part) -> None:
    def order(key: Hashable) -> list[tuple[int, Any]]:
        return list(map(order_key, key if isinstance(key, tuple) else [key]))

    sheet.rows = {key: sheet.rows[key] for key in sorted(sheet.rows, key=order)}


def _sort_columns(sheet: Sheet, part: Part) -> None:
    sheet.columns = {name: sheet.columns[name] for name in sorted(sheet.columns, key=order_key)}


def _set(sheet: Sheet, part: Part) -> None:
    column, name, text = (part.need(child).prose() for child in ("Column", "Row", "Value"))
    sheet.columns.setdefault(column, Heading(column, Kind.TEXT))
    row = (
        sheet.footers[name] if name in sheet.footers else sheet.rows.setdefault(sheet.key(name), {})
    )
    row[column] = text


def _moved(items: dict[K, V], key: K, part: Part, after: K | None) -> dict[K, V]:
    keys = [one for one in items if one != key]
    if part.name.endswith("At"):
        position = values.read_count(part.need("At").text(), 0, _FAR)
    else:
        position = keys.index(after) + 1 if after in keys else len(keys)
    keys.insert(position, key)
    return {one: items[one] for one in keys}


def _move_column(sheet: Sheet, part: Part) -> None:
    after = _column(sheet, part, "After") if part.name.endswith("After") else None
    sheet.columns = _moved(sheet.columns, _column(sheet, part), part, after)


def _move_row(sheet: Sheet, part: Part) -> None:
    """Which rows there are depends on the jobs, so an absent one is no error."""
    name = part.need("Row").prose()
    if name in sheet.footers and not part.name.endswith("Last"):
        sheet.rows[name] = sheet.footers.pop(name)
    after = sheet.key(part.need("After").prose()) if part.name.endswith("After") else None
    if (key := sheet.key(name)) in sheet.rows:
        sheet.rows = _moved(sheet.rows, key, part, after)


def _footer_row(sheet: Sheet, part: Part) -> None:
    if (key := sheet.key(part.prose())) in sheet.rows:
        sheet.footers[part.prose()] = sheet.rows.pop(key)


def _remove(sheet: Sheet, part: Part) -> None:
    if not part.children():
        raise QueryError("It needs a Column or a Row")
    if part.find("Column"):
        del sheet.columns[name := _column(sheet, part)]
        for row in sheet.all_rows():
            row.pop(name, None)
    if part.find("Row"):
        sheet.rows.pop(sheet.key(part.label("Row")), None)
        sheet.footers.pop(part.label("Row"), None)


def _cut(sheet: Sheet, part: Part) -> None:
    if part.text():
        count, rows = values.read_count(part.text(), 0, _FAR), list(sheet.rows.items())
        sheet.rows = dict(rows[:count] if part.name == "MaxRows" else rows[count:])


def _threshold_rows(sheet: Sheet, part: Part) -> None:
    column = _figures(sheet, part)
    least = part.get("Minimum", read_number, float("-inf"))
    most = part.get("Maximum", read_number, float("inf"))
    sheet.rows = {
        key: row
        for key, row in sheet.rows.items()
        if not isinstance(row.get(column), int | float) or least <= row[column] <= most
    }


def _merge_rows(sheet: Sheet, part: Part) -> None:
    column, rows = _column(sheet, part, "NewKey"), list(sheet.rows.values())
    sheet.rows = {}
    for row in rows:
        merge(sheet, (row.get(column),), row)


def _key_name(sheet: Sheet, part: Part) -> None:
    name = part.need("Name").prose()
    sheet.add(Heading(name, Kind.TEXT, is_index=True))
    sheet.columns = {name: sheet.columns[name], **sheet.columns}
    for key, row in (*sheet.rows.items(), *sheet.footers.items()):
        row[name] = row_name(key)


def _rename(sheet: Sheet, part: Part) -> None:
    sheet.columns[_column(sheet, part)].title = part.need("Name").prose()


def _number_format(sheet: Sheet, part: Part) -> None:
    heading = sheet.columns[_figures(sheet, part)]
    if part.name == "Format":
        heading.show = values.one_of(values.NUMBER_FORMATS, part.need("Type").prose())
    else:
        percent = part.name == "PercentFormat"
        heading.show = part.digits(Digits(0, 0, percent=True) if percent else Digits())
    heading.always_shown = isinstance(heading.show, Digits) and heading.show.percent


def _date_format(sheet: Sheet, part: Part) -> None:
    heading = sheet.columns[_column(sheet, part)]
    if heading.kind is not Kind.DATE:
        raise QueryError(f"The column {heading.title!r} holds no dates")
    try:
        zone = part.get("Timezone", periods.zone_named, sheet.zone)
    except ConfigError as error:
        raise QueryError(error.cause, error.remedy) from None
    pattern = part.label("Format", "yyyy-MM-dd HH:mm:ss")
    heading.show = partial(values.write_date, pattern=pattern, zone=zone)
    # A mistake in the pattern shows here, with its line, even if there are no rows.
    heading.show(0)


def _caption(sheet: Sheet, part: Part) -> None:
    sheet.caption = part.prose()


OPERATIONS: dict[str, Callable[[Sheet, Part], None]] = {
    **{"PercentColumn": _percent_column, "TotalColumn": _total_column, "SortBy": _sort_by},
    **{"CategoryTotals": _category_totals, "CombineColumn": _combine_column, "Set": _set},
    **{"SortRows": _sort_rows, "SortColumns": _sort_columns, "FooterRow": _footer_row},
    **{"Remove": _remove, "ThresholdRows": _threshold_rows, "MergeRows": _merge_rows},
    **{"KeyName": _key_name, "SetColumnName": _rename, "Caption": _caption},
    **{"MaxRows": _cut, "SkipRows": _cut, "DateFormat": _date_format},
    **dict.fromkeys(("SetColumnAt", "SetColumnAfter", "SetColumnLast"), _move_column),
    **dict.fromkeys(("SetRowAt", "SetRowAfter", "SetRowLast"), _move_row),
    **dict.fromkeys(("NumberFormat", "PercentFormat", "Format"), _number_format),
}
