"""The steps and processes of the job under the cursor."""

from llview_tui.model.elements import Job
from llview_tui.monitor.background import BackgroundMonitor
from llview_tui.screens.panes import JobPane


class ProcessesPane(JobPane):
    def show(self, monitor: BackgroundMonitor, job: Job | None) -> None:
        pass

    def scroll_lines(self, lines: int) -> None:
        pass
