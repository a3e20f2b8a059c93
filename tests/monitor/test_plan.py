"""What the lab cannot hold: large arrays, and ids that are used again."""

import time
from unittest import mock

from llview_tui.backends.abilities.control import Control
from llview_tui.backends.source import Cluster
from llview_tui.base.config import Config
from llview_tui.model import address
from llview_tui.model.actions import Action, Request
from llview_tui.model.idset import IdSet
from llview_tui.monitor.control import carry_out
from llview_tui.monitor.plan import choice_of, make_plan
from tests.support.elements import job, task
from tests.support.scripted import ScriptedBackend

CANCEL = Request(Action.CANCEL)


class Noting(Control):
    def __init__(self):
        self.calls = []

    async def act(self, request, addresses):
        self.calls.append(addresses)
        return []


def cluster_with(jobs):
    backend, control = ScriptedBackend(time.time, jobs), Noting()
    backend.actions, backend.use = frozenset(Action), lambda ability: control
    return Cluster(backend, Config()), control


async def test_each_chosen_task_is_looked_at_once_and_none_is_lost_between_calls():
    rows = [task(9, str(n), "RUNNING", name="sweep") for n in range(1_000_000, 1_040_000, 2)]
    cluster, control = cluster_with(rows)
    with mock.patch.object(address, "with_tasks", wraps=address.with_tasks) as looks:
        plan = await make_plan(cluster, CANCEL, list(map(choice_of, rows)))
    assert looks.call_count == len(rows)
    await carry_out(cluster, plan, len)
    assert all(len(" ".join(map(str, call))) < 100_000 for call in control.calls)
    sent = address.tasks_of(one for call in control.calls for one in call)
    assert sent == IdSet(range(1_000_000, 1_040_000, 2))


async def test_another_job_under_the_same_id_is_not_hit():
    cluster, _ = cluster_with([job(7, name="new")])
    plan = await make_plan(cluster, CANCEL, [choice_of(job(7, name="old"))])
    assert (plan.hits, plan.skipped[0].message) == ([], "this is no longer the job that was shown")


async def test_a_rerun_spares_a_job_because_it_has_not_failed_and_not_because_it_has_ended():
    cluster, _ = cluster_with([done := job(7, "DONE")])
    plan = await make_plan(cluster, Request(Action.RERUN), [choice_of(done)])
    assert [one.message for one in plan.skipped] == ["only a failed job can be rerun"]
