"""Damage to the answer of each of Slurm's commands, and to a job's script."""

import re

import pytest

from llview_tui.backends.abilities.budgets import Budgets
from llview_tui.backends.abilities.history import History
from llview_tui.backends.abilities.launch import Launcher
from llview_tui.backends.abilities.reasons import Reasons
from llview_tui.backends.abilities.records import Records
from llview_tui.backends.slurm.backend import SlurmBackend
from llview_tui.backends.transports.base import Result
from llview_tui.base.errors import SchedulerError
from tests.support.elements import job, snapshot
from tests.support.needs import ROOT
from tests.support.replay import (
    UNKNOWN,
    Scripted,
    backend_on,
    survives_damaged_answers,
    survives_damaged_scripts,
)

CAPTURED, NOW = ROOT / "tests/fixtures/slurm/24.11", 1798206700
SCRIPT = """#!/bin/bash
#SBATCH -J "two words" --partition=gpu -N 1-2 -n8 --cpus-per-task 2
#SBATCH --mem=4G --time=1-12:00:00 --array=1-100:3%4 --gres=gpu:a100:2 # two
#SBATCH -o out/%x-%4j.log --dependency=afterok:48:49+5?singleton --mem-per-cpu=500
#SBATCH hetjob
#SBATCH --ntasks-per-node=4 --gpus-per-task=1 --time-min=5 -D run
srun ./model "$1"
"""
_ASSOCIATION = "ClusterName=lab Account={} UserName={} Partition= ID=1 ParentAccount={} {}\n"
#: By words of the command, in the order in which they are tried.
SHOWN = {
    "show config": "Configuration data as of 2026-12-25T13:50:30\n"
    "AccountingStorageEnforce = associations,limits,qos\n"
    "AccountingStorageType   = accounting_storage/slurmdbd\nAccountingStoreFlags = job_script\n"
    "ClusterName             = lab\nMaxArraySize            = 1001\nMinJobAge = 300 sec\n"
    "PriorityDecayHalfLife   = 7-00:00:00\nPriorityUsageResetPeriod = MONTHLY\n"
    "PriorityType            = priority/multifactor\nPrivateData             = none\n"
    "SchedulerParameters     = max_array_tasks=500\nSLURM_VERSION           = 24.11.5\n"
    "SlurmctldHost[0]        = head(10.0.0.1)\nSlurmctldPort           = 6817\n",
    "show reservations": "ReservationName=care StartTime=1798207000 EndTime=1798209000 "
    "Duration=00:33:20 Nodes=node[01-02] NodeCnt=2 CoreCnt=32 Features=(null) Flags=MAINT,WEEKLY "
    "TRES=cpu=32 Users=root Groups=(null) Accounts=(null) State=INACTIVE MaxStartDelay=(null)\n",
    "show licenses": "LicenseName=matlab Total=2 Used=2 Free=0 Reserved=0 Remote=no\n",
    "flags=assoc": _ASSOCIATION.format("root", "", "", "GrpTRESMins=cpu=N(900)")
    + _ASSOCIATION.format("team", "", "root(1)", "GrpTRESMins=cpu=1000(700),mem=N(3)")
    + _ASSOCIATION.format("team", "labuser(1001)", "", "GrpTRES=cpu=8(8) MaxWallPJ=60"),
    "flags=qos": "QOS=normal(1) GrpJobs=N(3) GrpTRESMins=cpu=500(20) Account Limits= "
    "team={MaxJobsPA=N(3)} User Limits= labuser(1001)={MaxTRESPU=cpu=9(8),mem=N(3)}\n",
    "show associations": "team|normal\n",
    "format=Name,Flags,": "normal|DenyOnLimit|cpu=9|1-00:00:00|node=2,mem=4G|gres/gpu=2\n",
    "show qos": "normal|NoDecay\n",
    "show user": "labuser|team\n",
    "show assoc": "team||normal|normal|12:00:00|cpu=64|\n",
    "sshare": "team||0.250000\n",
    "sreport": "team||cpu|120\nteam|labuser|cpu|60\n",
    "sdiag": "Agent queue size: 0\nDBD Agent queue size: 2\n",
    "date +": f"{NOW} +0100\n",
    "sstat": "1.batch|cpu=00:01:02,mem=5M\n1.0|cpu=1-00:00:02.500,mem=800768K\n",
    "llview-ps": "process node01 0 71 70 1 0 R 99.5 62.00 8192 ./model 1\nnode node01 1\n",
    "batch_script": SCRIPT,
    "--batch-script": f"Batch Script for 1\n{'-' * 80}\n{SCRIPT}",
    "head -c": SCRIPT,
    "pwd -P": "/\n",
}
_FILES = {"show partitions": "partitions-oneliner.txt", "show node": "nodes-oneliner.txt"}
_FILES |= {"--oneliner show job": "jobs-oneliner.txt", "show job": "jobs.txt"}
_RUN = {
    **{"JobIDRaw": "1", "JobID": "1", "JobArrayID": "1", "JobName": "two words", "UID": "1001"},
    **{"Name": "two words", "User": "labuser", "Account": "team", "Partition": "batch"},
    **{"State": "COMPLETED", "ExitCode": "0:0", "TimelimitRaw": "60", "ElapsedRaw": "60"},
    **{"Submit": "1798206630", "Start": "1798206633", "End": "1798206693", "NNodes": "2"},
    **{"NCPUS": "20", "NodeList": "node[01-02]", "AllocTRES": "cpu=20,mem=4G,gres/gpu=1"},
    **{"TotalCPU": "03:20.500", "TRESUsageInTot": "cpu=00:01:00,mem=800768K", "WorkDir": "/w"},
    **{"SubmitLine": "sbatch -J two words -n20 --mem=2G -o %x-%4j.%N job.sh 7", "BatchFlag": "1"},
    **{"SubmitTime": "1798206630", "RestartCnt": "0", "BatchHost": "node01", "Command": "job.sh"},
    **{"STDOUT": "/w/%x-%4j.%N", "StepID": "1.0", "StepState": "RUNNING", "StepName": "model"},
    **{"Nodes": "node[01-02]", "NumTasks": "20", "TimeUsed": "1:02"},
}
#: Each asks the scheduler something else. The values are a Dependency.
_WAITING = {
    **dict.fromkeys(("AssocGrpCpuLimit", "QOSMaxCpuPerUserLimit", "Resources"), "(null)"),
    **dict.fromkeys(("PartitionTimeLimit", "Licenses", "ReqNodeNotAvail"), "(null)"),
    "Dependency": "afterok:1(unfulfilled),after:4_*+5(unfulfilled)",
}


