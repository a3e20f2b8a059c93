"""Cuts sacct's output into rows. It escapes nothing, so a name can hold a delimiter or newline."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from llview_tui.accounting.parsers.base import Log
from llview_tui.accounting.parsers.fields import HALF_WRITTEN, NO_TIME, STAMP
from llview_tui.base.errors import InputError

EXPORT = (
    "Export with: SLURM_TIME_FORMAT=%s sacct -P -a -D -S 2026-01-01 -o JobID,Cluster,User,Group,"
    "Account,Partition,QOS,State,ExitCode,Submit,Start,End,Elapsed,Timelimit,NCPUS,NNodes,"
    "AllocTRES,TotalCPU,TRESUsageInTot,NodeList,JobName"
)
#: A job or array range, and perhaps a step. sacct shortens a long range with dots.
JOB_ID = re.compile(r"(\d+(?:_\d+|_\[[-\d,:%.]*\]?|\+\d+)?)(?:\.([\w+]+))?")

_XDMOD = """jobid jobidraw cluster partition qos account group gid user uid submit eligible start
    end elapsed exitcode state nnodes ncpus reqcpus reqmem reqtres alloctres timelimit nodelist
    jobname""".split()  # noqa: SIM905
#: What users write themselves.
_FREE = {"jobname", "workdir", "comment", "admincomment", "submitline", "constraints", "extra"}
_FREE |= {"systemcomment", "stdin", "stdout", "stderr", "wckey"}
_KNOWN = {*_XDMOD, *_FREE, "alloccpus", "elapsedraw", "timelimitraw", "totalcpu", "maxrss"}
_KNOWN |= {"tresusageintot", "allocnodes", "cputime", "cputimeraw"}
_NAME = re.compile("|".join(sorted(_KNOWN, key=len, reverse=True)), re.IGNORECASE)
_SPREADSHEET = (",", ";", "\t")
_LONGEST_MARK = 40
#: Of a row on several lines.
_LONGEST_ROW = 1 << 16
_TIME = re.compile(f"{STAMP.pattern}|(?i:{'|'.join(NO_TIME)})")
_COUNT = re.compile(r"[\d.]*[KM]?")
#: By these we tell which column has the delimiter in it.
_SHAPES = {
    **dict.fromkeys(("jobid", "jobidraw"), JOB_ID),
    **dict.fromkeys(("submit", "start", "end", "eligible"), _TIME),
    **dict.fromkeys(("ncpus", "alloccpus", "nnodes", "elapsedraw", "uid", "gid"), _COUNT),
    **{"state": re.compile(r"[A-Za-z_]{4,}(?: by \S+)?"), "elapsed": re.compile(r"[-\d]+:[\d:]+")},
    "exitcode": re.compile(r"[\d:]*"),
}
_TRES = re.compile(r"[\w/:.-]+=[\w.:-]+")


class Row(NamedTuple):
    line: int
    #: By sacct's names in lower case.
    values: dict[str, str]


class Layout:
    def __init__(self, names: Iterable[str], delimiter: str, quoted: bool = False) -> None:
        self.names = [re.sub(r'[\s_"]|^#|%-?\d+$', "", name).lower() for name in names]
        #: Rows end with a delimiter, as from `sacct -p`.
        self.closed = not self.names[-1]
        if self.closed:
            self.names.pop()
        self.delimiter = delimiter
        self._quoted = len(delimiter) == 1 and (quoted or delimiter in _SPREADSHEET)
        lists = {"nodelist", "partition"} if delimiter == "," else set()
        self._free = [n for n, name in enumerate(self.names) if name in _FREE | lists]

    def fields(self, text: str) -> list[str]:
        if self._quoted and '"' in text:
            try:
                return next(csv.reader([text], delimiter=self.delimiter, strict=True))
            except csv.Error:
                pass  # It is sacct's own output, with a quote in a name.
        return text.split(self.delimiter)

    def values(self, text: str) -> dict[str, str]:
        fields, width = self.fields(text), len(self.names)
        if self.closed and len(fields) > width and not fields[-1].strip():
            fields.pop()
        if len(fields) > width and self.delimiter == ",":
            fields = self._with_lists_whole(fields)
        if len(fields) < width:
            raise ValueError(f"it has {len(fields)} of {width} fields")
        return self._named(fields) if len(fields) == width else self._rejoined(fields)

    def _named(self, fields: Sequence[str]) -> dict[str, str]:
        return dict(zip(self.names, map(str.strip, fields), strict=False))

    def _with_lists_whole(self, fields: list[str]) -> list[str]:
        """After `--delimiter=,`. A TRES list is in order, so its end can be told."""
        joined: list[str] = []
        for field in fields:
            name = self.names[len(joined) - 1] if 0 < len(joined) <= len(self.names) else ""
            last = joined[-1] if joined else ""
            in_tres = "tres" in name and last and _TRES.fullmatch(field)
            if (in_tres and field.partition("=")[0] > last.split(",")[-1].partition("=")[0]) or (
                name in ("jobid", "nodelist") and last.count("[") > last.count("]")
            ):
                joined[-1] += f",{field}"
            else:
                joined.append(field)
        return joined

    def _rejoined(self, fields: list[str]) -> dict[str, str]:
        """The surplus belongs to a name or the like, if that leaves no doubt about the rest."""
        span = len(fields) - len(self.names) + 1
        readings = [
            self._named(
                [*fields[:n], self.delimiter.join(fields[n : n + span]), *fields[n + span :]]
            )
            for n in self._free
        ]
        readings = list(filter(_fits, readings))
        used = [name for name in self.names if name in _KNOWN - _FREE - {"nodelist"}]
        if len({tuple(one[name] for name in used) for one in readings}) == 1:
            return readings[-1]
        if not readings and not "".join(fields[len(self.names) :]).strip():
            return self._named(fields)
        raise ValueError(
            f"it has {len(fields)} fields for {len(self.names)} columns, "
            f"and which of them holds a {self.delimiter!r} cannot be told"
        )

    def continues(self, row: str, line: str) -> bool:
        """Whether the line is the rest of a value with a newline in it."""
        delimiter, width = self.delimiter, len(self.names)
        have, more = row.count(delimiter) + 1, line.count(delimiter)
        if self._quoted and row.count('"') % 2 and f'{delimiter}"' in delimiter + row:
            return len(self.fields(f"{row}\n{line}")) == width or not self.is_row(line)
        if have >= width:
            ended = self.closed and row.endswith(delimiter) and have > width
            few = more < min(width // 2, 3) + self.closed
            return self.names[-1] in _FREE and few and not (ended or self._starts_row(line))
        if _FREE.isdisjoint(self.names[:have]) or self.is_row(line):
            return False
        if have + more == width + self.closed or not self._starts_row(line):
            return True
        return self.is_row(f"{row}\n{line}")

    def is_comment(self, line: str) -> bool:
        """A name in the first column may start with a # too."""
        return line.startswith("#") and not (self.names[0] in _FREE and self.is_row(line))

    def _starts_row(self, line: str) -> bool:
        first, _, rest = line.partition(self.delimiter)
        return self.names[0].startswith("jobid") and bool(rest and JOB_ID.fullmatch(first))

    def is_row(self, line: str) -> bool:
        try:
            return _fits(self.values(line))
        except ValueError:
            return False


