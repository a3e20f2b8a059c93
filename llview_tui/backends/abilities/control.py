"""Acting on jobs."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from llview_tui.backends.abilities import Ability
from llview_tui.model.actions import Request
from llview_tui.model.address import Address


class Refusal(NamedTuple):
    #: One of the addresses that were given, or some of its tasks.
    address: Address
    #: The scheduler's own words.
    message: str
    #: For a requeue: it never can be, though the job could be submitted again.
    impossible: bool = False
    #: The scheduler did not answer, so it may have acted after all.
    doubtful: bool = False


class Control(Ability):
    name = "control"
    purpose = "control jobs"

    @abstractmethod
    async def act(self, request: Request, addresses: Sequence[Address]) -> list[Refusal]:
        """One call, on exactly these jobs and tasks. What is not refused was done.

        The action is among the backend's `actions`. A rerun arrives as a requeue.
        """
