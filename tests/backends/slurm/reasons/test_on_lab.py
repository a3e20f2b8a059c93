"""Jobs that wait on a real Slurm with its limits enforced, as `why` explains them."""

import contextlib
import csv
import time
from datetime import datetime

import pytest

from llview_tui.monitor.why import explain, list_jobs
from tests.support.command import failure, llview, over_ssh, rows
from tests.support.slurm import connected, table, wrap
from tests.support.waiting import wait_for

SETTINGS = """
AccountingStorageEnforce=limits,qos,safe
Licenses=matlab:2
PartitionName=capped Nodes=node04 QOS=w_part DefaultTime=10
PartitionName=closed Nodes=node04 State=DOWN
PartitionName=narrow Nodes=node[01-02] MaxNodes=1
PartitionName=single Nodes=node03
PartitionName=busy Nodes=node[01-02]
PartitionName=cards Nodes=gpu[01-02]
"""
QOS = {
    "w_user": "MaxTRESPerUser=cpu=4",
    "w_part": "MaxJobsPerUser=1",
    "w_account": "MaxTRESPerAccount=mem=3G",
    "w_gpus": "GrpTRES=gres/gpu=3",
    "w_shape": "MaxWall=90 MaxTRESPerNode=cpu=4 MinTRESPerJob=cpu=2",
    "w_run": "GrpTRESRunMins=cpu=100",
}
ACCOUNTS = {
    "w_top": "GrpTRES=cpu=6 MaxTRESPerJob=node=2",
    "w_team": "parent=w_top GrpTRES=cpu=50",
    "w_poor": "GrpTRESMins=cpu=100",
    "w_one": "MaxJobs=1",
}
NAME = "re lax $(x) Licenses=y"
#: In the order of submission. Options name other jobs as {job}.
RUNNING = {
    "relax": "-q w_user -n3 -w node01",
    "capped": "-p capped",
    "memory": "-q w_account --mem=2G -w node01",
    "gpus": "-q w_gpus -p gpu --gres=gpu:2 -t5 -w gpu01",
    "team": "-A w_team -n5 -w node01",
    "one": "-A w_one -w node01",
    "licensed": "-L matlab:2 -w node01",
    "twin": "-J twin -w node01",
    "array": "-J sweep -a 1-9%2 -w node02",
    "whole": "-p single --exclusive -t 120",
}
#: The options, the reason that Slurm gives, and what we must say.
WAITING = {
    "per user": (
        "-q w_user -n2",
        "QOSMaxCpuPerUserLimit",
        "QoS w_user allows each user 4 CPUs; you use 3, and this job needs 2 more.",
    ),
    "partition's QoS": (
        "-p capped",
        "QOSMaxJobsPerUserLimit",
        "QoS w_part of partition capped allows each user 1 running job; you have 1.",
    ),
    "per account": (
        "-q w_account --mem=1536",
        "MaxMemoryPerAccount",
        "QoS w_account allows each account 3G of memory; physics uses 2G, "
        "and this job needs 1.5G more.",
    ),
    "GPUs": (
        "-q w_gpus -p gpu --gres=gpu:2 -t5",
        "QOSGrpGRES",
        "QoS w_gpus allows all its jobs together 3 GPUs; they use 2, and this job needs 2 more.",
    ),
    "wall": (
        "-q w_shape -n2 -t 180",
        "QOSMaxWallDurationPerJobLimit",
        "QoS w_shape allows each job 1h30m; this job asks for 3h.",
    ),
    "per node": (
        "-q w_shape -N2 -n12",
        "QOSMaxCpuPerNode",
        "QoS w_shape allows each job 4 CPUs per node; this job asks for 6.",
    ),
    "minimum": (
        "-q w_shape",
        "QOSMinCpuNotSatisfied",
        "QoS w_shape requires at least 2 CPUs of each job; this job asks for 1.",
    ),
    "running minutes": (
        "-q w_run -n2 -t60",
        "QOSGrpCPURunMinutesLimit",
        "QoS w_run allows all its jobs together 100 CPU-minutes still to run; they have 0, "
        "and this job alone needs 120.",
    ),
    "parent's total": (
        "-A w_team -n2",
        "AssocGrpCpuLimit",
        "Account w_top, above w_team, allows all its jobs together 6 CPUs; they use 5, "
        "and this job needs 2 more.",
    ),
    "inherited": (
        "-A w_one -N3",
        "AssocMaxJobsLimit",
        "Account w_one allows you 1 running job; you have 1.",
    ),
    "budget": (
        "-A w_poor -n4 -t30",
        "AssocGrpCPUMinutesLimit",
        "Account w_poor gives all its jobs together a budget of 100 CPU-minutes; "
        "they have spent 0, and this job alone needs 120.",
    ),
    "long": (
        "-t 5-0",
        "PartitionTimeLimit",
        "Partition batch allows each job 2d; this job asks for 5d.",
    ),
    "wide": (
        "-p narrow -N2",
        "PartitionNodeLimit",
        "Partition narrow allows each job 1 node; this job asks for 2.",
    ),
    "closed": ("-p closed", "PartitionDown", "Partition closed is down, and starts no jobs."),
    "licence": ("-L matlab", "Licenses", "It waits for 1 matlab licence (0 of 2 free)."),
    "drained": (
        "-w node06",
        "ReqNodeNotAvail",
        "It cannot start on the nodes that are in service. "
        "Unavailable: node06 (bad DIMM, ticket 42).",
    ),
    "held": ("-H", "JobHeldUser", "It is held by you. To let it start: llview-tui release {held}"),
    "begin": ("-b 2037-03-04T05:06", "BeginTime", "It may not begin before 05:06 on 2037-03-04."),
    "reserved": (
        "--reservation w_course",
        "Reservation",
        "It waits for reservation w_course, which begins at 07:00 on 2037-01-02.",
    ),
    "all of": (
        "-d afterok:{relax}:{array},after:{held}+90",
        "Dependency",
        f"It waits for job {{relax}} ({NAME}) to succeed, for all tasks of array {{array}} (sweep) "
        "to succeed and for 1h30m to pass after the start of job {held} (wrap).",
    ),
    "any of": (
        "-d afternotok:{array}_1?afterany:{array}_7?afterok:{failed}",
        "Dependency",
        "It waits for job {array}_1 (sweep) to fail or for job {array}_7 (sweep) to end.",
    ),
    "singleton": (
        "-J twin -d singleton",
        "Dependency",
        "It waits for job {twin}, also named twin, to end.",
    ),
    "never": (
        "-d afterok:{failed},afterany:{relax}",
        "DependencyNeverSatisfied",
        "It will never start: it needs job {failed} (wrap) to succeed, but it failed with exit "
        "code 3. Cancel it, or change its dependency with scontrol update.",
    ),
    "resources": (
        "-p single -n16 -t10",
        "Resources",
        "It waits for resources to become free: it needs 16 CPUs and 15.6G of memory on 1 node.",
    ),
    "whole nodes": (
        "-p busy -N2 --exclusive --mem=1G",
        "Resources",
        "It waits for resources to become free: it needs 2 whole nodes to itself, with at least "
        "2 CPUs and 2G of memory.",
    ),
    "named node": (
        "-p cards -w gpu01 --gres=gpu:a100:3 --mem=1G -t5",
        "Resources",
        "It waits for resources to become free: it needs 1 CPU, 3 a100 GPUs and 1G of memory on "
        "1 node. It must run on gpu01.",
    ),
    "priority": (
        "-p single -n16 -t10 --nice=500",
        "Priority",
        "Jobs with a higher priority are ahead of it.",
    ),
}


