"""The keys that the footer names, which depend on the pane in front and on the task."""

from typing import NamedTuple

from llview_tui.model.tasks import Task
from llview_tui.screens.saleve.panes import Panes


class Hint(NamedTuple):
    key: str
    text: str
    #: The action that the source must offer, if there is doubt.
    needs: str = ""


_SERVER = Hint("c", "server", "connect")
_BACK = Hint("esc", "back")
_GENERAL = (Hint("r", "refresh"), Hint("^p", "commands"))


def hints_for(panes: Panes, task: Task | None, attached: bool) -> list[Hint]:
    """The most needed come first, since a narrow footer drops the last."""
    if task is None:
        return [Hint("n", "new sweep", "new"), _SERVER, *_GENERAL]
    failed = [Hint("f", "next failed")] * bool(task.retriable)
    acts = _acts(task, attached)
    if panes.front is panes.table:
        first = [Hint("enter", "instances"), Hint("n", "new", "new"), *acts, Hint("/", "filter")]
        return [*first, *failed, Hint("J", "jobs"), Hint("s", "sort"), _SERVER, *_GENERAL]
    if panes.front is panes.grid:
        enter = Hint("enter", "zoom" if panes.grid.grid.each > 1 else "output")
        overview = [Hint("o", "overview")] * panes.grid.scrolls
        return [enter, _BACK, *failed, *overview, Hint("i", "go to"), *acts]
    return [Hint("↑ ↓", "scroll"), Hint("← →", "instance"), *failed]


def _acts(task: Task, attached: bool) -> list[Hint]:
    attach = Hint("A", "detach") if attached else Hint("a", "attach")
    retry = [Hint("R", "retry", "retry")] * bool(task.retriable)
    return [attach, *retry, Hint("x", "kill", "kill")]
