"""Launch attributes as qsub's options, and back."""

import contextlib
import math
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from llview_tui.backends.pbs import resources
from llview_tui.backends.pbs.values import clock, count, duration, size
from llview_tui.model.attributes import AttributeDefinition
from llview_tui.model.idset import IdSet
from llview_tui.model.launch import ATTRIBUTES, BY_NAME

#: Attributes' values, parsed.
Request = Mapping[str, Any]

#: Together these make a select statement, or Torque's nodes.
SHAPE = ("nodes", "tasks", "cpus_per_task", "memory", "gpus")

_WORD = BY_NAME["queue"].type
_COMMON = [one for one in ATTRIBUTES if one.name not in ("qos", "gpu_kind")]
_OPENPBS = (
    ("select", "Select", "Instead of nodes, tasks and so on: such as 2:ncpus=8:mem=4gb"),
    ("place", "Place", "How chunks are placed, such as scatter:excl"),
    ("project", "Project", "The project that it belongs to"),
)
_TORQUE = (("node_spec", "Node spec", "Instead of nodes, tasks and so on: such as 2:ppn=8:fast"),)
_PLAIN = {"N": "name", "q": "queue", "A": "account", "o": "stdout", "e": "stderr"}
#: By whether it is Torque, the options that take no value.
_SWITCHES = {False: "fGhIVXz", True: "fhInVxXz"}
_MEBIBYTE = 1 << 20


def definitions(torque: bool) -> list[AttributeDefinition]:
    own = (AttributeDefinition(*row, _WORD) for row in (_TORQUE if torque else _OPENPBS))
    return [*_COMMON, *own]


def statement(torque: bool) -> str:
    """The attribute in which the user writes the whole request."""
    return "node_spec" if torque else "select"


def parse_values(values: Mapping[str, str], torque: bool) -> dict[str, Any]:
    """Without those that cannot be read."""
    request = {}
    for one in definitions(torque):
        if values.get(one.name):
            with contextlib.suppress(ValueError):
                request[one.name] = one.type.parse(values[one.name])
    return request


def split_options(words: Sequence[str], torque: bool) -> Iterator[tuple[str, str]]:
    """Letters with their values. A word that is no option comes with a blank letter."""
    rest = iter(words)
    for word in rest:
        if not word.startswith("-") or word.startswith("--") or word == "-":
            yield "", word
            continue
        for at, letter in enumerate(word[1:], 2):
            if letter not in _SWITCHES[torque]:
                yield letter, word[at:] or next(rest, "")
                break
            yield letter, ""


def read_options(words: Sequence[str], torque: bool) -> dict[str, str]:
    plain = _PLAIN | ({"t": "array"} if torque else {"J": "array", "P": "project"})
    values, joined = {}, False
    for letter, value in split_options(words, torque):
        if letter in plain:
            values[plain[letter]] = value
        elif letter == "j":
            joined = value == "oe"
        elif letter == "W" and value.startswith("depend="):
            values["dependency"] = value.removeprefix("depend=")
        elif letter == "l":
            for resource in value.split(","):
                values |= _read_resource(*resource.partition("=")[::2], torque)
    if joined:
        values.pop("stderr", None)
    return values


def _read_resource(name: str, value: str, torque: bool) -> dict[str, str]:
    if name == "walltime" and (seconds := duration(value)):
        return {"time_limit": f"{seconds}s"}
    if name == "place" and not torque:
        return {"place": value}
    if name != ("nodes" if torque else "select"):
        return {}
    values = {statement(torque): value}
    (many, each), *others = resources.chunks(value)
    if others:
        return values
    cpus = count(each.get("ppn" if torque else "ncpus")) or 1
    ranks = cpus if torque else count(each.get("mpiprocs")) or 1
    values |= {"nodes": str(many), "tasks": str(many * ranks)}
    values["cpus_per_task"] = str(max(1, cpus // ranks))
    if memory := size(each.get("mem")):
        values["memory"] = f"{math.ceil(memory / _MEBIBYTE)}M"
    if gpus := count(each.get("gpus" if torque else "ngpus")):
        values["gpus"] = str(many * gpus)
    return values


def shape_options(request: Request, torque: bool) -> list[str]:
    """With no number of nodes, each task is a chunk, which may go anywhere."""
    threads, gpus = request.get("cpus_per_task", 1), request.get("gpus", 0)
    tasks = request.get("tasks", request["nodes"].least if "nodes" in request else 1)
    many = min(request["nodes"].least, tasks) if "nodes" in request else tasks
    memory = math.ceil(request.get("memory", 0) / _MEBIBYTE)
    if not torque:
        select = "+".join(
            f"{alike}:ncpus={ranks * threads}:mpiprocs={ranks}:ompthreads={threads}"
            + f":mem={memory}mb" * bool(memory)
            + f":ngpus={own}" * bool(own)
            for alike, ranks, own in _spread(many, tasks, gpus)
        )
        return ["-l", f"select={select}"]
    spec = "nodes=" + "+".join(
        f"{alike}:ppn={ranks * threads}" + f":gpus={own}" * bool(own)
        for alike, ranks, own in _spread(many, tasks, gpus)
    )
    if "nodes" not in request and tasks > 1 and threads == 1 and not gpus:
        spec = f"procs={tasks}"
    # Torque's mem is that of the whole job.
    return ["-l", spec, *(("-l", f"mem={memory * many}mb") if memory else ())]


def _spread(chunks: int, tasks: int, gpus: int) -> Iterator[tuple[int, int, int]]:
    """As evenly as can be: how many chunks have so many tasks and GPUs."""
    start = 0
    for stop in sorted({tasks % chunks, gpus % chunks, chunks} - {0}):
        ranks, own = (total // chunks + (start < total % chunks) for total in (tasks, gpus))
        yield stop - start, ranks, own
        start = stop


def time_options(request: Request) -> list[str]:
    """PBS has no word for no limit."""
    limit = request.get("time_limit", math.inf)
    return ["-l", f"walltime={clock(int(limit))}"] if limit < math.inf else []


def stepped(tasks: IdSet) -> str | None:
    """As OpenPBS's -J takes them, if they are several and evenly spaced."""
    if len(tasks) < 2:
        return None
    spans, ids = list(tasks.spans()), iter(tasks)
    first, last = next(ids), spans[-1][1] - 1
    if len(spans) == 1:
        return f"{first}-{last}"
    step = next(ids) - first
    even = step > 1 and spans == [
        (one, one + 1) for one in range(first, last + 1, step)[: len(spans) + 1]
    ]
    return f"{first}-{last}:{step}" if even else None


def dependency(text: str, arrays: Container[str], torque: bool) -> str:
    """In PBS's spelling: `48[7]`, `48[]`, and Torque's own kinds for whole arrays."""
    conditions = []
    for condition in text.split(","):
        kind, *ids = condition.split(":")
        if kind == "on":
            conditions.append(condition)
            continue
        by_kind: dict[str, list[str]] = {}
        for id in ids:
            id = f"{id}[]" if id in arrays else re.sub(r"^([0-9]+)_([0-9]+)$", r"\1[\2]", id)
            own = kind
            if torque and "[]" in id and not kind.endswith("array"):
                own = f"{kind}{'start' * (kind in ('after', 'before'))}array"
            by_kind.setdefault(own, []).append(id)
        conditions += [":".join((own, *some)) for own, some in by_kind.items()] or [kind]
    return ",".join(conditions)
