"""A site with no accounting database, PrivateData, and GPUs that can be shared as shards."""

from types import SimpleNamespace

import pytest

from tests.support.command import by, llview, over_ssh, rows
from tests.support.lml import enumerated
from tests.support.slurm import holdings, opened, placed

SETTINGS = {
    "GresTypes=gpu": "PrivateData=jobs,usage\nGresTypes=gpu,shard",
    "Gres=gpu:a100:4": "Gres=gpu:a100:4,shard:8",
}
ACCOUNT = "a\x1fb\x1dc"


@pytest.fixture(scope="module")
def ids(slurm_lab):
    lab = slurm_lab
    with lab.reconfigured(SETTINGS, gres="NodeName=gpu[01-02] Name=shard Count=8\n"):
        ids = SimpleNamespace(
            three=lab.submit("-p", "gpu", "-w", "gpu01", "--gres=gpu:a100:3"),
            four=lab.submit("-p", "gpu", "-w", "gpu02", "--gpus=4"),
            shards=lab.submit("-p", "gpu", "-w", "gpu01", "--gres=shard:2"),
            hidden=lab.submit("-w", "node02", "-n5", user="labuser2"),
            failed=lab.submit(script="exit 7"),
            per_node=lab.submit("--hold", "-p", "gpu", "-N2", "--gpus-per-node=3", "-A", ACCOUNT),
            per_task=lab.submit("--hold", "-p", "gpu", "-n2", "--gpus-per-task=1"),
        )
        for job in (ids.three, ids.four, ids.shards, ids.hidden):
            lab.wait_for_state(job, "RUNNING")
        lab.wait_for_state(ids.failed, "FAILED")
        yield ids


@pytest.fixture
def source(ids, ssh_lab):
    """Root sees everything, so we come as a user."""
    return over_ssh(ssh_lab)


def test_without_accounting_jobs_have_outcomes_and_gpus(ids, source):
    jobs = by("id", rows("jobs", "--all", *source))
    assert (jobs[ids.failed]["status"], jobs[ids.failed]["exit_code"]) == ("EXIT", 7)
    gpus = {ids.three: 3, ids.four: 4, ids.shards: 0, ids.per_node: 6, ids.per_task: 2}
    assert {job: jobs[job]["gpus"] for job in gpus} == gpus
    assert (jobs[ids.three]["account"], jobs[ids.per_node]["account"]) == (None, ACCOUNT)


def test_shards_are_not_gpus(source):
    used = {n["name"]: (n["gpus"], n["gpus_used"]) for n in rows("nodes", *source) if n["gpus"]}
    assert used == {"gpu01": (4, 3), "gpu02": (4, 4)}


def test_a_node_whose_job_the_queue_lacks_shows_its_cores_in_use(source):
    node = by("name", rows("nodes", *source))["node02"]
    assert (node["cpus_used"], node["jobs"]) == (5, [])


def test_private_data_is_mentioned_unless_only_my_jobs_were_asked_for(source):
    done = llview("jobs", *source)
    assert "labuser2" not in done.stdout
    assert (done.returncode, done.stderr) == (0, "Warning: lab may hide other users' jobs.\n")
    assert llview("jobs", "--me", *source).stderr == ""
    doctor = llview("doctor", *source)
    assert doctor.returncode == 0
    assert "warn  privacy" in doctor.stdout


async def test_my_cores_are_known_under_private_data(ids, ssh_lab):
    async with opened(ssh="lab", ssh_config=ssh_lab.ssh_config) as backend:
        jobs = [job for job in (await backend.jobs()).items if job.holds_cpus]
        details = await backend.inspect(jobs, at_once=True)
    assert {job.id: placed(details[job.key]) for job in jobs} == {
        job: holdings(ssh_lab, job) for job in (ids.three, ids.four, ids.shards)
    }


def test_an_export_warns_that_it_lacks_the_hidden_jobs(source):
    done = llview("lml", "export", *source)
    assert "hides other users' jobs" in done.stderr
    assert [owner for name, owner in enumerated(done.stdout) if "node02" in name].count(
        "others"
    ) == 5
