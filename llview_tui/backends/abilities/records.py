"""The batch system's own accounting records, as text for one of accounting's parsers."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from llview_tui.backends.abilities import Ability
from llview_tui.base.errors import SchedulerError

#: By a name that only the backend understands, when each of some runs started.
Runs = Mapping[str, int]


class TooMuchError(SchedulerError):
    """The accounting refuses a question of this size, and may answer a smaller one."""


class Present(NamedTuple):
    #: By the cluster's clock.
    now: int
    running: Runs
    #: How many messages are known to be waiting on their way to the accounting.
    backlog: int = 0


class Extract(NamedTuple):
    #: It holds only runs that have ended, and is empty if there are none.
    text: bytes
    ended: Runs
    #: Runs whose records are not complete yet, and so are left out.
    unfinished: Runs


class Records(Ability):
    name = "records"
    purpose = "sync accounting records"
    #: The name of the parser that reads the text.
    parser: ClassVar[str]

    @abstractmethod
    async def present(self, everyone: bool) -> Present:
        """Raises NotOfferedError where the site keeps no accounts."""

    @abstractmethod
    async def ended(self, start: int, end: int, everyone: bool) -> Extract:
        """The user's runs, or everyone's, that ended in this short window or at its edges."""

    @abstractmethod
    async def of_runs(self, runs: Runs, now: int) -> Extract:
        """These few, whenever they ended."""
