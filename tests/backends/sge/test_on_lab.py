"""The installed commands on the lab's Grid Engine, checked by its own qstat and qacct."""

import re
import subprocess
import time
from pathlib import Path

import pytest

from llview_tui.backends.abilities.launch import InDoubtError, Launcher, Submission, TooManyError
from llview_tui.backends.sge import cell
from tests.support.command import PROGRAM, by, llview, over_ssh, rows, write_user_config
from tests.support.saleve import gate
from tests.support.sge import as_this_hosts, record, records_written_every
from tests.support.slurm import connected
from tests.support.waiting import wait_for

#: The lab's users have Slurm set up too.
SGE = ("--backend", "sge")


@pytest.fixture
def sge(request, sge_lab, home):
    write_user_config(home, "[polling]\nmine_seconds = 1\n")
    with as_this_hosts(request) as lab:
        yield lab


def run(*arguments, **options):
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return llview(*arguments[:end], *SGE, *arguments[end:], **options)


def succeed(*arguments, **options):
    done = run(*arguments, **options)
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout


def submit(folder, text, *options, **how):
    (script := folder / "job.sh").write_text(text)
    return succeed("submit", script, "--folder", folder, *options, **how).strip()


def states(lab, id):
    """By task, from qstat's table."""
    table = [line.split() for line in lab.run("qstat", "-u", "*", "-g", "d").splitlines()]
    width = {True: 9, False: 10}
    return {
        int(row[-1]) if len(row) == width["q" in row[4]] else 0: row[4]
        for row in table
        if row[0] == id
    }


def accounted(lab, id, field):
    text = lab.run("qacct", "-j", id, check=False)
    return [float(one) for one in re.findall(rf"(?m)^{field} +([\d.]+)", text)]


@pytest.mark.parametrize("route", ["local", "ssh"])
def test_from_submitting_to_accounts_and_a_study(sge, request, route, job_folder, tmp_path):
    source = over_ssh(request.getfixturevalue("ssh_lab")) if route == "ssh" else ()
    waits = gate(job_folder / "go")
    array = submit(job_folder, waits, "--array", "1-8%4", *source)
    wait_for(lambda: list(states(sge, array).values()).count("r") == 4)
    text = f"echo first; {waits}; sleep 1; echo second"
    job = submit(job_folder, text, "--cpus-per-task", "3", "--set", "options=-h", *source)

    succeed("hold", f"{array}.7-8", "--yes", *source)
    succeed("cancel", f"{array}.2", f"{array}_[5-6]", "--yes", *source)
    wait_for(lambda: states(sge, array) == {1: "r", 3: "r", 4: "r", 7: "hqw", 8: "hqw"})
    assert states(sge, job) == {0: "hqw"}
    succeed("release", job, f"{array}.7", "--yes", *source)
    succeed("cancel", f"{array}.8", "--yes", *source)

    argv = [PROGRAM, "log", job, "--follow", *SGE, *source]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL) as follower:
        try:
            assert follower.stdout.readline() == b"first\n"
            (job_folder / "go").touch()
            assert follower.communicate(timeout=90)[0] == b"second\n"
        finally:
            follower.kill()
    assert [run("wait", id, *source).returncode for id in (job, array)] == [0, 3]
    assert succeed("log", job, *source) == "first\nsecond\n"
    past = by("id", rows("history", *SGE, *source))
    assert [past[f"{array}_{n}"]["status"] for n in (1, 2, 7)] == ["DONE", "EXIT", "DONE"]

    wall, slots = (
        accounted(sge, array, name) + accounted(sge, job, name)
        for name in ("ru_wallclock", "slots")
    )
    store = ("--db", tmp_path / "accounts.sqlite")
    for _ in range(2):
        succeed("acct", "sync", *store, *source)
    ids = ",".join([job, *(f"{array}_{n}" for n in range(1, 9))])
    (total,) = rows("acct", "report", *store, "--filter", f"id:{ids}")
    core = sum(seconds * count for seconds, count in zip(wall, slots, strict=True))
    assert (total["jobs"], total["wall_seconds"], total["core_seconds"]) == (6, sum(wall), core)

    results = tmp_path / "results"
    command = ("--", "expr", "{n}", "*", "{n}")
    succeed("saleve", "sweep", "-p", "n=1,2,3", "--into", results, *source, *command)
    assert sorted(int(one.read_text()) for one in results.rglob("*stdout")) == [1, 4, 9]


