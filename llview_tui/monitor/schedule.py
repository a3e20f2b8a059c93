"""When to poll. No I/O and no clock of its own."""

from collections import deque
from dataclasses import dataclass
from enum import Enum

from llview_tui.base.config import Config

QUEUES_SECONDS = 600
#: Up to this many jobs, details of all of them cost about as much as one listing of 10,000.
SMALL_QUEUE = 2000

#: Calls a minute beyond the regular polls, for nodes and details. It makes 8 by default.
_EXTRA_CALLS = 3
_QUIET_GROWTH = 1.5
_MOST_QUIET = 4
AWAY_FACTOR = 5
#: We keep the scheduler busy for at most one part in this many.
REST_FACTOR = 20
#: For each this many of the user's own jobs, they are polled one interval later.
_OWN_JOBS_PER_INTERVAL = 2500
_FIRST_RETRY_SECONDS = 10
_LONGEST_SECONDS = 900
#: A held key must not become a stream of calls.
_MANUAL_GAP_SECONDS = 2
#: After an action: a job takes a moment to start, or to be cleaned away.
_LOOKS_AFTER_CHANGE = (0, 3, 9)


class Scope(Enum):
    MINE = "mine"
    CLUSTER = "cluster"


@dataclass
class _History:
    at: float | None = None
    took: float = 0
    #: Polls in a row that found no change.
    quiet: int = 0


class Schedule:
    def __init__(self, config: Config, now: float) -> None:
        self._polling = config.polling
        self.minimum = config.limits.min_interval_seconds
        self.paused = not config.polling.enabled
        self._history = {scope: _History() for scope in Scope}
        self._last_key = now
        self._own_jobs = 0
        self._failures = 0
        self._failed_at = now
        self._requested = False
        #: When the user's jobs are to be listed out of turn.
        self.looks: list[float] = []
        regular = 60 / self._polling.mine_seconds + 60 / self._polling.cluster_seconds
        # Two short of the budget, because what is then allowed may take two calls.
        self._calls: deque[float] = deque(maxlen=max(1, int(regular) + _EXTRA_CALLS - 2))

    def key_pressed(self, now: float) -> None:
        self._last_key = now

    def request(self) -> None:
        self._requested = True

    def expect_change(self, now: float) -> None:
        self.looks = [now + after for after in _LOOKS_AFTER_CHANGE[: 1 if self.paused else None]]
        self._requested |= self.minimum > 0

    def away(self, now: float) -> bool:
        return now - self._last_key > self._polling.away_after_seconds

    def count_call(self, now: float) -> None:
        self._calls.append(now)

    def affordable_from(self) -> float:
        """When the budget has room for a call that could also wait."""
        return self._calls[0] + 60 if len(self._calls) == self._calls.maxlen else 0

    def succeeded(self, scope: Scope, at: float, took: float, changed: bool) -> None:
        history = self._history[scope]
        history.at, history.took = at, took
        self.looks = [look for look in self.looks if look > at and not self.minimum]
        history.quiet = 0 if changed else min(history.quiet + 1, 10)
        if scope is Scope.CLUSTER:
            self._history[Scope.MINE].at = at
            self._requested = False
        elif changed:
            self._history[Scope.CLUSTER].quiet = 0
        self._failures = 0

    def own_jobs_seen(self, count: int, changed: bool) -> None:
        self._own_jobs = count
        if changed:
            self._history[Scope.MINE].quiet = 0

    def failed(self, now: float) -> None:
        self._failures = min(self._failures + 1, 10)
        self._failed_at = now
        self._requested, self.looks = False, []

    def interval(self, scope: Scope, now: float) -> float:
        history = self._history[scope]
        base = self._polling.cluster_seconds
        if scope is Scope.MINE:
            base = self._polling.mine_seconds * (1 + self._own_jobs // _OWN_JOBS_PER_INTERVAL)
        factor = min(_QUIET_GROWTH**history.quiet, _MOST_QUIET)
        factor *= AWAY_FACTOR if self.away(now) else 1
        slowed = min(max(base * factor, history.took * REST_FACTOR), _LONGEST_SECONDS)
        return max(base, slowed, self.minimum)

    def earliest_manual(self) -> float:
        last = self._failed_at if self._failures else self._history[Scope.CLUSTER].at or 0
        return last + max(self.minimum, _MANUAL_GAP_SECONDS)

    def next_poll(self, now: float) -> tuple[Scope, float] | None:
        """What is due next and when; None while polling is off."""
        cluster, mine = self._history[Scope.CLUSTER].at, self._history[Scope.MINE].at
        if self._requested:
            return Scope.CLUSTER, self.earliest_manual()
        if self._failures:
            return None if self.paused else (Scope.CLUSTER, self._failed_at + self._retry(now))
        # The second case is a clock that was set back.
        if cluster is None or mine is None or (cluster > now + self.minimum and not self.paused):
            return Scope.CLUSTER, now
        if self.looks and not self.minimum:
            return Scope.MINE, self.looks[0]
        if self.paused:
            return None
        cluster += self.interval(Scope.CLUSTER, now)
        gap = self.interval(Scope.MINE, now)
        mine = max(mine + gap, self.affordable_from())
        if self.minimum or mine + gap / 2 > cluster:
            return Scope.CLUSTER, cluster
        return Scope.MINE, mine

    def _retry(self, now: float) -> float:
        first = min(_FIRST_RETRY_SECONDS, self._polling.mine_seconds)
        longest = self._polling.cluster_seconds * (AWAY_FACTOR if self.away(now) else 1)
        return max(min(first * 2.0 ** (self._failures - 1), longest), self.minimum)
