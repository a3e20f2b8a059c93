"""Damage to what the host's shell programs answer, and to a job's script."""

from pathlib import Path

from llview_tui.backends.abilities.history import History
from llview_tui.backends.direct.backend import DirectBackend
from tests.support.replay import (
    Scripted,
    backend_on,
    survives_damaged_answers,
    survives_damaged_scripts,
)

ANSWER = Path(__file__).with_name("format-1.txt").read_bytes()
HOST = Scripted(lambda argv: ANSWER)


def test_damaged_answers():
    assert survives_damaged_answers(DirectBackend, HOST, examples=20) == {"/bin/sh"}


async def test_the_history_names_a_job_whose_log_is_damaged():
    host = Scripted(lambda argv: ANSWER.replace(b"job 1000 1 ", b"job 1000 x "))
    history = (await backend_on(DirectBackend, host)).use(History)
    assert "7" not in {job.id for job in await history.ended(0, None)}
    assert [remark.partition(":")[0] for remark in history.remarks()] == ["Job 7 is left out"]


def test_damaged_scripts():
    script = '#!/bin/sh\necho "run #1" # it\'s\nmpirun -n 2 ./model\n'
    survives_damaged_scripts(DirectBackend, HOST, [script], "Submitted job 48\n")
