"""Finds what a scheduler would refuse or never run. What may yet run is never a problem."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from llview_tui.base.text import SHELL_NAME, plural
from llview_tui.model.launch import LaunchConfig
from llview_tui.model.offer import Limit, Offer, QosOffer, QueueOffer, Shape, amount

#: An attribute or a field of LaunchConfig, and what is wrong with it.
Problem = tuple[str, str]


def check_config(config: LaunchConfig) -> dict[str, str]:
    """What can be said without a cluster."""
    problems = {}
    if config.commands.strip() and config.script:
        problems["script"] = "give commands or a script, not both"
    for name in config.environment:
        if not SHELL_NAME.fullmatch(name):
            problems["environment"] = f"{name!r} cannot be the name of a variable"
    for name in config.modules:
        if not name or name.startswith("-"):
            problems["modules"] = f"{name!r} cannot be the name of a module"
    for name, value in (*vars(config).items(), *config.values.items()):
        texts = value.values() if isinstance(value, Mapping) else value
        if name != "values" and "\0" in "".join(texts):
            problems[name] = "it cannot hold a null character"
    return problems


def check_values(
    offer: Offer, values: Mapping[str, str], declared: Mapping[str, str] | None = None
) -> dict[str, str]:
    """`declared` is what the script asks for itself. Where we cannot read that, it is let be."""
    definitions = {one.name: one for one in offer.definitions}
    problems: dict[str, str] = {}
    request: dict[str, Any] = {}
    for name, text in {**offer.defaults, **(declared or {}), **values}.items():
        try:
            if name not in definitions:
                raise ValueError(
                    f"this system has no such attribute; it has {', '.join(definitions)}"
                )
            request[name] = definitions[name].type.parse(text)
        except ValueError as error:
            if name in values:
                problems[name] = str(error)
    for name, problem in _problems(offer, request):
        problems.setdefault(name, problem)
    return problems


def doubts(offer: Offer, values: Mapping[str, str]) -> Iterator[str]:
    """A site that does not enforce these takes a mistyped one, and charges the default."""
    for name, title in (("account", "account"), ("qos", "QoS")):
        own = offer.choices(name, values)
        if own and name not in offer.enforced and values.get(name, "").lower() not in ("", *own):
            yield f"You have no {title} {values[name]}, only {', '.join(own)}. It may be ignored."


def _problems(offer: Offer, request: dict[str, Any]) -> Iterator[Problem]:
    array, highest = request.get("array"), offer.highest_task
    if array and highest is not None and max(stop for _, stop in array.ids.spans()) > highest + 1:
        yield "array", f"tasks go up to {highest:,}" if highest >= 0 else "arrays are turned off"
    if request.get("gpu_kind") and not request.get("gpus"):
        yield "gpus", f"say how many {request['gpu_kind']}"
    accounts = offer.choices("account", {})
    if "account" in offer.enforced and request.get("account", "").lower() not in ("", *accounts):
        yield "account", f"your accounts are {', '.join(accounts)}"
    if not offer.queues:
        return
    names = request["queue"].split(",") if "queue" in request else list(offer.queues)
    if unknown := [name for name in names if name not in offer.queues]:
        yield "queue", f"there is no queue {unknown[0]}; there are {', '.join(offer.queues)}"
    else:
        # It runs if it fits any of them.
        yield from min((list(_in_queue(offer, offer.queues[n], request)) for n in names), key=len)


def _in_queue(offer: Offer, queue: QueueOffer, request: dict[str, Any]) -> Iterator[Problem]:
    if queue.closed:
        yield "queue", f"{queue.name} is {queue.closed}, and takes no jobs"
    account = offer.account_for(request.get("account", ""), queue.name)
    name = request.get("qos", account.default_qos if account else "").lower()
    if account and name and "qos" in offer.enforced and name not in account.qos:
        yield "qos", f"account {account.name} allows only {', '.join(account.qos)}"
    qos = offer.qos.get(name) or QosOffer(name=name)
    policies = (queue.policy, qos.limits) if qos.comes_first else (qos.limits, queue.policy)
    policy = {**(account.limits if account else {}), **policies[0], **policies[1]}
    own = {kind: limit for kind, limit in queue.limits.items() if kind not in qos.lifts}
    needs = _needs(request)
    for kind, limit in (*own.items(), *policy.items()):
        yield from _over(kind, limit, needs, request)
    # Where the site may choose the queue, it may choose the time too.
    if "time_limit" not in request and "queue" in offer.defaults and "time_limit" in policy:
        owner, most = policy["time_limit"]
        if (queue.default_time or 0) > most:
            less = f"less than the default of {queue.name}"
            yield "time_limit", f"{owner} allows at most {amount('time_limit', most)}, {less}"
    if queue.shapes:
        yield from _unfit(queue, request)


def _needs(request: dict[str, Any]) -> dict[str, tuple[str, float]]:
    """For each kind of limit, the attribute to blame and the least that the job would take."""
    nodes, most = _node_range(request)
    tasks, each = request.get("tasks", nodes), request.get("cpus_per_task", 1)
    blamed = "tasks" if "tasks" in request else "cpus_per_task" if each > 1 else "nodes"
    gpus, memory = request.get("gpus", 0), request.get("memory", 0)
    return {
        "time_limit": ("time_limit", request.get("time_limit", 0)),
        "nodes": ("nodes", nodes),
        "cpus": (blamed, tasks * each),
        "gpus": ("gpus", gpus),
        "memory": ("memory", memory * nodes),
        "node_cpus": (blamed, each * max(1, math.ceil(tasks / most))),
        "node_gpus": ("gpus", math.ceil(gpus / most)),
        "node_memory": ("memory", memory),
    }


def _node_range(request: dict[str, Any]) -> tuple[int, float]:
    """A job gets no more nodes than it has tasks."""
    least, most = request.get("nodes", (1, math.inf))
    tasks = request.get("tasks", math.inf)
    return min(least, tasks), min(most, tasks)


def _over(
    kind: str, limit: Limit, needs: dict[str, tuple[str, float]], request: dict[str, Any]
) -> Iterator[Problem]:
    if kind == "least_nodes":
        if "nodes" in request and request["nodes"].most < limit.value:
            yield "nodes", f"{limit.owner} wants at least {amount(kind, limit.value)}"
    # A job that asks for no time limit may be given the highest instead.
    elif limit.value < needs[kind][1] < math.inf:
        yield needs[kind][0], f"{limit.owner} allows at most {amount(kind, limit.value)}"


def _unfit(queue: QueueOffer, request: dict[str, Any]) -> Iterator[Problem]:
    """Narrows the nodes down to those that could serve, and says at which step too few are left."""
    name, shapes = queue.name, list(queue.shapes)
    each, memory, gpus = (request.get(key, 0) for key in ("cpus_per_task", "memory", "gpus"))
    which = ""
    if gpus:
        kinds = dict.fromkeys(kind for shape in shapes for kind in shape.gpu_kinds)
        if not any(shape.gpus for shape in shapes):
            yield "gpus", f"{name} has no GPUs"
            return
        if (kind := request.get("gpu_kind")) and kind not in kinds:
            yield "gpu_kind", f"{name} has {', '.join(kinds) or 'only GPUs of no named kind'}"
            return
        shapes = [one for one in shapes if one.gpus and (not kind or kind in one.gpu_kinds)]
    for attribute, wanted, index in (("cpus_per_task", each, 1), ("memory", memory, 2)):
        which = " that fit" if len(shapes) < len(queue.shapes) else ""
        sizes = [(shape.nodes, shape.cpus, shape.memory_bytes)[index] for shape in shapes]
        if wanted > max(sizes):
            size = amount("cpus" if index == 1 else "memory", max(sizes))
            yield attribute, f"the nodes of {name}{which} have at most {size}"
            return
        shapes = [shape for shape, size in zip(shapes, sizes, strict=True) if size >= wanted]
    which = " that would do" if len(shapes) < len(queue.shapes) else ""
    least, most = _node_range(request)
    count = sum(shape.nodes for shape in shapes)
    where = name if most >= count else f"{plural(int(most), 'node')} of {name}"
    has = "has" if most >= count or most == 1 else "have"
    if least > count:
        yield "nodes", f"{name} has {plural(count, 'node')}{which}"
    elif request.get("tasks", 0) > (room := _sum(shapes, most, each or 1)):
        tasks = plural(room, "task") + (f" of {each} CPUs" if each > 1 else "")
        yield "tasks", f"{where} {has} room for at most {tasks}"
    elif gpus > (room := _sum(shapes, most, None)):
        yield "gpus", f"{where} {has} at most {plural(room, 'GPU')}"


def _sum(shapes: list[Shape], nodes: float, task_cpus: int | None) -> int:
    """How many tasks of that size, or else GPUs, the best so many nodes hold."""
    total = 0
    held = [(one.cpus // task_cpus if task_cpus else one.gpus, one.nodes) for one in shapes]
    for each, count in sorted(held, reverse=True):
        taken = int(min(count, nodes))
        total, nodes = total + each * taken, nodes - taken
    return total
