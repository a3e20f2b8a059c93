"""Runs libxml2's validator, and finds out which element each of its complaints is about.

Validating a tree would tell that, but lxml then works out a path for each complaint by counting
siblings, so 100,000 faulty rows take over a minute. Validating a stream takes linear time and
tells nothing, so we follow the stream and note where it is when a complaint comes.
"""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from lxml import etree

from llview_tui.lml.reader.markup import Tag


class Complaint(NamedTuple):
    #: The element that had last begun or ended.
    near: Tag
    #: libxml2's name for this kind of complaint.
    code: str
    message: str


def complaints(text: bytes, root: Tag, validator: etree.XMLSchema) -> list[Complaint]:
    """`text` has the same elements as `root`, in the same order."""
    # Only a thread's global log hears of errors as they happen, and it cannot be put back.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_listen, text, root, validator).result()


def _listen(text: bytes, root: Tag, validator: etree.XMLSchema) -> list[Complaint]:
    follower = _Follower(root)
    log = _Log(follower)
    etree.use_global_python_log(log)
    target: Any = follower
    parser = etree.XMLParser(
        schema=validator, target=target, resolve_entities=False, no_network=True, huge_tree=True
    )
    with contextlib.suppress(etree.XMLSyntaxError):
        etree.fromstring(text, parser)
    return log.complaints


class _Follower:
    """A parser target that walks the tree in step with the parser."""

    def __init__(self, root: Tag) -> None:
        self.current = root
        self._coming = root.iter()
        self._open: list[Tag] = []

    def start(self, name: str, attributes: object) -> None:
        self.current = next(self._coming)
        self._open.append(self.current)

    def end(self, name: str) -> None:
        self.current = self._open.pop()

    def close(self) -> None:
        pass


class _Log(etree.PyErrorLog):
    def __init__(self, follower: _Follower) -> None:
        super().__init__()
        self._follower = follower
        self.complaints: list[Complaint] = []

    def receive(self, entry: Any) -> None:
        if entry.level >= etree.ErrorLevels.ERROR:
            self.complaints.append(
                Complaint(self._follower.current, entry.type_name, entry.message)
            )
