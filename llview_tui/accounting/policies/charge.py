"""Prices each job as it is stored. What is left of an allocation follows from those prices."""

from llview_tui.accounting.expressions import fingerprint
from llview_tui.accounting.policies.base import Context, Policy
from llview_tui.accounting.store.batch import Batch
from llview_tui.base.errors import ConfigError


class Charge(Policy):
    def __init__(self, context: Context) -> None:
        self._text = context.options.get("amount", str)
        self._amount = context.catalog.parse(self._text)
        if self._amount.text:
            context.options.fail("amount", "must give a number, not text")
        self.effect = f"charge {fingerprint(self._amount)}"

    def prepare(self, batch: Batch) -> None:
        if batch.charge(self._amount):
            raise ConfigError(
                f"The charge {self._text!r} comes to more than 10^11 for one job",
                "Use a larger unit.",
            )
