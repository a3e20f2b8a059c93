"""Retrying and killing. Each is about the task that was selected when it asked."""

from collections.abc import Awaitable, Callable

from textual.widget import Widget

from llview_tui.backends.transports.base import Question
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import plural
from llview_tui.model.tasks import Cell
from llview_tui.saleve.places.base import Place
from llview_tui.screens.dialogs import QuestionDialog
from llview_tui.screens.saleve.replies import Say
from llview_tui.screens.saleve.roster import Found
from llview_tui.screens.saleve.words import named
from llview_tui.widgets.work import start_work


def retry(owner: Widget, say: Say, found: Found) -> None:
    _, site, task = found
    if not task.retriable:
        say(f"Nothing of {named(task)} has failed or stopped.", "")
        return

    async def work(place: Place) -> str:
        return f"{plural(await place.retry(task.id), 'instance')} of {named(task)} will run again."

    details = (
        f"{plural(task.retriable, 'instance')} failed or stopped. A new run on "
        f"{task.where or site.label} replaces that output; good results stay."
    )
    question = Question(f"Retry {named(task)}", "Run again?", details, confirm=True)
    _confirmed(owner, say, found, question, work, lambda: None)


def kill(owner: Widget, say: Say, found: Found, before: Callable[[], object]) -> None:
    _, site, task = found

    async def work(place: Place) -> str:
        await place.kill(task.id)
        return f"Killed {named(task)}, and deleted its results."

    done = f"{task.counts[Cell.DONE]:,} of {task.instances:,}"
    where = task.where or site.label
    stops = f"This stops {named(task)} on {where} and deletes its results for good."
    deletes = f"This deletes {named(task)} on {site.label}, and its results, for good."
    details = (
        (deletes if task.finished else stops)
        + f"\nThe results so far ({done}) have not been collected."
        * bool(task.over and not task.collected)
        + "\nFiles that were downloaded stay." * task.collected
    )
    question = Question(
        f"Kill {named(task)}", "Kill it and delete its results?", details, confirm=True
    )
    _confirmed(owner, say, found, question, work, before)


def _confirmed(
    owner: Widget,
    say: Say,
    found: Found,
    question: Question,
    work: Callable[[Place], Awaitable[str]],
    before: Callable[[], object],
) -> None:
    async def act() -> None:
        try:
            say(await found.site.call(work), "")
        except LlviewError as error:
            say(f"{question.title}: {error}", "bad")
        found.site.expect_change()
        found.site.monitor.expect_change()

    def answered(yes: str | None) -> None:
        if yes:
            before()
            start_work(owner, act)

    owner.app.push_screen(QuestionDialog(question), answered)
