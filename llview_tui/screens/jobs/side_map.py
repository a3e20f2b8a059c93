"""The node map beside the selected job's details."""

from textual.app import ComposeResult
from textual.containers import Vertical

from llview_tui.widgets.bars import Rule
from llview_tui.widgets.live_map import LiveMap


class SideMap(Vertical):
    DEFAULT_CSS = "SideMap LiveMap { height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self.map = LiveMap(cursor=False)
        self._rule = Rule("Nodes")

    def compose(self) -> ComposeResult:
        yield self._rule
        yield self.map

    def on_node_map_changed(self) -> None:
        self._rule.show("Nodes", "positions approximate" * self.map.unplaced())
