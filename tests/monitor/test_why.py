"""Rank and estimate, on a source that cannot put its reasons into words."""

import time

from llview_tui.backends.source import Cluster
from llview_tui.base.config import Config
from llview_tui.base.prose import ordinal
from llview_tui.monitor.why import explain
from tests.support.command import rows
from tests.support.elements import job, snapshot
from tests.support.tui import scripted


def waiting(id, priority, queues=("batch",), **fields):
    return job(id, "PENDING", priority=priority, queues=queues, **{"reason": "Priority"} | fields)


async def test_rank_is_by_priority_then_age_in_the_best_queue_and_costs_no_call():
    mine = waiting(5, 50, ("batch", "gpu"), due=int(time.time()) + 7230)
    jobs = [
        *(waiting("1_[1-10]", 90), waiting(2, 50, ("gpu",)), waiting(3, 0, ("gpu",)), mine),
        *(waiting("6_[1-3]", 50, ("gpu", "fat")), job(7, priority=99, queues=("gpu",))),
    ]
    backend = scripted(jobs)
    told = await explain(Cluster(backend, Config()), mine, snapshot(jobs))
    assert (told.queue, told.rank, told.waiting, backend.calls) == ("gpu", 2, 5, [])
    assert told.sentence == "The scheduler's reason is: Priority."
    assert told.outlook.startswith(
        "It is 2nd of the 5 jobs in gpu that are ready to start. The scheduler expects it to"
    )
    assert told.outlook.endswith(", in about 2h.")
    assert await explain(Cluster(backend, Config()), mine) == told


async def test_what_is_not_known_is_said():
    cluster, late = Cluster(scripted(), Config()), waiting(1, 5, due=int(time.time()) - 60)
    told = await explain(cluster, late, snapshot([late], hides_jobs=True))
    assert (told.expected_start, told.outlook) == (
        None,
        "No other job in batch is ready to start, as far as you can see (the site hides other "
        "users' jobs). The scheduler has no estimate of its start.",
    )
    unranked = await explain(cluster, waiting(2, None), snapshot([late]))
    assert (unranked.rank, unranked.outlook) == (
        None,
        "The scheduler has no estimate of its start.",
    )


async def test_the_components_of_a_job_are_expected_when_the_last_can_start():
    soon = int(time.time()) + 600
    jobs = [waiting(1, 5, het_id="1", due=soon), waiting(2, 5, het_id="1", due=soon + 60)]
    told = await explain(Cluster(scripted(), Config()), jobs[0], snapshot(jobs))
    assert told.expected_start == soon + 60


def test_ordinals():
    assert " ".join(map(ordinal, (1, 2, 3, 4, 11, 12, 21, 113, 1002))) == (
        "1st 2nd 3rd 4th 11th 12th 21st 113th 1,002nd"
    )


def test_the_demo_gives_its_bare_word():
    last = [row for row in rows("jobs", "--demo") if row["status"] == "PENDING"][-1]
    (told,) = rows("why", last["id"], "--demo")
    assert told["reason"] in told["sentence"]