def queue():
    """The capture, with a job more for each kind of reason."""
    text = (CAPTURED / "squeue.txt").read_text()
    held = next(line for line in text.split("\n") if "JobHeldUser" in line).split("\x1f")
    for number, (reason, dependency) in enumerate(_WAITING.items(), 20):
        held[:2], held[7], held[10], held[12] = [str(number)] * 2, dependency, "normal", reason
        text = text.replace(
            "\n", "\n" + "\x1f".join(held).replace("(null)\x1d", "team\x1d") + "\n", 1
        )
    return text


def sacct(line):
    names = re.search(r"--format=(\S+)", line)[1].split(",")
    mark = (re.search("--delimiter=([^ ]+)", line) or [0, "|"])[1]
    runs = [_RUN, _RUN | {"JobIDRaw": "1.0", "JobID": "1.0"}][: 1 if "--alloc" in line else 2]
    rows = [names] * ("--noheader" not in line) + [[r.get(n, "") for n in names] for r in runs]
    return "".join(mark.join(row) + mark * ("--parsable " in line) + "\n" for row in rows)


def squeue(line):
    columns = [one.split(":") for one in re.search("--Format=([^ ]+)", line)[1].split(",")]
    titles = "".join(name.upper().removeprefix("STEP") + end for name, end in columns)
    row = "".join(_RUN.get(name, "N/A") + end for name, end in columns)
    return f"{titles}\n" * ("--noheader" not in line) + f"{row}\n"


def answer(argv):
    line = " ".join(argv)
    if argv[0] == "scancel":
        said = f"scancel: error: Kill job error on job id {UNKNOWN}: Invalid job id specified\n"
        return Result(1, b"", said.encode())
    if argv[0] == "squeue":
        return queue() if "PriorityLong" in line else squeue(line)
    if argv[0] == "sacct" and "--format" in line:
        return sacct(line)
    if name := next((name for words, name in _FILES.items() if words in line), None):
        return (CAPTURED / name).read_text()
    return next((text for words, text in SHOWN.items() if words in line), "")


def test_damaged_answers():
    asked = survives_damaged_answers(SlurmBackend, Scripted(answer), examples=4, now=NOW)
    assert asked >= {"squeue", "scontrol", "sacct", "sacctmgr", "sshare", "sreport", "scancel"}