@contextlib.contextmanager
def limits_enforced(lab):
    def manage(words, check=True):
        lab.run("sacctmgr", "-i", *words.split(), check=check)

    before = (lab.folder / "slurm" / "slurm.conf").read_text()
    lab.cancel_all()
    try:
        for name, limits in QOS.items():
            manage(f"add qos {name} {limits}")
        for name, limits in ACCOUNTS.items():
            manage(f"add account {name} {limits}")
        manage("add user labuser account=w_team,w_poor,w_one")
        manage(f"modify user labuser where account=physics set qos+={','.join(QOS)}")
        lab._reload({"slurm.conf": before + SETTINGS})
        for words in (
            "w_course start=2037-01-02T07:00 nodes=node05 users=labuser",
            "w_maint start=now+200minutes nodes=gpu[01-02] users=root flags=maint",
        ):
            lab.run("scontrol", "create", *f"ReservationName={words} duration=60".split())
        yield
    finally:
        lab.cancel_all()
        for name in ("w_course", "w_maint"):
            lab.run("scontrol", "delete", f"ReservationName={name}", check=False)
        lab._reload({"slurm.conf": before})

        def forgotten():
            # The database refuses for as long as it takes a job to be running.
            manage(f"delete account {','.join(ACCOUNTS)}", check=False)
            return "w_" not in lab.run("sacctmgr", "-nP", "list", "assoc", "format=account")

        wait_for(forgotten)
        manage("modify user labuser where account=physics set qos=normal", check=False)
        manage(f"delete qos {','.join(QOS)}", check=False)


