"""Collects what the checks find, so that nothing is said twice or without end."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Literal, NamedTuple

from llview_tui.base.text import plural, visible
from llview_tui.lml.reader.markup import Tag, name_of

Severity = Literal["error", "warning"]

#: In place of an attribute's name: the fault is in where the element stands.
PLACE = "(place)"
#: Likewise: the fault is in which children it has.
CONTENT = "(content)"
#: Likewise: the fault is in its namespace.
XMLNS = "xmlns"
#: Enough to list each job of a small machine, and few enough to leave other faults in sight.
MOST_OF_A_KIND = 20

_LONGEST_VALUE = 60


class Finding(NamedTuple):
    tag: Tag
    #: The attribute at fault, or one of the constants above.
    about: str
    severity: Severity
    #: What follows the element's name: a format for the values. Faults of a kind share it.
    wording: str
    values: tuple[object, ...] = ()
    #: Findings with the same cure, such as declaring one object, are told as one.
    cure: Hashable = None


class Findings:
    def __init__(self) -> None:
        self._found: dict[tuple[Tag, str], Finding] = {}
        self.error_count = 0

    def add(self, finding: Finding) -> None:
        """An attribute has one fault: its first error, or else its first warning."""
        earlier = self._found.get(key := (finding.tag, finding.about))
        self.error_count += finding.severity == "error"
        if earlier is None or (earlier.severity, finding.severity) == ("warning", "error"):
            self._found[key] = finding

    def error(self, tag: Tag, about: str, wording: str, *values: object) -> None:
        self.add(Finding(tag, about, "error", wording, values))

    def warning(self, tag: Tag, about: str, wording: str, *values: object) -> None:
        self.add(Finding(tag, about, "warning", wording, values))

    def any_about_namespaces(self) -> bool:
        return any(one.about.startswith(XMLNS) for one in self._found.values())

    def faulty_tags(self) -> Iterator[Tag]:
        return (one.tag for one in self._found.values() if one.severity == "error")

    def listed(self) -> list[tuple[Tag, Severity, str]]:
        """The first few of each kind, of which the last says how many follow."""
        kinds: dict[Hashable, list[tuple[Finding, int]]] = {}
        for one, repeats in _by_cure(self._found.values()):
            kind = (name_of(one.tag).rstrip("0123456789"), one.about, one.severity, one.wording)
            kinds.setdefault(kind, []).append((one, repeats))
        listed = []
        for alike in kinds.values():
            for number, (one, repeats) in enumerate(alike[:MOST_OF_A_KIND], 1):
                more = len(alike) - number if number == MOST_OF_A_KIND else 0
                listed.append((one.tag, one.severity, _cause(one, repeats, more)))
        return listed


def quoted(text: str | None) -> str:
    """A document's value, short and printable."""
    text = text or ""
    return repr(text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "...")


def _by_cure(findings: Iterable[Finding]) -> Iterator[tuple[Finding, int]]:
    """The first finding of each cure, with the number of the others."""
    cures: dict[Hashable, list[Finding]] = {}
    for one in findings:
        cures.setdefault((one.severity, one.cure or id(one)), []).append(one)
    return ((first, len(others)) for first, *others in cures.values())


def _cause(finding: Finding, repeats: int, more: int) -> str:
    cause = f"<{name_of(finding.tag)[:_LONGEST_VALUE]}> {finding.wording.format(*finding.values)}"
    if repeats:
        cause += f" (used in {plural(repeats, 'more place')})"
    if more:
        cause += f" (and {more:,} more of this kind)"
    return visible(cause)
