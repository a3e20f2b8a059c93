"""Jobs, nodes and snapshots with sensible defaults."""

from llview_tui.model.elements import ArrayPart, Job, JobDetail, Machine, Node, Placement
from llview_tui.model.hostlist import expand
from llview_tui.model.idset import IdSet
from llview_tui.model.snapshot import Snapshot, by_key
from llview_tui.model.status import JobStatus, Status


def job(id, status="RUNNING", **fields):
    """An id such as 5_3 or 5_[4-9] makes array tasks."""
    id = str(id)
    family, _, tasks = id.partition("_")
    array = ArrayPart(family, IdSet.parse(tasks.strip("[]")), id) if tasks else None
    defaults = {
        "key": id,
        "serial": (int(family) << 24) + (next(iter(array.tasks)) if array else 0),
        "name": f"job{id}",
        "user": "ada",
        "state": status,
        "cpus": 1,
        "holds_cpus": status == "RUNNING",
        "node_count": len(expand(fields.get("nodes", "n"))),
    }
    return Job(id=id, status=JobStatus(status), array=array, **{**defaults, **fields})


def task(array, tasks, status="PENDING", **fields):
    return job(f"{array}_{tasks}" if tasks.isdigit() else f"{array}_[{tasks}]", status, **fields)


def placed(nodes, cpus, gpus=""):
    return JobDetail((Placement(nodes, IdSet.parse(cpus), IdSet.parse(gpus)),))


def node(name, status="OK", **fields):
    defaults = {"state": "IDLE", "cpus": 8, "cpus_used": 0, "gpus": 0, "gpus_used": 0}
    return Node(name=name, status=Status(status), **{**defaults, **fields})


def snapshot(jobs=(), nodes=(), hides_jobs=False):
    machine = Machine(name="test", system="test", hides_jobs=hides_jobs)
    return Snapshot(machines=by_key([machine]), jobs=by_key(jobs), nodes=by_key(nodes))
