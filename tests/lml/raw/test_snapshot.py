import pytest

from llview_tui.base.errors import DocumentError
from llview_tui.lml.cluster_display import cluster_display
from llview_tui.lml.expander import expand
from llview_tui.lml.names import find
from tests.support.lml import edition, leaves, lgui, raw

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
