"""What is typed for a new sweep, and what that makes."""

import math
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from llview_tui.base.errors import InputError, LlviewError
from llview_tui.base.text import plural
from llview_tui.model.launch import BY_NAME
from llview_tui.saleve.rounds import CLUSTER, Wishes
from llview_tui.saleve.study import check_count, command_of
from llview_tui.saleve.sweep.parameters import Rows, combined, doubts, parse_parameter, read_csv
from llview_tui.saleve.sweep.plan import Sweep

#: By name: the title, an example, and what it is for.
FIELDS = {
    "command": (
        "Command",
        "./model --size {n} {method}",
        "{NAME} stands for a parameter's value. No shell reads the command.",
    ),
    "parameters": (
        "Parameters",
        "n=1..100 method=fast,exact",
        "Lists, or ranges such as 0..1..0.25. Every combination is run.",
    ),
    "csv": ("CSV file", "none", "On this host: a row of names, then a row for each instance."),
    "target": ("Run on", "", "← → choose."),
    "queue": ("Queue", "the default", "Where the jobs wait and run."),
    "time_limit": (
        "Time limit",
        "the queue's",
        "The most that one instance takes, such as 30s or 2h.",
    ),
    "folder": ("Folder", "the current one; over SSH, the home", "Where the command runs."),
}
#: Spaces part the parameters, except in double quotes and after a comma.
_PARAMETER = re.compile(r'(?:"[^"]*"?|,\s*|[^\s"])+')
_OF_A_SHELL = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1"}

#: The fields that apply, by name.
Typed = Mapping[str, str]


class FieldError(LlviewError):
    field = ""


class Preview(NamedTuple):
    #: How many instances it makes, and the first one's command.
    summary: str = ""
    warning: str = ""
    error: FieldError | None = None


def fields_for(runner: str, has_queues: bool) -> list[str]:
    """A server decides by itself where and how instances run."""
    absent = () if runner == CLUSTER else ("queue", "time_limit") + ("folder",) * (not runner)
    absent += ("queue",) * (not has_queues)
    return [name for name in FIELDS if name not in absent]


def preview(typed: Typed) -> Preview:
    """It does not make the combinations, of which there may be a million."""
    summary = ""
    try:
        parts = _parts(typed)
        with _blaming("parameters"):
            first = combined([Rows(one.columns, one.rows[:1]) for one in parts])
            check_count(count := math.prod(len(one.rows) for one in parts))
        factors = " × ".join(f"{len(one.rows):,}" for one in parts)
        summary = plural(count, "instance") + f" ({factors})" * (len(parts) > 1)
        sweep = Sweep(command=_command(typed), parameters=first)
        with _blaming("command"):
            warnings = sweep.warnings()
        wishes(typed, "")
    except FieldError as error:
        return Preview(summary, error=error.with_traceback(None))
    if found := _OF_A_SHELL.intersection(sweep.command):
        warnings.insert(0, f"{min(found)} is passed on as it is. For a shell, write sh -c '…'.")
    warnings += [one for part in parts for one in doubts(part) if one not in warnings]
    example = shlex.join(command_of(sweep.command, first.columns, 0, first.rows[0]))
    return Preview(f"{summary}. The first: {example}", " ".join(warnings))


def sweep_of(typed: Typed) -> Sweep:
    return Sweep(
        command=_command(typed), parameters=combined(_parts(typed)), folder=typed.get("folder", "")
    )


def wishes(typed: Typed, runner: str) -> Wishes:
    values = {name: typed[name] for name in ("queue", "time_limit") if typed.get(name)}
    with _blaming("time_limit"):
        BY_NAME["time_limit"].type.parse(values.get("time_limit", "1h"))
    return Wishes(runner=runner, values=values)


def _command(typed: Typed) -> list[str]:
    with _blaming("command"):
        if not (words := shlex.split(typed["command"])):
            raise InputError("Give the command to run")
        return words


def _parts(typed: Typed) -> list[Rows]:
    with _blaming("parameters"):
        if not (typed["parameters"] or typed["csv"]):
            raise InputError("Give parameters, or a CSV file of them")
        grid = [parse_parameter(one) for one in _PARAMETER.findall(typed["parameters"])]
    if not typed["csv"]:
        return grid
    with _blaming("csv"):
        path = Path(os.path.expanduser(typed["csv"]))  # noqa: PTH111 (never raises)
        # Reading a pipe would never end.
        if not path.is_file():
            raise InputError(f"There is no file {path}")
        with path.open("rb") as file:
            return [read_csv(file, path.name), *grid]


@contextmanager
def _blaming(field: str) -> Iterator[None]:
    try:
        yield
    except (LlviewError, ValueError, OSError) as cause:
        error = FieldError(str(getattr(cause, "strerror", None) or cause))
        error.field = field
        raise error from None
