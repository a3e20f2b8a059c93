"""`acct sync` and bare `acct` on the lab's Slurm, against what its own commands say."""

import contextlib
import os
import re
import signal
import time
from collections import Counter
from datetime import UTC, datetime

import pytest

from llview_tui.accounting.allocations import balances
from llview_tui.accounting.books import Location, open_books
from llview_tui.backends.abilities.budgets import Budgets
from tests.support.command import failure, llview, over_ssh, rows, write_user_config
from tests.support.lab import SCRIPT
from tests.support.slurm import HOSTILE_NAMES, accounted, connected, table, wrap
from tests.support.waiting import wait_for

DAY = 86400
FORGERIES = [
    "x\n123",
    "x\n7|7|lab|root|COMPLETED",
    "x\nJobID|User|State|Start|End|NCPUS\n1",
    "#\n#",
]


@pytest.fixture
def db(tmp_path):
    return tmp_path / "acct.db"


def stored(db, jobs):
    with open_books(Location(db)) as books:
        return [one for one in books.records() if re.split("[_+]", one.id)[0] in jobs]


def settle(slurm, *jobs):
    for job in jobs:
        # A short job's end reaches the database before its partition and the rest do.
        wait_for(lambda job=job: accounted(slurm, job, "Partition")[0][0])
    wait_for(lambda: "DBD Agent queue size: 0" in slurm.run("sdiag"), timeout=60)


def in_database(slurm, sql):
    socket = slurm.folder / "slurm" / "db" / "mysql.sock"
    slurm.run("mariadb", "--no-defaults", f"--socket={socket}", "slurm_acct_db", "-e", sql)


def lengthen(slurm, job, earlier, sooner):
    """Moves a job's start and its steps back by `earlier` seconds, and its end by `sooner`."""
    times = ", ".join(
        f"time_{one} = time_{one} - {earlier}" for one in ("submit", "eligible", "start")
    )
    in_database(
        slurm,
        f"""UPDATE lab_step_table SET time_start = time_start - {earlier},
        time_end = time_end - {earlier}
        WHERE job_db_inx IN (SELECT job_db_inx FROM lab_job_table WHERE id_job = {job});
        UPDATE lab_job_table SET {times}, time_end = time_end - {sooner} WHERE id_job = {job}""",
    )


@contextlib.contextmanager
def database_down(slurm):
    os.kill(int((slurm.folder / "slurm" / "slurmdbd.pid").read_text().split()[0]), signal.SIGTERM)
    try:
        wait_for(lambda: not slurm.run("sacctmgr", "-n", "list", "cluster", check=False))
        yield
    finally:
        wait_for(lambda: not (slurm.folder / "slurm" / "run" / "slurmdbd").exists())
        slurm.run(SCRIPT, "up", "slurm")


@contextlib.contextmanager
def limited(slurm, what, **limits):
    def modify(values):
        listed = ",".join(f"{name.replace('gpu', 'gres/gpu')}={n}" for name, n in values.items())
        slurm.run("sacctmgr", "-i", "modify", *what.split(), "set", f"GrpTRESMins={listed}")

    modify(limits)
    try:
        yield
    finally:
        modify(dict.fromkeys(limits, -1))


@pytest.fixture
def enforcing(slurm):
    """Otherwise the controller counts only what is running at each of its 5-minute rounds."""
    with slurm.with_settings("AccountingStorageEnforce=limits", "PriorityUsageResetPeriod=YEARLY"):
        yield