def test_a_record_that_comes_late_is_waited_for(sge, job_folder, tmp_path):
    with records_written_every(sge, 8, tmp_path):
        job = submit(job_folder, "echo ran; exit 5")
        wait_for(lambda: not states(sge, job))
        assert succeed("log", job) == "ran\n"
        assert run("wait", job).returncode == 3
    assert by("id", rows("history", *SGE))[job]["exit_code"] == 5


def test_a_job_has_the_users_environment_and_its_own_directives(sge, job_folder):
    text = (
        '#!/usr/bin/env bash\n#$ -N inner -o out\n#$ -l h_rt=99\necho "$JOB_NAME $NSLOTS $SHELL"\n'
        'echo "$PATH $LD_LIBRARY_PATH $BASH"\n'
    )
    (job_folder / "out").mkdir()
    env = {"PATH": "/opt/x:/usr/bin:/bin", "LD_LIBRARY_PATH": "/opt/l", "SHELL": "/bin/dash"}
    job = submit(job_folder, text, "--tasks", "2", "--memory", "1G", env=env | {"TZ": "JST-9"})
    succeed("wait", job)
    first, second = succeed("log", job).splitlines()
    assert first == "inner 2 /bin/dash"
    assert second.endswith("/opt/x:/usr/bin:/bin /opt/l /usr/bin/bash")
    row = by("id", rows("history", *SGE))[job]
    assert (row["time_limit_seconds"], row["memory_bytes"]) == (99, 2 << 30)


def test_only_the_failed_tasks_are_run_again_and_know_the_whole_array(sge, job_folder):
    text = (
        "#$ -t 1-5\necho $SGE_TASK_LAST >>runs.$SGE_TASK_ID\n"
        "case $SGE_TASK_ID in 1|2|4) [ -e mended ]; esac"
    )
    run("wait", job := submit(job_folder, text))
    (job_folder / "mended").touch()
    succeed("rerun", job, "--yes")
    wait_for(lambda: not sge.run("qstat", "-u", "*"))
    lasts = [(job_folder / f"runs.{n}").read_text().replace("\n", "") for n in range(1, 6)]
    assert lasts == ["55", "55", "5", "55", "5"]
    again = str(int(job) + 1)
    assert sorted(accounted(sge, again, "taskid")) == [1, 2, 4]
    assert [row["id"] for row in rows("wait", again, *SGE)] == [f"{again}_{n}" for n in (1, 2, 4)]


def test_an_array_with_gaps_keeps_the_users_hold_and_dependency(sge, job_folder):
    held = submit(job_folder, "#$ -h\ntrue", "--array", "3,7,19")
    after = submit(job_folder, f"#$ -hold_jid {held}\ntrue", "--array", "1,2,5")
    assert states(sge, held) == dict.fromkeys((3, 7, 19), "hqw")
    assert states(sge, after) == dict.fromkeys((1, 2, 5), "hqw")
    sge.run("qrls", held)
    succeed("wait", after)


def test_a_scripts_own_interpreter_and_no_argument_is_a_directive(sge, job_folder):
    text = "#$ -S /usr/bin/python3\n#$ -pe smp 2\nimport sys\nprint(sys.argv[1])\n"
    (script := job_folder / "job.py").write_text(text)
    word = "it's\n#$ -P nosuch\n"
    done = run("submit", script, "--folder", job_folder, "--", word)
    assert (done.returncode, "already been set" in done.stderr) == (0, False), done.stderr
    succeed("wait", job := done.stdout.strip())
    assert succeed("log", job) == f"{word}\n"


def test_every_other_task_is_cancelled_and_a_job_requeued(sge, job_folder):
    array = submit(job_folder, "#$ -h\nsleep 300", "--array", "1-12")
    succeed("cancel", f"{array}_[2-12:2]", "--yes")
    assert sorted(states(sge, array)) == [1, 3, 5, 7, 9, 11]
    plain, again = (submit(job_folder, f"#$ -r {word}\nsleep 300") for word in "ny")
    wait_for(lambda: states(sge, plain) == states(sge, again) == {0: "r"})
    done = run("requeue", plain, again, "--yes")
    assert (done.returncode, "not restartable" in done.stdout + done.stderr) == (1, True)
    assert states(sge, again)[0].startswith("R")


