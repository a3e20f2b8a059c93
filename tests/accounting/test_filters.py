import pytest

from llview_tui.accounting import filters
from llview_tui.accounting.store.listing import Selection
from llview_tui.base.errors import QueryError
from tests.support.accounting import LONDON, books_in_memory, record

JOBS = [
    record(1, "2025-06-30 22:30", name="my run", cpus=128, nodes="n[01-04]"),
    record("9_4", user="Bob", name="relax_%", status="EXIT", queue="gpu", seconds=60),
    record("9_12", user="", project="", cpu_seconds=1800),
]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("relax", ["9_4"]),
        ("user:ada,bob -status:failed", ["1"]),
        ("-user:ada", ["9_12", "9_4"]),
        ("user!=ada cpus<=1 wall>=1h", ["9_12"]),
        ('name:"MY run" cpus>64', ["1"]),
        ("name:_%", ["9_4"]),
        ("partition:g*", ["9_4"]),
        ("id:9", ["9_12", "9_4"]),
        ("id:9_[1-5]", ["9_4"]),
        ("nodes:n03", ["1"]),
        ("ended:2025-07", ["1"]),
        ("ended<=2025-06-30", ["9_12", "9_4"]),
        ("cpu_efficiency<60%", ["9_12"]),
        ("wall_seconds=60", ["9_4"]),
        ("wall_seconds>59.6 wall<60.4s", ["9_4"]),
        ("user:x';--", []),
    ],
)
def test_the_language_of_the_jobs_table(text, ids):
    with books_in_memory(JOBS, LONDON) as books:
        found = books.records(Selection(filters.condition(text, books.catalog)))
        assert sorted(job.id for job in found) == ids


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("usr:ada", "Known fields: id, name, user"),
        ("cpus>x", "a number"),
        ("user>a", "on numbers"),
        ("time_limit>60", "such as 90m"),
    ],
)
def test_a_mistake_is_named(text, why):
    with books_in_memory() as books, pytest.raises(QueryError, match=why):
        filters.condition(text, books.catalog)
