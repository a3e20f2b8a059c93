"""From a laptop's project to a job's result, by key presses alone, on the real Slurm over SSH."""

import pytest

from llview_tui.backends.source import Source
from tests.support.relay import Relay
from tests.support.slurm import accounted
from tests.support.tui import running
from tests.support.waiting import until

PROGRAM = """
#include <stdio.h>
#include <unistd.h>
int main(int argc, char **argv) {
    setbuf(stdout, NULL);
    for (int step = 1; step <= 300; step++) {
        while (step == 11 && access("go on", F_OK)) usleep(50000);
        printf("step %03d of %s\\n", step, argv[1]);
    }
    return 7;
}
"""
ARGUMENT = "-x $(id)"
LINES = [f"step {step:03} of {ARGUMENT}" for step in range(1, 301)]
EAGER = {"polling": {"mine_seconds": 1, "cluster_seconds": 2, "timeout_seconds": 10}}


def tabs(count):
    return ["tab"] * count


async def read_from_the_top(user):
    """Every line that paging through the output shows."""
    await user.press("g")
    await user.sees(LINES[0])
    seen = {}
    while True:
        page = [line[line.index("step") :][: len(LINES[0])] for line in user.lines("step ")]
        seen.update(dict.fromkeys(page))
        if page[-1] == LINES[-1]:
            return list(seen)
        await user.press("pagedown")
        await user.misses(page[0])


@pytest.mark.parametrize("client", ["asyncssh", "system"])
async def test_stage_build_submit_follow_lose_the_connection_and_find_it_all(
    slurm, ssh_lab, job_folder, home, tmp_path, monkeypatch, client
):
    monkeypatch.chdir(home)
    (home / "my sim.c").write_text(PROGRAM.replace("return 7;", "return 7"))
    folder = job_folder / "it's here"
    mesh = slurm.submit("-H", "-J", "mesh", script="true")
    with Relay(ssh_lab, tmp_path) as relay:
        source = Source(ssh="lab", ssh_config=relay.config, ssh_client=client, settings=(EAGER,))
        async with running(source, (120, 36)) as user:
            await user.sees("n new")
            await user.press("n")
            await user.sees("A blank form")
            await user.press("enter")
            await user.sees("Commands")
            user.type_ahead(*f"./sim '{ARGUMENT}'", *tabs(5), *str(folder), "tab", *"day's work")
            user.type_ahead(*tabs(12), *f"afterok:{mesh}", *tabs(4), *"'my sim.c'")
            user.type_ahead("tab", *"gcc -o sim 'my sim.c'", "ctrl+r")
            await user.sees("The build failed with 1 error", "my sim.c:10")
            (home / "my sim.c").write_text(PROGRAM)
            await user.press("ctrl+r")
            await user.sees("Submitted job")
            (job,) = slurm.run("squeue", "-h", "-o", "%i", "--name=day's work").split()

            await user.sees("day's work", f"waits for job {mesh} (mesh)")
            await until(lambda: user.app.jobs.job.id == job)
            await user.press("tab")
            slurm.run("scontrol", "release", mesh)
            await user.sees(f"Job {job} (day's work) has started", LINES[9], "following")

            relay.cut()
            await user.sees("STALE", LINES[9])
            (folder / "go on").touch()
            assert accounted(slurm, job, "State", "ExitCode")[0] == ["FAILED", "7:0"]
            assert "running" in user.line(f" {job} ")
            assert LINES[10] not in user.text()

            relay.restore()
            await user.press("r")
            await user.sees(f"Job {job} (day's work) has failed, exit code 7", LINES[-1])
            await user.press("l")
            assert await read_from_the_top(user) == LINES

        async with running(source, (120, 36)) as user:
            await user.sees("h history")
            await user.press("h", "/", *f"id:{job}", "enter")
            await user.sees("Outcome", "1 finished job", "failed, exit code 7")
            await user.press("l")
            await user.sees(LINES[-1])
            assert await read_from_the_top(user) == LINES
    assert (
        slurm.run("squeue", "-ht", "all", "-o", "%i", f"--jobs={int(job) + 1}", check=False) == ""
    )
