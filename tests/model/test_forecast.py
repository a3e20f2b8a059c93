from hypothesis import given
from hypothesis import strategies as st

from llview_tui.model.elements import Queue
from llview_tui.model.forecast import extent, forecast
from llview_tui.model.reservations import Reservation
from llview_tui.model.status import Status
from tests.support.elements import job

NOW = 1000


def names(ahead):
    return [getattr(entry, "label", entry.name) for entry in ahead.entries]


def test_maintenance_and_my_jobs_come_first_and_what_is_over_is_left_out():
    jobs = [
        job(1, due=3000, user="bob", cpus=4),
        job(2, due=2000, user="bob"),
        job(3, "PENDING", due=1500, user="bob", cpus=9),
        job(4, "PENDING", due=9000),
        job(5, "DONE"),
    ]
    booked = [
        Reservation(name="course", start=1100, end=1200),
        Reservation(name="repair", start=5000, end=6000, maintenance=True),
        Reservation(name="over", start=1, end=NOW),
    ]
    assert names(forecast(jobs, booked, NOW, "ada")) == ["repair", "4", "course", "2", "1", "3"]
    assert names(forecast(jobs, booked, NOW, "ada", by_size=True))[3:] == ["3", "1", "2"]


def test_a_queue_has_its_own_jobs_and_the_reservations_on_its_nodes():
    queue = Queue(name="q", status=Status.OK, state="UP", nodes="n[1-2]")
    jobs = [job(1, queues=("p",)), job(2, "PENDING", due=2000, queues=("p", "q"))]
    booked = [Reservation(name=on, start=1, end=None, nodes=on) for on in ("n[2-3]", "n3", "")]
    assert names(forecast(jobs, booked, NOW, queue=queue)) == ["n[2-3]", "2"]


def test_an_estimate_is_for_one_task_and_never_in_the_past():
    jobs = [job("1_[1-10]", "PENDING", due=900, time_limit_seconds=60), job(2, "PENDING")]
    ahead = forecast(jobs, (), NOW)
    assert (ahead.predicted, ahead.unestimated) == (1, 10)
    assert extent(jobs[0], NOW) == (NOW, NOW + 60)
    assert extent(job(3, started=5, time_limit_seconds=10**17), NOW) == (5, None)


def test_what_cannot_start_is_not_predicted_and_components_start_together():
    def waiting(id, due, **fields):
        return job(id, "PENDING", due=due, **{"queues": ("q",), "priority": 5} | fields)

    jobs = [
        *(waiting(1, 2000, priority=0), waiting(2, 2000, reason="DependencyNeverSatisfied")),
        *(waiting(3, NOW, het_id="3"), waiting(4, 5000, het_id="3", queues=("other",))),
        *(waiting(5, NOW, het_id="5"), waiting(6, None, het_id="5")),
        *(waiting(7, NOW, het_id="7"), waiting(8, NOW, het_id="7", priority=0)),
    ]
    ahead = forecast(jobs, (), NOW, queue=Queue(name="q", status=Status.OK, state="UP"))
    assert ([(one.id, one.due) for one in ahead.entries], ahead.unestimated) == ([("3", 5000)], 6)


def test_the_running_tasks_of_an_array_fold_into_one_entry():
    jobs = [job("7_1", started=10, due=2000), job("7_3", started=20, due=3000)]
    ahead = forecast(jobs, (), NOW, fold=True)
    (entry,) = ahead.entries
    assert (entry.id, entry.cpus, extent(entry, NOW), ahead.running) == (
        "7_[1,3]",
        2,
        (10, 3000),
        2,
    )
    assert ahead.running_cpus.mean(2000, 3000) == 1


@given(st.lists(st.tuples(st.booleans(), st.integers(-5, 30), st.integers(1, 9)), max_size=20))
def test_committed_cpus_are_the_sum_over_the_jobs_at_that_time(specs):
    jobs = [
        job(index, "RUNNING" if runs else "PENDING", due=NOW + due, cpus=cpus, time_limit_seconds=7)
        for index, (runs, due, cpus) in enumerate(specs)
    ]
    ahead = forecast(jobs, (), NOW)
    for second in range(40):
        period = (NOW + second, NOW + second + 1)
        running = sum(cpus for runs, due, cpus in specs if runs and second < due)
        waiting = sum(c for runs, due, c in specs if not runs and 0 <= second - max(0, due) < 7)
        assert ahead.running_cpus.mean(*period) == running
        assert ahead.predicted_cpus.mean(*period) == waiting
