"""Asking the accounting about jobs that have ended."""

from abc import abstractmethod
from collections.abc import Sequence

from llview_tui.backends.abilities import Ability
from llview_tui.model.elements import Job


class History(Ability):
    """It gives finished runs with their `usage`, and as UNKNOWN those whose end it lacks."""

    name = "history"
    purpose = "list finished jobs"

    @abstractmethod
    async def available(self) -> bool:
        """False where the site keeps no accounts. The other methods are then not called."""

    @abstractmethod
    async def ended(self, since: float, until: float | None) -> list[Job]:
        """The user's runs that ended in this short window. None is the cluster's own now."""

    @abstractmethod
    async def runs(self, families: Sequence[str], since: float) -> list[Job]:
        """Those of these few jobs, with all their tasks, whoever owns them."""

    def remarks(self) -> list[str]:
        """What the answers so far have had to leave out, such as a log's damaged lines."""
        return []
