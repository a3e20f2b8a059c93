"""Jobs as an LML table."""

from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from typing import NamedTuple

from llview_tui.base.units import brief_time, format_duration
from llview_tui.lml import owners
from llview_tui.lml.job_rows import JobRows, JobView, fold_key
from llview_tui.lml.table import Cell, Column, Row, Table
from llview_tui.model.attributes import TIME, WORD
from llview_tui.model.elements import SERIAL_BITS, Job
from llview_tui.model.fields import JOB_ID, Field, Fields, job_fields
from llview_tui.model.outcome import Cause, cause, has_failed, history_fields, outcome, state_words
from llview_tui.model.status import JobStatus

#: Status -> the row's marker, and the tone of the word.
LOOKS = {
    JobStatus.RUNNING: ("active", "good"),
    JobStatus.SUSPENDED: ("paused", "warn"),
    JobStatus.PENDING: ("waiting", "warn"),
    JobStatus.UNKNOWN: ("unknown", "warn"),
    JobStatus.EXIT: ("failed", "bad"),
    JobStatus.DONE: ("done", "dim"),
}
_TALLY_WORDS: dict[JobStatus | Cause, tuple[str, str]] = {
    JobStatus.RUNNING: ("running", "run"),
    JobStatus.SUSPENDED: ("suspended", "susp"),
    JobStatus.PENDING: ("pending", "pend"),
    JobStatus.UNKNOWN: ("unknown", "unk"),
    JobStatus.EXIT: ("failed", "fail"),
    Cause.CANCELLED: ("cancelled", "canc"),
    JobStatus.DONE: ("done", "done"),
}
#: The usual columns. Those above 0 show where there is room, the lowest first.
_USUAL = {
    "cluster": 0,
    **{"id": 0, "name": 0, "user": 0, "account": 5, "queue": 1, "status": 0, "cpus": 0},
    **{"gpus": 2, "memory": 3, "node_count": 4, "submitted": 6, "time": 0, "where": 0},
}
_USUAL_IN_HISTORY = {
    **{"cluster": 0, "id": 0, "name": 0, "account": 7, "queue": 4, "ended": 0, "elapsed": 0},
    **{"time_limit": 3, "cpus": 1, "cpu_efficiency": 0, "gpus": 6, "peak_memory": 2, "memory": 5},
    **{"memory_efficiency": 0, "where": 0},
}
_HISTORY_TITLES = {
    **{"elapsed": "Ran", "cpu_efficiency": "CPU%", "memory_efficiency": "Mem%"},
    "where": "Outcome",
}
#: Below this share of what it held, a job of some length has wasted it.
_WASTEFUL = 0.25
_LEAST = {"id": 10, "name": 9, "user": 10, "nodes": 12, "reason": 12, "dependency": 12}
_COMPOSED = (
    Column("time", "Time", "numeric", "Time used and the limit, or the expected start", least=10),
    Column("where", "Where or why", "alpha", "Its nodes, or why it waits or ended", least=14),
)


def view_fields(view: JobView, now: float, cluster: str | None) -> Fields:
    """`cluster` is its name, where there are several."""
    fields = history_fields(now) if view.history else job_fields(now)
    if cluster is None:
        return fields
    name = Field("cluster", "Cluster", "The cluster that has it", WORD, get=lambda job: cluster)
    return Fields([name, *fields], fields.text)


def all_columns(fields: Fields, history: bool = False) -> dict[str, Column]:
    """The usual ones first."""
    columns = {field.name: _column(field) for field in fields}
    columns.update((column.name, column) for column in _COMPOSED)
    for name, title in _HISTORY_TITLES.items() if history else ():
        columns[name] = replace(columns[name], title=title)
    usual = _USUAL_IN_HISTORY if history else _USUAL
    return {name: columns[name] for name in (*usual, *columns) if name in columns}


def _column(field: Field) -> Column:
    right = field.type.sort == "numeric" and field.type is not JOB_ID
    least = _LEAST.get(
        field.name, 8 if field.type.sort == "alpha" and not field.type.choices else None
    )
    return Column(field.name, field.title, field.type.sort, field.description, right, least)


