"""`jobs`, `nodes`, `queues` and `doctor` against what a busy Slurm says itself."""

import csv
import io
import re
from datetime import datetime
from types import SimpleNamespace

import pytest

from tests.support.command import by, llview, over_ssh, rows
from tests.support.lab import SCRIPT
from tests.support.slurm import hosts, table

JOB_KEYS = {
    *("cluster", "id", "name", "user", "account", "queue", "status", "state", "reason", "cpus"),
    *("gpus", "memory_bytes", "nodes", "tasks", "time_limit_seconds", "submitted", "started"),
    *("ended", "exit_code"),
}
NODE_KEYS = {
    *("cluster", "name", "status", "state", "reason", "cpus", "cpus_used", "gpus", "gpus_used"),
    "jobs",
}
QUEUE_KEYS = {
    *("cluster", "name", "status", "nodes", "cpus", "cpus_used", "running", "pending"),
    "time_limit_seconds",
}
ROUTES = {
    "local": None,
    "asyncssh": ("lab", "asyncssh"),
    "system ssh": ("lab", "system"),
    "jump, asyncssh": ("lab-jump", "asyncssh"),
    "jump, system ssh": ("lab-jump", "system"),
}


@pytest.fixture(scope="module")
def ids(slurm_lab):
    lab = slurm_lab
    lab.cancel_all()
    ids = SimpleNamespace(
        done=lab.submit("-J", "done", script="true"),
        failed=lab.submit("-J", "failed", script="exit 3"),
        killed=lab.submit("-J", "killed", script="kill -9 $$"),
        wide=lab.submit("-J", "wide", "-w", "node[01-02]", "-n", "20", "--mem=2G", "-t", "1-2"),
        gpu=lab.submit("-J", "train", "-p", "gpu", "-w", "gpu02", "--gpus=2", user="labuser2"),
        paused=lab.submit("-J", "paused", "-w", "node03", "-A", "chemistry"),
        held=lab.submit("-J", "=1+1", "--hold", "-c", "4"),
        array=lab.submit("-J", "sweep", "--hold", "-a", "1-10", user="labuser2"),
        dropped=lab.submit("-J", "dropped", "--hold"),
    )
    ids.after = lab.submit("-J", "after", f"--dependency=afterok:{ids.wide}")
    for job in (ids.wide, ids.gpu, ids.paused):
        lab.wait_for_state(job, "RUNNING")
    for job, state in {ids.done: "COMPLETED", ids.failed: "FAILED", ids.killed: "FAILED"}.items():
        lab.wait_for_state(job, state)
    lab.run("scancel", ids.dropped)
    lab.run("scontrol", "suspend", ids.paused)
    lab.run("scontrol", "update", "NodeName=node05", "State=DOWN", "Reason=no power, PSU=2")
    yield ids
    lab.run("scontrol", "update", "NodeName=node05", "State=RESUME")
    lab.cancel_all()
    # A node that was down takes jobs again only once it has reported back.
    lab.run(SCRIPT, "reload")


