"""How often the scheduler is called, over simulated hours."""

from itertools import pairwise

import pytest

from llview_tui.base.errors import LoginError, RepeatedError, SchedulerError
from llview_tui.monitor.monitor import Monitor
from tests.support.elements import job
from tests.support.scripted import Clock, ScriptedBackend, ScriptedConnection


class Watch:
    def __init__(self, settings=None):
        self.clock = Clock()
        self.backend = ScriptedBackend(self.clock, [job(1)])
        self.monitor = Monitor(ScriptedConnection(self.backend, settings), self.clock)

    async def run(self, seconds, each_second=lambda: None, at_the_keys=True):
        for _ in range(seconds):
            each_second()
            if at_the_keys:
                self.monitor.schedule.key_pressed(self.clock.now)
            while await self.monitor.step() == 0:
                pass
            self.clock.now += 1

    def times(self, *topics):
        return [at for at, topic in self.backend.calls if topic in topics or not topics]

    def gaps(self, *topics):
        return [later - earlier for earlier, later in pairwise(self.times(*topics))]

    def keep_changing(self):
        self.backend.job_list = [job(1, priority=int(self.clock.now))]


async def test_my_jobs_are_polled_often_and_the_cluster_rarely():
    watch = Watch()
    await watch.run(600, watch.keep_changing)
    assert set(watch.gaps("jobs")) == {60}
    assert set(watch.gaps("jobs", "mine")) == {15}


async def test_eight_calls_a_minute_suffice_even_when_everything_changes():
    watch = Watch()

    def churn():
        watch.backend.job_list = [job(int(watch.clock.now), nodes="n1")]
        keys = list(watch.monitor.state.snapshot.jobs)
        watch.monitor.look_at(keys[:1], keys, moved=False)

    await watch.run(1200, churn)
    calls = watch.times()
    assert all(ninth - first >= 60 for first, ninth in zip(calls, calls[8:], strict=False))
    assert max(watch.gaps("jobs", "mine")) <= 45
    assert watch.times("details")


async def test_polling_slows_when_nothing_changes_and_recovers_when_something_does():
    watch = Watch()
    await watch.run(1800)
    assert (watch.gaps("jobs")[-1], watch.gaps("jobs", "mine")[-1]) == (240, 60)
    await watch.run(200, watch.keep_changing)
    assert watch.gaps("jobs", "mine")[-1] == 15


async def test_polling_slows_when_nobody_is_there_and_a_key_brings_it_back():
    watch = Watch()
    await watch.run(1800, watch.keep_changing, at_the_keys=False)
    assert watch.gaps("jobs")[-1] == 300
    await watch.run(16, watch.keep_changing)
    assert watch.clock.now - watch.times("jobs", "mine")[-1] <= 16


async def test_a_slow_scheduler_is_asked_less():
    watch = Watch()
    answer = watch.backend.jobs

    async def slowly(mine=False):
        listing = await answer(mine)
        watch.clock.now += 10
        return listing

    watch.backend.jobs = slowly
    await watch.run(1200, watch.keep_changing)
    assert min(watch.gaps("jobs", "mine")[2:]) >= 200


async def test_with_polling_off_only_a_refresh_calls():
    watch = Watch({"polling": {"enabled": False}})
    await watch.run(3600)
    assert len(watch.times("jobs", "mine")) == 1
    watch.monitor.refresh()
    await watch.run(3600)
    assert len(watch.times("jobs", "mine")) == 2


@pytest.mark.parametrize("failing", [False, True])
async def test_the_sites_interval_binds_a_held_refresh_key(failing):
    watch = Watch({"limits": {"min_interval_seconds": 120}})
    watch.backend.failures = {"jobs": SchedulerError("down")} if failing else {}
    await watch.run(1000, watch.monitor.refresh)
    assert set(watch.gaps("jobs", "mine")) == {120}


async def test_an_outage_is_retried_with_growing_patience():
    watch = Watch()
    watch.backend.failures["jobs"] = SchedulerError("down")
    await watch.run(200)
    assert watch.gaps() == [10, 20, 40, 60, 60]


async def test_a_refused_login_waits_for_the_user():
    watch = Watch()
    watch.backend.failures["jobs"] = LoginError("refused")
    await watch.run(3600)
    assert len(watch.times()) == 1
    watch.monitor.refresh()
    await watch.run(3600)
    assert len(watch.times()) == 2


async def test_under_a_limit_a_poll_waits_for_the_turn_of_the_nodes_too():
    watch = Watch({"limits": {"min_interval_seconds": 120}})
    answer, delays = watch.backend.jobs, iter([3, 0, 2, 0])

    async def unevenly(mine=False):
        listing = await answer(mine)
        watch.clock.now += next(delays, 0)
        return listing

    watch.backend.jobs = unevenly
    await watch.run(600, watch.keep_changing)
    assert min(watch.gaps("nodes")) >= 120


async def test_another_instances_failure_is_retried_when_its_turn_is_over():
    watch = Watch({"limits": {"min_interval_seconds": 120}})
    watch.backend.failures["jobs"] = error = RepeatedError("down")
    error.taken = watch.clock.now - 115
    await watch.run(1)
    watch.backend.failures = {}
    await watch.run(10)
    assert watch.gaps("jobs") == [5]


async def test_the_time_spent_logging_in_is_not_taken_for_a_slow_scheduler():
    watch = Watch()
    answer = watch.backend.jobs

    async def after_a_login(mine=False):
        watch.backend.jobs = answer
        watch.clock.now += 30
        return await answer(mine)

    watch.backend.jobs = after_a_login
    await watch.run(100, watch.keep_changing)
    assert watch.gaps("jobs") == [60]


async def test_one_look_at_a_crowded_node_costs_a_bounded_number_of_calls():
    watch, asked = Watch({"polling": {"enabled": False}}), []
    watch.backend.job_list = [job(n, nodes="n1") for n in range(3000)]

    async def inspect(jobs, at_once):
        asked.extend(jobs)
        return {}

    watch.backend.inspect = inspect
    await watch.run(1)
    watch.monitor.look_at([str(n) for n in range(128)], [], moved=True)
    await watch.run(60)
    assert len(asked) == 24
