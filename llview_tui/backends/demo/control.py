"""Cancelling in the demo, so that it can be tried without a cluster."""

from collections.abc import Sequence

from llview_tui.backends.abilities.control import Control, Refusal
from llview_tui.backends.demo.backend import DemoBackend
from llview_tui.model.actions import Request
from llview_tui.model.address import Address, by_family


class DemoControl(Control):
    def __init__(self, backend: DemoBackend) -> None:
        self._simulation = backend.simulation

    async def act(self, request: Request, addresses: Sequence[Address]) -> list[Refusal]:
        wanted = by_family(addresses)
        for row in [job for job in self._simulation.jobs.values() if job.family in wanted]:
            for address in wanted[row.family]:
                for job in address.select([row]):
                    self._simulation.cancel(job)
        return []
