"""Gives a batch job the grid identity that middleware logged for it, whichever came first."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from llview_tui.accounting.policies.base import Context, Policy
from llview_tui.accounting.records import MOST_GRACE_SECONDS
from llview_tui.accounting.store.batch import Batch
from llview_tui.accounting.store.sql import FAMILY

_SUBMITTED = "coalesce(j.submitted, j.anchor)"


class Link(Policy):
    def __init__(self, context: Context) -> None:
        self._sources = context.options.texts("sources")
        self._grace = context.options.get("grace_seconds", int, 4000)
        if not 0 <= self._grace <= MOST_GRACE_SECONDS:
            context.options.fail("grace_seconds", f"must be from 0 to {MOST_GRACE_SECONDS}")
        self.effect = f"link {sorted(self._sources)} {self._grace}"

    def prepare(self, batch: Batch) -> None:
        if not batch.database.value("SELECT 1 FROM grid LIMIT 1"):
            return
        marks = ", ".join("?" * len(self._sources))
        # Ids wrap, so the entry must also be of the job's own time.
        matches = batch.database.run(
            f"""SELECT j.anchor, j.id, j.place, j.kind, g.dn, g.vo, g.fqan
            FROM staged j CROSS JOIN grid g ON g.batch_id IN (j.id, {FAMILY})
            WHERE g.time BETWEEN {_SUBMITTED} - {self._grace} AND j.ended + {self._grace}
                {f"AND g.source IN ({marks})" if marks else ""}
            ORDER BY 1, 2, 3, abs(g.time - {_SUBMITTED}), g.time, g.grid_id, g.batch_id""",
            self._sources,
        ).fetchall()
        jobs = groupby(matches, lambda row: row[:4])
        batch.relabel((job[:3], job[3], dict(_identity(rows))) for job, rows in jobs)


def _identity(rows: Iterable[Any]) -> Iterator[tuple[str, str]]:
    """That of the nearest entry. Another log's entry for the same person may add the role."""
    entries = [row[4:] for row in rows]
    dn = entries[0][0]
    _, vo, fqan = next((one for one in entries if one[0] == dn and any(one[1:])), entries[0])
    return iter((("dn", dn), ("vo", vo), ("fqan", fqan)))
