"""A place in a recording, and the ways to move it. No I/O and no clock."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

from llview_tui.backends.lml.recording import Frame
from llview_tui.base.text import natural_key

#: Frames a second.
_SPEEDS = (0.5, 1, 2, 5, 15, 60, 240)
#: Faster than this, playing skips frames.
_SHORTEST_TICK_SECONDS = 0.2


@dataclass(frozen=True)
class Replay:
    frames: Sequence[Frame]
    index: int
    playing: bool = False
    speed: float = 2

    @property
    def frame(self) -> Frame:
        return self.frames[self.index]

    @property
    def at_end(self) -> bool:
        return self.index == len(self.frames) - 1

    @property
    def tick_seconds(self) -> float:
        return max(1 / self.speed, _SHORTEST_TICK_SECONDS)

    def over(self, frames: Sequence[Frame], follow: bool) -> "Replay":
        """The folder has changed. From the last frame we move on to the newest, if `follow`."""
        if follow and self.at_end:
            return replace(self, frames=frames, index=len(frames) - 1)
        here = natural_key(self.frame.name)
        index = bisect_left(frames, here, key=lambda frame: natural_key(frame.name))
        return replace(self, frames=frames, index=min(index, len(frames) - 1))

    def stepped(self, frames: int) -> "Replay":
        return self._at(self.index + frames)

    def leapt(self, tenths: int) -> "Replay":
        return self.stepped(tenths * max(1, len(self.frames) // 10))

    def at_fraction(self, fraction: float) -> "Replay":
        return self._at(round(fraction * (len(self.frames) - 1)))

    def at_time(self, time: float) -> "Replay":
        return self._at(
            max((i for i, one in enumerate(self.frames) if one.time <= time), default=0)
        )

    def toggled(self) -> "Replay":
        """At the end, playing starts again from the beginning."""
        start = 0 if self.at_end else self.index
        return replace(self, index=start, playing=not self.playing and len(self.frames) > 1)

    def faster(self, steps: int) -> "Replay":
        choice = max(0, min(_SPEEDS.index(self.speed) + steps, len(_SPEEDS) - 1))
        return replace(self, speed=_SPEEDS[choice])

    def ticked(self) -> "Replay":
        moved = self.stepped(round(self.speed * self.tick_seconds))
        return replace(moved, playing=not moved.at_end)

    def _at(self, index: int) -> "Replay":
        return replace(self, index=max(0, min(index, len(self.frames) - 1)), playing=False)
