"""GPUs, and nodes that could be counted twice."""

from tests.support.command import by, failure, over_ssh, rows
from tests.support.slurm import table


def test_gres_beside_gpus_makes_seven_in_use_on_the_right_nodes(slurm):
    three = slurm.submit("-p", "gpu", "-w", "gpu02", "--gres=gpu:a100:3")
    four = slurm.submit("-p", "gpu", "-w", "gpu01", "--gpus=4")
    per_task = slurm.submit("--hold", "-p", "gpu", "-n3", "--gpus-per-task=2")
    slurm.wait_for_state(f"{three},{four}", "RUNNING", count=2)
    assert {job["id"]: job["gpus"] for job in rows("jobs")} == {three: 3, four: 4, per_task: 6}
    used = {n["name"]: (n["gpus_used"], n["jobs"]) for n in rows("nodes") if n["gpus"]}
    assert used == {"gpu01": (4, [four]), "gpu02": (3, [three])}


def test_nodes_with_one_hostname_and_two_partitions_appear_once_by_node_name(slurm):
    slurm.run("scontrol", "create", "PartitionName=both", "Nodes=node01,gpu01", "Hidden=YES")
    try:
        number = slurm.submit("--hold", "-p", "batch,both")
        theirs = table(slurm, "sinfo", "--all", "--Node", "-o", "%N|%n")
        nodes, queues, (job,) = by("name", rows("nodes")), by("name", rows("queues")), rows("jobs")
        slurm.run("scancel", number)
    finally:
        slurm.cancel_all()
        slurm.run("scontrol", "delete", "PartitionName=both")
    assert (len(theirs), len({hostname for _, hostname in theirs})) == (10, 1)
    assert nodes.keys() == {name for name, _ in theirs}
    assert (nodes["node01"]["queues"], job["queue"]) == (["batch", "both"], "batch,both")
    assert [queues["both"][key] for key in ("nodes", "cpus", "pending")] == [2, 32, 1]
    assert queues["both"]["time_limit_seconds"] is None


def test_private_nodes_leave_jobs_and_queues_working(slurm, ssh_lab):
    source = over_ssh(ssh_lab)
    with slurm.reconfigured({"GresTypes=": "PrivateData=nodes\nGresTypes="}):
        number = slurm.submit("--hold")
        assert [job["id"] for job in rows("jobs", *source)] == [number]
        batch = by("name", rows("queues", *source))["batch"]
        assert (batch["cpus"], batch["cpus_used"], batch["pending"]) == (96, None, 1)
        assert "permission denied" in failure("nodes", *source)