def marker_shade(job: Job) -> owners.Shade:
    """One that has ended is on no map, and its own colour could make a failure green."""
    if not job.finished:
        return owners.job_shade(job)
    return owners.DOWN if has_failed(job) else owners.OTHERS


def status_cell(job: Job) -> Cell:
    """People read EXIT as a good ending, and a job that they cancelled has not failed."""
    if job.status is not JobStatus.EXIT:
        return Cell(job.status.lower(), LOOKS[job.status][1])
    return Cell("failed", "bad") if has_failed(job) else Cell(outcome(job), "dim")


def tally(members: Sequence[Job]) -> Cell:
    counts: Counter[JobStatus | Cause] = Counter()
    for job in members:
        cancelled = job.status is JobStatus.EXIT and cause(job) is Cause.CANCELLED
        counts[Cause.CANCELLED if cancelled else job.status] += job.tasks
    parts = [(counts[status], *words) for status, words in _TALLY_WORDS.items() if counts[status]]
    return Cell(
        ", ".join(f"{count:,} {word}" for count, word, _ in parts),
        "warn" if counts[JobStatus.EXIT] else "",
        (
            " ".join(f"{count} {short}" for count, _, short in parts),
            " ".join(f"{count}{word[0].upper()}" for count, word, _ in parts),
        ),
    )


class Setting(NamedTuple):
    #: Its position among several.
    cluster: int = 0
    #: Clusters and keys of rows. It may change while the table is shown.
    marked: Container[tuple[int, str]] = ()
    #: Why a job waits, in plain words; empty where only the scheduler's word is known.
    why: Callable[[Job], str] | None = None


class Spot(NamedTuple):
    """A row, with the table of its own cluster."""

    table: "JobTable"
    job: Job

    @property
    def task(self) -> Job:
        """For a whole array, the task that is most worth a look."""
        return min(
            self.table.members(self.job),
            key=lambda job: (not job.holds_cpus, not has_failed(job), job.started is None),
        )


