"""What the shell programs do with real processes."""

import asyncio
import contextlib
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from llview_tui.backends.abilities.history import History
from llview_tui.backends.abilities.launch import Launcher, TooManyError
from llview_tui.backends.abilities.output import Outputs
from llview_tui.backends.abilities.processes import Processes
from llview_tui.backends.direct import programs
from llview_tui.backends.source import Connection, Source
from llview_tui.base.errors import LlviewError
from llview_tui.launch import pipeline
from llview_tui.model.outcome import Cause, cause, is_over
from llview_tui.saleve.rounds import CLUSTER
from tests.support.direct import end_all_in, opened, processes_in, state_in, state_of, with_cpus
from tests.support.needs import program
from tests.support.saleve import folder_place, gate, names_in, reaches, shell_study
from tests.support.waiting import eventually, until

pytestmark = pytest.mark.slow


@pytest.fixture(params=["proc", "ps"])
def either_way(request, monkeypatch, tmp_path):
    if request.param == "ps":
        monkeypatch.setattr(programs, "PROC", str(tmp_path / "no-proc"))


def with_text(monkeypatch, name, old, new):
    text = getattr(programs, name)()
    assert old in text
    monkeypatch.setattr(programs, name, lambda: text.replace(old, new))


def with_setting(monkeypatch, name, value):
    text = re.sub(f"{name}=[0-9]+", f"{name}={value}", programs.keeper(), count=1)
    monkeypatch.setattr(programs, "keeper", lambda: text)


async def test_cancelling_ends_what_ignores_term_or_has_left_the_session(either_way, host, folder):
    id = await host.submit("trap '' TERM; setsid sh -c 'touch a; sleep 3000' & sleep 3000")
    await until((folder / "a").exists)
    (job,) = await host.rows(id)
    found = (await host.inner.use(Processes).processes(job)).processes
    assert [one.command for one in found].count("sleep 3000") == 2
    assert await host.do("cancel", id) == ["done"]
    assert [job.exit_code for job in await host.until(id, "EXIT")] == [137]
    await until(lambda: not processes_in(folder.parent))


async def test_what_a_script_leaves_behind_is_ended(either_way, host, folder):
    await host.until(await host.submit("sleep 3000 &"), "DONE")
    await until(lambda: not processes_in(folder.parent))


async def test_a_job_cannot_end_its_keeper_with_its_group(host):
    (job,) = await host.until(await host.submit("kill -9 0"), "EXIT")
    assert job.exit_code == 137


async def test_the_time_limit_leaves_out_suspensions(host):
    paused = await host.submit(time_limit="6s")
    assert await host.do("suspend", paused) == ["done"]
    (job,) = await host.until(await host.submit(time_limit="7s"), "EXIT")
    assert cause(job) is Cause.TIME_LIMIT and job.usage.elapsed_seconds >= 7
    assert await host.do("resume", paused) == ["done"]
    (job,) = await host.until(paused, "EXIT")
    assert job.state == "TIMEOUT"
    assert 6 <= job.usage.elapsed_seconds <= job.ended - job.started - 6


async def test_usage_is_kept(host, folder):
    script = "#!/usr/bin/python3\nimport os, time\nheld = b'x' * 80_000_000\n"
    id = await host.submit(script + "while time.process_time() < 1: pass\ntime.sleep(3000)")
    (job,) = await host.rows(id)

    async def has_worked():
        (step,) = (await host.inner.use(Processes).steps(job)).steps
        return step.cpu_seconds > 0.95

    await eventually(has_worked, 60)
    await host.do("cancel", id)
    await host.until(id, "EXIT")
    (past,) = await host.inner.use(History).ended(time.time() - 600, None)
    assert 0.9 < past.usage.cpu_seconds < 2 and 80e6 < past.usage.peak_memory_bytes < 120e6


async def test_a_job_is_drawn_on_the_core_that_it_is_on(host, folder):
    core = max(os.sched_getaffinity(0) & {0, 1, 2, 3})
    id = await host.submit(f"exec taskset -c {core} sh -c 'touch a; exec sleep 3000'")
    await until((folder / "a").exists)
    (job,), (node,) = await host.rows(id), (await host.backend.nodes()).items
    assert [list(one.cpus) for one in job.detail.placements] == [[core]]
    assert node.memory_bytes == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    assert node.load is not None and 0 < node.memory_used_bytes < node.memory_bytes
    assert node.memory_is_measured


