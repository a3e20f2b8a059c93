"""A controller that is stopped or hung, and a connection that is cut."""

import os
from pathlib import Path

import pytest

from llview_tui.model.events import Change, Subject
from llview_tui.model.status import JobStatus, Status
from llview_tui.monitor.monitor import Monitor
from tests.support.command import failure, llview, over_ssh
from tests.support.slurm import connected
from tests.support.sshd import SshServer


@pytest.fixture
def impatient(slurm, tmp_path, monkeypatch):
    """Slurm's commands give up after a second instead of ten or more."""
    conf = tmp_path / "slurm.conf"
    conf.write_text(Path(os.environ["SLURM_CONF"]).read_text() + "MessageTimeout=1\n")
    monkeypatch.setenv("SLURM_CONF", str(conf))


async def watching(connection):
    """A monitor that has polled once, and the job events from then on."""
    monitor, events = Monitor(connection), []
    await monitor.poll()
    assert not monitor.state.problems
    monitor.listeners.add(events.append, Subject.JOBS)
    return monitor, events


def test_with_the_controller_hung_commands_exit_1(slurm, impatient, ssh_lab):
    with slurm.controller_hung():
        assert "Socket timed out" in failure("jobs")
        remote = failure("nodes", "--timeout=1", *over_ssh(ssh_lab))
        assert "squeue did not answer within 1 s" in remote
        doctor = llview("doctor")
    assert doctor.returncode == 1
    assert "FAIL  cluster" in doctor.stdout


def test_with_the_controller_stopped_commands_exit_1(slurm, impatient):
    with slurm.controller_stopped():
        assert "Unable to contact slurm controller" in failure("jobs", "--format=json")


@pytest.mark.parametrize(
    ("outage", "cause"),
    [("controller_stopped", "Unable to contact"), ("controller_hung", "Socket timed out")],
)
async def test_an_outage_keeps_the_rows_with_its_cause_and_ends_no_job(
    slurm, impatient, outage, cause
):
    number = slurm.submit(user=None)
    slurm.wait_for_state(number, "RUNNING")
    async with connected() as connection:
        monitor, events = await watching(connection)
        before = monitor.state
        with getattr(slurm, outage)():
            await monitor.poll()
        stale = monitor.state
        assert cause in stale.problem.cause
        assert stale.snapshot.machine.status is Status.UNAVAILABLE
        assert (stale.snapshot.jobs, stale.jobs_taken) == (before.snapshot.jobs, before.jobs_taken)
        assert stale.snapshot.nodes == before.snapshot.nodes
        assert events == []

        await monitor.poll()
    assert not monitor.state.problems
    assert monitor.state.snapshot.machine.status is Status.OK
    statuses = {job.id: job.status for job in monitor.state.snapshot.jobs.values()}
    assert statuses[number] is JobStatus.RUNNING
    assert JobStatus.UNKNOWN not in statuses.values()


async def test_a_cut_connection_keeps_the_rows_and_comes_back(slurm, tmp_path):
    slurm.submit("--hold")
    with SshServer(SetEnv=f"SLURM_CONF={os.environ['SLURM_CONF']}") as server:
        config = server.write_config(tmp_path / "ssh_config")
        for client in ("asyncssh", "system"):
            async with connected(ssh="cluster", ssh_config=config, ssh_client=client) as connection:
                monitor, events = await watching(connection)
                before = monitor.state.snapshot.jobs
                server.stop()
                await monitor.poll()
                assert monitor.state.host_status is Status.DOWN
                assert (monitor.state.snapshot.jobs, events) == (before, [])

                number = slurm.submit("--hold")
                server.start()
                await monitor.poll()
                assert not monitor.state.problems
                added = [j.id for e in events if e.change is Change.ADDED for j in e.elements]
                assert added == [number]
