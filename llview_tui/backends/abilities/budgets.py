"""What the scheduler lets the user's accounts spend, and what it has counted against that."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from llview_tui.backends.abilities import Ability


class Spent(NamedTuple):
    start: int
    stop: int
    amount: float


class Budget(NamedTuple):
    #: Such as "physics", "ada in physics" or "QoS long".
    name: str
    #: Such as "core hours".
    unit: str
    #: None where there is only a fair share.
    amount: float | None
    #: As the scheduler counts it.
    used: float
    #: Whether other users' jobs count too.
    shared: bool = False
    fair_share: float | None = None
    #: In seconds, if counted usage fades.
    half_life: int | None = None
    #: When the count was last set to zero, and when it next will be.
    cycle: tuple[int, int] | None = None
    #: By all whose jobs count, in the last weeks, in order. Empty if that is not known.
    recent: Sequence[Spent] = ()
    enforced: bool = True


class Statement(NamedTuple):
    budgets: list[Budget]
    #: What could not be found out, in sentences.
    problems: list[str]


class Budgets(Ability):
    name = "budgets"
    purpose = "tell the limits of accounts"

    @abstractmethod
    async def statement(self, now: int) -> Statement:
        """It is empty where the site keeps no accounts."""