class JobTable:
    def __init__(
        self,
        rows: JobRows,
        view: JobView,
        fields: Fields,
        user: str,
        now: float,
        setting: Setting = Setting(),  # noqa: B008 (it is immutable)
    ) -> None:
        self.view, self.fields, self.user = view, fields, user
        self.tasks = rows.tasks
        self.cluster, self._marked, self._why = setting
        self._rows, self._folds = rows.rows, rows.folds
        self._now = now
        self._tallies: dict[str, Cell] = {}
        known = all_columns(fields, view.history)
        chosen = [name for name in view.columns if name in known]
        if chosen and "cluster" in known:
            chosen = list(dict.fromkeys(["cluster", *chosen]))
        usual = _USUAL_IN_HISTORY if view.history else _USUAL
        if "cluster" in known:
            # On a narrow screen, the cluster's name takes this column's room.
            usual = usual | {"cpus": 1}
        self.columns = [known[name] for name in chosen] or [
            replace(known[name], optional=0 if name == view.sort else optional)
            for name, optional in usual.items()
            if name in known
        ]
        self.sorted_by = (view.sort, view.descending) if view.sort in known else None

    def __len__(self) -> int:
        return len(self._rows)

    def job(self, index: int) -> Job:
        return self._rows[index]

    def spot(self, index: int) -> Spot:
        return Spot(self, self._rows[index])

    def first_of(self, cluster: int, family: str = "") -> int | None:
        rows = enumerate(self._rows if cluster == self.cluster else ())
        return next((index for index, job in rows if family in ("", job.family)), None)

    def is_nested(self, job: Job) -> bool:
        return bool(job.array) and not self.is_fold(job) and fold_key(job.family) in self._folds

    def members(self, job: Job) -> Sequence[Job]:
        """The jobs that a row stands for."""
        return self._folds.get(job.key, (job,))

    def is_fold(self, job: Job) -> bool:
        return job.key in self._folds

    def tally(self, job: Job) -> Cell:
        if job.key not in self._tallies:
            self._tallies[job.key] = tally(self.members(job))
        return self._tallies[job.key]

    def row(self, index: int) -> Row:
        job = self._rows[index]
        marker, fold = LOOKS[job.status][0], self.is_fold(job)
        if fold:
            marker = "unfolded" if job.family in self.view.unfolded else "folded"
        return Row(
            job.key,
            [self._cell(column.name, job) for column in self.columns],
            marker,
            marker_shade(job),
            emphasised=job.user == self.user and not self.view.history,
            nested=self.is_nested(job),
            marked=(self.cluster, job.key) in self._marked,
        )

    def follow(self, earlier: Table, index: int) -> int | None:
        if not isinstance(earlier, JobTable):
            return None
        job = earlier.job(index)
        if index < len(self._rows) and self._rows[index].key == job.key:
            return index
        return self.find(job)

    def find(self, job: Job) -> int | None:
        """Its row; failing that, its next run's after a requeue, or its array's."""
        # Related rows have neighbouring serials, which are the cheapest thing to compare.
        low, high = job.serial - (1 << SERIAL_BITS), job.serial + (1 << SERIAL_BITS)
        rows = self._rows
        near = [index for index, row in enumerate(rows) if low < row.serial < high]
        related = [index for index in near if rows[index].family == job.family]
        for name in ("key", "id", "family"):
            for index in related:
                if getattr(rows[index], name) == getattr(job, name):
                    return index
        return None

    def _cell(self, name: str, job: Job) -> Cell:
        match name:
            case "id":
                return Cell(job.label)
            case "status":
                return status_cell(job)
            case "gpus":
                return Cell(f"{job.gpus:,}" if job.gpus else "")
            case "time":
                return self._time(job)
            case "where":
                return self._where(job)
            case "ended" if self.view.history and job.ended:
                return Cell(brief_time(job.ended), "dim")
        field = self.fields[name]
        if name.endswith("_efficiency") and (share := field.get(job)) is not None:
            wasteful = share < _WASTEFUL and (job.elapsed(0) or 0) >= 60
            return Cell(field.format(share), "warn" if wasteful else "")
        return Cell(field.format(field.get(job)), "dim" if field.type is TIME else "")

    def _time(self, job: Job) -> Cell:
        limit = "" if job.time_limit_seconds is None else format_duration(job.time_limit_seconds)
        elapsed = None if self.is_fold(job) else job.elapsed(self._now)
        if job.status is JobStatus.PENDING and job.due and job.due > self._now:
            wait = format_duration(job.due - self._now)
            return Cell(f"starts in about {wait}", "dim", (f"in about {wait}", f"in {wait}"))
        if elapsed is None:
            return Cell(limit and f"limit {limit}", "dim", (limit,))
        used = format_duration(elapsed)
        if job.finished:
            return Cell(f"ran {used}", "dim")
        if not job.time_limit_seconds:
            return Cell(used)
        progress = min(1, elapsed / job.time_limit_seconds)
        tone = "warn" if progress > 0.9 else ""
        return Cell(f"{used} / {limit}", tone, (f"{used}/{limit}", used), progress)

    def _where(self, job: Job) -> Cell:
        if self.is_fold(job):
            return self.tally(job)
        if job.finished:
            whole, word = outcome(job), outcome(job, exit_code=False)
            shorter = (f"{word} ({job.exit_code})", word) if whole != word else ()
            return Cell(whole, status_cell(job).tone, shorter)
        words = state_words(job)
        parts = [] if words.upper() == job.status else [words]
        if job.status is JobStatus.UNKNOWN:
            return Cell(": ".join(filter(None, [job.state if parts else "", job.reason])), "warn")
        if job.tasks > 1:
            parts.append(f"{job.tasks:,} tasks")
        if job.status is JobStatus.PENDING:
            bare = " ".join(filter(None, [job.reason, job.dependency]))
            why = self._why(job) if self._why else ""
            briefly = (why,) if why else (bare, job.dependency or bare)
            return Cell(", ".join(filter(None, [*parts, why or bare])), "dim", briefly)
        return Cell(", ".join([*parts, job.nodes]))
