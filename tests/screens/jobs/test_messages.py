"""The Jobs tab's words, and what fits at 80x24."""

import time
from unittest import mock

import pytest

from llview_tui.backends.slurm.reasons.sentences import _held
from llview_tui.monitor.why import Explanation
from llview_tui.screens.jobs import insights
from tests.support.elements import job, task
from tests.support.tui import running, scripted


@pytest.mark.parametrize(
    ("abilities", "remedy"),
    [({"release"}, "Press U to release it."), (set(), "llview-tui release 7")],
)
async def test_a_held_job_names_the_key_if_there_is_one(abilities, remedy):
    held = job(7, "PENDING", reason="JobHeldUser")
    monitor = mock.Mock(call=mock.AsyncMock(return_value=Explanation(_held(held, "", "ada"))))
    insight = await insights._why(monitor, mock.Mock(abilities=abilities), held, "")
    assert dict(insight.texts)["Why"].endswith(remedy)


async def test_a_saleve_array_that_is_done_does_not_pass_for_its_task():
    def tasks(status, **fields):
        return [task(14, n, status, name="saleve3-sh-5f3dd1", started=1, **fields) for n in "12"]

    backend = scripted(tasks("RUNNING"))
    async with running(backend) as user:
        await user.sees("14_")
        assert "Saleve tab" not in user.text()
        backend.job_list = tasks("DONE", ended=int(time.time()))
        await user.sees("has ended. The Saleve tab (5)", "Saleve     The Saleve tab", "task 3")


async def test_toasts_take_a_line_each_and_spare_the_filter():
    async with running(scripted([job(1)])) as user:
        await user.sees("job1")
        await user.press("slash", *"job")
        for number in range(3):
            user.app.notify(f"Job 4821{number} (relax) has started on node[012-015]", timeout=100)
        await user.sees("Job 48210", "Job 48212", "/ job")
        assert ["has started" in line for line in user.text().splitlines()[-6:]] == [
            *(False, True, True, True, False, False)
        ]


async def test_the_helps_first_page_has_the_most_needed_keys():
    backend = scripted([job(1)])
    backend.abilities = dict.fromkeys(("history", "output", "control", "cancel", "launch"), "")
    async with running(backend) as user:
        await user.sees("job1")
        await user.press("question_mark")
        await user.sees("Cancel the job", "Launch: submit", "Log: its output", "History:")


async def test_q_goes_back_from_the_enlarged_pane():
    async with running(scripted([job(1)])) as user:
        await user.sees("job1")
        await user.press("enter")
        await user.sees("q back")
        await user.press("q")
        await user.sees("q quit")


async def test_a_reason_is_terse_only_on_a_narrow_screen():
    backend = scripted([job(1, "PENDING", reason="Priority", name="a-long-name-" * 3)])
    backend.abilities = {"reasons": "llview_tui.backends.slurm.reasons:SlurmReasons"}
    async with running(backend) as user:
        await user.sees("others ahead")
        await user.pilot.resize_terminal(160, 24)
        await user.sees("higher-priority jobs are ahead")
