"""What a launch asks of the host, and whether the host allows it."""

import contextlib
import math
import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from llview_tui.backends.common.launcher import usual_name
from llview_tui.backends.direct.log import MOST_TASKS
from llview_tui.base.text import plural
from llview_tui.model.attributes import AttributeDefinition, AttributeType
from llview_tui.model.launch import BY_NAME, LaunchConfig, Tasks

#: What an array takes unless it says how many tasks run at once. This may be a login node.
_USUAL_ARRAY_CPUS = 8
_CALLS_MPIRUN = re.compile(
    r"(?<![\w.-])(mpirun|mpiexec|orterun|prterun)(?![\w-])|\$\{?MPI_?(RUN|EXEC)\b"
)
#: A # in quotes starts no comment.
_QUOTED_OR_COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*')|(?<!\S)#.*""")
#: With these, mpirun starts other ranks than were counted. A colon adds a second program.
_RANK_OPTIONS = re.compile(r"(--?(c|n|np|N|npernode|npersocket|pernode|app)(=.*)?|:)")


def _yes_or_no(text: str) -> bool:
    if (word := text.strip().lower()) not in ("yes", "no", "true", "false"):
        raise ValueError("write yes or no")
    return word in ("yes", "true")


_SWITCH = AttributeType("switch", "alpha", _yes_or_no, lambda on: "yes" if on else "no")
DEFINITIONS = (
    BY_NAME["name"],
    replace(BY_NAME["tasks"], description="How many MPI ranks"),
    *(BY_NAME[name] for name in ("cpus_per_task", "time_limit", "array", "stdout", "stderr")),
    replace(BY_NAME["options"], description="Further options of mpirun"),
    *(
        AttributeDefinition(*row, _SWITCH)
        for row in (
            ("mpirun", "Use mpirun", "yes runs the script as each rank; no runs it once"),
            ("oversubscribe", "Share CPUs", "yes allows more ranks than the host has CPUs"),
            ("hold", "Hold", "yes lets it wait until it is released"),
        )
    ),
)


class Capacity(NamedTuple):
    host: str
    #: None if the host does not tell.
    cpus: int | None
    #: local_processes; 0 is no limit.
    limit: int

    @property
    def most(self) -> int:
        return min(filter(None, (self.cpus, self.limit)), default=_USUAL_ARRAY_CPUS)


@dataclass(frozen=True)
class Request:
    tasks: int | None = None
    cpus_per_task: int | None = None
    time_limit: float = math.inf
    array: Tasks | None = None
    stdout: str = ""
    stderr: str = ""
    options: tuple[str, ...] = ()
    mpirun: bool = False
    oversubscribe: bool = False
    hold: bool = False
    name: str = ""

    @classmethod
    def of(cls, config: LaunchConfig) -> "Request":
        """Values that cannot be read are left out."""
        values: dict[str, Any] = {"name": usual_name(config)}
        for one in DEFINITIONS:
            if text := config.values.get(one.name):
                with contextlib.suppress(ValueError):
                    values[one.name] = one.type.parse(text)
        calls_it = _CALLS_MPIRUN.search(_QUOTED_OR_COMMENT.sub(r"\1", config.commands))
        values.setdefault("mpirun", "tasks" in values and not calls_it)
        values["oversubscribe"] = values.get("oversubscribe") or (
            "--oversubscribe" in values.get("options", ())
        )
        return cls(**values)

    @property
    def processes(self) -> int:
        return (self.tasks or 1) * (self.cpus_per_task or 1)

    def cpus(self, capacity: Capacity) -> int:
        """Those that each of its array's tasks counts as holding."""
        return min(self.processes, capacity.cpus or self.processes)

    def at_once(self, capacity: Capacity) -> int:
        if not self.array:
            return 1
        wanted = self.array.throttle or _USUAL_ARRAY_CPUS // self.processes
        return max(1, min(wanted, capacity.most // self.processes))

    def room(self, capacity: Capacity) -> int:
        """See `Log.room`. A single job waits for others only under a limit."""
        return max(capacity.most, self.cpus(capacity)) if self.array or capacity.limit else 0

    def problems(self, capacity: Capacity) -> dict[str, str]:
        problems = {}
        blamed = "tasks" if (self.tasks or 1) > 1 else "cpus_per_task"
        asked = f"it asks for {plural(self.processes, 'CPU')}, and"
        if 0 < capacity.limit < self.processes:
            problems[blamed] = f"{asked} local_processes under [limits] allows {capacity.limit:,}"
        elif capacity.cpus and self.processes > capacity.cpus and not self.oversubscribe:
            remedy = "; with oversubscribe=yes, ranks share them" * (blamed == "tasks")
            problems[blamed] = f"{asked} {capacity.host} has {capacity.cpus:,}{remedy}"
        if self.array and len(self.array.ids) > MOST_TASKS:
            problems["array"] = f"an array has at most {MOST_TASKS:,} tasks"
        if set(self.options) - {"--oversubscribe"} and not self.mpirun:
            problems["options"] = "they are for mpirun, which is not added to this script"
        elif option := next(filter(_RANK_OPTIONS.fullmatch, self.options), None):
            problems["options"] = f"{option} sets how many ranks there are; give that as tasks"
        return problems
