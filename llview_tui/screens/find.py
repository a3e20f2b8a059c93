"""Asks for an element's name, and takes a map there."""

from llview_tui.backends.transports.base import Question
from llview_tui.base.text import one_line
from llview_tui.screens.dialogs import QuestionDialog
from llview_tui.widgets.node_map import NodeMap


def ask_for_element(node_map: NodeMap, what: str = "an element") -> None:
    def answered(name: str | None) -> None:
        if name and name.strip() and not node_map.go_to(name):
            missing = f"Nothing on this map is called {one_line(name, 60)}."
            node_map.notify(missing, severity="warning", markup=False)

    if node_map.block:
        example = one_line(
            node_map.block.part.child(0).name if node_map.spans else node_map.block.part.name, 40
        )
        question = Question(f"Go to {what}", f"Its name, such as {example}:")
        node_map.app.push_screen(QuestionDialog(question), answered)
