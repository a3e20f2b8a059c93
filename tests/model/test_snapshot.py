from dataclasses import replace

from llview_tui.model.elements import Process, Queue
from llview_tui.model.snapshot import by_key
from llview_tui.model.status import JobStatus, Status
from tests.support.elements import job, node, snapshot


def test_the_relations_run_both_ways():
    batch = Queue(name="batch", status=Status.OK, state="UP", nodes="n[1-3]")
    wide, waiting = (
        job(1, nodes="n[1-2]", queues=("batch",)),
        job("2_[1-9]", "PENDING", queues=("batch", "x")),
    )
    first, second = node("n1", queues=("batch",)), node("n2")
    rank = Process(job_key="1", node="n2", pid=7, status=JobStatus.RUNNING)
    cluster = snapshot([wide, waiting, job(3, "DONE", nodes="n1")], [first, second])
    cluster = replace(cluster, queues=by_key([batch]), processes=by_key([rank]))
    assert cluster.jobs_on(first) == [wide]
    assert cluster.nodes_of(wide) == cluster.nodes_of(batch) == [first, second]
    assert cluster.queues_of(first) == cluster.queues_of(waiting) == [batch]
    assert cluster.jobs_in(batch) == [wide, waiting]
    assert cluster.tasks_in(batch, JobStatus.PENDING) == 9
    assert (cluster.processes_of(wide), cluster.node_of(rank)) == ([rank], second)


def test_elapsed_time_leaves_out_a_suspension():
    resumed = job(1, started=1000, time_limit_seconds=600, due=1000 + 600 + 200)
    assert resumed.elapsed(now=1300) == 100
    assert job(2, "SUSPENDED", started=1000).elapsed(now=1300) is None
    assert job(3, "DONE", started=1000, ended=1050).elapsed(now=1300) == 50
