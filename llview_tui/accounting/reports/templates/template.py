"""Finding templates, and running them."""

import contextlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from llview_tui.accounting import filters, periods
from llview_tui.accounting.books import Books
from llview_tui.accounting.expressions import Expression, all_of
from llview_tui.accounting.periods import ALWAYS, Period, Unit
from llview_tui.accounting.reports.adhoc import Request
from llview_tui.accounting.reports.document import Report
from llview_tui.accounting.reports.templates import grammar, layout, loops, parameters, spans, tree
from llview_tui.accounting.reports.templates.asking import Bounds, Jobs, Run
from llview_tui.accounting.reports.templates.expansion import Scope, expand
from llview_tui.accounting.reports.templates.parameters import Parameter
from llview_tui.accounting.reports.templates.part import Part
from llview_tui.accounting.reports.templates.spans import Span
from llview_tui.accounting.reports.templates.tree import Node
from llview_tui.accounting.reports.templates.values import Given, Kind
from llview_tui.base.errors import InputError, QueryError


class Template:
    def __init__(self, root: Node, name: str) -> None:
        grammar.check(root)
        self._root, self.name = root, name
        self.parameters = parameters.defined_in(root)
        titles = root.children("par:PageTitle") + root.children("Title")
        self.title = next((one.literal() for one in titles if one.literal()), name)
        self.description = " ".join(one.literal() for one in root.children("par:Text"))

    def choices(
        self, books: Books, parameter: Parameter | str, restriction: Expression | None = None
    ) -> list[str]:
        """Empty if it is no choice."""
        one = self._parameter(parameter) if isinstance(parameter, str) else parameter
        if not one.lists:
            return one.listed(books.catalog)
        defaults = {}
        for other in self.parameters:
            defaults[other.name] = Given(None, other.holds, "")
            with contextlib.suppress(QueryError):
                defaults[other.name] = other.read("", books.catalog)
        with books.database.reading():
            return _among_jobs(one, Run(books, restriction), defaults)

    def _parameter(self, name: str) -> Parameter:
        for one in self.parameters:
            if one.name == name:
                return one
        raise QueryError(f"The template has no parameter {name!r}")

    def run(self, books: Books, request: Request, restriction: Expression | None = None) -> Report:
        """`restriction` is a condition that neither the template nor the user can lift."""
        for option in ("by", "show", "top", "jobs"):
            if getattr(request, option):
                raise QueryError(f"A template decides what it shows, so it takes no --{option}")
        fixed = all_of(restriction, filters.condition(request.filter, books.catalog))
        with books.database.reading():
            run = Run(books, fixed, request.pro_rata, _period(books, request))
            month = Span(spans.named("this month", books.zone), books.zone).moved(run.period)
            scope = Scope(run, Jobs(month, run.by_end), self._values(run, request))
            root = expand(self._root, scope)
            blocks = list(layout.blocks_of(root))
        return Report(root.label("Title", self.title), blocks, _subtitle(root, request))

    def _values(self, run: Run, request: Request) -> dict[str, Given]:
        books, given = run.books, dict(request.parameters)
        # The dates of a request also stand for the first parameter that is a period.
        dated = [one.name for one in self.parameters if one.holds is Kind.PERIOD and run.period][:1]
        for name in dated:
            if given.get(name, "") not in ("", self._parameter(name).default):
                raise QueryError(f"Give the parameter {name!r} or --from and --to, not both")
            given[name] = "this month"
        values = parameters.read_all(self.parameters, given, books.catalog)
        for name in dated:
            span = values[name].value.moved(run.period)
            values[name] = Given(span, Kind.PERIOD, str(span))
        for one in self.parameters:
            value = values[one.name]
            if value.is_set and one.node.children("fil:Filter"):
                allowed = _among_jobs(one, run, values)
                if value.shown not in allowed:
                    raise QueryError(
                        f"The parameter {one.name!r} cannot be {value.shown[:40]!r}",
                        f"Choices: {', '.join(allowed[:30]) or 'none'}.",
                    )
        return values


def _among_jobs(parameter: Parameter, run: Run, values: Mapping[str, Given]) -> list[str]:
    scope = Scope(run, Jobs(Span(ALWAYS, run.books.zone), Bounds(None)), values)
    loop = replace(parameter.node, attributes={"expr": parameter.lists, "var": ""})
    with parameter.node.blamed():
        return [one.shown for one in loops.members(loop, expand(loop, scope).jobs, run)]


def _period(books: Books, request: Request) -> Period | None:
    """An open end is closed where the records end, since a chart must have one."""
    if not (request.first or request.last):
        return None
    start, stop = periods.between(request.first, request.last, books.zone)
    extent = books.database.extent() or spans.named("today", books.zone)
    if not request.first:
        start = periods.around(max(min(extent.start, stop - 1), 1), Unit.DAY, books.zone).start
    if not request.last:
        stop = periods.around(max(extent.stop - 1, start), Unit.DAY, books.zone).stop
    return Period(start, stop)


def _subtitle(root: Part, request: Request) -> str:
    def periods_in(part: Part) -> Iterable[Period]:
        if part.name.endswith(("Table", "Chart")):
            yield part.jobs.span.period if part.jobs.bounds.end else ALWAYS
        else:
            yield from (period for child in part.children() for period in periods_in(child))

    # The report's own period may be one that nothing in it uses.
    used, zone = set(periods_in(root)), root.run.books.zone
    own = root.jobs.span.period if root.jobs.bounds.end else ALWAYS
    if len(used) == 1:
        (own,) = used
    inside = all(own.start <= one.start and one.stop <= own.stop for one in used)
    about = [periods.describe(own, zone) if inside or own in used else "", request.filter]
    about += ["jobs shared out over the time that each ran"] * request.pro_rata
    return "; ".join(filter(None, [*about, f"times in {zone.key}"]))


def parse(data: bytes, name: str) -> Template:
    """It can include no file."""
    return Template(tree.read(data, name, None), name)


def _from_file(path: Path, shown: str) -> Template:
    return Template(tree.read(tree.read_file(path), shown, path), path.stem)


def _shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(tree.SHIPPED.glob("*.xml"))}


def find(name_or_path: str | Path) -> Template:
    """One of ours, or else a file."""
    name, ours = str(name_or_path), _shipped()
    if name in ours:
        return _from_file(ours[name], ours[name].name)
    try:
        return _from_file(Path(name), name)
    except InputError as error:
        if "/" in name or "." in name or not error.cause.startswith("Cannot read"):
            raise
        raise InputError(f"There is no template {name!r}", f"Ours: {', '.join(ours)}.") from None


def available(
    folders: Iterable[str | Path] = (),
    left_out: Callable[[Path, InputError], object] | None = None,
) -> dict[str, Template]:
    """A folder's template replaces ours of the same name. Files to be included are not listed.

    A file that cannot be used goes to `left_out`. Without that, it is an InputError.
    """
    found = {name: _from_file(path, path.name) for name, path in _shipped().items()}
    for path in (path for folder in folders for path in _files_in(Path(folder))):
        try:
            if _is_report(path):
                found[path.stem] = _from_file(path, path.name)
        except InputError as error:
            if left_out is None:
                raise
            left_out(path, error)
    return found


def _files_in(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if path.suffix == ".xml")
    except OSError as error:
        raise InputError(f"{folder} is not a folder of templates: {error.strerror}") from None


def _is_report(path: Path) -> bool:
    if path.name.encode(errors="replace").decode() != path.name:
        raise InputError("Its name is not UTF-8, so no URL can hold it")
    return tree.name_of(tree.root_of(tree.read_file(path), path.name)).endswith("Report")
