import pytest

from llview_tui.base.errors import ConfigError
from tests.support.accounting import books_in, record, sums


def rate(amount):
    return f'policies = [{{ use = "charge", amount = "{amount}" }}, {{ use = "aggregate" }}]'


def test_a_new_rate_prices_old_jobs_only_on_a_rebuild(tmp_path):
    with books_in(tmp_path, [record(1, cpus=4)], rate("core_hours * 0.25")) as books:
        assert (sums(books, "charge"), books.warnings()) == ({"ada": 1}, [])
    with books_in(tmp_path, [record(1, cpus=4), record(2)], rate("core_hours * 2")) as books:
        assert sums(books, "charge") == {"ada": 3}
        assert "`acct rebuild`" in books.warnings()[0]
        books.rebuild()
        assert (sums(books, "charge"), books.warnings()) == ({"ada": 10}, [])


def test_the_logs_own_charge_stands_where_the_policy_gives_none(tmp_path):
    jobs = [record(1, charge=5, cpu_seconds=3), record(2, user="bob", charge=33.3373)]
    with books_in(tmp_path, jobs, rate("cpu_seconds")) as books:
        assert sums(books, "charge") == {"ada": 3, "bob": 33.3373}
    with books_in(tmp_path, config="") as books:
        books.rebuild()
        assert sums(books, "charge") == {"ada": 5, "bob": 33.3373}


def test_a_charge_that_would_overflow_the_sums_is_refused(tmp_path):
    with (
        pytest.raises(ConfigError, match="larger unit"),
        books_in(tmp_path, [record(1)], rate("1e15")),
    ):
        pass


def test_a_charge_by_another_extra_value_is_a_new_rate(tmp_path):
    with books_in(tmp_path, [record(1)], rate("extra_number('Watts')")):
        pass
    with books_in(tmp_path, config=rate("extra_number('Joules')")) as books:
        assert "`acct rebuild`" in books.warnings()[0]