def test_totals_are_those_of_sacct(slurm, ssh_lab, db, tmp_path):
    requeued = slurm.submit("-n3")
    jobs = [
        slurm.submit("-A", "chemistry", "-a", "1-3", "-n2", script="sleep 2"),
        slurm.submit("-n2", ":", "-n4", "-p", "gpu", "--gpus=2", script="sleep 2"),
        slurm.submit("-n5", user="labuser2", script="sleep 1; exit 3"),
        slurm.submit("-H"),
    ]
    names = {slurm.submit("-J", one, script="true"): one for one in HOSTILE_NAMES[:-1] + FORGERIES}
    slurm.run("scancel", jobs[-1])
    wait_for(lambda: table(slurm, "squeue", "-j", requeued, "-o", "%M")[0][0] > "0:01")
    slurm.run("scontrol", "requeue", requeued)
    # A run that starts in the second of the requeue has its credential revoked.
    revoked = time.time()
    wait_for(lambda: slurm.states(requeued) == ["PENDING"] and time.time() > revoked + 2)
    slurm.run("scontrol", "update", f"job={requeued}", "StartTime=now")
    wait_for(lambda: table(slurm, "squeue", "-j", requeued, "-o", "%M")[0][0] > "0:01", timeout=90)
    slurm.run("scancel", requeued)
    jobs += [requeued, *names]
    settle(slurm, *jobs)
    argv = ("sacct", "-aXDP", "-j", ",".join(jobs), "-o")
    expected = Counter(
        (job, user, account, int(wall), int(core))
        for job, user, account, wall, core in table(
            slurm, *argv, "JobID,User,Account,ElapsedRaw,CPUTimeRAW"
        )
    )
    assert sum(key[0] == requeued for key in expected.elements()) == 2

    def found(path):
        return Counter(
            (one.id, one.user, one.project, one.wall_seconds, one.wall_seconds * one.cpus)
            for one in stored(path, jobs)
        )

    assert rows("acct", "sync", "--all-users", "--db", db)[0]["bad"] == 0
    assert found(db) == expected
    records = stored(db, jobs)
    assert {one.machine for one in records} == {"lab"}
    assert sum(one.gpus for one in records) == 2
    assert {one.id: one.name for one in records if one.id in names} == {
        # The lab's database keeps only Latin-1.
        job: name.strip().encode("latin-1", "replace").decode()
        for job, name in names.items()
    }
    remote = tmp_path / "remote.db"
    rows("acct", "sync", "--db", remote, *over_ssh(ssh_lab))
    assert found(remote) == Counter({k: n for k, n in expected.items() if k[1] == "labuser"})
    rows("acct", "sync", "--db", remote, *over_ssh(ssh_lab), "--ssh", "lab2")
    assert found(remote) == expected
    export = tmp_path / "export.txt"
    export.write_text(slurm.run(*argv, "JobID,Cluster,User,State,Submit,Start,End,NCPUS"))
    assert rows("acct", "load", export, "--db", db)[0]["added"] == 0


@pytest.mark.parametrize("remote", [False, True])
def test_a_second_sync_asks_only_for_the_new_time(slurm, ssh_lab, db, job_folder, home, remote):
    calls = job_folder / "calls"
    script = f'echo "$@" >> {calls}; exec $real "$@"'
    write_user_config(home, f'[commands]\nsacct = "{wrap(job_folder, "sacct", script)}"')
    running, done = slurm.submit(), slurm.submit(script="true")
    slurm.wait_for_state(running, "RUNNING")
    settle(slurm, done)
    call = ("acct", "sync", "--db", db, *(over_ssh(ssh_lab) if remote else ["--all-users"]))
    began = time.time()
    rows(*call)
    assert [one.id for one in stored(db, [running, done])] == [done]
    calls.unlink()
    assert rows(*call, env={"TZ": "Asia/Tokyo", "SACCT_FORMAT": "User"})[0]["added"] == 0
    (window,) = (line for line in calls.read_text().splitlines() if "--state=BF" in line)
    start = datetime.fromisoformat(re.search(r"--starttime=(\S+)", window)[1])
    assert start.replace(tzinfo=UTC).timestamp() >= began - 601
    slurm.run("scancel", running)
    settle(slurm, running)
    assert rows(*call)[0]["added"] == 1


def test_a_resized_job_counts_each_size_once(slurm, db, tmp_path, job_folder):
    shrink = "scontrol update job=$SLURM_JOB_ID NumNodes={}; sleep 3"
    script = f"sleep 3; {shrink.format(2)}; {shrink.format(1)}"
    job = slurm.submit("-N3", "-D", str(job_folder), user=None, script=script)
    argv = ("env", "SLURM_TIME_FORMAT=%s", "sacct", "-aXDP", "-j", job, "-o")

    def sizes(path):
        return sorted((one.started, one.wall_seconds, one.cpus) for one in stored(path, [job]))

    try:
        wait_for(lambda: len(table(slurm, *argv, "State")) > 1, timeout=60)
        rows("acct", "sync", "--db", db)
        wait_for(lambda: ["COMPLETED"] in table(slurm, *argv, "State"), timeout=60)
        wait_for(lambda: all(one for (one,) in table(slurm, *argv, "Partition")), timeout=60)
        rows("acct", "sync", "--db", db)
        times = sorted({int(one) for row in table(slurm, *argv, "Start,End") for one in row})
        expected = [(times[at], times[at + 1] - times[at], 3 - at) for at in range(3)]
        assert sizes(db) == expected
        rows("acct", "sync", "--db", tmp_path / "at-once.db")
        assert sizes(tmp_path / "at-once.db") == expected
        log = (slurm.folder / "slurm" / "log" / "jobcomp.txt").read_bytes()
        lines = [one for one in log.splitlines(True) if one.startswith(f"JobId={job} ".encode())]
        (tmp_path / "jobcomp").write_bytes(b"".join(lines))
        rows("acct", "load", tmp_path / "jobcomp", "--db", tmp_path / "log.db")
        assert sizes(tmp_path / "log.db") == expected[-1:]
        runs = [one for one in rows("history") if one["id"] == job]
        assert [(one["status"], one["elapsed_seconds"]) for one in runs] == [
            ("DONE", times[-1] - times[0])
        ]
    finally:
        # sacct counts its time more than once, and other tests take their totals from sacct.
        slurm.cancel_all()
        in_database(slurm, f"DELETE FROM lab_job_table WHERE id_job = {job}")


