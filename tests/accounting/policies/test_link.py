from hypothesis import given
from hypothesis import strategies as st

from llview_tui.accounting.loading import add_records
from llview_tui.accounting.records import GridEntry
from tests.support.accounting import at, books_in, books_in_memory, record, sums

NOON = at("2025-03-10 12:00")
JOBS = [
    record(1),
    record(1, "2025-09-01"),
    record("2_5", "2025-03-20", submitted=NOON),
    record(3, dn="/CN=Own"),
    record(4),
]
ENTRIES = [
    GridEntry("globus-1", "1", NOON - 61, "/CN=One"),
    GridEntry("egee-1", "1", NOON - 90, "/CN=One", "demo", "/demo/Role=NULL"),
    GridEntry("egee-far", "1", NOON - 3000, "/CN=Far", "far"),
    GridEntry("egee-2", "2", NOON, "/CN=Two", "demo"),
    GridEntry("egee-3", "3", NOON, "/CN=Other"),
    GridEntry("egee-4", "4", NOON - 5000, "/CN=Early"),
    GridEntry("egee-599", "599", NOON, "/CN=Nobody"),
]


@given(st.permutations([*JOBS, *ENTRIES, "archive", "rebuild"]))
def test_the_links_are_the_same_in_any_order_of_loading(steps):
    with books_in_memory() as books:
        for step in steps:
            if step == "archive":
                books.writer.archive(at("2026-01-01"), lambda count: None)
            elif step == "rebuild":
                books.rebuild()
            elif isinstance(step, GridEntry):
                assert books.writer.add_grid([step, step], "egee", False) == 1
            else:
                add_records(books, [step], "pbs")
        assert sums(books, "1", "dn") == {"/CN=One": 1, "/CN=Two": 1, "/CN=Own": 1, None: 2}
        assert sums(books, "wall", "vo") == {"demo": 7200, None: 3 * 3600}
        assert sorted(job.id for job in books.records() if job.vo) == ["1", "2_5"]


def test_a_later_policy_sees_the_link_though_the_entry_came_later(tmp_path):
    config = """policies = [
      { use = "link", sources = ["egee"], grace_seconds = 100 },
      { use = "charge", amount = "0 if vo == 'demo' else 7" }, { use = "aggregate" }]"""
    with books_in(tmp_path, JOBS[:2], config) as books:
        books.writer.add_grid(ENTRIES[1:2], "elsewhere", False)
        assert sums(books, "charge") == {"ada": 14}
        books.writer.add_grid([ENTRIES[1]._replace(grid_id="x")], "egee", False)
        assert sums(books, "charge") == {"ada": 7}


def test_sums_that_a_late_entry_passed_by_are_no_longer_used(tmp_path):
    with books_in(tmp_path, JOBS[:1]):
        pass
    with books_in(tmp_path, config='policies = [{ use = "link" }]') as books:
        books.writer.add_grid(ENTRIES[:1], "egee", False)
        assert sums(books, "1", "dn") == {"/CN=One": 1}