@pytest.mark.parametrize(
    ("report", "hours", "problems"),
    [("team||cpu|120\n", {2}, 0), ("team||cpu|12", set(), 1), ("team||cpu|1x0\n", set(), 1)],
)
async def test_usage_that_cannot_be_read_is_unknown(monkeypatch, report, hours, problems):
    monkeypatch.setitem(SHOWN, "sreport", report)
    backend = await backend_on(SlurmBackend, Scripted(answer))
    statement = await backend.use(Budgets).statement(NOW)
    (team,) = (budget for budget in statement.budgets if budget.name == "team")
    assert ({one.amount for one in team.recent}, len(statement.problems)) == (hours, problems)


async def troubles(backend):
    offer = await backend.use(Launcher).offer()
    try:
        return [*offer.remarks, *(await backend.use(Budgets).statement(NOW)).problems]
    except SchedulerError as error:
        return [error.cause]


@pytest.mark.parametrize(
    ("words", "sound", "harmed", "program"),
    [
        ("sshare", "team||", "team|", "sshare"),
        ("sshare", "0.25", "0.x5", "sshare"),
        ("sreport", "|cpu|60", "|cpu60", "sreport"),
        ("show associations", "team|", "team", "sacctmgr"),
        ("show qos", "|", "||", "sacctmgr"),
        ("show user", "team\n", "te", "sacctmgr"),
        ("show assoc", "||", "|", "sacctmgr"),
        ("flags=assoc", " UserName=labuser", " UserNme=labuser", "scontrol"),
        ("flags=assoc", "ClusterName=lab Account=team", "lab Account=team", "scontrol"),
        ("flags=assoc", "1000(700)", "1000(7", "scontrol"),
        ("flags=assoc", "=60\n", "=6", "scontrol"),
        ("flags=qos", "QOS=", "QS=", "scontrol"),
        ("flags=qos", "500(20)", "5x0(20)", "scontrol"),
    ],
)
async def test_a_garbled_line_is_told_of(monkeypatch, words, sound, harmed, program):
    monkeypatch.setitem(SHOWN, words, SHOWN[words].replace(sound, harmed))
    (trouble,) = await troubles(await backend_on(SlurmBackend, Scripted(answer)))
    assert f"Cannot read the answer of {program}" in trouble


async def test_a_wrappers_banner_is_no_garbled_line(monkeypatch):
    for words in ("sshare", "sreport", "show user", "show qos", "flags=assoc", "flags=qos"):
        monkeypatch.setitem(SHOWN, words, f"=====\nDown on Monday\n\n{SHOWN[words]}")
    assert await troubles(await backend_on(SlurmBackend, Scripted(answer))) == []


async def test_a_garbled_limit_is_not_taken_for_none():
    cluster = Scripted(lambda argv: answer(argv).replace("cpu=8(8)", "cpu=8(8"))
    reasons = (await backend_on(SlurmBackend, cluster)).use(Reasons)
    waiting = job(9, "PENDING", reason="AssocGrpCpuLimit", user="labuser", account="team")
    assert "'cpu=8(8' is not a limit" in await reasons.sentence(waiting, snapshot())


@pytest.mark.parametrize(
    ("sound", "harmed", "ask"),
    [
        ("node[01-02]", "node[01-02", lambda backend: backend.jobs()),
        ("node[01-02]", "node[02-01]", lambda backend: backend.use(History).runs(["1"], 0)),
        ("1798206633", "9" * 18, lambda backend: backend.use(Records).present(True)),
        ("1798206633", "9" * 18, lambda backend: backend.use(Records).ended(0, NOW, True)),
        ("1798206633", "17982x", lambda backend: backend.use(Records).ended(0, NOW, True)),
        ("|1798206633", "", lambda backend: backend.use(Records).present(True)),
        ("+0100", "+9900", lambda backend: backend.use(Budgets).statement(NOW)),
    ],
)
async def test_a_value_that_would_fail_later_is_refused_now(sound, harmed, ask):
    cluster = Scripted(lambda argv: answer(argv).replace(sound, harmed))
    with pytest.raises(SchedulerError, match=r"host list|not a time|not the time|does not fit"):
        await ask(await backend_on(SlurmBackend, cluster))


async def test_a_reason_is_told_without_a_limit_that_cannot_be_read():
    cluster = Scripted(lambda argv: answer(argv).replace("MaxTime=2-00:00:00", "MaxTime=2x"))
    reasons = (await backend_on(SlurmBackend, cluster)).use(Reasons)
    waiting = job(9, "PENDING", reason="PartitionTimeLimit", queues=("batch",))
    assert "Cannot read the answer of scontrol" in await reasons.sentence(waiting, snapshot())


def test_damaged_scripts():
    survives_damaged_scripts(SlurmBackend, Scripted(answer), [SCRIPT], "48;lab\n")