async def test_a_job_whose_keeper_is_killed_is_unknown_and_can_be_ended(either_way, host, folder):
    id = await host.submit()
    keeper, script = host.pids(id)
    os.kill(keeper, signal.SIGKILL)
    (job,) = await host.until(id, "UNKNOWN")
    assert is_over(job) and job.exit_code is None and state_of(script)
    assert await host.do("cancel", id) == ["done"]
    await until(lambda: not state_of(script) and "closed" in host.log(id).read_text())
    assert [job.status for job in await host.api.wait(id)] == ["UNKNOWN"]


async def test_tasks_whose_dispatcher_is_killed_do_not_wait_for_ever(host, folder):
    id = await host.submit(array="1-3", hold="yes")
    end_all_in(folder.parent)
    await host.until(id, "UNKNOWN", 3)


@pytest.mark.parametrize("differs", ["boot", "start"])
async def test_a_process_that_only_has_the_same_id_is_never_hit(host, folder, differs):
    id = await host.submit()
    end_all_in(folder.parent)
    with subprocess.Popen(["sleep", "3000"], cwd=folder, start_new_session=True) as other:
        try:
            boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
            start = int(Path(f"/proc/{other.pid}/stat").read_text().split()[21])
            name = f"0{boot}.{start}" if differs == "boot" else f"{boot}.{start - 1}"
            log = host.log(id)
            log.write_text(re.sub(r"\d+@\S+", f"{other.pid}@{name}", log.read_text()))
            await host.until(id, "UNKNOWN")
            for action in ("signal", "suspend", "cancel"):
                await host.backend.ask("act", action, "KILL", "all", id, "0")
            await until(lambda: processes_in(folder.parent) == [other.pid])
            assert state_of(other.pid) == "S"
        finally:
            other.kill()


async def test_a_job_outlives_its_ssh_connection(ssh_lab, job_folder, monkeypatch):
    state_in(job_folder, monkeypatch)
    source = Source(backend="direct", ssh="lab", ssh_config=ssh_lab.ssh_config)
    config = pipeline.config_for(f"{gate(job_folder / 'go')}; exit 4", folder=str(job_folder))
    first, second = Connection(source), Connection(source)
    try:
        id = await pipeline.launch(await first.open(), config)
        await first.close()
        backend = (await second.open()).backend
        assert [(job.id, job.status) for job in (await backend.jobs()).items] == [(id, "RUNNING")]
        (job_folder / "go").touch()

        async def ended():
            return [job.exit_code for job in (await backend.jobs()).items] == [4]

        await eventually(ended)
    finally:
        await second.close()
        end_all_in(job_folder)


async def test_a_job_has_the_users_variables_functions_umask_and_signals(host, folder, monkeypatch):
    for name in ("id", "task", "LC_ALL", "limit", "LLVIEW_ARRAY_TASK_ID"):
        monkeypatch.setenv(name, "C.UTF-8")
    monkeypatch.setenv("BASH_FUNC_greet%%", "() { echo 'hello'\n}")
    script = "greet; echo $id $task $LC_ALL $limit; umask; env | grep ^LLVIEW_[^T]; trap -p"
    before = os.umask(0o027)
    try:
        await host.until(await host.submit(script, stdout="-o 100%/%j's"), "DONE")
    finally:
        os.umask(before)
    lines = (folder / "-o 100%" / "1's").read_text().splitlines()
    assert lines == ["hello", " ".join(["C.UTF-8"] * 4), "0027", "LLVIEW_JOB_ID=1"]
    await until(lambda: names_in(host.log("1").parent) == ["log", "script"])


async def test_a_file_that_cannot_be_opened_is_the_reason(host, folder):
    (folder / "taken").mkdir()
    (job,) = await host.until(await host.submit("true", stdout="taken"), "EXIT")
    assert "taken" in job.reason and "Is a directory" in job.reason


@pytest.mark.parametrize(("shell", "awk"), [("bash", "mawk"), ("busybox", "busybox")])
async def test_other_tools_will_do(folder, tmp_path, shell, awk, monkeypatch):
    (sh := tmp_path / "sh").symlink_to(program(shell))
    (tmp_path / "awk").symlink_to(program(awk))
    program("perl")
    for name in ("client", "keeper"):
        text = getattr(programs, name)().replace("/bin/sh", str(sh))
        text = text.replace("PATH=", f"PATH={tmp_path}:").replace("command -v setsid", "false")
        monkeypatch.setattr(programs, name, lambda text=text: text)
    async with opened(folder, commands={"sh": str(sh)}) as host:
        id = await host.submit('[ "$LLVIEW_ARRAY_TASK_ID" = 2 ] || sleep 3000', array="1-2%1")
        assert await host.do("cancel", f"{id}_1") == ["done"]
        assert [job.id for job in await host.until(id, "DONE")] == [f"{id}_2"]
        assert [(job.state, job.exit_code) for job in await host.until(id, "EXIT")] == [
            ("CANCELLED", 143)
        ]


