"""Follows an LML file, or steps through a folder of them. It never asks a scheduler."""

import time
from collections.abc import Callable
from dataclasses import replace

from llview_tui.backends.lml.backend import LmlBackend
from llview_tui.backends.source import Connection
from llview_tui.base.errors import LlviewError, LoginError, TransportError
from llview_tui.lml.edition import Edition
from llview_tui.monitor.base import LONGEST_SLEEP_SECONDS, BaseMonitor
from llview_tui.monitor.replay import Replay
from llview_tui.monitor.schedule import AWAY_FACTOR, REST_FACTOR

_RECONNECT_SECONDS = 20
_LONGEST_REST_SECONDS = 300


class DocumentMonitor(BaseMonitor):
    def __init__(self, connection: Connection, clock: Callable[[], float] = time.time) -> None:
        super().__init__(connection, clock)
        self.state = replace(self.state, file=connection.source.lml)
        self._backend: LmlBackend | None = None
        #: Where the user has steered to. The state has it once that frame is read.
        self._replay: Replay | None = None
        self._asked = True
        self._looked = self._rest = self._ticked = 0.0
        self._last_key = clock()

    def refresh(self) -> None:
        self._connection.allow_login()
        self._ask()

    def set_paused(self, paused: bool) -> None:
        self._publish(paused=paused)
        self._wake.set()

    def key_pressed(self, now: float) -> None:
        self._last_key = now

    def steer(self, move: Callable[[Replay], Replay]) -> None:
        if self._replay:
            self._replay, self._ticked = move(self._replay), self._clock()
            if self._replay.playing:
                # In a recording, the key that would switch following back on is taken by playing.
                self.set_paused(False)
            self._ask()

    def _ask(self) -> None:
        self._asked = True
        self._wake.set()

    async def step(self) -> float:
        now = self._clock()
        if not self._asked:
            if (wait := self._wait(now)) > 0:
                return wait
            if self._replay and self._replay.playing:
                self._replay, self._ticked = self._replay.ticked(), now
        self._asked = False
        await self._look()
        return 0

    def _wait(self, now: float) -> float:
        """Times are compared in both directions, since a clock can be set back."""
        if self._replay and self._replay.playing and not self._unreachable():
            return self._replay.tick_seconds - abs(now - self._ticked)
        if self.state.paused or isinstance(self.state.problem, LoginError):
            return LONGEST_SLEEP_SECONDS
        away = now - self._last_key > self.state.config.polling.away_after_seconds
        return self._rest * (AWAY_FACTOR if away else 1) - abs(now - self._looked)

    def _unreachable(self) -> bool:
        return isinstance(self.state.problem, TransportError)

    async def _look(self) -> None:
        """A failure goes into the state, and the last good view stays."""
        began = time.thread_time()
        try:
            backend = await self._open()
            replay = await self._place(backend)
            self._show(await backend.follower.read(replay.frame if replay else None), replay)
        except LlviewError as error:
            self._publish(problems={"jobs": error.with_traceback(None)}, replay=self._replay)
        working = self._backend is not None and not self._unreachable()
        least = (
            self._backend.follower.files.interval
            if self._backend and working
            else _RECONNECT_SECONDS
        )
        # A login node is shared, so a large file is parsed less often than it may change.
        rest = min((time.thread_time() - began) * REST_FACTOR, _LONGEST_REST_SECONDS)
        self._looked, self._rest = self._clock(), max(least, rest)

    async def _open(self) -> LmlBackend:
        if self._backend is None:
            cluster = await self._connection.open()
            assert isinstance(cluster.backend, LmlBackend)
            self._backend = cluster.backend
            self._publish(
                config=cluster.config,
                user=cluster.backend.user,
                file=cluster.backend.follower.label,
                paused=self.state.paused or not cluster.config.polling.enabled,
                warnings=cluster.warnings,
            )
        return self._backend

    async def _place(self, backend: LmlBackend) -> Replay | None:
        frames = await backend.follower.frames()
        if self._replay is None and backend.at:
            first = backend.follower.frame_at(frames, backend.at)
            self._replay = Replay(frames or (), (frames or []).index(first))
        elif frames is None:
            self._replay = None
        elif self._replay is None:
            self._replay = Replay(frames, len(frames) - 1)
        elif frames is not self._replay.frames:
            self._replay = self._replay.over(frames, follow=not self._replay.playing)
        return self._replay

    def _show(self, edition: Edition, replay: Replay | None) -> None:
        state, machine = self.state, edition.snapshot.machine
        # A recording is not expected to be current.
        overdue = "" if replay else edition.overdue(state.file or "", self._clock())
        same = edition is state.edition and replay is state.replay and overdue == state.overdue
        if same and not state.problems:
            return
        self._publish(
            snapshot=edition.snapshot,
            edition=edition,
            replay=replay,
            overdue=overdue,
            name=self._connection.source.name or (machine.name if machine else ""),
            problems={},
            **dict.fromkeys(("mine_taken", "jobs_taken", "nodes_taken"), edition.taken),
        )
