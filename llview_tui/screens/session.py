"""What the tabs share."""

from collections.abc import Callable
from dataclasses import dataclass, field

from llview_tui.base.errors import LlviewError
from llview_tui.base.preferences import Preferences
from llview_tui.model.elements import Job
from llview_tui.monitor.background import BackgroundMonitor


@dataclass(frozen=True)
class Selection:
    """The row under the cursor of the job table, which lights up everywhere."""

    job: Job
    #: The keys of its jobs that hold cores.
    keys: frozenset[str]
    #: False while the cursor merely rests where it began.
    chosen: bool


@dataclass
class Session:
    monitor: BackgroundMonitor
    warn: Callable[[str], object]
    preferences: Preferences = field(default_factory=Preferences)
    selection: Selection | None = None

    def remember(self, key: str, value: object) -> None:
        try:
            self.preferences.set(key, value)
        except LlviewError as error:
            self.warn(str(error))
