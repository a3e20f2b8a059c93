"""The end of the selected job's output, below the table."""

from textual.app import ComposeResult

from llview_tui.model.elements import Job
from llview_tui.monitor.background import BackgroundMonitor
from llview_tui.screens.output.feed import Feed
from llview_tui.screens.panes import JobPane
from llview_tui.widgets.bars import Notice
from llview_tui.widgets.log_header import end_of
from llview_tui.widgets.log_view import LogView

#: A cursor that passes over a job asks nothing about it.
_REST_SECONDS = 0.3
#: Of the rule, for the panes' names.
_TITLE_CELLS = 38


class OutputPane(JobPane):
    def __init__(self) -> None:
        super().__init__()
        self._notice = Notice()
        self._feed = Feed(LogView(), self._changed)

    @property
    def stderr(self) -> bool:
        return self._feed.stderr

    def compose(self) -> ComposeResult:
        yield from (self._feed.view, self._notice)

    def show(self, monitor: BackgroundMonitor, job: Job | None) -> None:
        self._feed.show(monitor, job, _REST_SECONDS)

    def scroll_lines(self, lines: int) -> None:
        self._feed.view.scroll_rows(lines)

    def reload(self) -> None:
        self._feed.reload()

    def switch_stream(self) -> None:
        self._feed.switch_stream()

    def _changed(self) -> None:
        feed = self._feed
        self._notice.show(feed.stale)
        path = end_of(feed.path, self.size.width - _TITLE_CELLS - len(feed.stream + feed.state) - 4)
        stream = "" if feed.stream == "output" or not feed.path else feed.stream
        note = "  ".join(filter(None, (stream, path, feed.state)))
        if note != self.note:
            self.note = note
            self.post_message(self.Changed())
