"""Balances, against figures worked out by hand or by stepping through time."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.accounting.allocations import balances, of_budget
from llview_tui.accounting.books import Location
from llview_tui.backends.abilities.budgets import Budget, Spent
from llview_tui.backends.slurm.budgets import reset_cycle
from tests.support.accounting import at, books_in, record

DAY, NOW = 86400, at("2025-03-31 00:00")
#: 10 core hours on each of March's first 30 days.
MARCH = [record(day, f"2025-03-{day:02} 12:00", cpus=10) for day in range(1, 31)]


async def allocation(folder, settings, records=MARCH):
    with books_in(folder, records, f'[[allocations]]\nproject = "physics"\n{settings}'):
        (found,) = await balances(None, Location(folder / "acct.db"), NOW)
    return found


async def test_it_runs_out_at_the_rate_of_the_last_30_days(tmp_path):
    others = [record(98, "2025-01-05 12:00", cpus=100), record(99, project="chemistry")]
    found = await allocation(tmp_path, "amount = 500", MARCH + others)
    assert (found.used, found.left, found.unit) == (400, 100, "core hours")
    assert (found.runs_out, found.expires) == (NOW + 10 * DAY, None)
    history = dict(found.history)
    assert (history[at("2025-03-01")], history[at("2025-03-03")], history[NOW]) == (100, 120, 400)


async def test_a_young_allocation_has_the_rate_of_its_own_days(tmp_path):
    found = await allocation(tmp_path, 'amount = 150\nfrom = "2025-03-21"')
    assert (found.used, found.runs_out) == (100, NOW + 5 * DAY)


async def test_it_does_not_run_out_after_it_expires(tmp_path):
    found = await allocation(tmp_path, 'amount = 500\nto = "2025-04-10"')
    assert (found.runs_out, found.expires) == (None, at("2025-04-11"))


async def test_the_day_on_which_it_ran_out(tmp_path):
    found = await allocation(tmp_path, 'amount = 25\nmeasure = "cpus"')
    assert (found.left, found.runs_out) == (-275, at("2025-03-03 23:59:59"))


@pytest.mark.parametrize("dates", ["", 'from = "2026"', 'to = "2020"'])
async def test_nothing_used(tmp_path, dates):
    found = await allocation(tmp_path, f"amount = 5\n{dates}", [])
    assert (found.used, found.runs_out) == (0, None)
    assert ("not begun" in found.remark) == ("from" in dates)


def budget(used, a_day, **rest):
    recent = [Spent(NOW - n * DAY, NOW - (n - 6) * DAY, 6 * a_day) for n in range(30, 0, -6)]
    return Budget("physics", "core hours", 1000, used, recent=recent)._replace(**rest)


def test_a_limit_without_decay():
    found = of_budget(budget(900, 10), NOW)
    assert (found.runs_out, found.history[0]) == (NOW + 10 * DAY, (NOW - 30 * DAY, 600))


def test_a_reset_comes_first():
    found = of_budget(budget(90, 10, cycle=(NOW - 9 * DAY, NOW + 21 * DAY)), NOW)
    assert (found.runs_out, found.expires) == (None, NOW + 21 * DAY)
    assert list(found.history) == [(NOW - 9 * DAY, 0), (NOW - 6 * DAY, 30), (NOW, 90)]


def test_without_recent_usage_only_a_reset_tells_the_rate():
    since_reset = budget(800, 0, recent=(), cycle=(NOW - 8 * DAY, NOW + 22 * DAY))
    assert of_budget(since_reset, NOW).runs_out == NOW + 2 * DAY
    unknown = of_budget(since_reset._replace(half_life=7 * DAY), NOW)
    assert (unknown.runs_out, "No date can be told" in unknown.remark) == (None, True)


@given(used=st.integers(0, 990), a_day=st.integers(0, 90) | st.integers(110, 500))
def test_decay_as_the_scheduler_applies_it_step_by_step(used, a_day):
    found = of_budget(budget(used, a_day, half_life=7 * DAY), NOW)
    count, reached = used, None
    for hour in range(1, 24 * 100):
        count = count * 0.5 ** (1 / (7 * 24)) + a_day / 24
        reached = reached or (hour if count >= 1000 else None)
    hours = found.runs_out and (found.runs_out - NOW) / 3600
    assert hours == (reached and pytest.approx(reached, rel=0.03, abs=1))
    assert found.history[-1] == (NOW, used)
    assert all(total >= 0 for _, total in found.history)


@pytest.mark.parametrize(
    ("period", "first", "after"),
    [
        ("DAILY", "2025-11-12", "2025-11-13"),
        ("WEEKLY", "2025-11-09", "2025-11-16"),
        ("MONTHLY", "2025-11-01", "2025-12-01"),
        ("QUARTERLY", "2025-10-01", "2026-01-01"),
        ("YEARLY", "2025-01-01", "2026-01-01"),
    ],
)
def test_slurms_resets_are_at_its_own_midnight(period, first, after):
    assert reset_cycle(period, at("2025-11-11 23:30"), 3600) == (at(first) - 3600, at(after) - 3600)
