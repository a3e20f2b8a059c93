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
#: sbatch complains of the second, and obeys it.
DIRECTIVE = re.compile("#SBATCH|#SLURM")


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
            return f"#SBATCH {self}"
        escaped = re.sub(r'(["\\])', r"\\\1", self.value)
        return f'#SBATCH --{self.name}="{escaped}"'


def _words(line: str) -> list[str]:
    """As sbatch splits it: a backslash escapes within either quote too, and # starts a comment."""
    words, at = [""], 0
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
        if rest[0] == "--":
            return options, rest[1:]
        options += take(rest)
    return options, rest


def take(words: list[str]) -> list[Option]:
    """Removes the first word, which starts with a dash, and its value if that is the next."""
    word = words.pop(0)
    return [_long(word[2:], words)] if word.startswith("--") else [*_short(word[1:], words)]


def _long(word: str, rest: list[str]) -> Option:
    name, equals, value = word.partition("=")
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_-]*", name):
        raise ValueError(f"--{name} is not an option")
    # Any unambiguous start of a name will do.
    fitting = [known for known in _KNOWN if known.startswith(name)]
    if len(fitting) == 1 and len(name) > 1:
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
        if letter == "k" and letters[at:]:
            yield Option("no-kill", letters[at:])
            return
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
    if not (start := DIRECTIVE.match(line)) or SEPARATOR.search(line):
        return None
    try:
        return only_options(_words(line[start.end() :]))
    except ValueError:
        return None


def may_lack_value(line: str) -> bool:
    """sbatch would take the first word of the next directive for it."""
    if (found := of_line(line)) is None:
        return bool(re.search(r"\s--?[\w-]+\s*(?:#.*)?$", line))
    return bool(found) and found[-1].value is None and found[-1].name not in _FLAGS


def first_component(head: Sequence[str]) -> Sequence[str]:
    """A script's opening comments, up to where a heterogeneous job's second component starts."""
    ends = (at for at, line in enumerate(head) if DIRECTIVE.match(line) and SEPARATOR.search(line))
    return head[: next(ends, len(head))]


def of_head(head: Sequence[str]) -> list[Option]:
    return [one for line in first_component(head) for one in of_line(line) or ()]