def test_a_host_without_jobs_is_idle_though_its_system_takes_memory(sge, tmp_path):
    wait_for(lambda: not sge.run("qstat", "-u", "*"))
    assert {row["idle_nodes"] for row in rows("free", *SGE)} == {1}
    succeed("lml", "export", "-o", export := tmp_path / "now.xml")
    assert {row["idle_nodes"] for row in rows("free", "--lml", export)} == {1}


def test_why_jobs_wait(sge):
    def qsub(*options):
        argv = ["qsub", "-terse", "-b", "y", "-o", "/dev/null", "-j", "y", *options, "true"]
        return sge.run(*argv).strip()

    big, broken = qsub("-pe", "smp", "99"), qsub("-wd", "/no/such")
    after = qsub("-hold_jid", big)
    wait_for(lambda: states(sge, broken) == {0: "Eqw"})
    assert "can't chdir to /no/such" in succeed("why", broken)
    assert f"until job {big} has ended" in succeed("why", after)
    wait_for(lambda: 'cannot run in PE "smp"' in succeed("why", big))


def test_a_defaults_file_hides_no_job(sge, ssh_lab):
    """qstat finds it through the password file, whatever HOME says."""
    qsub = ["qsub", "-terse", "-b", "y", "-o", "/dev/null", "-j", "y", "-q", "all.q"]
    ids = [sge.run(*qsub, *more, "sleep", "300").strip() for more in (["-h"], ["-pe", "mpi", "3"])]
    wait_for(lambda: states(sge, ids[1]) == {0: "r"})
    path = Path("/home/labuser2/.sge_qstat")
    path.write_text("-s z -u nobody -q short.q -l arch=none -g c\n")
    try:
        jobs = rows("jobs", *SGE, *over_ssh(ssh_lab, "lab2"))
    finally:
        path.unlink()
    assert {job["id"]: job["cpus"] for job in jobs} == {ids[0]: 1, ids[1]: 3}


async def test_another_systems_qstat_is_not_taken_for_this_one(sge, tmp_path, monkeypatch):
    async def detected():
        async with connected(backend="sge") as connection:
            backend = (await connection.open()).backend
            return await backend.detect(backend.commands)

    assert await detected()
    (tmp_path / "qstat").symlink_to("/bin/true")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert not await detected()


async def test_a_job_whose_answer_was_lost_is_found_even_once_it_has_gone(sge, job_folder):
    since, folder = int(time.time()), str(job_folder)
    job = submit(job_folder, "#$ -h\ntrue", "--name", f"lost{since}")
    async with connected(backend="sge") as connection:
        launcher = (await connection.open()).use(Launcher)
        sent = Submission([], name=f"lost{since}")
        assert await launcher.search(sent, "/", since, ()) is None
        assert await launcher.search(sent, folder, since, ()) == job
        sge.run("qdel", job)
        assert await launcher.search(sent, folder, since, ()) == job
        assert await launcher.search(Submission([], name="never"), folder, since - 99, ()) is None
        with pytest.raises(TooManyError):
            launcher.accepted(
                25, "Unable to run job: job rejected: only 5 jobs are allowed per user"
            )


async def test_with_no_accounting_to_read_an_old_submission_stays_in_doubt(sge, monkeypatch):
    async def no_file():
        return None

    async with connected(backend="sge") as connection:
        cluster = await connection.open()
        monkeypatch.setattr(cluster.backend.accounting, "find", no_file)
        search, sent = cluster.use(Launcher).search, Submission([], name="never")
        assert await search(sent, "/", int(time.time()), ()) is None
        with pytest.raises(InDoubtError, match="forgotten"):
            await search(sent, "/", int(time.time()) - 3600, ())


