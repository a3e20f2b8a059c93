"""What a job needs of its nodes, in words."""

from llview_tui.backends.slurm import values
from llview_tui.backends.slurm.records import Record
from llview_tui.base.prose import listed
from llview_tui.base.text import plural
from llview_tui.base.units import format_size
from llview_tui.model.elements import Job

_GPU_KEYS = ("TresPerJob", "TresPerNode", "TresPerSocket", "TresPerTask")
_NOT_SHARED_WITH = {"USER": "other users", "MCS": "other security classes"}


def amounts(job: Job, request: Record) -> str:
    """Such as "2 CPUs and 1G of memory on 1 node", or "" if nothing is known."""
    kind = values.gpu_kind(",".join(request[key] for key in _GPU_KEYS))
    parts = [
        plural(job.cpus, "CPU") if job.cpus else "",
        plural(job.gpus, f"{kind} GPU" if kind else "GPU") if job.gpus else "",
        f"{format_size(job.memory_bytes)} of memory" if job.memory_bytes else "",
    ]
    wanted, exclusive = listed([one for one in parts if one]), _exclusive(request)
    if exclusive == "NODE":
        # While it waits, Slurm counts only the CPUs that it asked for, and not all that it takes.
        nodes = plural(job.node_count, "whole node") if job.node_count else "whole nodes"
        return f"{nodes} to itself" + f", with at least {wanted}" * bool(wanted)
    where = f" on {plural(job.node_count, 'node')}" if job.node_count else ""
    if where and exclusive in _NOT_SHARED_WITH:
        where += f" with no jobs of {_NOT_SHARED_WITH[exclusive]}"
    return wanted and wanted + where


def conditions(request: Record) -> list[str]:
    """A sentence, without its full stop, for each rule that narrows the choice of nodes."""
    rules = {
        "ReqNodeList": "It must run on {}",
        "ExcNodeList": "It may not run on {}",
        "Features": "It takes only nodes with the features {}",
    }
    if "HetJobId" in request:
        # Slurm itself keeps each component off the nodes that the others require.
        del rules["ExcNodeList"]
    return [
        text.format(given) for key, text in rules.items() if (given := values.word(request[key]))
    ]


def _exclusive(request: Record) -> str:
    """Before 26.05 there is one key for both, which also tells of a partition's rule."""
    if "Exclusive" in request:
        return request["Exclusive"]
    return "NODE" if request["OverSubscribe"] == "NO" else request["OverSubscribe"]
