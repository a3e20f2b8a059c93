"""Launching, attaching, retrying and killing, with real sweeps."""

import csv
import signal
from json import loads

import pytest

from llview_tui.backends.source import Source
from llview_tui.saleve.runners.pool import signal_session
from llview_tui.saleve.study import Study
from llview_tui.screens.saleve.draft import preview
from tests.screens.saleve.support import HELD, answer, enter, on_tab, sweep, this_host
from tests.support.waiting import until

pytestmark = pytest.mark.slow


async def test_a_sweep_is_launched_from_the_form_and_its_table_fetched(here):
    (here / "rows.csv").write_text("m\nfast\nexact\n")
    async with on_tab() as user:
        await user.sees("No tasks on this host")
        await user.press("n")
        enter(user, "echo y={x} {m}", "x=1..", last="")
        await user.sees("Parameters: x: write a range as")
        enter(user, "3", "rows.csv", "", last="right")
        await user.sees("6 instances (2 × 3). The first: echo y=1 fast", "(●) this host's cores")
        await user.press("ctrl+r")
        await user.sees("Task 1  echo", "6 done")
        await user.press("a")
        await answer(user, "Enter for ~/work/echo-1", "")
        await user.sees("The table is ~/work/echo-1/echo.csv")
    with (here / "echo-1/echo.csv").open() as file:
        assert [row["output"] for row in csv.DictReader(file)][::5] == ["y=1 fast", "y=3 exact"]


async def test_the_form_has_no_queue_where_a_job_cannot_name_one():
    async with on_tab(Source(backend="direct")) as user:
        await until(lambda: user.app.session.monitor.state.abilities)
        await user.sees("No tasks")
        await user.press("n")
        await user.sees("New sweep", "Time limit")
        await user.misses("the default")
        await user.misses("the queue's")


async def test_a_launch_that_is_refused_stays_in_the_form():
    async with on_tab() as user:
        await user.press("n", "ctrl+r")
        await user.sees("Give parameters")
        enter(user, "x=1", "", "", last="right")
        enter(user, "", "nowhere", "echo {x}", last="ctrl+r")
        await user.sees("✗", "New sweep", "nowhere")
        await user.misses("Launching")
        await user.press("escape", "n")
        await user.sees("echo {x}")
    assert not await (await this_host()).tasks()


@pytest.mark.parametrize(
    ("typed", "field", "words"),
    [
        ({"command": "echo '{x}"}, "command", "closing quotation"),
        ({"command": "echo {y}"}, "command", "none of the parameters"),
        ({"parameters": "x=1..2000 y=1..2000"}, "parameters", "not 4,000,000"),
        ({"parameters": "x=1 x=2"}, "parameters", "two parameters"),
        ({"csv": "/dev/zero"}, "csv", "no file"),
        ({"time_limit": "soon"}, "time_limit", "such as"),
    ],
)
def test_a_mistake_is_laid_at_its_field(typed, field, words):
    error = preview({"command": "echo {x}", "parameters": "x=1", "csv": "", **typed}).error
    assert error.field == field and words in str(error)


def test_values_may_hold_spaces_and_a_pipe_is_warned_of():
    found = preview({"command": "echo {x} {y} | wc", "parameters": 'x="a b", c y=1,2', "csv": ""})
    assert "4 instances (2 × 2). The first: echo 'a b' 1" in found.summary
    assert "sh -c" in found.warning


async def test_attaching_overwrites_nothing_unasked_and_can_be_stopped(here):
    await sweep(f"[ {{x}} = 1 ] && exit; {HELD}", "1,2", wait=False)
    (here / "model.csv").write_text("mine")
    async with on_tab() as user:
        await user.sees("Task 1")
        await user.press("a")
        await answer(user, "Into which folder?", "model.csv")
        await answer(user, "Not a directory", ".")
        await user.sees("is not empty")
        await user.press("enter")
        await answer(user, "Into which folder?", "out")
        await user.sees("Attached to task 1 (model)", "1 of 2 downloaded")
        await user.press("A")
        await user.sees("Detached")
        await user.press("a")
        await answer(user, "Into which folder?", "again")
        await user.sees("Attached to", "1 of 2 downloaded")
        (here / "again/model.csv").write_text("came later")
        (here / "go").touch()
        await user.sees("again/model.2.csv")
    assert (here / "model.csv").read_text() == "mine"
    assert (here / "again/model.csv").read_text() == "came later"
    assert (here / "again/model.1.stdout").read_text() == "held 2\ny=2\n"


async def test_for_a_program_it_says_how_to_get_the_sum(here):
    study = Study(name="integral", command=["echo"], instances=[["from", "0 to 1"]])
    await (await this_host()).launch(study)
    async with on_tab(size=(120, 30)) as user:
        await user.sees("Args     from '0 to 1'")
        await user.press("a")
        await answer(user, "Into which folder?", "")
        await user.sees("For the sum, run: integral --attach 1")
    assert (here / "integral-1/integral.0.stdout").read_text() == "from 0 to 1\n"


async def test_the_failed_are_retried(here):
    await sweep("[ {x} != 2 -o -e mended ]")
    (here / "mended").touch()
    async with on_tab() as user:
        await user.sees("1 failed", "Instance 1  failed")
        await user.press("R")
        await user.sees("1 instance failed or stopped")
        await user.press("y")
        await user.sees("3 done", "Instance 1  done")


async def test_watching_does_not_restart_what_has_stopped(home):
    await sweep(HELD, "1,2", wait=False)
    folder = home / ".local/state/llview-tui/saleve/1"
    async with on_tab() as user:
        await user.sees("held 1")
        signal_session(int(loads((folder / "1/job").read_text())["job"]), signal.SIGKILL)
        await user.sees("2 instances stopped", "Press R", "was cut off")
    assert not (folder / "2").exists()


async def test_kill_defaults_to_no_and_hits_the_task_that_it_named():
    await sweep(HELD, name="doomed", wait=False)
    async with on_tab() as user:
        await user.sees("Task 1  doomed")
        await user.press("x")
        await user.sees("Kill task 1 (doomed)", "deletes its results")
        await user.press("enter", "x")
        await sweep(HELD, name="newer", wait=False)
        await user.sees("newer")
        user.app.saleve.panes.table.move_to(0)
        await user.press("y")
        await user.sees("Killed task 1")
    assert [task.name for task in await (await this_host()).tasks()] == ["newer"]


@pytest.mark.parametrize("by_site", [False, True])
async def test_read_only_mode_offers_no_change(tmp_path, by_site):
    await sweep("false {x}")
    (tmp_path / "site.toml").write_text("[limits]\nread_only = true\n" * by_site)
    async with on_tab(
        Source(backend="slurm", settings=({"limits": {"read_only": not by_site}},))
    ) as user:
        await user.sees("Task 1  model", "a attach")
        assert not any(hint in user.text() for hint in ("n new", "R retry", "x kill"))
        await user.press("n", "R", "x")
        await user.sees("Read-only mode")
        assert len(user.app.screen_stack) == 1
