"""The keys of a debug session, and which of them the bottom line names."""

from llview_tui.model.debugging import RankStatus
from llview_tui.model.values import Kind
from llview_tui.screens import keys
from llview_tui.screens.debug import desk
from llview_tui.screens.debug.base import key
from llview_tui.screens.debug.inspection import Inspection
from llview_tui.screens.tab import Hints
from llview_tui.widgets.text_pane import TextPane

KEYS = {
    "The current set": [
        key("c", "move('resume')", "Continue"),
        key("i", "interrupt", "Interrupt"),
        key("n", "move('next')", "Next line, over calls"),
        key("s", "move('step')", "Step, into calls"),
        key("f", "move('finish')", "Finish the function"),
        key("b", "toggle_breakpoint", "Break at the source's cursor, or no longer"),
        key("B", "ask_breakpoint", "Break at a place that you type, with a condition"),
        key("D", "detach", "Detach"),
    ],
    "Choosing the set": [
        key("e", "ask_set", "Type a set: 0-3,7 or all -0 or stopped or a name"),
        key("space", "take_set", "Choose the ranks under the cursor"),
        key("a", "all_ranks", "Choose all ranks"),
        key("m", "name_set", "Give the set a name"),
    ],
    "Looking": [
        key("u", "climb(False)", "Up to the caller's frame"),
        key("d", "climb(True)", "Down a frame"),
        key("F", "toggle_full", "Full stacks, or down to the call into MPI"),
        key("w", "watch", "Watch an expression"),
        key("v", "toggle_globals", "Module and file variables, or local ones"),
        key("A", "toggle_whole_set", "Variables of the whole set, or of the tree's row"),
        key("slash", "search", "Search source or output; filter variables"),
        key("right_square_bracket", "find(1)", "The next match"),
        key("left_square_bracket", "find(-1)", "The match before"),
        key("colon", "go_to_line", "Go to a line"),
        key("o", "open_file", "Open another file"),
        key("full_stop", "to_frame", "Back to the frame's line"),
        key("r", "reload", "Read everything again"),
    ],
    "Panes": [
        *(key(str(at + 1), f"pane({at})", title[2:]) for at, title in enumerate(desk.TITLES)),
        key("tab", "next_pane(1)", "The next pane"),
        key("shift+tab", "next_pane(-1)", "The pane before"),
        key("z", "zoom", "This pane on the whole screen, or back"),
        key("x", "remove", "Remove the breakpoint, watch or named set"),
        key("l,right", "sideways(1)", "Scroll right; in the tree, down a frame"),
        key("h,left", "sideways(-1)", "Scroll left; in the tree, up a frame"),
        key("q", "leave", "End the session; from a zoomed pane, go back"),
    ],
}
#: The keys of panes that are still of use when every rank has left the session.
_WITHOUT_RANKS = ("] [", "/", "G")
_OPENS = {Kind.ARRAY: "sheet", Kind.RECORD: "unfold", Kind.POINTER: "follow"}


def described() -> dict[str, list[tuple[str, str]]]:
    return {
        title: [("  ".join(keys.key_names(one)), one.description) for one in bindings]
        for title, bindings in KEYS.items()
    }


def of(seen: Inspection) -> Hints:
    """The most useful first, since the last give way."""
    statuses, zoom = seen.statuses, ("z", "unzoom" if seen.desk.zoomed else "zoom")
    if seen.over:
        reading = [hint for hint in _of_pane(seen) if hint[0] in _WITHOUT_RANKS]
        return [*reading, ("tab", "pane"), zoom]
    moves = [("i", "interrupt")] * (RankStatus.RUNNING in statuses)
    rest = [("e", "set"), ("tab", "pane")]
    if any(status.halted for status in statuses):
        moves += [("c", "continue"), ("n", "next"), ("s", "step")]
        rest += [("f", "finish"), ("u d", "frame")]
    own = _of_pane(seen)
    return [*moves, *own[:2], *rest, *own[2:], zoom]


def _of_pane(seen: Inspection) -> Hints:
    front, body = seen.desk.front, seen.desk.body
    found = [("] [", "match")] * (isinstance(body, TextPane) and body.pattern is not None)
    if front == desk.VARIABLES:
        row = seen.variables.list.row
        opens = row and ("unfold" if row.more else _OPENS.get(row.kind or Kind.OTHER))
        return [
            *([("enter", opens)] if opens else []),
            ("x", "remove") if row and row.watched else ("w", "watch"),
            ("v", "locals" if seen.variables.globals else "globals"),
            ("A", "this row's ranks" if seen.whole_set else "whole set"),
        ]
    return {
        desk.RANKS: [
            ("space", "choose"),
            ("x", "remove") if seen.ranks.set_name else ("m", "name"),
            *(("a", "all"), ("enter", "show")),
        ],
        desk.SOURCE: [*found, ("b", "break"), ("w", "watch"), ("/", "search"), ("o", "open")],
        desk.STACKS: [
            ("space", "choose"),
            ("enter", "unfold" if seen.tree.row and seen.tree.row.fold else "variables"),
        ],
        desk.BREAKPOINTS: [("x", "remove"), ("B", "add"), ("enter", "show")],
        desk.THREADS: [("enter", "use thread")],
        desk.OUTPUT: [*found, ("/", "search"), ("G", "follow")],
    }[front]
