from collections import Counter

import pytest

from llview_tui.backends.demo.backend import DemoBackend
from llview_tui.model.status import JobStatus
from tests.support.scripted import Clock


@pytest.mark.parametrize(("nodes", "jobs"), [(1, 0), (1, 1), (5, 40), (300, 2000)])
async def test_its_size_can_be_set(nodes, jobs):
    demo = DemoBackend(nodes, jobs, Clock())
    assert len((await demo.nodes()).items) == nodes
    assert len((await demo.jobs()).items) == jobs


async def test_jobs_queue_run_and_end_and_no_core_is_given_out_twice():
    clock = Clock()
    demo = DemoBackend(48, None, clock)
    lives = {}
    for _ in range(120):
        clock.now += 60
        jobs = (await demo.jobs()).items
        for job in jobs:
            lives.setdefault(job.key, set()).add(job.status)
        details = await demo.inspect([job for job in jobs if job.holds_cpus], at_once=True)
        places = [place for detail in details.values() for place in detail.placements]
        held = [(place.nodes, core) for place in places for core in place.cpus]
        assert len(held) == len(set(held)) == sum(job.cpus for job in jobs if job.holds_cpus)
        used = {node.name: node.cpus_used for node in (await demo.nodes()).items if node.cpus_used}
        assert used == Counter(name for name, _ in held)
    assert {JobStatus.PENDING, JobStatus.RUNNING, JobStatus.DONE} in lives.values()
    assert any(JobStatus.EXIT in life for life in lives.values())


async def test_estimates_lie_ahead_and_no_job_runs_into_the_maintenance():
    clock = Clock()
    demo = DemoBackend(96, None, clock)
    for _ in range(20):
        clock.now += 1800
        jobs = (await demo.jobs()).items
        (maintenance,) = (one for one in demo.calendar().reservations if one.maintenance)
        waiting = [job for job in jobs if job.status is JobStatus.PENDING and job.due]
        assert waiting
        assert all(job.due > clock.now - 60 for job in waiting)
        assert all(job.due <= maintenance.start for job in jobs if job.holds_cpus)
