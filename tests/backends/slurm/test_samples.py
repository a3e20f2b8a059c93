"""Other projects' captures give the facts that SOURCES.md beside them states."""

from collections import Counter

import pytest

from tests.support.command import failure, rows
from tests.support.needs import sample

MAINTAINED = "DYNAMIC_NORM+MAINTENANCE+RESERVED"


def listed(command, name):
    return rows(command, "--backend", "slurm", "--input", sample(f"status/slurm/{name}"))


def states(records):
    return Counter(record["state"] for record in records)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("21.08-squeue.json", Counter(RUNNING=1, PENDING=1)),
        ("24.05-jobs.json", Counter(COMPLETED=8, RUNNING=3, TIMEOUT=1, FAILED=1, PENDING=1)),
        (
            "25.11-jobs.json",
            Counter(COMPLETED=7, RUNNING=4, CANCELLED=1, TIMEOUT=1, FAILED=1, PENDING=1),
        ),
        ("scontrol-job.txt", Counter(RUNNING=1)),
    ],
)
def test_jobs(name, counts):
    jobs = listed("jobs", name)
    assert states(jobs) == counts
    assert all(job["time_limit_seconds"] % 60 == 0 for job in jobs)
    assert all(job["nodes"] for job in jobs if job["status"] == "RUNNING")


def test_the_node_of_a_multi_line_job():
    assert listed("jobs", "scontrol-job.txt")[0]["nodes"] == ["compute038"]


@pytest.mark.parametrize(
    ("name", "cpus", "used", "counts"),
    [
        ("24.05-nodes.json", 6400, 0, {"IDLE": 100}),
        (
            "25.11-nodes.json",
            384,
            110,
            {"IDLE": 4, "IDLE+DRAIN": 1, "DOWN": 1, "ALLOCATED": 1, "MIXED": 1},
        ),
        ("24.11-scontrol-nodes-o.txt", 640, 32, {"IDLE+DYNAMIC_NORM": 15, "MIXED+DYNAMIC_NORM": 5}),
        (
            "25.11-scontrol-nodes-o.txt",
            224,
            14,
            {
                "IDLE+DYNAMIC_NORM": 2,
                "IDLE+DYNAMIC_NORM+RESERVED": 1,
                f"IDLE+DRAIN+{MAINTAINED}": 1,
                f"MIXED+DRAIN+{MAINTAINED}": 1,
                f"MIXED+{MAINTAINED}": 1,
                f"MIXED+{MAINTAINED}+PLANNED": 1,
            },
        ),
    ],
)
def test_nodes(name, cpus, used, counts):
    nodes = listed("nodes", name)
    assert states(nodes) == counts
    assert [sum(node[key] for node in nodes) for key in ("cpus", "cpus_used")] == [cpus, used]


def test_partitions():
    names = [queue["name"] for queue in listed("queues", "24.05-partitions.json")]
    assert names == ["batch", "debug", "interactive", "ia"]
    owens = listed("queues", "owens-scontrol-partitions-o.txt")
    assert (len(owens), owens[0]["nodes"]) == (15, 810)


def test_a_custom_squeue_format_is_refused():
    said = failure("jobs", "--input", sample("status/slurm/24.11-squeue.txt"))
    assert "Give the output of `scontrol show` or of `--json`" in said