@pytest.fixture(scope="module")
def ids(slurm_lab):
    lab = slurm_lab
    with limits_enforced(lab):
        ids = {"failed": lab.submit("-w", "node02", script="exit 3")}
        for name, options in RUNNING.items():
            ids[name] = lab.submit("-J", NAME if name == "relax" else "wrap", *options.split())
        for job in list(ids.values())[1:]:
            lab.wait_for_state(job, "RUNNING")
        lab.wait_for_state(ids["failed"], "FAILED")
        for name, (options, _, _) in WAITING.items():
            ids[name] = lab.submit(*options.format(**ids).split())
        ids["maintenance"] = lab.submit("-p", "gpu", "-t", "600")
        ids["sweep"] = lab.submit("-p", "single", "-n16", "-t10", "--nice=100", "-a", "1-20")
        ids["parked"] = lab.submit("-p", "single", "-H", "-a", "1-50")
        ids["held for later"] = lab.submit("-H", "-b", "now+1hour")
        ids["never, later"] = lab.submit("-d", f"afterok:{ids['failed']}", "-b", "now+1hour")
        ids["scattered"] = lab.submit("-H", "-a", ",".join(str(n * n) for n in range(1, 30)))
        ids["het"] = lab.submit("-H", ":", "-n2")
        ids["by root"] = lab.submit("-b", "now+1day")
        lab.run("scontrol", "hold", ids["by root"])
        wanted = {ids[name]: reason for name, (_, reason, _) in WAITING.items()}
        wanted[ids["maintenance"]] = "ReqNodeNotAvail, Reserved"

        def unsettled():
            given = dict(table(lab, "squeue", "-o", "%i|%r"))
            return {(want, given[j]) for j, want in wanted.items() if want not in given[j]}

        with contextlib.suppress(AssertionError):
            wait_for(lambda: not unsettled())
        assert not unsettled()
        yield ids


