"""Between attribute values and sbatch's options, and from both to the script."""

import contextlib
import json
import math
import posixpath
import re
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from llview_tui.backends.slurm import options
from llview_tui.backends.slurm.options import Option
from llview_tui.base.text import visible
from llview_tui.model.job_script import JobScript
from llview_tui.model.launch import BY_NAME, LaunchConfig, split_words, unexpanded

_OPTION_OF = {
    **{"name": "job-name", "queue": "partition", "account": "account", "qos": "qos"},
    **{"nodes": "nodes", "tasks": "ntasks", "cpus_per_task": "cpus-per-task", "memory": "mem"},
    **{"gpus": "gpus", "time_limit": "time", "array": "array", "dependency": "dependency"},
    **{"stdout": "output", "stderr": "error"},
}
_ATTRIBUTE_OF = {option: name for name, option in _OPTION_OF.items()}
#: Other ways to ask for the same thing. They give way to each other.
_RIVALS = (
    {"mem", "mem-per-cpu", "mem-per-gpu"},
    {"gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket"},
    {"cpus-per-task", "cpus-per-gpu"},
    {"requeue", "no-requeue"},
)
_VARIABLES = {
    **{"array": "ARRAY_INX", "mem": "MEM_PER_NODE", "time": "TIMELIMIT"},
    **{"switches": "REQ_SWITCH", "cpu-freq": "CPU_FREQ_REQ"},
}
_PATHS = ("output", "error", "input", "chdir")
_GPU_GRES = re.compile(r"(?:gres[:/])?gpu(?::|$)")
#: With these sbatch would not answer with an id at once.
WITHOUT_ID = frozenset({"wait", "quiet"})
#: These would steer sbatch, or the shell that runs it.
_STEERING = re.compile(
    r"(?:S(?:BATCH|LURM)|LD|LC|BASH|llview)_.*|PATH|HOME|TMPDIR|TZ|IFS|ENV|(?:OLD)?PWD|SHLVL|_"
    r"|(?:SHELL|BASH)OPTS|E?UID|PPID|OPTIND|PS[0-4]|LANG(?:UAGE)?"
)
#: With this comment the text says all that is run, even what sbatch is handed besides.
_NOTE = "# Passed by llview-tui: "
#: Python and Ruby look for it on the second line.
_CODING = re.compile(r"\s*#.*coding[:=]")


def variable(option: str) -> str:
    """The one that would beat a directive."""
    return "SBATCH_" + _VARIABLES.get(option, option.upper().replace("-", "_"))


def displaced(given: Iterable[Option]) -> set[str]:
    names = {one.name for one in given}
    return names.union(*(rivals for rivals in _RIVALS if rivals & names))


def without(older: Iterable[Option], names: Collection[str]) -> list[Option]:
    kept = []
    for one in older:
        if one.name == "gres" and "gpus" in names:
            others = [part for part in (one.value or "").split(",") if not _GPU_GRES.match(part)]
            kept += [Option("gres", ",".join(others))] if others and "gres" not in names else []
        elif one.name not in names:
            kept.append(one)
    return kept


def values_of(given: Iterable[Option]) -> dict[str, str]:
    """What no attribute can hold is left among the further options."""
    values, further = dict[str, str](), list[str]()
    last: dict[object, Option] = {}
    for one in given:
        # Others may add up when they are repeated, as --mail-type does.
        key = one.name if one.name in _ATTRIBUTE_OF else one
        last.pop(key, None)
        last[key] = one
    for one in last.values():
        name, text = _ATTRIBUTE_OF.get(one.name), one.value or ""
        kind, _, text = text.rpartition(":") if name == "gpus" else ("", "", text)
        if name and text and _written(name, text) is not None and "," not in kind:
            values |= {name: text} | ({"gpu_kind": kind} if kind else {})
        else:
            further.append(str(one))
    return values | ({"options": shlex.join(further)} if further else {})


def _written(name: str, text: str) -> str | None:
    """A value as sbatch wants it; None if it cannot be read."""
    try:
        value = BY_NAME[name].type.parse(text)
    except ValueError:
        return None
    if name == "memory":
        size = math.ceil(value / (1 << 20))
        return f"{size}M" if size % 1024 else f"{size // 1024}G" if size else "0"
    if name == "time_limit":
        return "UNLIMITED" if value == math.inf else _clock(value)
    return re.sub(r"[\s\[\]]", "", text) if name == "array" else str(value)


def _clock(seconds: int) -> str:
    days, rest = divmod(seconds, 86400)
    return f"{days}-" * bool(days) + f"{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"


def further_options(config: LaunchConfig) -> list[Option]:
    with contextlib.suppress(ValueError):
        return options.only_options(split_words(config.values.get("options", "")))
    return []


