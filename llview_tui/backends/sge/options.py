"""Between launch attributes and the options of qsub."""

import contextlib
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from llview_tui.backends.sge import values
from llview_tui.backends.sge.gaps import covering
from llview_tui.model.attributes import AttributeDefinition
from llview_tui.model.launch import BY_NAME

_WORD = BY_NAME["queue"].type
DEFINITIONS = {
    one.name: one
    for one in (
        *(BY_NAME[name] for name in ("name", "queue", "account")),
        AttributeDefinition("project", "Project", "The project that it belongs to", _WORD),
        *(BY_NAME[name] for name in ("tasks", "cpus_per_task")),
        AttributeDefinition(
            "parallel_environment", "Parallel env", "Blank takes one that fits", _WORD
        ),
        replace(BY_NAME["memory"], description="For each task, such as 500M or 4G"),
        *(BY_NAME[name] for name in ("gpus", "time_limit")),
        replace(BY_NAME["array"], description="Such as 1-100 or 1-99:2; 1-100%4 runs 4 at once"),
        replace(BY_NAME["dependency"], description="Jobs that must end first, such as 48,49"),
        *(BY_NAME[name] for name in ("options", "stdout", "stderr")),
    )
}
_PLAIN = {"name": "-N", "queue": "-q", "account": "-A", "project": "-P"}
_READ = {
    **{option: name for name, option in _PLAIN.items()},
    **{"-o": "stdout", "-e": "stderr", "-t": "array", "-hold_jid": "dependency"},
}
#: qsub refuses these, and reports a space or a non-ASCII letter as a failure of the master.
NOT_IN_NAMES = re.compile(r"[^!-~]|[/:@\\*?]")
_KEYWORDS = ("NONE", "ALL", "TEMPLATE")
_LONGEST_NAME = 511
_ONE_HOST, _ANY_HOSTS = "$pe_slots", ("$fill_up", "$round_robin")


@dataclass(frozen=True)
class Site:
    """What the administrators have defined."""

    #: By parallel environment, its allocation rule and the queues that have it.
    environments: Mapping[str, tuple[str, frozenset[str]]] = field(default_factory=dict)
    #: As `qconf.requestable` gives them.
    resources: Mapping[str, str] = field(default_factory=dict)
    most_tasks: int | None = None

    @property
    def memory(self) -> str:
        """The resource by which the scheduler counts it, if it does."""
        counted = (one for one in values.MEMORY_RESOURCES if self.resources.get(one, "NO") != "NO")
        return next(counted, "h_vmem")

    @property
    def gpu(self) -> str | None:
        return next((one for one in ("gpu", "gpus", "ngpus") if one in self.resources), None)

    def shares(self, resource: str, slots: int) -> int:
        """By how much the scheduler multiplies a request."""
        return 1 if self.resources.get(resource) in ("JOB", "HOST") else slots

    def environment_for(self, request: Mapping[str, Any]) -> str | None:
        """One that keeps each task's CPUs on one host."""
        tasks, each = request.get("tasks", 1), request.get("cpus_per_task", 1)
        rules = [_ONE_HOST] if tasks == 1 else [*(_ANY_HOSTS if each == 1 else ()), str(each)]
        wanted = set(request["queue"].split(",")) if "queue" in request else None
        fitting = (
            name
            for rule in (*rules, _ONE_HOST)
            for name, (its_rule, queues) in self.environments.items()
            if its_rule == rule and (queues & wanted if wanted else queues)
        )
        return request.get("parallel_environment") or next(fitting, None)


def readable(texts: Mapping[str, str]) -> dict[str, Any]:
    request = {}
    for name, text in texts.items():
        with contextlib.suppress(ValueError, KeyError):
            request[name] = DEFINITIONS[name].type.parse(text)
    return request


def read(words: Sequence[str]) -> dict[str, str]:
    found, throttle = {}, ""
    for at, (option, value) in enumerate(pairwise(words)):
        # A queue may be a pattern or be tied to a host, which the offer cannot judge.
        if option in _READ and not (option == "-q" and re.search(r"[@*?\[!|]", value)):
            found[_READ[option]] = value.removeprefix(":")
        elif option == "-tc":
            throttle = f"%{value}"
        elif option == "-pe":
            found["parallel_environment"] = value
            if slots := values.count("".join(words[at + 2 : at + 3])):
                found["tasks"] = str(slots)
        elif option == "-l":
            requests = dict(one.partition("=")[::2] for one in value.split(","))
            if limit := values.seconds(requests.get("h_rt")):
                found["time_limit"] = f"{limit}s"
            if memory := values.memory_of(requests, 1):
                found["memory"] = f"{math.ceil(memory / 1024)}K"
    return found | ({"array": found["array"] + throttle} if "array" in found else {})


