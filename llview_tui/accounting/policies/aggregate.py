"""Keeps sums by day and by month, from which most reports are answered."""

from llview_tui.accounting.policies.base import Policy
from llview_tui.accounting.store import sums
from llview_tui.accounting.store.batch import Batch


class Aggregate(Policy):
    effect = "aggregate"
    aggregates = True

    def stored(self, batch: Batch) -> None:
        sums.add_staged(batch.database, +1)

    def removed(self, batch: Batch) -> None:
        sums.add_staged(batch.database, -1)
