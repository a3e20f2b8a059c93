"""All that a screen needs to know about a monitored cluster at one moment."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from llview_tui.base.config import Config
from llview_tui.base.errors import CommandTimeoutError, LlviewError, LoginError, TransportError
from llview_tui.model.snapshot import Snapshot
from llview_tui.model.status import Status

if TYPE_CHECKING:
    from llview_tui.backends.abilities.reasons import Reasons
    from llview_tui.lml.edition import Edition
    from llview_tui.monitor.notices import Notice
    from llview_tui.monitor.replay import Replay


@dataclass(frozen=True)
class State:
    snapshot: Snapshot = field(default_factory=Snapshot)
    config: Config = field(default_factory=Config)
    #: The cluster's name, or the best that we have so far.
    name: str = ""
    #: The SSH destination, if there is one.
    host: str | None = None
    user: str = ""
    live: bool = True
    paused: bool = False
    #: The names of what the source can do, less what read-only mode forbids.
    abilities: frozenset[str] = frozenset()
    #: When the user's own jobs, everyone's jobs and the nodes were listed; None until they are.
    mine_taken: float | None = None
    jobs_taken: float | None = None
    nodes_taken: float | None = None
    #: Why the last attempt failed, for "jobs", "nodes", "queues", "details" or the
    #: "published" file. The snapshot then still has what was known before.
    problems: Mapping[str, LlviewError] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    #: The latest, oldest first.
    notices: "tuple[Notice, ...]" = ()
    #: Puts into words why a job waits. Only its `brief` may be used from other threads.
    reasons: "Reasons | None" = None
    #: For an LML source: its name, the last version that could be read, and the place in a folder.
    file: str | None = None
    edition: "Edition | None" = None
    replay: "Replay | None" = None
    #: A sentence if, at the last look, its writer seemed to have stopped.
    overdue: str = ""

    @property
    def problem(self) -> LlviewError | None:
        """What keeps the jobs from being current."""
        return self.problems.get("jobs")

    @property
    def host_status(self) -> Status:
        if isinstance(self.problem, LoginError):
            return Status.UNAVAILABLE
        if isinstance(self.problem, TransportError):
            return Status.OK if isinstance(self.problem, CommandTimeoutError) else Status.DOWN
        return Status.OK if self.user else Status.UNKNOWN

    def now(self) -> float:
        """The time at which the jobs are shown. It stands still for rows that are not current."""
        frozen = not self.live or self.paused or self.problem or self.file
        return (self.mine_taken if frozen else None) or time.time()
