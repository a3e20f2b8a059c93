from pathlib import Path

import pytest

from llview_tui.base.errors import DocumentError
from llview_tui.lml.cluster_display import cluster_display
from llview_tui.lml.expander import expand
from llview_tui.lml.names import find
from tests.support.lml import edition, leaves, lgui, raw
from tests.support.slurm import placed

NODES = {name: ("node", {"id": name, "ncores": 4, "state": "Idle"}) for name in ("a", "b")}


def cores(**job):
    snapshot = edition(raw(j=("job", {"status": "RUNNING", **job}), **NODES)).snapshot
    root = expand(cluster_display(snapshot, {}))
    return ["".join(owner[0] for _, owner in leaves(find(root, name))) for name in "ab"]


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        ({"nodelist": "(a,3)(b,1)", "totalcores": 2}, ["eeej", "ejee"]),
        ({"nodelist": "(a,3)(b,1)", "totalcores": 4}, ["jjje", "jeee"]),
        ({"nodelist": "(a,0)(a,2)"}, ["jeje", "eeee"]),
        ({"nodelist": "(a,0)", "vnodelist": "(b,2)(b,1)", "totalcores": 3}, ["eeee", "jjje"]),
        ({"nodelist": "(a,1)(a,2)", "vnodelist": "-"}, ["ejje", "eeee"]),
        ({"nodelist": "a,b", "totalcores": 4}, ["jjee", "jjee"]),
        ({"nodelist": "(a,0)", "status": "COMPLETED"}, ["eeee", "eeee"]),
    ],
)
def test_a_nodelist_is_read_as_its_writer_meant_it(job, expected):
    assert cores(**job) == expected


@pytest.mark.parametrize(
    ("facts", "status"),
    [
        ({"status": "SUBMITTED", "detailedstatus": "USER_ON_HOLD"}, "PENDING"),
        ({"status": "RUNNING", "detailedstatus": "QUEUED_ACTIVE"}, "RUNNING"),
        ({"status": "COMPLETED", "detailedstatus": "JOB_OUTERR_READY"}, "DONE"),
        ({"status": "COMPLETED", "detailedstatus": "CANCELLED"}, "EXIT"),
        ({"status": "UNDETERMINED"}, "UNKNOWN"),
        ({"status": "NOVEL"}, "UNKNOWN"),
        ({"job_state": "Running"}, "RUNNING"),
        ({}, "UNKNOWN"),
    ],
)
def test_statuses(facts, status):
    assert edition(raw(j=("job", facts))).snapshot.jobs["j"].status == status


def test_placeholders_are_missing_values():
    facts = {"totalcores": "-", "queuedate": "Unknown", "wall": "?", "reason": "None"}
    job = edition(raw(j=("job", facts))).snapshot.jobs["j"]
    assert (job.cpus, job.submitted, job.time_limit_seconds, job.reason) == (None,) * 4


def test_a_failed_run_of_lml_da_is_no_empty_queue():
    body = (
        '<objects><object id="s" name="error" type="system"/></objects>'
        '<information><info oid="s"><data key="errormsg" value="qstat died"/></info></information>'
    )
    with pytest.raises(DocumentError, match="reports a failure: qstat died"):
        edition(lgui(body))


def test_host_lists_are_limited():
    queues = {f"q{n}": ("queue", {"hosts": "n[1-999999]"}) for n in range(6)}
    with pytest.raises(DocumentError, match="limit of 5,000,000 hosts"):
        edition(raw(**queues))


def test_an_export_of_format_1_opens_whole():
    """It was taken from the lab in another time zone. The values are squeue's and scontrol's."""
    snapshot = edition(Path(__file__).with_name("format-1.xml").read_bytes()).snapshot
    jobs = list(snapshot.jobs.values())
    assert [(job.label, job.state, job.cpus, job.nodes, job.exit_code) for job in jobs] == [
        ("1", "RUNNING", 5, "node[01-02]", None),
        ("2", "RUNNING", 1, "gpu01", None),
        ("3_[1,3,5,7,9%2]", "PENDING", 1, "", None),
        ("4", "FAILED", 1, "node01", 3),
    ]
    assert (jobs[0].name, jobs[0].submitted) == ("tab\tand\x1bescape", 1798216938)
    assert placed(jobs[0].detail) == {"node01": ([0, 1, 8, 9], []), "node02": ([0], [])}
    assert placed(jobs[1].detail) == {"gpu01": ([0], [0, 1])}
    assert (len(snapshot.nodes), snapshot.queues["batch"].nodes) == (8, "node[01-06]")
