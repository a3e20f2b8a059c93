from functools import reduce

from hypothesis import given
from hypothesis import strategies as st

from llview_tui.model.elements import Machine, Process, Queue
from llview_tui.model.events import (
    Change,
    ElementsChanged,
    Listeners,
    StructureChanged,
    Subject,
    apply,
    diff,
)
from llview_tui.model.snapshot import Snapshot, by_key
from llview_tui.model.status import JobStatus, Status
from tests.support.elements import job, node, snapshot

names, statuses = st.sampled_from("abc"), st.sampled_from(Status)
numbers, job_statuses = st.integers(1, 5), st.sampled_from(JobStatus)


def some(make, *arguments, **fields):
    return st.lists(st.builds(make, *arguments, **fields), max_size=5).map(by_key)


snapshots = st.builds(
    Snapshot,
    machines=some(Machine, name=names, system=names, status=statuses),
    nodes=some(node, names, statuses, cpus=numbers),
    queues=some(Queue, name=names, status=statuses, state=names),
    jobs=some(job, numbers, job_statuses, cpus=numbers),
    processes=some(Process, job_key=names, node=names, pid=numbers, status=job_statuses),
)


@given(st.lists(snapshots, max_size=6))
def test_replaying_the_events_always_gives_the_current_snapshot(history):
    current = replayed = Snapshot()
    for following in history:
        events = diff(current, following)
        assert bool(events) == (current != following)
        current, replayed = following, reduce(apply, events, replayed)
        assert replayed == current


def test_each_kind_of_change_has_its_event():
    before = snapshot([job(1), job(2, "PENDING"), job(4)])
    after = snapshot([job(2), job(3), job(4)])
    assert diff(before, after) == [
        ElementsChanged(Subject.JOBS, Change.REMOVED, (job(1),)),
        ElementsChanged(Subject.JOBS, Change.ADDED, (job(3),)),
        ElementsChanged(Subject.JOBS, Change.MODIFIED, (job(2),)),
    ]


def test_the_structure_changes_with_the_nodes_and_their_size_but_not_their_load():
    before = snapshot(nodes=[node("a")])
    assert StructureChanged() in diff(before, snapshot(nodes=[node("a"), node("b")]))
    assert StructureChanged() in diff(before, snapshot(nodes=[node("a", gpus=4)]))
    assert StructureChanged() not in diff(before, snapshot(nodes=[node("a", load=3.0)]))


def test_a_listener_can_follow_one_job_and_stop():
    listeners, heard = Listeners(), []
    stop = listeners.add(heard.append, Subject.JOBS, key="2")
    listeners.notify(diff(Snapshot(), snapshot([job(1), job(2)], [node("2")])))
    stop()
    listeners.notify(diff(snapshot([job(2)]), Snapshot()))
    assert heard == [ElementsChanged(Subject.JOBS, Change.ADDED, (job(2),))]


def test_a_failing_listener_does_not_deprive_the_others():
    listeners, heard = Listeners(), []
    listeners.add(lambda event: 1 / 0)
    listeners.add(heard.append)
    failures = listeners.notify([StructureChanged()])
    assert heard == [StructureChanged()]
    assert isinstance(failures[0], ZeroDivisionError)