def slots_of(request: Mapping[str, Any]) -> int:
    return int(request.get("tasks", 1) * request.get("cpus_per_task", 1))


def write(own: Mapping[str, Any], whole: Mapping[str, Any], site: Site) -> Iterator[str]:
    """The options for the values in `own`. `whole` has the script's directives too."""
    for name, option in _PLAIN.items():
        if name in own:
            yield from (option, own[name])
    slots = slots_of(whole)
    shaped = not own.keys().isdisjoint(("tasks", "cpus_per_task", "parallel_environment"))
    needed = slots > 1 or "parallel_environment" in whole
    if shaped and needed and (environment := site.environment_for(whole)):
        yield from ("-pe", environment, str(slots))
    if own.get("time_limit", math.inf) < math.inf:
        yield from ("-l", f"h_rt={own['time_limit']}")
    if own.get("memory"):
        share = own["memory"] * whole.get("tasks", 1) / site.shares(site.memory, slots)
        yield from ("-l", f"{site.memory}={math.ceil(share / 2**20)}M")
    if own.get("gpus") and site.gpu:
        yield from ("-l", f"{site.gpu}={own['gpus'] // site.shares(site.gpu, slots)}")
    if array := own.get("array"):
        tasks = covering(array.ids)
        yield from ("-t", f"{tasks.start}-{tasks[-1]}:{tasks.step}")
        yield from ("-tc", str(array.throttle)) if array.throttle else ()
    if "dependency" in own:
        yield from ("-hold_jid", _predecessors(own["dependency"]))


def _predecessors(text: str) -> str:
    return text.removeprefix("afterany:").replace(":", ",")


def problems(
    own: Mapping[str, Any], whole: Mapping[str, Any], site: Site
) -> Iterator[tuple[str, str]]:
    for name in ("name", "account"):
        if name in own and (problem := _name_problem(own[name], name == "name")):
            yield name, problem
    slots, chosen = slots_of(whole), own.get("parallel_environment")
    if chosen and chosen not in site.environments and not re.search(r"[*?\[]", chosen):
        yield "parallel_environment", f"there are {', '.join(site.environments) or 'none'}"
    elif slots > 1 and not site.environment_for(whole):
        known = ", ".join(site.environments) or "none"
        yield "parallel_environment", f"name one for {slots} slots; there are {known}"
    if site.gpu and own.get("gpus", 0) % site.shares(site.gpu, slots):
        yield "gpus", f"this site counts them for each slot, so ask for a multiple of {slots}"
    if array := own.get("array"):
        if 0 in array.ids:
            yield "array", "tasks start at 1"
        elif site.most_tasks and len(covering(array.ids)) > site.most_tasks:
            yield "array", f"an array has at most {site.most_tasks:,} tasks"
    if not re.fullmatch("[0-9]+(,[0-9]+)*", _predecessors(own.get("dependency", "1"))):
        yield "dependency", "write ids such as 48,49; it starts once they end, however they do"
    for name in ("stdout", "stderr"):
        if re.search("[,\n]", own.get(name, "")):
            yield name, "Grid Engine takes no comma or line break in it"
        elif re.search("%[jAa].*/", own.get(name, "").replace("%%", "")):
            yield name, "%j and %a can be only in the file's name, as Grid Engine makes no folder"


def _name_problem(name: str, of_job: bool) -> str:
    if found := NOT_IN_NAMES.search(name):
        return f"Grid Engine takes no {found[0]!r} in it; use ASCII without spaces and / : @ \\ * ?"
    if of_job and name[:1].isdigit():
        return "Grid Engine takes none that starts with a digit"
    if name.upper() in _KEYWORDS:
        return f"{name} is a keyword of Grid Engine"
    return f"it has more than {_LONGEST_NAME} characters" if len(name) > _LONGEST_NAME else ""


def as_name(text: str) -> str:
    """The nearest that qsub takes."""
    name = NOT_IN_NAMES.sub("_", text)[:200]
    return f"job_{name}" if _name_problem(name, True) else name
