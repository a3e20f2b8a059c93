"""Listing maintenance and other reservations."""

from abc import abstractmethod

from llview_tui.backends.abilities import Ability
from llview_tui.model.reservations import Calendar


class Reservations(Ability):
    name = "reservations"
    purpose = "list reservations"

    @abstractmethod
    async def calendar(self) -> Calendar:
        """Current and future ones. It is one call."""
