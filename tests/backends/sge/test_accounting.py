"""The accounting file, and jobs between the queue and it."""

import json

import pytest

from llview_tui.backends.abilities.history import History
from llview_tui.backends.abilities.records import Records
from llview_tui.backends.sge import accounting_file, qstat, records
from llview_tui.backends.sge.departures import Departures
from llview_tui.base.errors import NoSchedulerError
from llview_tui.model.address import Address
from llview_tui.model.outcome import Cause, cause, is_over
from llview_tui.monitor import why
from tests.support.sge import entry, instance, listing, record
from tests.support.slurm import connected

NOON = 1709294400


def runs(text):
    return records.as_runs(records.parse(text.encode()))


def queued(started="", waiting=""):
    return qstat.parse_jobs(listing(started, waiting), "+00:00")


@pytest.fixture
def common(tmp_path, monkeypatch):
    (folder := tmp_path / "sge" / "default" / "common").mkdir(parents=True)
    monkeypatch.setenv("SGE_ROOT", str(tmp_path / "sge"))
    return folder


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, Cause.COMPLETED),
        ({"code": 137}, Cause.FAILED),
        ({"failed": 100, "code": 137}, Cause.FAILED),
        ({"failed": 100, "code": 139}, Cause.FAILED),
        ({"failed": 37, "code": 137, "category": "-l h_rt=0:0:9 -pe smp 2"}, Cause.TIME_LIMIT),
        ({"failed": 37, "code": 137, "category": "-l h_vmem=1K"}, Cause.OUT_OF_MEMORY),
        ({"failed": 25, "code": 99}, Cause.REQUEUED),
    ],
)
def test_how_a_job_ended(fields, expected):
    (job,) = runs(record(4, NOON, **fields))
    assert (cause(job), job.usage, job.cpus) == (expected, (10, 7.5, 2048), 2)


def test_runs_stay_apart_and_the_last_is_that_of_the_queue():
    found = runs(record(4, NOON, failed=25) + record(4, NOON + 50) + record(4, NOON + 9000))
    assert len({job.run for job in found}) == 3
    assert found[-1].run == queued(waiting=entry(4))[0].run


def test_open_cluster_schedulers_json():
    times = {f"{name}_time": NOON * 10**6 for name in ("submission", "start", "end")}
    usage = {"rusage": {"ru_wallclock": 3}, "eusage": {"cpu": 2.5, "maxvmem": 9}}
    line = {"job_number": 4, "task_number": 2, "owner": "ada", "hostname": "n1", "usage": usage}
    (job,) = runs(json.dumps(line | times | {"exit_status": 3}) + "\n")
    assert (job.id, job.ended, job.exit_code, job.usage) == ("4_2", NOON, 3, (3, 2.5, 9))


async def test_a_window_of_a_long_file_reads_little_and_misses_nothing(common, monkeypatch):
    monkeypatch.setattr(accounting_file, "STEP_BYTES", 1 << 16)
    lines = [record(n, NOON + 60 * n, "ada" if n % 2 else "adam") for n in range(1, 20_001)]
    (common / "accounting").write_text("# Version\n" + "".join(lines) + lines[0][:-3])
    async with connected(backend="sge") as connection:
        backend = (await connection.open()).backend
        file, run, sizes = backend.accounting, backend.commands.run, []

        async def measured(argv, env):
            sizes.append(len((result := await run(argv, env)).stdout))
            return result

        monkeypatch.setattr(backend.commands, "run", measured)
        for first in (1, 7001, 19_901):
            found = await file.between(
                NOON + 60 * first, NOON + 60 * (first + 99), "ada", pytest.fail
            )
            assert [int(one.job.id) for one in found] == [*range(first, first + 100, 2)]
        assert sum(sizes) < len("".join(lines)) / 2
        found = await file.of_jobs(["1", "20000", "-e"], pytest.fail)
        assert [one.job.id for one in found] == ["1", "20000"]


async def test_a_damaged_line_is_told_of_in_the_windows_that_it_may_belong_to(common):
    (common / "act_qmaster").write_text("head\n")
    async with connected(backend="sge") as connection:
        backend = (await connection.open()).backend
        first, second, third = (record(n, NOON + 60 * n, backend.user) for n in (1, 2, 3))
        bad = second[:80] + "\n"
        (common / "accounting").write_text(f"# Version\n\n{first}{bad}{third}{first[:70]}")
        history, sync = backend.use(History), backend.use(Records)
        assert (await history.ended(NOON + 200, None), history.remarks()) == ([], [])
        assert [job.id for job in await history.ended(NOON, None)] == ["1", "3"]
        assert "1 line of the accounting file cannot be read" in history.remarks()[0]
        windows = [(NOON, NOON + 50), (NOON + 50, NOON + 100), (NOON + 100, NOON + 200)]
        texts = [(await sync.ended(*window, True)).text.decode() for window in windows]
        assert texts == ["", first + bad, third]


async def test_where_no_cell_is_set_up_nothing_is_asked(common):
    (common / "act_qmaster").write_text("none\n")
    async with connected(backend="sge") as connection:
        backend = (await connection.open()).backend
        assert not await backend.detect(backend.commands)
        for question in (backend.jobs(), backend.use(Records).present(False)):
            with pytest.raises(NoSchedulerError, match="not set up"):
                await question


def test_a_job_is_not_over_until_its_record_comes_or_cannot_any_more():
    now = [0]
    left = Departures(lambda: now[0])
    tasks = entry(2, more="<tasks>1-6</tasks>")
    left.see(queued(instance("q@n1", entry(1, "r")), tasks), 1)
    left.note_cancelled([Address.parse("2_[2-3]")])
    left.see(queued(waiting=entry(2, more="<tasks>5-6</tasks>")), 2)
    left.settle(runs(record(1, NOON - 9000)), 15)
    assert {job.id: is_over(job) for job in left.rows()} == {"1": False, "2_[1-4]": False}
    now[0] = 14
    left.settle(runs(record(1, NOON + 20) + record(2, NOON + 20, task=1)), 15)
    now[0] = 30
    left.settle([], 15)
    assert {job.id: cause(job) for job in left.rows()} == {
        **{"1": Cause.COMPLETED, "2_1": Cause.COMPLETED, "2_[2-3]": Cause.CANCELLED}
    }


def test_an_older_listing_ends_no_job():
    left = Departures()
    left.see(queued(waiting=entry(1)), 2)
    left.see([], 1)
    assert left.rows() == []


def test_an_older_listing_does_not_end_the_wait_for_a_record():
    left, before = Departures(), queued(waiting=entry(1))
    left.see(before, 1)
    left.see([], 3)
    left.see(before, 2)
    assert left.rows(before) == []
    left.see([], 4)
    assert [job.state for job in left.rows()] == ["gone"]
    assert why._doing(left.rows()[0]).startswith("Its state is not known: it left the queue")
