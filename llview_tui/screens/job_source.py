"""Makes job tables, doing again only the steps whose inputs have changed. It runs in a thread."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from llview_tui.base import pacing
from llview_tui.lml.job_rows import JobRows, JobView, arrange, in_id_order
from llview_tui.lml.job_table import JobTable
from llview_tui.model.elements import Job
from llview_tui.model.fields import job_fields
from llview_tui.monitor.state import State
from llview_tui.widgets.table_layout import measure


class Built(NamedTuple):
    table: JobTable
    widths: dict[str, int]


class JobSource:
    def __init__(self) -> None:
        self._jobs: Mapping[str, Job] | None = None
        self._ordered: list[Job] = []
        self._view: JobView | None = None
        self._rows = JobRows([], {}, 0)
        self._widths: dict[str, int] = {}

    def build(self, state: State, view: JobView) -> Built:
        now, earlier = state.now(), self._view
        fields = job_fields(now)
        refreshed = state.snapshot.jobs is not self._jobs
        with pacing.awaited() if view != earlier else contextlib.nullcontext():
            if refreshed:
                self._jobs = state.snapshot.jobs
                self._ordered = in_id_order(self._jobs.values())
            ticking = "elapsed" in view.filter.lower()
            if (
                refreshed
                or ticking
                or earlier is None
                or view != replace(earlier, columns=view.columns)
            ):
                self._rows = arrange(self._ordered, view, fields, state.user, not state.live)
            table = JobTable(self._rows, view, fields, state.user, now)
            if refreshed or view != earlier:
                self._widths = measure(table)
        self._view = view
        return Built(table, self._widths)
