"""Slurm's patterns for the names of files, filled in as the node that runs the script does it.

`scontrol show job` fills in only some of them, and some wrongly.
"""

import posixpath
import re
from collections.abc import Mapping

from llview_tui.model.elements import Job, JobFiles

_SYMBOL = re.compile(r"%%|%([0-9]*)([^%]?)")
_ESCAPE = re.compile(r"\\(\\?)")
_WIDEST = 10
#: What %a gives outside an array.
_NO_TASK = 4294967294

#: By letter. Numbers can be padded. None is not known yet.
Symbols = Mapping[str, int | str | None]


class UnknownSymbolError(Exception):
    """Its argument is the letter."""


def default_name(array: bool) -> str:
    return "slurm-%A_%a.out" if array else "slurm-%j.out"


def as_asked(pattern: str, folder: str) -> str:
    """Later releases show the default name with its folder, where a % is then no symbol."""
    name = pattern.removeprefix(f"{folder}/")
    return name if name in (default_name(True), default_name(False)) else pattern


def symbols_of(job: Job, number: int | None, release: tuple[int, ...]) -> Symbols:
    """All but %x and %N. `number` is the raw id of the job that runs the script."""
    task: int | None = _NO_TASK
    if job.array:
        task = next(iter(job.array.tasks)) if job.tasks == 1 else None
    symbols: dict[str, int | str | None] = {
        **{"A": int(job.family), "a": task, "j": number, "J": number},
        **{"n": 0, "t": 0, "s": "batch", "u": job.user},
    }
    if release >= (24, 5):
        symbols["b"] = None if task is None else task % 10
    if release >= (25, 11):
        symbols["r"] = job.restarts
    return symbols


def uses(files: JobFiles, letters: str) -> bool:
    patterns = (one for one in (files.stdout, files.stderr) if "\\" not in one)
    return any(found[2] in set(letters) for one in patterns for found in _SYMBOL.finditer(one))


def with_name(pattern: str, name: str) -> str:
    """The same pattern, with the job's name in place of %x."""
    if "\\" in pattern + name or name.startswith("/"):
        return pattern
    return _SYMBOL.sub(lambda one: name.replace("%", "%%") if one[2] == "x" else one[0], pattern)


def fill(pattern: str, folder: str, symbols: Symbols) -> str:
    def value(found: re.Match[str]) -> str:
        width, letter = found.groups()
        if letter is None:
            return "%"
        if letter not in symbols:
            return width[-1] + letter if width else found[0]
        if (known := symbols[letter]) is None:
            raise UnknownSymbolError(letter)
        if isinstance(known, str):
            return known
        return str(known).zfill(min(int(width[:9] or 0), _WIDEST))

    if not pattern:
        return ""
    name = _ESCAPE.sub(r"\1", pattern) if "\\" in pattern else _SYMBOL.sub(value, pattern)
    return name if pattern.startswith("/") else posixpath.join(folder, "") + name
