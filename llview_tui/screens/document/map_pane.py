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
        self._selected = ""

    def changed(self) -> None:
        assert isinstance(self.component, DisplayData)
        display = self.document.display(self.component)
        arrangement = display.arrangement if self._arranged else None
        self.map.show(replace(display, data=with_states(display.data), arrangement=arrangement))

    def focus_changed(self) -> None:
        self.map.light_up(self.focus_now.lit if self.focus_now.chosen else frozenset())
        self.show_rule()

    def heading(self) -> tuple[str, Sequence[str]]:
        focus, trail = self.focus_now, self.map.trail
        relation = self.document.relations.get(focus.oid)
        name = relation.name if relation else self.document.label(focus.oid)
        path = [super().heading()[0], *(["…"] if len(trail) > 2 else []), *trail[-2:]]
        return " › ".join(path), [f"{name[:24]} is lit"] * bool(focus.chosen and focus.lit)

    def action_find(self) -> None:
        ask_for_element(self.map)

    def action_toggle_layout(self) -> None:
        self._arranged = not self._arranged
        self.changed()

    def on_node_map_changed(self, event: NodeMap.Changed) -> None:
        event.stop()
        earlier, self._selected = self._selected, self.map.block.part.name if self.map.block else ""
        self.show_rule()
        self.post_message(self.Changed(self, event.moved and earlier not in ("", self._selected)))
