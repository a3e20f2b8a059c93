"""Each id addresses exactly its own tasks, and each key names one run."""

import time

from tests.support.command import by, rows
from tests.support.slurm import holdings, opened, placed
from tests.support.waiting import wait_for


def tasks(lab, *options):
    return set(lab.run("squeue", "-h", "--array", "-o", "%i", *options).split())


def test_a_stepped_throttled_array_is_counted_and_its_waiting_row_spares_the_running(slurm):
    array = slurm.submit("--array=1-100:3%2")
    slurm.wait_for_state(array, "RUNNING", count=2)
    *running, waiting = rows("jobs")
    assert [(job["id"], job["tasks"]) for job in running] == [(f"{array}_1", 1), (f"{array}_4", 1)]
    assert (waiting["status"], waiting["tasks"]) == ("PENDING", len(range(7, 101, 3)))

    slurm.run("scontrol", "update", f"JobId={waiting['id']}", "Name=hit")
    # Not `squeue --array`, which leaves out the last task of a range with a step.
    assert slurm.run("squeue", "-h", "--name=hit", "-o", "%i") == f"{array}_[7-100:3%2]\n"
    assert "JobName=hit" in slurm.run("scontrol", "show", "job", f"{array}_100")
    slurm.run("scancel", waiting["id"])
    assert tasks(slurm) == {f"{array}_1", f"{array}_4"}


def test_a_long_sparse_array_is_not_cut(slurm):
    numbers = [n * n for n in range(1, 301)]
    array = slurm.submit("--hold", "--array=" + ",".join(map(str, numbers)))
    other = slurm.submit("--hold", "--array=5")
    long, single = rows("jobs")
    assert (long["tasks"], single["tasks"]) == (300, 1)
    assert long["id"] == f"{array}_[{','.join(map(str, numbers))}]"
    slurm.run("scancel", long["id"])
    assert tasks(slurm) == {f"{other}_5"}
    slurm.run("scancel", single["id"])
    assert tasks(slurm) == set()


def test_an_array_whose_tasks_went_different_ways_has_each_task_in_one_row(slurm):
    array = slurm.submit("--array=0-19", "--begin=now+1day")
    slurm.run("scontrol", "hold", f"{array}_[3-5]")
    slurm.run("scancel", f"{array}_[10,12]")
    left = tasks(slurm)
    assert len(left) == 18
    for job in rows("jobs"):
        slurm.run("scancel", job["id"])
        hit, left = left - tasks(slurm), tasks(slurm)
        assert len(hit) == job["tasks"]
    assert not left


async def test_het_components_are_rows_of_their_own(slurm):
    leader = slurm.submit("-n2", ":", "-n3", "-p", "gpu", "--gpus=1")
    slurm.wait_for_state(f"{leader},{int(leader) + 1}", "RUNNING", count=2)
    jobs = by("id", rows("jobs"))
    assert {i: (job["cpus"], job["gpus"], job["queue"]) for i, job in jobs.items()} == {
        f"{leader}+0": (2, 0, "batch"),
        f"{leader}+1": (3, 1, "gpu"),
    }
    async with opened() as backend:
        parts = [job for job in (await backend.jobs()).items if job.het_id == leader]
        details = await backend.inspect(parts, at_once=False)
    assert [placed(details[job.key]) for job in parts] == [holdings(slurm, job) for job in jobs]

    slurm.run("scancel", f"{leader}+1")
    wait_for(lambda: tasks(slurm) == {f"{leader}+0"})


async def run_of(number):
    async with opened() as backend:
        (job,) = (job for job in (await backend.jobs()).items if job.id == number)
    return job


async def test_a_requeued_job_is_another_run(slurm):
    number = slurm.submit("--hold")
    waiting = await run_of(number)
    slurm.run("scontrol", "release", number)
    slurm.wait_for_state(number, "RUNNING")
    first = await run_of(number)
    slurm.run("scontrol", "requeue", number)
    slurm.wait_for_state(number, "PENDING")
    second = await run_of(number)
    assert waiting.key == first.key != second.key
    assert (second.restarts, second.started, second.nodes) == (1, None, "")


async def test_a_job_id_that_is_used_again_is_another_run(slurm):
    number = slurm.submit("--hold")
    first = await run_of(number)
    wait_for(lambda: time.time() > first.submitted + 1)
    with slurm.reconfigured({"MaxJobCount=": f"FirstJobId={number}\nMaxJobCount="}):
        assert slurm.submit("--hold") == number
        assert (await run_of(number)).key != first.key
