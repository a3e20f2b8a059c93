"""Real MPI jobs across two of the lab's nodes, as an ordinary user over SSH."""

import contextlib
import os
import signal

import psutil
import pytest

from llview_tui import api
from llview_tui.base.errors import LlviewError
from tests.support.command import llview, over_ssh, rows
from tests.support.debugging import (
    MPI_ENV,
    build,
    is_gone,
    line_of,
    states,
    submit_mpi,
    tracer_of,
)
from tests.support.waiting import until, wait_for


def connect(lab):
    return api.connect(ssh="lab", ssh_config=lab.ssh_config)


def assert_ends_well(lab, job, folder):
    (folder / "stop").touch()
    lab.wait_for_state(job, "COMPLETED")


@pytest.mark.parametrize(
    ("source", "launcher", "guilty", "others", "function"),
    [
        ("deadlock.c", "srun --mpi=pmix", "1", "0,2-3", "load_input"),
        ("deadlock.f90", "srun --mpi=pmix", "2", "0-1,3", "io::mpi_load"),
        ("deadlock.c", "mpirun --oversubscribe --bind-to none", "1", "0,2-3", "load_input"),
    ],
)
def test_a_deadlock_gives_the_guilty_rank_and_line(
    slurm, ssh_lab, job_folder, feed, source, launcher, guilty, others, function
):
    job, pids = submit_mpi(slurm, build(source, job_folder), launcher=launcher)
    odd, rest = rows("stacks", job, *over_ssh(ssh_lab))
    assert (odd["ranks"], odd["count"], odd["frames"][-1]) == (guilty, 1, "read")
    assert odd["lines"][odd["frames"].index(function)] == line_of(source, "guilty")
    assert (rest["ranks"], rest["frames"][-1]) == (others, "MPI_Barrier")
    assert {*odd["nodes"], *rest["nodes"]} == {"node01", "node02"}

    done = llview("stacks", job, *over_ssh(ssh_lab))
    assert done.stderr == ""
    assert done.stdout.splitlines()[:2] == [
        f"Rank {guilty} is in read at {source}:{line_of(source, 'guilty')}",
        f"Ranks {others} wait in MPI_Barrier at {source}:{line_of(source, 'barrier')}",
    ]
    assert not any(map(tracer_of, pids))
    if source.endswith("f90"):
        feed.write_text("1\n")
        slurm.wait_for_state(job, "COMPLETED")


async def test_a_session_across_nodes_and_samples_leave_the_job_whole(slurm, ssh_lab, job_folder):
    job, pids = submit_mpi(slurm, build("ring.c", job_folder))
    async with connect(ssh_lab) as cluster:
        for _ in range(3):
            assert str((await cluster.stacks(job)).ranks) == "0-3"
        async with cluster.debug(job) as session:
            assert list(session.nodes) == ["node01", "node02"]
            with pytest.warns(RuntimeWarning):
                await session.add_breakpoint(f"ring.c:{line_of('ring.c', 'product')}")
            await session.resume()
            await until(lambda: session.select("stopped"))
            await session.interrupt()
            assert (await session.evaluate("rank")).to_python() == {0: 0, 1: 1, 2: 2, 3: 3}
            await until(lambda: f"rank 3 pid {pids[3]}" in session.output.lines)
            gdbs = list(map(tracer_of, pids))
            listening = [c for c in psutil.net_connections() if c.pid in gdbs + agents_of(job)]
            assert len(agents_of(job)) == 2 and not listening
        assert all(map(is_gone, gdbs)) and not agents_of(job)
        async with cluster.debug(job, ranks="1,3") as session:
            assert [bool(tracer_of(pid)) for pid in pids] == [False, True, False, True]
    assert_ends_well(slurm, job, job_folder)


def agents_of(job):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            env = process.environ() if process.name().startswith("python") else {}
            if "LLVIEW_TUI_AGENT" in env and env.get("SLURM_JOB_ID") == job:
                found.append(process.pid)
    return found