def test_a_job_that_was_shown_as_running_is_found_though_its_end_is_old(slurm, db):
    job = slurm.submit(script="true")
    settle(slurm, job)
    lengthen(slurm, job, 3 * DAY, 0)
    row = f"UPDATE lab_job_table SET {{}} WHERE id_job = {job}"
    in_database(slurm, row.format("state = 1, time_end = 0"))
    try:
        rows("acct", "sync", "--all-users", "--db", db)
        assert stored(db, [job]) == []
    finally:
        in_database(slurm, row.format("state = 3, time_end = time_start + 50"))
    rows("acct", "sync", "--all-users", "--db", db)
    assert [one.wall_seconds for one in stored(db, [job])] == [50]


def test_a_record_that_lacks_its_first_half_waits_for_it(slurm, db):
    job = slurm.submit(script="true")
    settle(slurm, job)
    row = f"UPDATE lab_job_table SET `partition` = '{{}}' WHERE id_job = {job}"
    for partition, queues in (("", []), ("batch", ["batch"])):
        in_database(slurm, row.format(partition))
        rows("acct", "sync", "--all-users", "--db", db)
        assert [one.queue for one in stored(db, [job])] == queues


def test_steps_that_ended_before_the_window_count(slurm, db):
    busy = "srun python3 -c 'import time\nwhile time.process_time() < 1: pass'"
    job = slurm.submit(script=busy)
    settle(slurm, job)
    lengthen(slurm, job, 5 * DAY, 0)
    rows("acct", "sync", "--all-users", "--db", db)
    (found,) = stored(db, [job])
    assert found.wall_seconds >= 5 * DAY
    assert 1 <= found.cpu_seconds < 3


async def test_limits_are_those_of_the_controller(slurm, ssh_lab, enforcing):
    job = slurm.submit("-n64", script="sleep 3")
    settle(slurm, job)
    lengthen(slurm, job, 2 * DAY + 3600, 2 * DAY)
    days = [time.strftime("%Y-%m-%d", time.gmtime(time.time() - n * DAY)) for n in (4, 0)]
    # sreport tells only of days on which the cluster existed.
    born = "UPDATE lab_event_table SET time_start = time_start {} WHERE node_name = ''"
    in_database(slurm, born.format(f"- {5 * DAY}"))
    try:
        slurm.run("sacctmgr", "-i", "rollup", *days)
    finally:
        in_database(slurm, born.format(f"+ {5 * DAY}"))
    with (
        limited(slurm, "account physics", cpu=6_000_000, gpu=600),
        limited(slurm, "user labuser account=chemistry", billing=1_200_000),
        limited(slurm, "qos normal", cpu=9_000_000),
    ):
        shown = ("scontrol", "-o", "show", "assoc_mgr", "flags=qos", "qos=normal")
        wait_for(lambda: "GrpTRESMins=cpu=9000000" in slurm.run(*shown))
        found = rows("acct", *over_ssh(ssh_lab))
        qos = re.search(r"GrpTRESMins=cpu=\d+\((\d+)\)", slurm.run(*shown))[1]
        shares = table(slurm, "sshare", "-aP", "-o", "Account,User,GrpTRESRaw,FairShare")
        page = llview("acct", *over_ssh(ssh_lab)).stdout
        async with connected(ssh="lab", ssh_config=ssh_lab.ssh_config) as connection:
            cluster = await connection.open()
            live = await balances(cluster, Location(), time.time())
            budgets = (await cluster.backend.use(Budgets).statement(int(time.time()))).budgets
    shares = {(account.strip(), user): rest for account, user, *rest in shares}
    counted = int(re.match(r"cpu=(\d+)", shares["physics", ""][0])[1])
    limits = {(one["name"], one["unit"]): one for one in found if one["kind"] == "limit"}
    assert {key: one["amount"] for key, one in limits.items()} == {
        ("physics", "core hours"): 100_000,
        ("physics", "GPU hours"): 10,
        ("labuser in chemistry", "billing hours"): 20_000,
        ("QoS normal", "core hours"): 150_000,
    }
    physics = limits["physics", "core hours"]
    assert counted >= 3
    assert physics["used"] * 60 == pytest.approx(counted, abs=1)
    assert limits["QoS normal", "core hours"]["used"] * 60 == pytest.approx(int(qos), abs=1)
    assert physics["fair_share"] == float(shares["physics", "labuser"][1])
    assert "halves every 7d" in physics["remark"]
    assert "not enforced" not in physics["remark"]
    assert physics["expires"].startswith(f"{time.localtime().tm_year + 1}-01-01T00:00:00")
    assert max(map(len, page.splitlines())) <= 80
    assert {(one.name, one.unit) for one in live if one.amount} == set(limits)
    recent = next(one.recent for one in budgets if one[:2] == ("physics", "core hours"))
    assert sum(one.amount for one in recent) >= 64


