import pytest

from llview_tui.lml import owners
from llview_tui.lml.job_rows import JobView, arrange, in_id_order
from llview_tui.lml.job_table import JobTable, all_columns, marker_shade
from llview_tui.model.fields import job_fields
from tests.support.elements import job

ARRAY = [
    job("5_1", "EXIT"),
    job("5_2", cpus=4),
    job("5_10", cpus=4),
    job("5_[11-66]", "PENDING", cpus=4),
]


def table(jobs, **view):
    view, fields = JobView(**view), job_fields(2000)
    return JobTable(arrange(in_id_order(jobs), view, fields, "ada"), view, fields, "ada", 2000)


def column(made, name):
    place = [one.name for one in made.columns].index(name)
    return [made.row(index).cells[place].text for index in range(len(made))]


def test_own_jobs_come_first_then_running_ones_then_the_queue_by_priority():
    jobs = [
        job(1, "PENDING", user="bob", priority=1),
        job(2, "PENDING", user="bob", priority=9),
        job(3, user="bob"),
        job(4, "PENDING"),
    ]
    assert column(table(jobs), "id") == ["4", "3", "2", "1"]
    assert column(table(jobs, mine_first=False), "id") == ["3", "2", "1", "4"]
    assert column(table(jobs, only_mine=True), "id") == ["4"]


@pytest.mark.parametrize(
    ("name", "kind", "values"),
    [
        ("cpus", "numeric", [9, 100]),
        ("account", "alpha", ["a9", "A10"]),
        ("submitted", "date", [99, 1000]),
    ],
)
def test_sorting_goes_by_type_with_blanks_last_either_way(name, kind, values):
    jobs = [job(1, **{name: None}), job(2, **{name: values[1]}), job(3, **{name: values[0]})]
    assert all_columns(job_fields(0))[name].sort == kind
    assert column(table(jobs, sort=name), "id") == ["3", "2", "1"]
    assert column(table(jobs, sort=name, descending=True), "id") == ["2", "3", "1"]


def test_every_column_can_be_shown_and_sorted():
    names = tuple(all_columns(job_fields(0)))
    for name in names:
        made = table([*ARRAY, job(10, "DONE"), job(9, nodes="n1")], sort=name, columns=names)
        assert sorted(column(made, "id")) == ["10", "5_[*]", "9"]


def test_an_array_folds_with_a_tally_and_unfolds_in_place():
    folded = table([*ARRAY, job(6)])
    assert column(folded, "where")[0] == "2 running, 56 pending, 1 failed"
    assert (column(folded, "cpus"), folded.job(0).id, folded.tasks) == (["8", "1"], "5", 60)
    unfolded = table([*ARRAY, job(6)], unfolded=frozenset({"5"}), sort="id")
    assert column(unfolded, "id") == ["5_[*]", "5_1", "5_2", "5_10", "5_[11-66]", "6"]


def test_a_filtered_fold_addresses_only_the_tasks_that_it_shows():
    folded = table(ARRAY, filter="status:running")
    assert (column(folded, "where"), folded.job(0).id) == (["2 running"], "5_[2,10]")


def test_the_status_tells_a_cancelled_job_from_a_failed_one():
    states = ("CANCELLED", "FAILED", "TIMEOUT")
    jobs = [job(at, "EXIT", state=state, exit_code=1) for at, state in enumerate(states, 1)]
    assert column(table(jobs, filter="status:exit"), "status") == ["cancelled", "failed", "failed"]


def test_others_finished_jobs_show_only_when_asked_for():
    jobs = [job(1, "DONE"), job(2, "DONE", user="bob")]
    assert column(table(jobs), "id") == ["1"]
    assert column(table(jobs, filter="status:done"), "id") == ["1", "2"]


def test_a_row_is_followed_through_a_requeue_and_into_a_fold():
    before = table([job(7), job("5_[1-9]", "PENDING")], sort="id")
    after = table([job(1), job("5_1"), job("5_[2-9]", "PENDING"), job(7, key="again")], sort="id")
    assert [after.follow(before, index) for index in (0, 1)] == [1, 2]
    assert table([job(1)]).follow(before, 0) is None


def test_time_and_reason_read_as_a_person_would_say_them():
    jobs = [
        job(1, started=200, time_limit_seconds=3600, nodes="n1", state="COMPLETING"),
        job(2, "PENDING", due=9200, reason="Dependency", dependency="afterok:1"),
        job(3, "UNKNOWN", state="HIBERNATING"),
        job(4, "EXIT", state="OUT_OF_MEMORY", started=0, ended=90, exit_code=137),
    ]
    assert column(table(jobs), "time") == ["30m / 1h", "starts in about 2h", "", "ran 1m"]
    assert column(table(jobs), "where") == [
        *("completing, n1", "Dependency afterok:1", "HIBERNATING", "out of memory, exit code 137")
    ]


def test_a_job_that_has_ended_is_marked_by_its_outcome_and_not_its_own_colour():
    ends = [job(1, "EXIT", state="FAILED"), job(1, "EXIT", state="CANCELLED"), job(1, "DONE")]
    assert list(map(marker_shade, ends)) == [owners.DOWN, owners.OTHERS, owners.OTHERS]
    assert marker_shade(job(1)) == owners.job_shade(job(1))
