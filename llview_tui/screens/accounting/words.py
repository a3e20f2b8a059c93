"""What the tab says about its figures, and in place of them."""

from llview_tui.accounting import periods
from llview_tui.accounting.periods import Unit
from llview_tui.screens.accounting.answers import Entry
from llview_tui.screens.accounting.asking import Found
from llview_tui.screens.accounting.choices import ALLOCATIONS
from llview_tui.screens.accounting.feeds import Feeds


def period(found: Found) -> str:
    zone, span = found.catalog.zone, found.choice.when.span
    if span is Unit.QUARTER and found.choice.view is not ALLOCATIONS:
        return periods.label(found.period.start, span, zone)
    return periods.describe(found.period, zone)


def terms(found: Found) -> list[str]:
    """Which jobs count."""
    choice, budgets = found.choice, found.choice.view is ALLOCATIONS
    if budgets and not choice.subject:
        return []
    pro_rata = choice.pro_rata and not budgets
    return [period(found), *["pro rata"] * pro_rata, *["only mine"] * choice.only_mine]


def notes(found: Found | None, entry: Entry | None, feeds: Feeds) -> list[str]:
    """What the figures leave out."""
    if found is None:
        return feeds.progress()
    texts = [found.answer.limit, entry.remark if entry else ""]
    budgets = found.choice.view is ALLOCATIONS and not found.choice.subject
    if budgets and found.choice.filter:
        texts.insert(0, "The filter does not change a balance.")
    # The scheduler's own counts do not rest on the sync.
    if not budgets or (entry and entry.subject):
        texts += feeds.progress() or feeds.gaps(found)
    return list(filter(None, texts))


def nothing(found: Found, feeds: Feeds) -> tuple[str, ...]:
    """Why there are no rows. An outage must never pass for a time without jobs."""
    choice = found.choice
    if choice.view is ALLOCATIONS and not choice.subject:
        if any(feed.limits is None for feed in feeds.all):
            return ("Asking the scheduler for limits and fair shares…",)
        if any(feed.limit_problems for feed in feeds.all):
            return ("The allocations are not known", "r tries again.")
        return ("No allocation or limit is set", "Add [[allocations]] to accounting.toml.")
    if feeds.progress():
        return ("Fetching the records…",)
    if any(feed.failed for feed in feeds.all):
        return ("The usage is not known", "The records could not be fetched. r tries again.")
    if found.latest is None and all(feed.problem for feed in feeds.all):
        return ("The store has no records", "`llview-tui acct load FILE` reads a scheduler's log.")
    if choice.filter:
        return (f"No job matches the filter: {period(found)}", "Esc clears it.")
    whose = "of yours " * choice.only_mine
    return (f"No job {whose}is stored: {period(found)}", "← goes earlier, and - shows more time.")