def _fits(values: dict[str, str]) -> bool:
    return all(_SHAPES[name].fullmatch(values[name]) for name in values.keys() & _SHAPES.keys())


def header(line: str) -> Layout | None:
    """The delimiter is whatever stands between two of sacct's names and parts most of them."""
    if len(line) > 8000 or not re.search("job[ _]?id(?!=)", line, re.IGNORECASE):
        return None
    gaps = [line[a.end() : b.start()] for a, b in pairwise(_NAME.finditer(line))]
    marks = dict.fromkeys(["|", *_SPREADSHEET, *gaps[:20]])
    layouts = [
        Layout(line.split(mark), mark, '"' in line)
        for mark in marks
        if mark.strip(" ") and len(mark) <= _LONGEST_MARK
    ]
    layouts.append(Layout(line.split(), " "))
    best = max(layouts, key=lambda layout: len(_KNOWN.intersection(layout.names)))
    known = _KNOWN.intersection(best.names)
    plain = all(re.fullmatch(r"[\w/:%.-]*", name) for name in best.names)
    return best if plain and len(known) >= 3 and known & {"jobid", "jobidraw"} else None


def headerless(line: str, names: Sequence[str] = ()) -> Layout | None:
    """If the line is a row of those columns, or else of XDMoD's."""
    columns = names or _XDMOD
    for delimiter in ("|", *_SPREADSHEET):
        if line.count(delimiter) < len(columns) - 1:
            continue
        closed = line.endswith(delimiter) and line.count(delimiter) >= len(columns)
        layout = Layout([*columns, *[""] * closed], delimiter, line.startswith('"'))
        if layout.is_row(line):
            return layout
    return None


