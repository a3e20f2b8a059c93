"""The demo's reservations."""

from llview_tui.backends.abilities.reservations import Reservations
from llview_tui.backends.demo.backend import DemoBackend
from llview_tui.model.reservations import Calendar


class DemoReservations(Reservations):
    def __init__(self, backend: DemoBackend) -> None:
        self._backend = backend

    async def calendar(self) -> Calendar:
        return self._backend.calendar()
