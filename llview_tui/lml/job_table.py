"""Jobs as an LML table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from llview_tui.base.units import format_duration
from llview_tui.lml.job_rows import JobRows, JobView, fold_key
from llview_tui.lml.owners import job_shade
from llview_tui.lml.table import Cell, Column, Row, Table
from llview_tui.model.attributes import TIME
from llview_tui.model.elements import SERIAL_BITS, Job
from llview_tui.model.fields import JOB_ID, Field, Fields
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
_TALLY_WORDS = {
    JobStatus.RUNNING: ("running", "run"),
    JobStatus.SUSPENDED: ("suspended", "susp"),
    JobStatus.PENDING: ("pending", "pend"),
    JobStatus.UNKNOWN: ("unknown", "unk"),
    JobStatus.EXIT: ("failed", "fail"),
    JobStatus.DONE: ("done", "done"),
}
#: The usual columns. Those above 0 show where there is room, the lowest first.
_USUAL = {
    **{"id": 0, "name": 0, "user": 0, "account": 5, "queue": 1, "status": 0, "cpus": 0},
    **{"gpus": 2, "memory": 3, "node_count": 4, "submitted": 6, "time": 0, "where": 0},
}
_LEAST = {"id": 10, "name": 9, "user": 10, "nodes": 12, "reason": 12, "dependency": 12}
_COMPOSED = (
    Column("time", "Time", "numeric", "Time used and the limit, or the expected start", least=10),
    Column("where", "Where or why", "alpha", "Its nodes, or why it waits or ended", least=14),
)


def all_columns(fields: Fields) -> dict[str, Column]:
    """The usual ones first."""
    columns = {field.name: _column(field) for field in fields}
    columns.update((column.name, column) for column in _COMPOSED)
    return {name: columns[name] for name in (*_USUAL, *columns)}


def _column(field: Field) -> Column:
    right = field.type.sort == "numeric" and field.type is not JOB_ID
    least = _LEAST.get(
        field.name, 8 if field.type.sort == "alpha" and not field.type.choices else None
    )
    return Column(field.name, field.title, field.type.sort, field.description, right, least)


def tally(members: Sequence[Job]) -> Cell:
    counts: Counter[JobStatus] = Counter()
    for job in members:
        counts[job.status] += job.tasks
    parts = [(counts[status], *words) for status, words in _TALLY_WORDS.items() if counts[status]]
    return Cell(
        ", ".join(f"{count:,} {word}" for count, word, _ in parts),
        "warn" if counts[JobStatus.EXIT] else "",
        (
            " ".join(f"{count} {short}" for count, _, short in parts),
            " ".join(f"{count}{word[0].upper()}" for count, word, _ in parts),
        ),
    )


def outcome(job: Job) -> str:
    words = job.state.lower().replace("_", " ")
    return f"{words}, exit code {job.exit_code}" if job.exit_code else words


class JobTable:
    def __init__(self, rows: JobRows, view: JobView, fields: Fields, user: str, now: float) -> None:
        self.view = view
        self.fields = fields
        self.tasks = rows.tasks
        self._rows, self._folds = rows.rows, rows.folds
        self._user, self._now = user, now
        self._tallies: dict[str, Cell] = {}
        known = all_columns(fields)
        self.columns = [known[name] for name in view.columns if name in known] or [
            replace(known[name], optional=0 if name == view.sort else optional)
            for name, optional in _USUAL.items()
        ]
        self.sorted_by = (view.sort, view.descending) if view.sort in known else None

    def __len__(self) -> int:
        return len(self._rows)

    def job(self, index: int) -> Job:
        return self._rows[index]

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
            job_shade(job),
            emphasised=job.user == self._user,
            nested=not fold and fold_key(job.family) in self._folds,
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
                return Cell(job.status.lower(), LOOKS[job.status][1])
            case "gpus":
                return Cell(f"{job.gpus:,}" if job.gpus else "")
            case "time":
                return self._time(job)
            case "where":
                return self._where(job)
        field = self.fields[name]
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
            word = job.state.lower().replace("_", " ")
            shorter = (f"{word} ({job.exit_code})", word) if job.exit_code else ()
            return Cell(outcome(job), LOOKS[job.status][1], shorter)
        parts = [] if job.state.upper() == job.status else [job.state.lower()]
        if job.status is JobStatus.UNKNOWN:
            return Cell(": ".join(filter(None, [job.state if parts else "", job.reason])), "warn")
        if job.tasks > 1:
            parts.append(f"{job.tasks:,} tasks")
        if job.status is JobStatus.PENDING:
            why = " ".join(filter(None, [job.reason, job.dependency]))
            return Cell(", ".join(filter(None, [*parts, why])), "dim", (why, job.dependency or why))
        return Cell(", ".join([*parts, job.nodes]))