def rows(log: Log, names: Sequence[str]) -> Iterator[Row]:
    """`names` are the columns of a file without a header."""
    cluster = None
    for layout, number, text, unfinished in _texts(log, names):
        try:
            values = layout.values(text)
            closed = layout.closed and text.endswith(layout.delimiter)
            if unfinished and not closed and _may_be_another(layout.names[-1], values, cluster):
                raise ValueError(HALF_WRITTEN)
        except ValueError as error:
            log.reject(error, number)
        else:
            cluster = values.get("cluster")
            yield Row(number, values)


def _may_be_another(last: str, values: dict[str, str], cluster: str | None) -> bool:
    """Whether a cut in the last column could pass for another job. A cut stamp is no stamp."""
    if last == "cluster":
        return values[last] != cluster
    if last in ("start", "end"):
        return not values[last]
    stand_ins = {"jobidraw": "jobid", "elapsedraw": "start"}
    return last == "jobid" or stand_ins.get(last, last) not in values


def _texts(log: Log, names: Sequence[str]) -> Iterator[tuple[Layout, int, str, bool]]:
    """Each row's layout, first line and text, and whether it lacks its line end."""
    layout, row, first, unfinished = None, "", 0, False
    try:
        for line in log.lines():
            new = _next_layout(layout, line, log)
            if layout and row and not new and _is_rest(layout, row, line, log):
                row, unfinished = f"{row}\n{line}", log.unfinished
                continue
            if layout and row:
                yield layout, first, row.rstrip("\n"), unfinished
            layout, row = new or layout, ""
            is_comment = layout.is_comment(line) if layout else line.startswith("#")
            if new or is_comment or not line.strip(' \t,;|"'):
                continue
            if layout is None and (layout := headerless(line, names)):
                _check(layout, log)
            if layout:
                row, first, unfinished = line, log.line, log.unfinished
            else:
                log.reject("it is neither a header nor a row of known columns")
    except InputError:
        if layout and row:
            yield layout, first, row, False
        raise
    if layout and row:
        yield layout, first, row.rstrip("\n"), unfinished


def _is_rest(layout: Layout, row: str, line: str, log: Log) -> bool:
    if ("\n" in row and len(row) > _LONGEST_ROW) or _is_cut_id(line, log):
        return False
    if not layout.continues(row, line):
        return False
    is_whole = row.count(layout.delimiter) + 1 >= len(layout.names) and not row.count('"') % 2
    if line.strip() and is_whole and not layout.closed:
        # Nothing tells it from a bad line, so it does not pass in silence.
        log.skip("line taken for the rest of a name")
    return True


def _is_cut_id(line: str, log: Log) -> bool:
    return log.unfinished and bool(re.fullmatch(r"\d[-\w+.,:%\[\]]*\|?", line))


def _next_layout(layout: Layout | None, line: str, log: Log) -> Layout | None:
    """Exports that were joined each have a header. No job's name may change the delimiter."""
    if layout and (line[:1].isdigit() or layout.delimiter not in line):
        return None
    new = header(line)
    if not new or (layout and new.delimiter != layout.delimiter):
        return None
    _check(new, log)
    return new


def _check(layout: Layout, log: Log) -> None:
    if layout.delimiter == " ":
        cause = "is sacct's output for reading, in which long values are cut"
        raise InputError(f"{log.name} {cause}", EXPORT)
    names = {name.removesuffix("raw") for name in layout.names}
    times = [name for name in ("Start", "End", "Elapsed") if name.lower() not in names]
    lacking = times if len(times) > 1 else []
    lacking += ["JobID"] * ("jobid" not in names)
    lacking += ["NCPUS"] * names.isdisjoint({"ncpus", "alloccpus", "alloctres"})
    lacking += ["State"] * names.isdisjoint({"state", "end"})
    if lacking:
        raise InputError(f"{log.name} lacks the columns {', '.join(lacking)}", EXPORT)