@pytest.mark.parametrize("how", ["kill srun", "cancel the step"])
async def test_the_agents_step_being_killed_harms_no_rank(slurm, ssh_lab, job_folder, how):
    job, pids = submit_mpi(slurm, build("ring.c", job_folder), ranks=2)
    async with connect(ssh_lab) as cluster, cluster.debug(job) as session:
        session.accept_risk()
        await session.add_breakpoint("share", condition="round < 0")
        await session.resume()
        gdbs = list(map(tracer_of, pids))
        if how == "kill srun":
            ours = [
                p for p in psutil.Process(sshd_of(ssh_lab)).children(True) if p.name() == "srun"
            ]
            min(ours, key=lambda p: p.pid).send_signal(signal.SIGKILL)
        else:
            slurm.run("scancel", "--signal=KILL", f"{job}.1")
        # The reasons may differ: only one node's last words may get through.
        await until(lambda: str(session.select("lost")) == "0-1")
    wait_for(lambda: all(map(is_gone, gdbs)))
    assert_ends_well(slurm, job, job_folder)


def sshd_of(lab):
    return int((lab.folder / "ssh" / "sshd.pid").read_text().split()[0])


async def test_a_node_that_does_not_answer_does_not_hide_the_others(slurm, ssh_lab, job_folder):
    job, _ = submit_mpi(
        slurm, build("deadlock.c", job_folder), launcher="srun --mpi=pmix -m cyclic"
    )
    daemon = int((slurm.folder / "slurm" / "slurmd-node01.pid").read_text().split()[0])
    os.kill(daemon, signal.SIGSTOP)
    try:
        async with connect(ssh_lab) as cluster:
            sample = await cluster.stacks(job)
    finally:
        os.kill(daemon, signal.SIGCONT)
    assert (
        sample.summary()[0] == f"rank 1 is in read at deadlock.c:{line_of('deadlock.c', 'guilty')}"
    )
    assert sample.notes[0].startswith("No answer from node01")
    assert [(str(one.ranks), one.value[:9]) for one in sample.problems] == [("0,2-3", "not found")]


async def test_a_program_is_started_within_a_job(slurm, ssh_lab, job_folder):
    job = slurm.submit("--nodes=2", "--ntasks=4")
    slurm.wait_for_state(job, "RUNNING")
    settings = [f"{name}={value}" for name, value in MPI_ENV.items()]
    launcher = ["env", *settings, "srun", f"--jobid={job}", "--overlap", "--mpi=pmix"]
    ring = build("ring.c", job_folder)
    async with connect(ssh_lab) as cluster:
        async with cluster.debug_program(
            [ring, "1"], tasks=4, job=job, launcher=launcher
        ) as session:
            assert (len(session.nodes), len(session.states)) == (2, 1)
            await session.resume()
            await session.wait()
            assert states(session) == {"0-3": "exited (exit code 0)"}
        async with cluster.debug_program(
            [build("ticker.c", job_folder)], tasks=2, job=job
        ) as session:
            await session.resume()
            await until(lambda: any("ready" in line for line in session.output.lines))
    wait_for(lambda: slurm.run("squeue", "-hs", "-j", job, "-o", "%j").split() == ["batch"])
    assert slurm.states(job) == ["RUNNING"]


async def test_steps_scripts_and_jobs_that_cannot_be_debugged(slurm, ssh_lab, job_folder):
    shapes = build("shapes.c", job_folder)
    script = f"{shapes} & srun --overlap -n2 {shapes} & wait"
    job = slurm.submit("--ntasks=2", f"--output={job_folder}/out", script=script)
    held, others = slurm.submit("--hold"), slurm.submit(user="labuser2")
    slurm.wait_for_state(others, "RUNNING")
    wait_for(lambda: (job_folder / "out").exists())
    wait_for(lambda: (job_folder / "out").read_text().count("ready") == 3)
    async with connect(ssh_lab) as cluster:
        sample = await cluster.stacks(job)
        assert (str(sample.ranks), "script (shapes, 1 rank)" in sample.notes[0]) == ("0-1", True)
        assert str((await cluster.stacks(job, step="script")).ranks) == "0"
        for id, options, cause in [
            (job, {"step": "7"}, r"no step 7. It runs 0 \(shapes, 2 ranks\)"),
            (job, {"ranks": [5]}, "no rank 5. It has ranks 0-1"),
            (held, {}, "has not started"),
            (others, {}, "Only labuser2 can debug"),
        ]:
            with pytest.raises(LlviewError, match=cause):
                await cluster.stacks(id, **options)
