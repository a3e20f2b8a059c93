"""Puts the user's choice to the store."""

import getpass
from collections.abc import Sequence
from typing import NamedTuple

from llview_tui.accounting import demo, filters
from llview_tui.accounting.balances import Balance
from llview_tui.accounting.books import Books
from llview_tui.accounting.expressions import Expression, all_of, call
from llview_tui.accounting.periods import Period
from llview_tui.accounting.properties import Catalog
from llview_tui.accounting.questions import How, Question, Total
from llview_tui.accounting.summary import Scope
from llview_tui.accounting.sync.notes import Owner
from llview_tui.backends.source import Source
from llview_tui.screens.accounting.answers import Answer
from llview_tui.screens.accounting.burn_down import of_balances
from llview_tui.screens.accounting.choices import ALLOCATIONS, Choice
from llview_tui.screens.accounting.groups import of_groups
from llview_tui.screens.accounting.jobs import of_jobs

_MONTH_SECONDS = 28 * 86400


class Situation(NamedTuple):
    """What a question depends on, other than the choice and the store."""

    now: int
    #: Each cluster, and the user's name there if it has told it.
    logins: Sequence[tuple[Source, str]]
    limits: Sequence[Balance]
    simulated: bool
    #: Whether a cluster can bring the store up to date.
    live: bool


class Found(NamedTuple):
    choice: Choice
    answer: Answer
    period: Period
    catalog: Catalog
    #: In the period to start with: when the latest job ended. None if the store is empty.
    latest: int | None
    warnings: Sequence[str]


def ask(books: Books, choice: Choice, situation: Situation) -> Found:
    now, subject = situation.now, choice.subject
    with books.database.reading():
        latest = _latest(books, now)
        if latest and situation.live and latest < now - _MONTH_SECONDS:
            # Or old logs in the store would decide how far back the cluster is asked.
            latest = now
        period = (subject and subject.period) or choice.when.period(latest or now, books.zone)
        where = all_of(
            filters.condition(choice.filter, books.catalog),
            _mine(books, situation) if choice.only_mine else None,
            subject.where if subject else None,
        )
        scope = Scope(where, period, choice.pro_rata and choice.view is not ALLOCATIONS)
        if subject:
            answer = of_jobs(books, subject.title, scope)
        elif choice.view is ALLOCATIONS:
            limits = demo.fair_shares(books, now) if situation.simulated else situation.limits
            answer = of_balances(books, limits, now)
        else:
            answer = of_groups(books, choice, scope)
        return Found(choice, answer, period, books.catalog, latest, books.warnings())


def _latest(books: Books, now: int) -> int | None:
    if (extent := books.database.extent()) is None:
        return None
    last = Total(How.MAXIMUM, books.catalog["ended"].expression)
    found = books.totals(Question([last], edges=(extent.stop - 86400, extent.stop)))
    return min(int(found[0].totals[0]) if found else extent.stop - 1, now)


def _mine(books: Books, situation: Situation) -> Expression:
    user, machine = (books.catalog[name].expression for name in ("user", "machine"))
    owners = [
        Owner.read(books, source) or Owner(name or getpass.getuser())
        for source, name in situation.logins
    ]
    tests = (
        call("and", call("=", user, name), call("=", machine, where) if where else 1)
        for name, where in owners
    )
    return call("or", *tests)
