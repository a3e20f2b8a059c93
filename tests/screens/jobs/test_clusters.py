"""Several clusters in one table."""

import asyncio

from llview_tui.backends.source import Source
from llview_tui.base.errors import TransportError
from tests.support.elements import job, node, task
from tests.support.relay import Relay
from tests.support.tui import running, scripted
from tests.support.waiting import until


def two():
    east = [job(1, name="same-id", cpus=4), job(2, name="of-bob", user="bob", cpus=64)]
    west = [job(1, "PENDING", name="also-one", cpus=8), job(3, name="of-ada", cpus=2)]
    for jobs in (east, west):
        jobs += [task(9, "1", "RUNNING", name="sweep"), task(9, "2-5", name="sweep")]
    clusters = {"east": scripted(east, [node("e1")]), "west": scripted(west, [node("w1")])}
    clusters["west"].user = "bob"
    return clusters


def rows(user):
    table = user.app.jobs.table
    return [" ".join(cell.text for cell in table.row(n).cells[:2]) for n in range(len(table))]


async def test_one_table_with_each_clusters_own_user_and_arrays():
    async with running(two(), (120, 36)) as user:
        await user.sees("same-id", "also-one", "14 jobs")
        assert rows(user) == ["east 1", "east 9_[*]", "east 2", "west 3", "west 9_[*]", "west 1"]
        user.app.jobs._sort("cpus")
        await user.press("o", "S")
        await until(lambda: rows(user)[:4] == ["east 2", "west 1", "east 1", "west 3"])
        await user.press("G", "enter")
        await until(lambda: rows(user)[-3:] == ["west 9_[*]", "west 9_1", "west 9_[2-5]"])
        await user.press("/", *"cluster:west id:1", "enter")
        await until(lambda: rows(user) == ["west 1"])


async def test_the_map_is_that_of_the_cursors_cluster_and_0_goes_to_the_next():
    async with running(two()) as user:
        await user.sees("same-id", "also-one")
        await user.press("G", "2")
        await user.sees("w1")
        await user.press("0")
        await user.sees("e1")
        await user.press("1")
        await until(lambda: user.app.jobs.job.name == "same-id")


async def test_one_that_hangs_or_is_down_does_not_hold_up_the_other():
    clusters = two()

    async def never(mine=False):
        await asyncio.Event().wait()

    clusters["east"].jobs = never
    clusters["south"] = scripted()
    clusters["south"].failures["jobs"] = TransportError("No route to host")
    async with running(clusters) as user:
        await user.sees("also-one", "south: No route to host", "? east", "● west", "× south")
        clusters["west"].job_list.append(job(77, name="newcomer"))
        await user.sees("newcomer")


async def test_an_action_goes_to_the_rows_own_cluster_while_another_is_cut_off(
    slurm, ssh_lab, tmp_path
):
    job_id = slurm.submit("-H", "-J", "of-two", user="labuser2")
    with Relay(ssh_lab, tmp_path) as relay:
        sources = {
            "far": Source(ssh="lab", ssh_config=relay.config),
            "near": Source(ssh="lab2", ssh_config=ssh_lab.ssh_config),
        }
        async with running(sources, (120, 36)) as user:
            await user.sees("● far", "● near")
            await user.press("/", *f"id:{job_id}", "enter")
            await until(lambda: rows(user) == [f"near {job_id}", f"far {job_id}"])
            relay.cut()
            await user.press("r")
            await user.sees("× far")
            await user.press("x")
            await user.sees(f"near:{job_id}")
            await user.press("y")
            await user.sees(f"Cancelled job {job_id}")
    assert slurm.states(job_id) == ["CANCELLED"]
