"""One version of an LML file, read."""

from dataclasses import dataclass

from llview_tui.base.units import format_duration
from llview_tui.lml.document import Document
from llview_tui.model.snapshot import Snapshot

#: Writers miss a turn now and then, and the clocks of two hosts differ.
_MISSED_TURNS, _GRACE_SECONDS = 3, 30


@dataclass(frozen=True, eq=False)
class Edition:
    snapshot: Snapshot
    #: What there is to draw besides the snapshot.
    document: Document
    #: The time on the document's own clock.
    taken: float
    #: The time on ours: the two differ for an old file, or one from another time zone.
    written: float
    #: Whether the document tells its time. If not, both are that of its file.
    dated: bool = False
    #: Seconds until its writer meant to replace it.
    interval: float | None = None
    #: It is from `lml export`.
    exported: bool = False
    #: False if it says nothing of jobs, which is not the same as an empty queue.
    lists_jobs: bool = True

    def lacks(self, label: str, what: str) -> str:
        """A sentence if "jobs", "nodes" or "queues" are not in it, and otherwise nothing."""
        has = self.lists_jobs if what == "jobs" else getattr(self.snapshot, what)
        return "" if has else f"{label} describes no {what}."

    def overdue(self, label: str, now: float) -> str:
        """A sentence if its writer seems to have stopped, and otherwise nothing."""
        interval, age = self.interval, now - self.written
        if not interval or age <= _MISSED_TURNS * interval + _GRACE_SECONDS:
            return ""
        every = format_duration(interval)
        return f"{label} should be renewed every {every}, but is {format_duration(age)} old."