@pytest.fixture
def lab(slurm_lab, ids, home, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", slurm_lab.variables["SLURM_CONF"])
    return slurm_lab


@pytest.fixture(params=ROUTES)
def source(request):
    route = ROUTES[request.param]
    return over_ssh(request.getfixturevalue("ssh_lab"), *route) if route else ()


def local_time(text):
    moment = datetime.fromisoformat(text)
    assert moment.tzinfo
    return moment.astimezone().replace(tzinfo=None).isoformat()


def test_jobs_agree_with_squeue(lab, source):
    listed = rows("jobs", *source)
    ours = {
        job["id"]: [
            *(job[key] for key in ("name", "user", "account", "queue", "state", "cpus", "nodes")),
            local_time(job["submitted"]),
        ]
        for job in listed
    }
    theirs = table(lab, "squeue", "-o", "%i|%j|%u|%a|%P|%T|%C|%N|%V")
    assert len(theirs) == 6
    assert ours == {row[0]: [*row[1:6], int(row[6]), hosts(row[7]), row[8]] for row in theirs}
    assert all(job.keys() >= JOB_KEYS and job["cluster"] == "lab" for job in listed)


def test_nodes_agree_with_sinfo_and_squeue(lab, source):
    nodes = by("name", rows("nodes", *source))
    theirs = table(lab, "sinfo", "--Node", "-o", "%N|%c|%C|%E")
    assert sorted(nodes) == sorted(row[0] for row in theirs)
    for name, cpus, counts, reason in theirs:
        node = nodes[name]
        assert node.keys() >= NODE_KEYS
        assert (node["cpus"], node["cpus_used"]) == (int(cpus), int(counts.split("/")[0]))
        assert (node["reason"] or "none") == reason
        assert node["jobs"] == lab.run("squeue", "-h", "-w", name, "-o", "%i").split()


def test_queues_agree_with_sinfo_and_what_was_submitted(lab, source):
    queues = by("name", rows("queues", *source))
    assert all(queue.keys() >= QUEUE_KEYS for queue in queues.values())
    theirs = {
        name: (int(nodes), int(counts.split("/")[0]), int(counts.split("/")[3]))
        for name, nodes, counts in table(lab, "sinfo", "-o", "%R|%D|%C")
    }
    assert {n: (q["nodes"], q["cpus_used"], q["cpus"]) for n, q in queues.items()} == theirs
    keys = ("status", "running", "pending", "time_limit_seconds")
    assert [queues["batch"][key] for key in keys] == ["OK", 1, 12, 48 * 3600]
    assert [queues["gpu"][key] for key in keys] == ["OK", 1, 0, 12 * 3600]


def test_doctor_finds_the_cluster_and_its_release(lab, source):
    done = llview("doctor", *source)
    assert (done.returncode, done.stderr) == (0, "")
    assert f"lab, slurm {lab.run('squeue', '--version').split()[-1]} " in done.stdout
    assert re.search(r"ok +nodes +8 nodes", done.stdout)
    assert re.search(r"ok +queues +2 queues", done.stdout)
    assert "FAIL" not in done.stdout


def test_jobs_have_the_resources_that_were_asked_for(lab, ids):
    jobs = by("id", rows("jobs"))
    wide, held = jobs[ids.wide], jobs[ids.held]
    assert (wide["cpus"], wide["memory_bytes"], wide["gpus"]) == (20, 2 * 2 << 30, 0)
    assert (wide["time_limit_seconds"], wide["tasks"]) == (26 * 3600, 1)
    assert [[local_time(wide["started"])]] == table(lab, "squeue", "-j", ids.wide, "-o", "%S")
    assert [wide[key] for key in ("reason", "ended", "exit_code")] == [None] * 3
    assert (held["status"], held["reason"], held["started"]) == ("PENDING", "JobHeldUser", None)
    assert jobs[ids.gpu]["gpus"] == 2
    assert jobs[ids.paused]["status"] == "SUSPENDED"
    assert jobs[f"{ids.array}_[1-10]"]["tasks"] == 10
    assert jobs[ids.after]["dependency"].startswith(f"afterok:{ids.wide}")


def test_all_adds_finished_jobs_with_their_outcomes(lab, ids):
    jobs = {job["id"]: job for job in rows("jobs", "--all")}
    outcomes = {
        ids.done: ("DONE", "COMPLETED", 0),
        ids.failed: ("EXIT", "FAILED", 3),
        ids.killed: ("EXIT", "FAILED", 128 + 9),
        ids.dropped: ("EXIT", "CANCELLED", None),
    }
    for job, outcome in outcomes.items():
        assert (jobs[job]["status"], jobs[job]["state"], jobs[job]["exit_code"]) == outcome
        assert jobs[job]["ended"]
    assert jobs[ids.dropped]["started"] is None


def test_node_statuses_follow_their_states(lab):
    nodes = by("name", rows("nodes"))
    statuses = {name: nodes[name]["status"] for name in ("node04", "node05", "node06")}
    assert statuses == {"node04": "OK", "node05": "DOWN", "node06": "UNAVAILABLE"}
    assert [(nodes[n]["gpus"], nodes[n]["gpus_used"]) for n in ("gpu01", "gpu02")] == [
        (4, 0),
        (4, 2),
    ]


def test_me_means_the_user_on_the_cluster(lab, ids, ssh_lab):
    source = over_ssh(ssh_lab, "lab2")
    assert list(by("id", rows("jobs", "--me", *source))) == [ids.gpu, f"{ids.array}_[1-10]"]
    assert list(by("name", rows("nodes", "--me", *source))) == ["gpu02"]
    assert rows("jobs", "--me") == rows("queues", "--me") == []


@pytest.mark.parametrize(
    ("command", "query", "names"),
    [
        ("jobs", "user:labuser2", ["train", "sweep"]),
        ("jobs", "-status:pending cpus>1", ["wide"]),
        ("jobs", "node:node02", ["wide"]),
        ("jobs", "SWEEP", ["sweep"]),
        ("nodes", "status:down,unavailable", ["node05", "node06"]),
        ("queues", "pending>0", ["batch"]),
    ],
)
def test_a_filter_narrows_the_rows(lab, command, query, names):
    assert [row["name"] for row in rows(command, f"--filter={query}")] == names


def test_the_table_has_a_line_for_each_job_under_its_titles(lab, ids):
    titles, *lines = llview("jobs").stdout.splitlines()
    assert len(lines) == 6
    (wide,) = (line for line in lines if line.startswith(f"{ids.wide} "))
    for title, cell in {"Name": "wide", "User": "labuser", "Node list": "node[01-02]"}.items():
        assert wide[titles.index(title) :].startswith(cell)


def test_csv_has_the_keys_of_json_and_no_formulas(lab, ids):
    jobs = by("id", list(csv.DictReader(io.StringIO(llview("jobs", "--format=csv").stdout))))
    assert jobs[ids.wide].keys() >= JOB_KEYS
    assert (jobs[ids.wide]["nodes"], jobs[ids.wide]["ended"]) == ("node01 node02", "")
    assert jobs[ids.held]["name"] == "'=1+1"


def test_a_host_that_fails_does_not_hide_the_one_that_answers(lab, ssh_lab, tmp_path):
    config = tmp_path / "ssh_config"
    config.write_text(f"Host closed\n  ProxyCommand false\n{ssh_lab.ssh_config.read_text()}")
    done = llview("queues", "--ssh", "lab", "--ssh", "closed", "--ssh-config", config)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: closed: ")
    assert [line.split()[:2] for line in done.stdout.splitlines()] == [
        ["Cluster", "Name"],
        ["lab", "batch"],
        ["lab", "gpu"],
    ]
