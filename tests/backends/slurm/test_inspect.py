"""Which cores and GPUs a job holds, against `scontrol -d`."""

from dataclasses import replace

import pytest

from tests.support.slurm import HOSTILE_NAMES, holdings, opened, placed


async def unfinished(backend):
    return [job for job in (await backend.jobs()).items if not job.finished]


async def inspected(backend, at_once):
    jobs = await unfinished(backend)
    details = await backend.inspect(jobs, at_once)
    return {job.id: details[job.key] for job in jobs if job.key in details}


def texts(detail):
    return {attribute.definition.name: attribute.value for attribute in detail.attributes}


async def test_cores_and_gpus_are_those_that_scontrol_gives(slurm, ssh_lab):
    running = [
        slurm.submit("-N3", "-n7", "--comment=run 7, lr=0.1"),
        slurm.submit("-N2", "--exclusive"),
        slurm.submit("-p", "gpu", "-N2", "--gres=gpu:a100:1"),
        slurm.submit("-p", "gpu", "-c3", "--gpus=2", user="labuser2"),
    ]
    array, held = slurm.submit("-a", "1-2"), slurm.submit("--hold")
    running += [f"{array}_1", f"{array}_2"]
    for job in running:
        slurm.wait_for_state(job, "RUNNING")
    theirs = {job: holdings(slurm, job) for job in running}
    assert sum(len(gpus) for nodes in theirs.values() for _, gpus in nodes.values()) == 4
    assert sum(len(cores) for cores, _ in theirs[running[0]].values()) == 7

    for source in ({}, {"ssh": "lab", "ssh_config": ssh_lab.ssh_config}):
        async with opened(**source) as backend:
            for at_once in (False, True):
                details = await inspected(backend, at_once)
                assert {job: placed(one) for job, one in details.items()} == theirs | {held: {}}
                assert texts(details[running[0]])["comment"] == "run 7, lr=0.1"
                assert texts(details[held])["folder"] == "/home/labuser"


async def test_hostile_names_and_comments_spoil_nobodys_cores(slurm):
    comments = [
        "x\nJobId=999999 JobName=cut",
        "x\n\nNodeName=node01",
        "x\n     Nodes=node[9-1 CPU_IDs=0-15 Mem=1 GRES=",
        "x\nJobId=999999 JobName=y\n   UserId=a(1) GroupId=a(1)\n",
    ]
    options = [("-J", name) for name in HOSTILE_NAMES] + [("--comment", c) for c in comments]
    jobs = [slurm.submit(*option, user="labuser2") for option in options] + [slurm.submit("-n3")]
    for job in jobs:
        slurm.wait_for_state(job, "RUNNING")
    theirs = {job: holdings(slurm, job) for job in jobs if job != jobs[-3]}
    async with opened() as backend:
        for at_once in (False, True):
            details = await inspected(backend, at_once)
            assert list(details) == jobs
            assert {job: placed(details[job]) for job in theirs} == theirs
            assert [len(cores) for cores, _ in placed(details[jobs[-3]]).values()] == [1]


async def test_a_record_forged_in_a_comment_is_never_believed(slurm):
    victim = slurm.submit("-n2")
    slurm.wait_for_state(victim, "RUNNING")
    real = slurm.run("env", "SLURM_TIME_FORMAT=%s", "scontrol", "-do", "show", "job", victim)
    forged = real.partition(" Features=")[0].replace("CPU_IDs=", "CPU_IDs=15,")
    slurm.submit("--hold", "--comment", f"x\n{forged}", user="labuser2")
    async with opened() as backend:
        assert victim not in await inspected(backend, at_once=True)
        assert placed((await inspected(backend, at_once=False))[victim]) == holdings(slurm, victim)


@pytest.mark.parametrize("at_once", [False, True])
async def test_a_job_that_has_changed_or_gone_is_left_out(slurm, at_once):
    number = slurm.submit("--hold")
    async with opened() as backend:
        (job,) = await unfinished(backend)
        slurm.run("scancel", number)
        gone = replace(job, key="60000000@1#0", id="60000000")
        assert await backend.inspect([gone, job], at_once) == {}
