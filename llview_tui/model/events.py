"""What changed between two snapshots. Applying the events to the first gives the second."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from llview_tui.base.pacing import paced
from llview_tui.model.elements import Element, Node
from llview_tui.model.snapshot import Snapshot


class Change(StrEnum):
    ADDED = "ADDED"
    MODIFIED = "MODIFIED"
    REMOVED = "REMOVED"


class Subject(StrEnum):
    """The values are the fields of Snapshot."""

    MACHINES = "machines"
    NODES = "nodes"
    QUEUES = "queues"
    JOBS = "jobs"
    PROCESSES = "processes"


@dataclass(frozen=True)
class ElementsChanged:
    subject: Subject
    change: Change
    #: As they are now; for REMOVED, as they were last seen.
    elements: tuple[Element, ...]


@dataclass(frozen=True)
class StructureChanged:
    """Machines, nodes or queues came or went, or a node changed size: lay out views anew."""


Event = ElementsChanged | StructureChanged
Listener = Callable[[Event], None]


def diff(old: Snapshot, new: Snapshot) -> list[Event]:
    events: list[Event] = []
    for subject in Subject:
        before, after = getattr(old, subject), getattr(new, subject)
        if before is not after:
            events += _diff_elements(subject, before, after)
    if _structure_changed(old, events):
        events.append(StructureChanged())
    return events


def _diff_elements(
    subject: Subject, before: Mapping[str, Element], after: Mapping[str, Element]
) -> Iterator[ElementsChanged]:
    added, modified = [], []
    for key, element in paced(after.items()):
        earlier = before.get(key)
        if earlier is None:
            added.append(element)
        elif earlier is not element and earlier != element:
            modified.append(element)
    removed = [element for key, element in paced(before.items(), 500) if key not in after]
    changes = {Change.REMOVED: removed, Change.ADDED: added, Change.MODIFIED: modified}
    for change, elements in changes.items():
        if elements:
            yield ElementsChanged(subject, change, tuple(elements))


def _structure_changed(old: Snapshot, events: Iterable[Event]) -> bool:
    for event in events:
        if isinstance(event, StructureChanged) or event.subject in (
            Subject.JOBS,
            Subject.PROCESSES,
        ):
            continue
        if event.change is not Change.MODIFIED:
            return True
        for node in paced(event.elements):
            if isinstance(node, Node):
                was = old.nodes[node.key]
                if (was.cpus, was.gpus) != (node.cpus, node.gpus):
                    return True
    return False


def apply(snapshot: Snapshot, event: Event) -> Snapshot:
    if isinstance(event, StructureChanged):
        return snapshot
    elements = dict(getattr(snapshot, event.subject))
    for element in event.elements:
        if event.change is Change.REMOVED:
            del elements[element.key]
        else:
            elements[element.key] = element
    changed: dict[str, Any] = {event.subject.value: elements}
    return replace(snapshot, **changed)


class Listeners:
    """Who wants to hear of which events."""

    def __init__(self) -> None:
        self._entries: dict[object, tuple[Listener, Subject | None, str | None]] = {}

    def add(
        self, listener: Listener, subject: Subject | None = None, key: str | None = None
    ) -> Callable[[], object]:
        """Listen to everything, to one subject, or to one element. Call the result to stop."""
        token = object()
        self._entries[token] = (listener, subject, key)
        return lambda: self._entries.pop(token, None)

    def notify(self, events: Iterable[Event]) -> list[Exception]:
        """Returns what listeners raised: one that fails must not put the others out of step."""
        failures = []
        for event in events:
            for listener, subject, key in list(self._entries.values()):
                if wanted := _narrowed(event, subject, key):
                    try:
                        listener(wanted)
                    except Exception as failure:
                        failures.append(failure)
        return failures


def _narrowed(event: Event, subject: Subject | None, key: str | None) -> Event | None:
    if isinstance(event, StructureChanged):
        return event if subject is None and key is None else None
    if subject not in (None, event.subject):
        return None
    if key is None:
        return event
    elements = tuple(element for element in event.elements if element.key == key)
    return replace(event, elements=elements) if elements else None