@pytest.mark.parametrize(
    ("values", "limit", "reason"),
    [
        ({"cpus_per_task": 5}, 0, "5 CPUs, and .* has 4"),
        ({"tasks": 3, "cpus_per_task": 2}, 0, "6 CPUs, and .* has 4; with oversubscribe"),
        ({"tasks": 3}, 2, "local_processes under .limits. allows 2"),
        ({"tasks": 9, "oversubscribe": "yes"}, 8, "local_processes under .limits. allows 8"),
        ({"array": "0-1000"}, 0, "at most 1,000 tasks"),
        ({"options": "-x A"}, 0, "for mpirun"),
        ({"tasks": 1, "options": "-np 64"}, 2, "-np sets how many ranks"),
        ({"hold": "perhaps"}, 0, "yes or no"),
    ],
)
async def test_too_much_is_refused_with_the_reason(connect, values, limit, reason):
    async with connect(limits={"local_processes": limit} if limit else {}) as host:
        with pytest.raises(LlviewError, match=reason):
            await host.submit(**values)
        assert (await host.backend.jobs()).items == []
        assert not Path(host.backend.folder).exists()


async def test_arrays_share_the_hosts_cpus(connect, folder):
    # The first waits for a second, however slowly a busy machine starts that.
    pair = "until [ $(grep -c + turns) -ge 2 ]; do sleep 0.05; done"
    script = f"echo + >>turns; {pair}; sleep 0.3; echo - >>turns"
    async with connect(cpus=2) as host:
        ids = await asyncio.gather(*(host.submit(script, array="1-5%4", name=n) for n in "ab"))
        for id in ids:
            await host.until(id, "DONE", 5)
    turns = (folder / "turns").read_text().split()
    assert len(turns) == 20
    assert max(turns[:n].count("+") - turns[:n].count("-") for n in range(20)) == 2


async def test_a_limit_binds_all_jobs_together(connect):
    async with connect(limits={"local_processes": 2}) as host:
        first, second = await host.submit(cpus_per_task=2), await host.submit()
        assert [job.reason for job in await host.rows(second)] == ["waits for free CPUs"]
        await host.do("cancel", first)
        await host.until(second, "RUNNING")


async def test_too_many_unfinished_jobs_are_refused(host, monkeypatch):
    with_setting(monkeypatch, "MOST_UNFINISHED", 1)
    await host.submit()
    with pytest.raises(TooManyError):
        await host.submit()


async def test_ids_are_not_reused_by_racing_instances_or_after_pruning(host, monkeypatch):
    ids = await asyncio.gather(*(host.submit("true", name=f"n{n}") for n in range(5)))
    assert sorted(ids) == list("12345")
    state = Path(host.backend.folder)
    await until(lambda: not names_in(state / "live"))
    with_setting(monkeypatch, "MOST_KEPT", 0)
    assert await host.submit() == "6"
    assert names_in(state / "jobs") == ["6"]
    assert state.stat().st_mode & 0o777 == 0o700


async def test_hosts_that_share_a_home_keep_their_jobs_apart(connect, monkeypatch):
    async with connect() as host:
        await host.submit()
    uname = os.uname()
    monkeypatch.setattr(os, "uname", lambda: type(uname)((uname[0], "other", *uname[2:])))
    async with connect() as other:
        assert (await other.backend.jobs()).items == []


async def test_a_job_whose_answer_was_lost_is_found(host, folder):
    plan = await pipeline.make_plan(host.inner, pipeline.config_for("true", folder=str(folder)))
    launcher, since = host.inner.use(Launcher), int(time.time())
    assert await launcher.search(plan.submission, str(folder), since, ()) is None
    id = await pipeline.carry_out(host.inner, plan)
    assert await launcher.search(plan.submission, str(folder), since, ()) == id
    assert await launcher.search(plan.submission, str(folder), since, [id]) is None
    assert await launcher.search(plan.submission, "/", since, ()) is None


