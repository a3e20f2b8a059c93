"""The demo's hardware, and the jobs that its made-up users submit."""

import random
from dataclasses import dataclass

from llview_tui.model.elements import Node, Queue
from llview_tui.model.status import Status

USER = "ada"
CORES = 64
GPUS = 4
MEMORY_PER_CPU = 4 << 30
LONGEST_JOB_SECONDS = 24 * 3600
#: Without their nodes. Nobody submits to the last, which shares some of the first one's.
QUEUES = {
    queue.name: queue
    for queue in (
        Queue(
            name="batch",
            status=Status.OK,
            state="UP",
            default=True,
            time_limit_seconds=48 * 3600,
            default_time_seconds=3600,
            default_cpu_memory_bytes=MEMORY_PER_CPU,
            max_cpu_memory_bytes=2 * MEMORY_PER_CPU,
            denied_qos=("debug",),
        ),
        Queue(
            name="gpu",
            status=Status.OK,
            state="UP",
            time_limit_seconds=24 * 3600,
            default_time_seconds=1800,
            max_nodes=4,
            default_cpu_memory_bytes=MEMORY_PER_CPU,
            qos="gpu",
        ),
        Queue(
            name="debug",
            status=Status.OK,
            state="UP",
            time_limit_seconds=1800,
            default_time_seconds=600,
            max_nodes=2,
            max_node_cpus=CORES // 2,
            default_cpu_memory_bytes=MEMORY_PER_CPU,
            allowed_qos=("debug",),
        ),
    )
}

_ACCOUNTS = {
    USER: "physics",
    "bruno": "physics",
    "chen": "climate",
    "dara": "climate",
    "emre": "chemistry",
    "fatima": "chemistry",
    "goran": "genomics",
    "hana": "genomics",
    "ines": "vision",
    "jonas": "vision",
    "kofi": "fluids",
    "lena": "fluids",
}
_NAMES = {
    "physics": ("relax", "lattice-qcd", "phonons", "bands", "n-body"),
    "climate": ("ocean-spinup", "ensemble", "downscale", "ice-sheet"),
    "chemistry": ("md-equilibrate", "docking", "ccsd-t", "solvation"),
    "genomics": ("align", "assemble", "call-variants", "fold"),
    "vision": ("train", "finetune", "evaluate", "segment"),
    "fluids": ("wing-les", "turbine", "mesh-refine", "combustor"),
}
_FAULTS = (
    (Status.DOWN, "DOWN", "not responding"),
    (Status.UNAVAILABLE, "DRAINED", "memory errors, DIMM B2"),
    (Status.UNAVAILABLE, "DRAINED", "firmware update"),
)
_NODES_PER_FAULT = 48
_DEBUG_NODES = 16


@dataclass(frozen=True)
class Request:
    user: str
    account: str
    name: str
    queue: str
    nodes: int
    cpus_per_node: int
    gpus_per_node: int
    limit: int
    tasks: int


def make_nodes(count: int, rng: random.Random) -> list[Node]:
    per_rack = 16 if count <= 512 else 32
    gpu_nodes = count // 12
    racks = len(str(count // per_rack + 1))
    nodes = []
    for index in range(count):
        has_gpus = index >= count - gpu_nodes
        letter, number = ("g", index - count + gpu_nodes) if has_gpus else ("r", index)
        rack, slot = divmod(number, per_rack)
        kind = "a100" if number < gpu_nodes * 3 / 4 else "h100"
        queues = ("batch", "debug") if index < _DEBUG_NODES else ("batch",)
        nodes.append(
            Node(
                name=f"{letter}{rack + 1:0{max(2, racks)}}n{slot + 1:02}",
                status=Status.OK,
                state="IDLE",
                cpus=CORES,
                gpus=GPUS * has_gpus,
                gpu_kind=kind if has_gpus else None,
                memory_bytes=CORES * MEMORY_PER_CPU,
                queues=("gpu",) if has_gpus else queues,
            )
        )
    for index, node in enumerate(rng.sample(nodes, count // _NODES_PER_FAULT)):
        node.status, node.state, node.reason = _FAULTS[index % len(_FAULTS)]
    return nodes


def make_request(rng: random.Random, machine_nodes: int, earlier: int) -> Request:
    """The first few are the viewer's, so that every demo has something of theirs to show."""
    wide = max(1, machine_nodes // 14)
    own = (
        Request(USER, "physics", "relax", "batch", wide, CORES, 0, 5 * 3600, 1),
        Request(USER, "physics", "sweep", "batch", 1, 8, 0, 300, 60),
    )
    if earlier < len(own):
        return own[earlier]
    user = rng.choice(list(_ACCOUNTS))
    account = _ACCOUNTS[user]
    nodes, gpus, tasks = 1, 0, 1
    kind = rng.random()
    if kind < 0.16 and machine_nodes >= 12:
        gpus = rng.choice((1, 1, 2, 4))
        cpus = gpus * CORES // GPUS
    elif kind < 0.36:
        largest = max(1, machine_nodes // 12)
        nodes, cpus = min(largest, round(2 ** rng.uniform(0.5, largest.bit_length()))), CORES
    elif kind < 0.38:
        cpus, tasks = rng.choice((4, 8)), rng.choice((20, 40, 60))
    else:
        cpus = rng.choice((4, 8, 16, 16, 24, 32, 48))
    hours = rng.choice((0.25, 0.5, 1) if tasks > 1 else (0.1, 0.25, 1, 2, 4, 8, 12, 24))
    name = "sweep" if tasks > 1 else rng.choice(_NAMES[account])
    queue = "gpu" if gpus else "batch"
    return Request(user, account, name, queue, nodes, cpus, gpus, int(hours * 3600), tasks)