@pytest.mark.parametrize("line_end", ["\n", ""])
async def test_a_submission_that_may_be_on_a_damaged_last_line_is_in_doubt_and_the_line_is_shown(
    sge, tmp_path, monkeypatch, line_end
):
    path, since = tmp_path / "accounting", int(time.time()) - 3600
    async with connected(backend="sge") as connection:
        cluster = await connection.open()
        await cluster.backend.machine()
        monkeypatch.setattr(cell, "common_folder", lambda commands: str(tmp_path))
        search, sent = cluster.use(Launcher).search, Submission([], name="never")
        whole = record(76, since - 60, cluster.backend.user)
        path.write_text(whole + "all.q:n1:users:another:never:77:sge" + line_end)
        assert await search(sent, "/", since, ()) is None
        start = f"all.q:n1:users:{cluster.backend.user}:never:77:sge"
        path.write_text(whole + start + line_end)
        with pytest.raises(InDoubtError, match="look for its output") as doubt:
            await search(sent, "/", since, ())
        assert f"1 line of {path} that cannot be read" in str(doubt.value)
        assert start in str(doubt.value)
        as_json = f'{{"pad": "{"x" * 200}", "owner": "{cluster.backend.user}", "job_name": "never"'
        for text, quoted in [
            (f"{start}\n{start.replace('never', 'later')}{line_end}", f"2 lines .*{start}"),
            (as_json + line_end, '"job_name": "never"'),
            ("all.q:n1:us", "all.q:n1:us"),
            ('{"job_number": 77, "a": 1, "b": 2, "c": 3, "own', '"job_number": 77'),
        ]:
            path.write_text(whole + text)
            with pytest.raises(InDoubtError, match=quoted):
                await search(sent, "/", since, ())


async def test_waiting_for_another_users_job_is_one_call_a_poll(sge, ssh_lab, monkeypatch):
    job = sge.run("qsub", "-terse", "-h", "-b", "y", "true").strip()
    async with connected(backend="sge", ssh="lab", ssh_config=ssh_lab.ssh_config) as connection:
        backend, calls = (await connection.open()).backend, []
        await backend.find([job])
        ask = backend.commands.ask
        monkeypatch.setattr(backend.commands, "ask", lambda *how: calls.append(how) or ask(*how))
        assert [one.id for one in (await backend.find([job])).items] == [job]
        assert len(calls) == 1


def test_release_clears_an_error_and_refuses_other_holds(sge, job_folder):
    qsub = ["qsub", "-terse", "-b", "y", "-o", "/dev/null", "-j", "y"]
    broken = sge.run(*qsub, "-wd", job_folder / "later", "true").strip()
    after, held = (sge.run(*qsub, *how, "true").strip() for how in (["-hold_jid", broken], ["-h"]))
    sge.run("qhold", "-h", "o", held)
    wait_for(lambda: states(sge, broken) == {0: "Eqw"} and accounted(sge, broken, "failed"))
    assert broken not in by("id", rows("history", *SGE))
    done = run("release", after, held, "--yes")
    said = done.stdout + done.stderr
    assert (done.returncode, f"for job {broken}" in said, "operator" in said) == (1, True, True)
    (job_folder / "later").mkdir()
    succeed("release", broken, "--yes")
    succeed("wait", broken)
    assert by("id", rows("history", *SGE))[broken]["status"] == "DONE"


def test_only_our_own_cancels_are_called_so(sge, job_folder):
    killed = submit(job_folder, "kill -9 $$")
    array = submit(job_folder, "sleep 300", "--array", "1-4%1")
    wait_for(lambda: states(sge, array).get(1) == "r" and not states(sge, killed))
    succeed("cancel", array, "--yes")
    wait_for(lambda: accounted(sge, array, "failed"))
    _, *ended = run("wait", array).stdout.splitlines()
    assert [line.split()[2:4] for line in ended] == [["cancelled", "cancelled"]] * 2
    assert "cancelled" in succeed("why", f"{array}_3")
    past = rows("history", *SGE)
    assert sorted(
        (one["id"], one["cause"]) for one in past if one["id"].startswith(f"{array}_")
    ) == [*((f"{array}_1", "CANCELLED"), (f"{array}_[2-4]", "CANCELLED"))]
    assert by("id", past)[killed]["reason"] == "failed: killed by signal 9"


def test_what_a_user_of_slurm_writes(sge, job_folder):
    (script := job_folder / "job.sh").write_text("#SBATCH -t 5\necho out; echo err >&2")
    values = ("--name", "n", "--array", "2", "--set", "stdout=%x/%j_%a.o", "--set", "stderr=%j%%.e")
    done = run("submit", script, "--folder", job_folder, *values)
    assert "does not read #SBATCH" in done.stderr
    succeed("wait", job := done.stdout.strip())
    assert (job_folder / "n" / f"{job}_2.o").read_text() == "out\n"
    assert (job_folder / f"{job}%.e").read_text() == "err\n"
    assert succeed("log", f"{job}_2") == "out\n"