async def test_a_poll_reads_few_of_a_thousand_finished_jobs(host):
    await host.until(await host.submit("true"), "DONE")
    state, now = Path(host.backend.folder), int(time.time())
    await until(lambda: not names_in(state / "live"))
    for id in range(2, 1001):
        host.log(str(id)).parent.mkdir()
        host.log(str(id)).write_text(host.log("1").read_text())
        (state / "ended" / f"{now}.{id}.{now}").touch()
    assert len((await host.backend.jobs()).items) == 20
    assert len(await host.inner.use(History).ended(now - 600, None)) == 1000
    assert [job.status for job in await host.rows("500")] == ["DONE"]


async def test_a_minimum_interval_binds_polls_and_not_actions(connect):
    async with connect(limits={"min_interval_seconds": 600}) as host:
        assert (await host.backend.jobs()).items == []
        id = await host.submit()
        assert (await host.backend.jobs()).items == []
        assert await host.do("cancel", id) == ["done"]


async def test_a_sweep_with_ranks_runs_each_instance_once(mpi, folder, tmp_path):
    settings = {"commands": with_cpus(tmp_path, 4), "polling": {"mine_seconds": 1}}
    source, wishes = Source(backend="direct", settings=(settings,)), {"values": {"tasks": "2"}}
    async with folder_place(folder / "tasks", source=source, runner=CLUSTER, **wishes) as place:
        script = f'echo "$LLVIEW_TASKS$OMPI_COMM_WORLD_RANK" >>{folder}/runs'
        await reaches(place, await place.launch(shell_study(script, 2)), "dd")
    assert (folder / "runs").read_text() == "2\n2\n"


async def test_a_job_that_has_filled_the_disk_can_be_cancelled(host, monkeypatch):
    id = await host.submit()
    _, script = host.pids(id)
    with_text(monkeypatch, "client", '>>"$log"', ">>/dev/full")
    for action, words in (("suspend", "is the disk full"), ("cancel", "are being ended")):
        with pytest.raises(LlviewError, match=words):
            await host.backend.ask("act", action, "TERM", "all", id, "0")
    await until(lambda: not state_of(script))


async def test_a_log_that_cannot_be_read_for_a_moment_does_not_end_its_job(host, monkeypatch):
    id = await host.submit()
    with monkeypatch.context() as outage:
        with_text(outage, "client", "sh -c 'grep -a", "sh -c 'exit 2; grep -a")
        with contextlib.suppress(LlviewError):
            await host.backend.ask("settle", id)
    assert names_in(Path(host.backend.folder, "live")) == [id]
    assert await host.do("cancel", id) == ["done"]
    await host.until(id, "EXIT")


@pytest.mark.parametrize("name", ["CONT", str(int(signal.SIGCONT))])
async def test_a_job_that_a_signal_continues_is_no_longer_suspended(host, name):
    id = await host.submit(time_limit="1h")
    assert await host.do("suspend", id) == ["done"]
    assert await host.do("signal", id, signal=name) == ["done"]
    assert [(job.state, bool(job.due)) for job in await host.rows(id)] == [("RUNNING", True)]


async def test_variables_that_bash_keeps_read_only_do_not_stop_a_job(folder, tmp_path, monkeypatch):
    (sh := tmp_path / "sh").symlink_to(program("bash"))
    with_text(monkeypatch, "keeper", "/bin/sh", str(sh))
    monkeypatch.setenv("UID", "77")
    async with opened(folder, commands={"sh": str(sh)}) as host:
        (job,) = await host.api.wait(await host.submit("printenv UID", stdout="out"))
    assert (job.state, (folder / "out").read_text()) == ("COMPLETED", "77\n")


async def test_a_tilde_in_a_files_name_is_the_home(host, folder):
    await host.until(id := await host.submit("echo a", stdout="~/logs/%j"), "DONE")
    files = await host.inner.use(Outputs).files((await host.rows(id))[0], None)
    assert files.stdout == str(Path.home() / "logs" / id)
    assert Path(files.stdout).read_text() == "a\n" and names_in(folder) == []


async def test_the_more_jobs_wait_the_less_often_each_looks_for_room(connect, monkeypatch, folder):
    with_text(monkeypatch, "keeper", "sleep $pause &", f"echo $pause >{folder}/$id; sleep $pause &")
    async with connect(limits={"local_processes": 1}) as host:
        for n in range(9):
            id = await host.submit(name=f"n{n}")
        assert await until(lambda: (folder / id).exists() and (folder / id).read_text()) == "6\n"
