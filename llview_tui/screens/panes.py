"""What can stand below the job table in place of the details."""

from textual.containers import Vertical
from textual.message import Message

from llview_tui.model.elements import Job
from llview_tui.monitor.background import BackgroundMonitor


class JobPane(Vertical):
    """It never has the focus: the Jobs tab keeps the keys, and calls these methods."""

    #: For the right end of the rule above it.
    note = ""

    class Changed(Message):
        """The note is another."""

    def show(self, monitor: BackgroundMonitor, job: Job | None) -> None:
        """Called at each move of the cursor and each refresh. None also when it is hidden.

        The job is one task or one range of tasks, never a whole array.
        """
        raise NotImplementedError

    def scroll_lines(self, lines: int) -> None:
        raise NotImplementedError

    def reload(self) -> None:
        """The user has pressed r."""
