"""Finished jobs, notices and reasons in the interface, on the lab's Slurm."""

import time
from unittest import mock

from llview_tui.backends.source import Source
from llview_tui.base.config import read_user_config
from llview_tui.monitor.history.keeper import database
from tests.support.slurm import accounted, forgetful_squeue, wrap
from tests.support.tui import running
from tests.support.waiting import until

EAGER = {"polling": {"mine_seconds": 1, "cluster_seconds": 1}}


def stored(table):
    return database().run(lambda db: db.execute(f"SELECT count(*) FROM {table}").fetchone()[0])


async def test_a_job_that_ended_while_we_were_away_has_its_outcome_and_output(
    slurm, job_folder, home
):
    switch = forgetful_squeue(job_folder, home)
    source = Source(settings=(read_user_config().settings, EAGER))
    # The accounting cannot know this name, so only our store does.
    job = slurm.submit("-H", "-J", "overnight", script="echo last words; exit 9", user=None)
    slurm.run("scontrol", "update", f"job={job}", f"StdOut={job_folder}/moved.txt")
    async with running(source) as user:
        await user.sees("overnight", "held by")
        await until(lambda: stored("files"))
    switch.touch()
    slurm.run("scontrol", "release", job)
    accounted(slurm, job)
    async with running(source, (120, 36)) as user:
        await user.sees("While you were away", f"Job {job} (overnight) has failed, exit code 9")
        await user.press("h", "/", *f"id:{job}", "enter")
        await user.sees("Outcome", "1 finished job")
        assert "exit code 9" in user.line("overnight")
        await user.press("l")
        await user.sees("last words", "moved.txt")


async def test_notices_show_ring_and_run_the_command(slurm, tmp_path):
    log = tmp_path / "told"
    notices = {"command": f'echo "$LLVIEW_EVENT $LLVIEW_JOB_ID $LLVIEW_JOB_NAME" >> {log}'}
    script = f"until [ -e {tmp_path}/end ]; do sleep 0.1; done; exit 1"
    job = slurm.submit("-H", "-J", "[b]$(id)", script=script, user=None)
    async with running(Source(settings=(EAGER, {"notices": notices})), (120, 36)) as user:
        await until(lambda: stored("jobs"))
        with mock.patch.object(user.app, "bell") as bell:
            slurm.run("scontrol", "release", job)
            await user.sees(f"Job {job} ([b]$(id)) has started on node")
            with slurm.controller_stopped():
                await user.sees("STALE")
            await user.press("r")
            await user.misses("STALE")
            (tmp_path / "end").touch()
            await user.sees(f"Job {job} ([b]$(id)) has failed, exit code 1")
        assert bell.call_count == 2
        await until(lambda: log.read_text() == f"start {job} [b]$(id)\nfail {job} [b]$(id)\n")


async def test_a_site_cannot_run_a_command_on_the_users_machine(slurm, tmp_path):
    (tmp_path / "site.toml").write_text('[notices]\ncommand = "true"')
    async with running(Source(), (160, 36)) as user:
        await user.sees("notices is not a setting")
        assert user.app.session.monitor.state.config.notices.command == ""


async def test_at_rest_only_the_queue_is_polled(slurm, tmp_path):
    log = tmp_path / "calls"
    script = f'echo "$(basename $0) $*" >> {log}; exec $real "$@"'
    commands = {name: str(wrap(tmp_path, name, script)) for name in ("sacct", "scontrol", "squeue")}
    first = slurm.submit("-H", "-J", "relax", user=None)
    job = slurm.submit("-J", "analyse", "-d", f"afterok:{first}", "--nice=-100", user=None)
    async with running(Source(settings=(EAGER, {"commands": commands}))) as user:
        await user.sees("analyse", f"job {first} (relax)", "Outlook")
        await until(lambda: stored("files"))
        assert user.app.jobs.job.id == job
        log.write_text("")
        since = time.time()
        await until(lambda: user.app.session.monitor.state.mine_taken > since + 4)
    calls = log.read_text().split("\n")[:-1]
    assert [c for c in calls if "PriorityLong" not in c and not c.endswith("show nodes")] == []
