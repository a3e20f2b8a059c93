"""What a command line and a script asked for as output files, where nothing else remembers it."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

_SHORT_FLAGS = "hHIOQsuvVW"
#: Those that never take the next word as their value.
_LONG_FLAGS = frozenset(
    {
        *("contiguous", "exclusive", "get-user-env", "hold", "ignore-pbs", "nice", "no-kill"),
        *("no-requeue", "oom-kill-step", "overcommit", "oversubscribe", "parsable", "propagate"),
        *("quiet", "reboot", "requeue", "spread-job", "stepmgr", "use-min-nodes", "verbose"),
        *("wait", "consolidate-segments", "spread-segments"),
    }
)
_SHORT_NAMES = {"o": "output", "e": "error"}
_DIRECTIVE = re.compile(r"#(?:SBATCH|SLURM)\s(.*)")
_MOST_WORDS = 6


@dataclass
class Options:
    #: By "output" and "error".
    files: dict[str, str] = field(default_factory=dict)
    #: What else they may be. The accounting joins a command's words without quotes.
    doubtful: dict[str, list[str]] = field(default_factory=dict)
    #: The first word that is no option.
    script: str = ""


def from_command(line: str, known_texts: Sequence[str]) -> Options:
    """`known_texts` are values that may hold spaces, such as the job's name."""
    for text in known_texts:
        if " " in text:
            line = re.sub(rf"(-J ?|--job-name[= ]|--wrap[= ]){re.escape(text)}", r"\1x", line)
    return _read(list(takewhile(":".__ne__, line.split(" ")[1:])), quoted=False)


def from_script(script: str) -> Options:
    """sbatch stops reading at the first command. Only the first component runs the script."""
    words: list[str] = []
    for line in script.split("\n"):
        if found := _DIRECTIVE.match(line):
            said = _split(found[1])
            if said[:1] in (["hetjob"], ["packjob"]):
                break
            words += said
        elif line.strip() and not line.lstrip().startswith("#"):
            break
    return _read(words, quoted=True)


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text, comments=True)
    except ValueError:
        return []


def _read(words: list[str], quoted: bool) -> Options:
    options, sure = Options(), True
    while words:
        word = words.pop(0)
        if not word.startswith("-"):
            if sure and word:
                options.script, sure = word, False
            continue
        name, value = _option(word)
        if value is None:
            value = words.pop(0) if words else ""
        if name == "wrap":
            sure = sure and (quoted or value == "x")
        elif name in ("output", "error") and value:
            more = [] if quoted else [*takewhile(lambda one: one[:1] != "-", words[:_MOST_WORDS])]
            longer = [" ".join([value, *more[:count]]) for count in range(len(more) + 1)]
            options.doubtful.setdefault(name, []).extend(longer)
            if sure:
                options.files[name] = "/dev/null" if value.lower() == "none" else value
    return options


def _option(word: str) -> tuple[str, str | None]:
    """Its name, and its value unless that is the next word."""
    if word.startswith("--"):
        name, equals, value = word[2:].partition("=")
        whole = (one for one in _SHORT_NAMES.values() if len(name) > 1 and one.startswith(name))
        return next(whole, name), value if equals or name in _LONG_FLAGS else None
    rest = word[1:].lstrip(_SHORT_FLAGS)
    if rest[:1] in ("", "k"):
        return "", ""
    return _SHORT_NAMES.get(rest[0], ""), rest[1:] or None