def test_a_fair_share_has_its_raw_usage_where_limits_are_not_enforced(slurm, ssh_lab):
    def raw_seconds():
        found = table(slurm, "sshare", "-PU", "-u", "labuser", "-A", "physics", "-o", "RawUsage")
        return int(found[0][0])

    # Only so does a short job count before the next round.
    with slurm.with_settings("AccountingStorageEnforce=limits"):
        settle(slurm, slurm.submit("-n16", script="sleep 2"))
        wait_for(raw_seconds)
    before, found, after = raw_seconds(), rows("acct", *over_ssh(ssh_lab)), raw_seconds()
    (share,) = (one for one in found if one["name"] == "physics")
    assert share["unit"] == "billing hours"
    assert 0 < min(before, after) - 1 <= share["used"] * 3600 <= max(before, after) + 1


@pytest.mark.parametrize("whose", [(), ("--all-users",)])
def test_a_report_says_when_the_last_sync_is_old(slurm, db, whose):
    rows("acct", "sync", "--db", db, *whose)
    assert llview("acct", "report", "--db", db).stderr == ""
    with open_books(Location(db), write=True) as books, books.database.writing():
        books.database.run(
            "UPDATE notes SET value = json_set(value, '$.reached', ?) WHERE name LIKE '%sync%'",
            [int(time.time()) - 7200],
        )
    if whose:
        rows("acct", "sync", "--db", db)
    advice = " ".join(["acct sync", *whose])
    assert f"was 2h ago. `{advice}` adds" in llview("acct", "report", "--db", db).stderr
    for options in (("--to", "yesterday"), ("--format", "csv")):
        assert llview("acct", "report", "--db", db, *options).stderr == ""


def test_an_outage_is_never_no_usage(slurm, ssh_lab, db):
    job = slurm.submit("-A", "chemistry", script="sleep 1")
    settle(slurm, job)
    mine = ("acct", *over_ssh(ssh_lab))
    usage = {one["project"]: one for one in rows(*mine) if one["kind"] == "usage"}
    first = time.strftime("%Y-%m-01")
    argv = ("sacct", "-XDP", "-u", "labuser", "-A", "chemistry", "-S", first, "-E", "now")
    seconds = table(slurm, *argv, "-s", "CA,CD,F,NF,TO,RQ,OOM,PR", "-o", "CPUTimeRAW")
    assert usage["chemistry"]["core_seconds"] == sum(int(one) for (one,) in seconds) > 0
    with database_down(slurm):
        meanwhile = slurm.submit(script="true")
        assert "slurmdbd" in failure("acct", "sync", "--db", db)
        assert "cannot be reached" in failure("acct", *over_ssh(ssh_lab, "lab2"))
        done = llview(*mine)
        assert (done.returncode, "chemistry" in done.stdout) == (1, True)
        assert "as stored earlier" in done.stdout
        assert "Fair share" in done.stdout
        assert "Only what was stored earlier is shown: Slurm's accounting" in done.stderr
    settle(slurm, meanwhile)
    rows(*mine)
    assert len(stored(None, [meanwhile])) == 1


def test_a_failure_to_get_limits_does_not_hide_usage(slurm, ssh_lab, job_folder, home):
    settle(slurm, slurm.submit(script="true"))
    script = 'case "$*" in *assoc_mgr*) echo denied >&2; exit 1;; esac; exec $real "$@"'
    write_user_config(home, f'[commands]\nscontrol = "{wrap(job_folder, "scontrol", script)}"')
    done = llview("acct", *over_ssh(ssh_lab))
    assert (done.returncode, "physics" in done.stdout) == (0, True)
    assert "limits are not known: scontrol failed: denied" in done.stderr


def test_anothers_store_is_only_read(slurm, ssh_lab, db):
    settle(slurm, slurm.submit(script="true"))
    rows("acct", "sync", "--all-users", "--db", db)
    before = db.read_bytes()
    found = rows("acct", "--db", db, *over_ssh(ssh_lab))
    assert "physics" in {one["project"] for one in found}
    assert db.read_bytes() == before
