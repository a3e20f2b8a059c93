"""Reads a file as a cluster, and whatever else there is to draw in it."""

from dataclasses import replace
from typing import BinaryIO

from llview_tui.lml.document import DERIVED, Document, Text
from llview_tui.lml.edition import Edition
from llview_tui.lml.raw.snapshot import read_snapshot
from llview_tui.lml.raw.system import read_system
from llview_tui.lml.reader.document import read_document


def read_edition(file: BinaryIO, name: str, modified: float) -> Edition:
    """Raises DocumentError. `name` stands in for the machine's, if the document has none."""
    document = read_document(file, skip=DERIVED)
    system = read_system(document, name)
    taken = system.time or modified
    snapshot = read_snapshot(document, system, taken)
    if system.motd:
        motd = Text(id="motd", title="Message of the day", text=system.motd)
        document = replace(document, components=[*document.components, motd])
    if not (document.components or document.relations):
        # Its text takes several times the memory of the jobs that were made from it.
        document = Document(warnings=document.warnings)
    return Edition(
        snapshot,
        document,
        taken,
        written=taken if system.zone else modified,
        dated=bool(system.time),
        interval=system.interval,
        exported=system.exported,
        lists_jobs=system.lists_jobs or bool(snapshot.jobs),
    )
