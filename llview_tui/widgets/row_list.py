"""The cursor and the scrolling of a widget that draws its own rows."""

from textual.binding import Binding

from llview_tui.widgets.map_panels import Panel

_WHEEL_ROWS = 3


class RowList(Panel, can_focus=True):
    BINDINGS = [
        Binding("down,j", "move(1)", "Next row", priority=True),
        Binding("up,k", "move(-1)", "Previous row", priority=True),
        Binding("pagedown", "page(1)", "Next page", priority=True),
        Binding("pageup", "page(-1)", "Previous page", priority=True),
        Binding("home,g", "page(-1000000)", "First row", priority=True),
        Binding("end,G", "page(1000000)", "Last row", priority=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.cursor = self.top = 0
        self._page = 1

    def rows_in_view(self, count: int, page: int) -> range:
        """Call it when drawing. It keeps the cursor on a row, and that row in view."""
        self._page = page = max(1, page)
        self.cursor = max(0, min(self.cursor, count - 1))
        self.top = max(0, min(max(self.top, self.cursor - page + 1), self.cursor, count - page))
        return range(self.top, min(count, self.top + page))

    def action_move(self, rows: int) -> None:
        self.cursor += rows
        self.redraw()

    def action_page(self, pages: int) -> None:
        self._scroll(pages * self._page)

    def on_mouse_scroll_down(self) -> None:
        self._scroll(_WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-_WHEEL_ROWS)

    def _scroll(self, rows: int) -> None:
        self.top += rows
        self.action_move(rows)
