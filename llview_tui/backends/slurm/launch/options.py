"""sbatch's options, as a command line and as #SBATCH lines give them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_SHORT_WITH_VALUE = {
    **{"a": "array", "A": "account", "b": "begin", "B": "extra-node-info", "c": "cpus-per-task"},
    **{"C": "constraint", "d": "dependency", "D": "chdir", "e": "error", "F": "nodefile"},
    **{"G": "gpus", "i": "input", "J": "job-name", "L": "licenses", "m": "distribution"},
    **{"M": "clusters", "n": "ntasks", "N": "nodes", "o": "output", "p": "partition"},
    **{"q": "qos", "S": "core-spec", "t": "time", "w": "nodelist", "x": "exclude"},
}
_SHORT_FLAGS = {
    **{"h": "help", "H": "hold", "k": "no-kill", "O": "overcommit", "Q": "quiet"},
    **{"s": "oversubscribe", "u": "usage", "v": "verbose", "V": "version", "W": "wait"},
}
#: Those that take no value, or take one only after "=".
_FLAGS = {
    *_SHORT_FLAGS.values(),
    *("contiguous", "exclusive", "get-user-env", "ignore-pbs", "nice", "no-requeue", "parsable"),
    *("propagate", "reboot", "requeue", "spread-job", "test-only", "use-min-nodes", "stepmgr"),
    *("oom-kill-step", "consolidate-segments", "spread-segments"),
}
_KNOWN = {*_SHORT_WITH_VALUE.values(), "mem", "wrap", "comment"}
_PIECE = re.compile(r"""\\(.)|"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|([^\s"'\\#]+)""", re.ASCII)
_PLAIN = re.compile(r"[\w%+,./:=@-]+", re.ASCII)
#: sbatch takes a line that has one of these words anywhere for the start of a component.
SEPARATOR = re.compile("hetjob|packjob", re.IGNORECASE)
PREFIX = "#SBATCH"


class Option(NamedTuple):
    #: The long name, without dashes.
    name: str
    value: str | None = None

    def __str__(self) -> str:
        return f"--{self.name}" if self.value is None else f"--{self.name}={self.value}"

    @property
    def fits_a_directive(self) -> bool:
        return str(self).isprintable() and not SEPARATOR.search(str(self))

    def directive(self) -> str:
        if self.value is None or _PLAIN.fullmatch(self.value):
            return f"{PREFIX} {self}"
        escaped = re.sub(r'(["\\])', r"\\\1", self.value)
        return f'{PREFIX} --{self.name}="{escaped}"'


def directive_words(line: str) -> list[str]:
    """As sbatch splits it: a backslash escapes within either quote too, and # starts a comment."""
    words, at = [""], len(PREFIX)
    while at < len(line) and line[at] != "#":
        if piece := _PIECE.match(line, at):
            text = piece[piece.lastindex or 0]
            words[-1] += re.sub(r"\\(.)", r"\1", text) if piece.lastindex in (2, 3) else text
        elif line[at] in "\"'":
            raise ValueError("a quote is not closed")
        else:
            words.append("")
        at = piece.end() if piece else at + 1
    return [word for word in words if word]


def parse(words: Sequence[str]) -> tuple[list[Option], list[str]]:
    """The options at the start, and the words after them."""
    options, rest = list[Option](), list(words)
    while rest and rest[0].startswith("-") and rest[0] != "-":
        word = rest.pop(0)
        if word == "--":
            break
        options += [_long(word[2:], rest)] if word.startswith("--") else _short(word[1:], rest)
    return options, rest


def _long(word: str, rest: list[str]) -> Option:
    name, equals, value = word.partition("=")
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_-]*", name):
        raise ValueError(f"--{name} is not an option")
    # Any unambiguous start of a name will do. Shorter ones may be of options that we do not know.
    fitting = [known for known in _KNOWN if known.startswith(name)]
    if len(fitting) == 1 and len(name) >= 3:
        name = fitting[0]
    if equals:
        return Option(name, value)
    if rest and (name in _KNOWN or not (name in _FLAGS or rest[0].startswith("-"))):
        return Option(name, rest.pop(0))
    if name in _KNOWN:
        raise ValueError(f"--{name} needs a value")
    return Option(name)


def _short(letters: str, rest: list[str]) -> Iterable[Option]:
    for at, letter in enumerate(letters, 1):
        if letter in _SHORT_FLAGS:
            yield Option(_SHORT_FLAGS[letter])
        elif letter not in _SHORT_WITH_VALUE:
            raise ValueError(f"-{letter} is not an option of sbatch")
        elif letters[at:] or rest:
            yield Option(_SHORT_WITH_VALUE[letter], letters[at:] or rest.pop(0))
            return
        else:
            raise ValueError(f"-{letter} needs a value")


def only_options(words: Sequence[str]) -> list[Option]:
    options, rest = parse(words)
    if rest:
        raise ValueError(f"{rest[0]!r} is not an option")
    return options


def of_line(line: str) -> list[Option] | None:
    """None unless it is a directive that we can read. What is wrong is for sbatch to say."""
    if not line.startswith(PREFIX) or SEPARATOR.search(line):
        return None
    try:
        return only_options(directive_words(line))
    except ValueError:
        return None