class Request:
    """A configuration's values beat its further options, which beat its script's directives."""

    def __init__(self, config: LaunchConfig, home: str = "") -> None:
        """`home` stands for a leading ~ in the values and further options."""
        self.config = config
        self.script = JobScript.parse(config.commands)
        #: We speak only for the first component of a heterogeneous job.
        self._first = len(options.first_component(self.script.head))
        self.own = options.of_head(self.script.head)
        further = further_options(config)
        self.declared = values_of([*without(self.own, displaced(further)), *further])
        chosen = self._chosen()
        given = without([*chosen, *without(further, displaced(chosen))], WITHOUT_ID)
        self.given = [_from_home(one, home) for one in given]
        self._overridden = displaced(self.given) | WITHOUT_ID
        if config.folder:
            self._overridden |= {"chdir"}
        #: Every option that holds.
        self.options = [*without(self.own, self._overridden), *self.given]

    def value(self, option: str) -> str:
        return {one.name: one.value for one in self.options}.get(option) or ""

    def _chosen(self) -> list[Option]:
        values = dict(self.config.values)
        if "name" not in self.declared:
            values.setdefault("name", _name_for(self.config))
        kind = values.get("gpu_kind", self.declared.get("gpu_kind", "")).strip()
        if "gpu_kind" in values and "gpus" in self.declared:
            values.setdefault("gpus", self.declared["gpus"])
        chosen = []
        for name, option in _OPTION_OF.items():
            if name in values and (text := _written(name, values[name])) is not None:
                chosen.append(Option(option, f"{kind}:{text}" if name == "gpus" and kind else text))
        return chosen

    def passes_directly(self, env: Mapping[str, str]) -> bool:
        """Whether sbatch is handed the arguments and variables, which a script is otherwise given.

        One in another language than the shell's would have to be wrapped for that.
        """
        config = self.config
        if self.script.is_shell or config.modules or not (config.arguments or config.environment):
            return False
        export = self.value("export") or env.get("SBATCH_EXPORT", "ALL")
        filtered = export.upper() != "ALL" or self.value("export-file")
        lost = any(filtered or _STEERING.fullmatch(name) for name in config.environment)
        # To sbatch, a colon starts another component.
        return not (lost or ":" in config.arguments)

    def text(self, directly: bool = False) -> str:
        ours = [
            one.directive() if one.fits_a_directive else f"# As an argument: {visible(str(one))}"
            for one in self.given
        ]
        if not directly:
            return str(self._with_head(self._overridden, ours).set_up(self.config))
        note = _NOTE + json.dumps([self.config.arguments, dict(self.config.environment)])
        return str(self._with_head(self._overridden, [*ours, note]))

    def noted(self) -> LaunchConfig | None:
        """The arguments and variables with which we once submitted this text."""
        for line in self.script.head:
            with contextlib.suppress(ValueError, TypeError, AttributeError, RecursionError):
                if line.startswith(_NOTE):
                    words, variables = json.loads(line.removeprefix(_NOTE))
                    environment = {name: str(text) for name, text in variables.items()}
                    return LaunchConfig(arguments=tuple(map(str, words)), environment=environment)
        return None

    def bare(self) -> JobScript:
        """Without the directives that `options` holds."""
        return self._with_head({one.name for one in self.own}, [])

    def _with_head(self, dropped: Collection[str], added: Sequence[str]) -> JobScript:
        head: list[str] = []
        for line in self.script.head[: self._first]:
            found = options.of_line(line) or []
            kept = without(found, dropped)
            if not line.startswith(_NOTE):
                head += [line] if kept == found else [one.directive() for one in kept]
        ends = [at for at, line in enumerate(head, 1) if options.DIRECTIVE.match(line)]
        at = ends[-1] if ends else int(bool(head and _CODING.match(head[0])))
        if ends and options.may_lack_value(head[at - 1]):
            at -= 1
        head[at:at] = added
        return replace(self.script, head=(*head, *self.script.head[self._first :]))

    def hidden_variables(self, env: Mapping[str, str]) -> dict[str, str | None]:
        """Those of the user that would beat the script, or send the job to another cluster."""
        later = (options.of_line(line) or () for line in self.script.head[self._first :])
        names = displaced([*self.options, *(one for line in later for one in line)])
        hidden = {variable(name) for name in (*names, "wait", "clusters")}
        if "gpus" in names and _GPU_GRES.match(env.get("SBATCH_GRES", "")):
            hidden.add("SBATCH_GRES")
        return dict.fromkeys(sorted(hidden.intersection(env)))

    def output_folders(self) -> list[str]:
        """Before 23.02, a job whose output has no folder fails without a word."""
        folders = (posixpath.dirname(self.value(option)) for option in ("output", "error"))
        start = self.value("chdir")
        plain = (one for one in folders if one and not (set("%\\") & set(one) or unexpanded(one)))
        return [path for one in plain if not unexpanded(path := posixpath.join(start, one))]

    def warnings(self) -> list[str]:
        return [
            f"Slurm does not expand {found[0]} in --{option}={found.string}"
            + (", and no folder is made for it" if "/" in found.string[found.end() :] else "")
            for option in _PATHS
            if (found := unexpanded(self.value(option)))
        ]


def _from_home(option: Option, home: str) -> Option:
    first, slash, rest = (option.value or "").partition("/")
    if home and option.name in _PATHS and first == "~":
        return option._replace(value=home.rstrip("/") + slash + rest or "/")
    return option


def _name_for(config: LaunchConfig) -> str:
    """A script that comes on standard input would be called "sbatch"."""
    return config.name or posixpath.basename(config.script) or "job"


def defaults_from(env: Mapping[str, str]) -> dict[str, str]:
    found = (Option(name, env.get(variable(name))) for name in _ATTRIBUTE_OF if name != "job-name")
    values = values_of(one for one in found if one.value)
    values.pop("options", None)
    return values
