"""A document's nodedisplay."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from textual.binding import Binding
from textual.message import Message

from llview_tui.lml.document import DisplayData
from llview_tui.lml.states import with_states
from llview_tui.screens.document.panes import Pane
from llview_tui.screens.find import ask_for_element
from llview_tui.widgets.node_map import NodeMap

_LONGEST_TRAIL = 36


class MapPane(Pane):
    BINDINGS = [
        Binding("f", "find", "Go to an element by its name", priority=True),
        Binding("a", "toggle_layout", "The document's grid, or an automatic one", priority=True),
    ]
    HINTS = [("enter", "zoom in"), ("esc", "out"), ("f", "find")]

    @dataclass
    class Changed(Message):
        pane: "MapPane"
        #: Whether the user moved the cursor.
        moved: bool

    def __init__(self) -> None:
        self.map = NodeMap()
        super().__init__(self.map)
        self._arranged = True

    def changed(self) -> None:
        assert isinstance(self.component, DisplayData)
        display = self.document.display(self.component)
        arrangement = display.arrangement if self._arranged else None
        self.map.show(replace(display, data=with_states(display.data), arrangement=arrangement))

    def focus_changed(self) -> None:
        self.map.light_up(self.focus_now.lit if self.focus_now.chosen else frozenset())
        self.show_rule()

    def heading(self) -> tuple[str, Sequence[str]]:
        trail = self.map.trail
        shown = trail[-2:] if len("".join(trail[-2:])) <= _LONGEST_TRAIL else trail[-1:]
        path = [super().heading()[0], *["…"] * (len(shown) < len(trail)), *shown]
        return " › ".join(path), [self.lit_note()]

    def action_find(self) -> None:
        ask_for_element(self.map)

    def action_toggle_layout(self) -> None:
        self._arranged = not self._arranged
        self.changed()

    def on_node_map_changed(self, event: NodeMap.Changed) -> None:
        event.stop()
        self.show_rule()
        self.post_message(self.Changed(self, event.selected))