@pytest.fixture
def local(ids, slurm_lab, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", slurm_lab.variables["SLURM_CONF"])


async def explained(connection, *wanted):
    cluster = await connection.open()
    snapshot = await list_jobs(cluster)
    jobs = {job.family: job for job in snapshot.jobs.values() if job.state == "PENDING"}
    return [await explain(cluster, jobs[one], snapshot) for one in wanted]


async def test_each_reason_is_told_with_its_particulars(ids, ssh_lab):
    async with connected(ssh="lab", ssh_config=ssh_lab.ssh_config) as connection:
        told = await explained(connection, *(ids[name] for name in WAITING))
        throttled, maintenance, by_root = await explained(
            connection, ids["array"], ids["maintenance"], ids["by root"]
        )
    assert {name: one.sentence for name, one in zip(WAITING, told, strict=True)} == {
        name: sentence.format(**ids) for name, (_, _, sentence) in WAITING.items()
    }
    assert throttled.sentence == f"Array {ids['array']} may run only 2 tasks at a time."
    assert maintenance.sentence.startswith("Maintenance (reservation w_maint) lasts from")
    assert "With its time limit of 10h it would not end in the 3h" in maintenance.sentence
    assert (by_root.rank, by_root.sentence[:25]) == (None, "An administrator holds it")


def test_rank_counts_tasks_that_can_start_and_the_estimate_is_slurms(ids, ssh_lab):
    def estimate():
        return ssh_lab.run("squeue", "-ho", "%S", "-j", ids["resources"]).strip()

    wait_for(lambda: estimate() != "N/A")
    (first,) = rows("why", ids["resources"], *over_ssh(ssh_lab))
    assert (first["queue"], first["rank"], first["waiting"]) == ("single", 1, 22)
    start = datetime.fromisoformat(first["expected_start"]).timestamp()
    assert start == datetime.fromisoformat(estimate()).timestamp() > time.time()
    assert llview("why", ids["priority"], *over_ssh(ssh_lab)).stdout.startswith(
        f"{ids['priority']} (wrap)\n  Jobs with a higher priority are ahead of it.\n"
        "  It is 22nd of the 22 jobs in single that are ready to start. The scheduler "
    )


def test_a_task_has_its_own_rank_and_a_family_an_entry_for_each_waiting_row(ids, local):
    assert [row["rank"] for row in rows("why", f"{ids['sweep']}_20")] == [21]
    assert [row["id"] for row in rows("why", ids["array"])] == [f"{ids['array']}_[3-9]"]
    printed = llview("why", ids["het"], "--format", "csv").stdout.splitlines()
    assert [(row["id"], row["sentence"], row["rank"]) for row in csv.DictReader(printed)] == [
        (f"{ids['het']}+{offset}", "It is held by labuser.", "") for offset in (0, 1)
    ]


def test_several_ids_are_told_in_their_order_and_each_once(ids, local):
    asked = [ids["held"], ids["relax"], ids["resources"], ids["held"]]
    assert [row["id"] for row in rows("why", *asked)] == asked[:3]
    assert "There is no job 99999999" in failure("why", ids["held"], "99999999")
    assert llview("why").returncode == 2


def test_scattered_tasks_are_named_in_short(ids, ssh_lab):
    heading, sentence, _ = llview("why", ids["scattered"], *over_ssh(ssh_lab)).stdout.splitlines()
    assert heading.startswith(f"{ids['scattered']}_[1,4,") and heading.endswith(",...,841] (wrap)")
    assert sentence.endswith(f"whole array start: llview-tui release {ids['scattered']}")


def test_a_job_that_cannot_start_has_no_estimate_though_slurm_gives_one(ids, slurm_lab, local):
    stuck = [ids["held for later"], ids["never, later"]]

    def given():
        return table(slurm_lab, "squeue", "-j", ",".join(stuck), "-S", "i", "-o", "%r|%S")

    wait_for(lambda: [why for why, _ in given()] == ["JobHeldUser", "DependencyNeverSatisfied"])
    assert all(start != "N/A" for _, start in given())
    assert [(row["rank"], row["expected_start"]) for row in rows("why", *stuck)] == [
        (None, None)
    ] * 2
    assert not {row["id"] for row in rows("timeline")} & set(stuck)


def test_a_job_that_does_not_wait_says_what_it_does(ids, local):
    assert "It is running on node01; it started at" in llview("why", ids["relax"]).stdout
    assert "failed, exit code 3" in llview("why", ids["failed"]).stdout
    assert "There is no job 99999999" in failure("why", "99999999")
    assert llview("why", "4 8").returncode == 2


@pytest.fixture
def scontrol(local, tmp_path):
    """Puts a script before scontrol, and gives the file that lists the calls."""

    def install(script=""):
        log = tmp_path / "calls"
        path = wrap(tmp_path, "scontrol", f'echo "$@" >>{log}\n{script}\nexec $real "$@"')
        (tmp_path / "site.toml").write_text(f'[commands]\nscontrol = "{path}"')
        return log

    return install


async def test_the_scheduler_is_asked_only_what_a_reason_needs_and_only_once(ids, scontrol):
    log = scontrol()
    free = ("priority", "held", "all of", "never", "singleton", "array")
    async with connected() as connection:
        await explained(connection, *(ids[name] for name in free))
        assert log.read_text() == "show config\n"
        told = await explained(connection, *[ids["per user"], ids["parent's total"]] * 3)
    calls = log.read_text().splitlines()
    assert len(calls) == len(set(calls)) == 4
    assert "labuser uses 3" in told[0].sentence


async def test_a_limit_that_cannot_be_read_is_still_named(ids, scontrol):
    log = scontrol(
        'case "$*" in *flags=assoc*) echo Access denied >&2; exit 1;; *qos*) exit;; esac'
    )
    async with connected() as connection:
        refused, _, hidden = await explained(
            connection, ids["parent's total"], ids["budget"], ids["wall"]
        )
    assert refused.sentence == (
        "The account limit on CPUs stops it. Its value cannot be read: "
        "scontrol failed: Access denied."
    )
    assert hidden.sentence.startswith("The QoS limit on time per job stops it. Its value cannot")
    assert log.read_text().count("flags=assoc") == 1
