"""What is left of an allocation or a limit, and when that runs out."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Balance:
    name: str
    #: Such as "core hours".
    unit: str
    #: None where there is only a fair share.
    amount: float | None
    used: float
    #: For the burn-down: moments in order, each with what had been used by then. May be empty.
    history: Sequence[tuple[int, float]] = ()
    #: At the recent rate. None if it never does, or not before it expires.
    runs_out: int | None = None
    expires: int | None = None
    #: The scheduler's factor, from 0 to 1.
    fair_share: float | None = None
    #: Where the figures come from, and what they rest on.
    remark: str = ""

    @property
    def left(self) -> float | None:
        return None if self.amount is None else self.amount - self.used
