"""Real logs, against the totals in their SOURCES.md and what other programs made of them."""

import json
from zoneinfo import ZoneInfo

import pytest
from lxml import etree

from llview_tui.accounting.inputs import Inputs
from llview_tui.accounting.loading import Origin, Tally, load_log
from llview_tui.model.hostlist import expand
from llview_tui.model.idset import IdSet
from tests.support.accounting import LONDON, books_in_memory, grand_totals, log_of, parsed, sums
from tests.support.needs import sample


def load_samples(books, *names):
    tally = Tally()
    for one in Inputs([sample(f"accounting/{name}") for name in names]):
        with one.open() as log:
            load_log(books, log, Origin(), tally)
    assert tally.bad == 0


def jobs_of(form, name, **options):
    return parsed(form, log_of(sample(f"accounting/{name}").read_bytes(), **options))


def expected(name):
    return json.loads(sample(f"accounting/{name}.expected.json").read_text())


@pytest.mark.parametrize(
    ("name", "totals"),
    [
        ("sge/made-accounting.jsonl", (3, 900, 2700, 2)),
        ("pbs/torque-20110908.bz2", (5340, 155182263, 528406103, 52)),
        # The first two lines are one job, of 36:37 on 32 CPUs.
        ("pbs/xdmod-unit.log", (9 - 1, 166623 - 2197, 3448796 - 2197 * 32, 4)),
        ("jobmanager/made-pbs-primary.log", (3, 11400, 33600, 3)),
        ("slurm/xdmod-unit.log", (4, 561833, 77855376, 4)),
        ("slurm/cirrus.sacct", (29, 880050, 31681800, 8)),
        ("slurm/jobcomp-filetxt.log", (3, 30, 30, 1)),
        ("slurm/xdmod-phillips.log", (4285, 1579753, 42364758, 4)),
        ("slurm/xdmod-arrays.log", (6, 1555200, 398131200, 1)),
        ("slurm/xdmod-unfinished.log", (0, 0, 0, 0)),
        ("slurm/slurm2sql-steps.sacct", (2, 12822, 25627, 1)),
        # Its two lines are one job.
        ("lsf/xdmod-unit.log", (1, 80736 / 2, 10334208 / 2, 1)),
        ("lsf/xdmod-utf8.log", (1, 40368, 5167104, 1)),
        ("swf/NASA-iPSC-1993-3.1-cln.swf.zip", (18239, 13950781, 474238015, 69)),
    ],
)
def test_samples_give_their_totals(name, totals):
    with books_in_memory() as books:
        load_samples(books, name)
        assert grand_totals(books) == totals


def test_sacct_reads_as_xdmod_reads_it():
    names = {"id": "job_id", "queue": "partition_name", "qos": "qos_name", "user": "user_name"}
    names |= {"account": "account_name", "group": "group_name", "submitted": "submit_time"}
    names |= {"started": "start_time", "ended": "end_time", "wall_seconds": "elapsed"}
    names |= {"name": "job_name", "nodes": "node_list", "gpus": "ngpus"}
    names |= {"time_limit_seconds": "timelimit"}
    jobs = jobs_of("sacct", "slurm/xdmod-unit.log")
    for ours, theirs in zip(jobs, expected("slurm/xdmod-unit"), strict=True):
        assert [getattr(ours, name) for name in names] == [theirs[key] for key in names.values()]
        assert (ours.cpus, ours.node_count) == (int(theirs["ncpus"]), int(theirs["nnodes"]))


def test_a_range_of_tasks_keeps_their_numbers():
    jobs = jobs_of("sacct", "slurm/xdmod-arrays.log")
    tasks = [list(IdSet.parse(job.id.partition("_")[2].strip("[]"))) for job in jobs]
    assert tasks == expected("slurm/xdmod-arrays")


def test_sacct_reads_as_grid_safe_reads_it():
    names = {"id": "JobID", "user": "User", "account": "Account", "name": "JobName", "qos": "QOS"}
    names |= {"submitted": "Submit", "started": "Start", "ended": "End", "cpus": "AllocCPUS"}
    names |= {"node_count": "AllocNodes"}
    rows = etree.parse(sample("accounting/slurm/cirrus.expected.xml")).iter("CirrusSlurm")
    theirs = [[row.findtext(tag) for tag in names.values()] for row in rows]
    jobs = jobs_of("sacct", "slurm/cirrus.sacct", zone=LONDON)
    ours = [[str(getattr(job, name)) for name in names] for job in jobs if job.started]
    assert sorted(ours) == sorted(row for row in theirs if "." not in row[0])
    assert [job.id for job in jobs if not job.started] == ["18853"]


def test_steps_give_the_peak_and_a_missing_end_follows_from_elapsed():
    one, two = jobs_of("sacct", "slurm/slurm2sql-steps.sacct", zone=ZoneInfo("Europe/Helsinki"))
    assert (one.peak_memory_bytes, one.cpu_seconds) == (231092 * 1024, 15.057)
    assert (two.started, two.ended) == (1564608927, 1564608927 + 17)


def test_pbs_reads_as_xdmod_reads_it():
    names = {"id": "job_id", "user": "user", "group": "groupname", "queue": "queue"}
    names |= {"name": "jobname", "submitted": "ctime", "started": "start", "ended": "end"}
    names |= {"exit_code": "exit_status", "account": "account", "gpus": "resources_used_gpus"}
    names |= {"wall_seconds": "resources_used_walltime", "cpu_seconds": "resources_used_cput"}
    names |= {"node_count": "resources_used_nodes", "peak_memory_bytes": "resources_used_mem"}
    names |= {"memory_bytes": "resource_list_mem", "time_limit_seconds": "resource_list_walltime"}
    jobs = jobs_of("pbs", "pbs/xdmod-unit.log")
    for ours, theirs in zip(jobs, expected("pbs/xdmod-unit").values(), strict=True):
        for name, key in names.items():
            if theirs.get(key) is not None:
                assert str(getattr(ours, name)) == str(theirs[key]), (ours.id, name)
        # The last job's exec_host is `host/0*0`, which XDMoD reads as 2 and SOURCES.md as 0.
        if "node_list" in theirs and ours is not jobs[-1]:
            assert ours.cpus == theirs["resources_used_cpus"]
            assert expand(ours.nodes) == theirs["node_list"].split(",")


def test_lsf_reads_as_xdmod_reads_it():
    names = {"id": "job_id", "user": "user_name", "queue": "queue", "name": "job_name"}
    names |= {"submitted": "submit_time", "started": "start_time", "ended": "event_time"}
    names |= {"cpus": "num_processors", "project": "project_name", "exit_code": "exit_status"}
    jobs = jobs_of("lsf", "lsf/xdmod-unit.log")
    for ours, theirs in zip(jobs, expected("lsf/xdmod-unit"), strict=True):
        assert [str(getattr(ours, name)) for name in names] == [theirs[n] for n in names.values()]
        assert expand(ours.nodes) == theirs["exec_hosts"]
        assert ours.cpu_seconds == float(theirs["ru_utime"]) + float(theirs["ru_stime"])


def test_grid_engine_reads_as_xdmod_reads_it():
    names = {"id": "job_number", "user": "owner", "queue": "qname", "name": "job_name"}
    names |= {"submitted": "submission_time", "started": "start_time", "ended": "end_time"}
    names |= {"cpus": "slots", "nodes": "hostname", "department": "department"}
    jobs = jobs_of("sge", "sge/xdmod-unit.log")
    for ours, theirs in zip(jobs, expected("sge/xdmod-unit"), strict=True):
        assert [str(getattr(ours, name)) for name in names] == [theirs[n] for n in names.values()]


ONE, TWO = (f"/C=XX/O=Example Grid/OU=Physics/CN=Test User {n}" for n in ("One", "Two"))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("name", "by_dn", "fqan"),
    [
        ("egee", {ONE: 1200, TWO: 3600}, "/demo/Role=production/Capability=NULL"),
        ("globus", {ONE: 1200}, None),
    ],
)
def test_middleware_links_to_pbs_in_either_order(name, by_dn, fqan, order):
    logs = [f"jobmanager/made-{name}.log", "jobmanager/made-pbs-primary.log"]
    with books_in_memory() as books:
        load_samples(books, *logs[::order])
        assert {dn: n for dn, n in sums(books, "core_seconds", "dn").items() if dn} == by_dn
        assert not fqan or sums(books, "core_seconds", "fqan")[fqan] == 1200
        assert grand_totals(books) == (3, 11400, 33600, 3)
