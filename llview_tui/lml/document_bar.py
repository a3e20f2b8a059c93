"""The line at the top of the screen, for a document."""

from collections.abc import Mapping
from dataclasses import replace

from llview_tui.lml.document import Bar, DisplayData, Document
from llview_tui.lml.edition import Edition
from llview_tui.lml.expander import expand
from llview_tui.lml.owners import FIXED_GROUPS, NOBODY, OTHERS
from llview_tui.lml.usagebar import UsageBar, usage_bar
from llview_tui.model.status import JobStatus


def document_bar(edition: Edition) -> UsageBar:
    bar, document = usage_bar(edition.snapshot), edition.document
    if not edition.lists_jobs or _has_only_running_jobs(edition):
        bar = replace(bar, tasks=None)
    usage = _usage(document)
    if not usage or (edition.snapshot.nodes and usage.keys() == {NOBODY}):
        return bar
    busy = sum(cpus for oid, cpus in usage.items() if oid == OTHERS or oid not in FIXED_GROUPS)
    used = None if usage.keys() == {NOBODY} else busy
    return replace(
        bar, usage=usage, group_of=document.group_of, cpus=sum(usage.values()), cpus_used=used
    )


def _has_only_running_jobs(edition: Edition) -> bool:
    """Jobs that are known only from a nodedisplay say nothing of how many wait."""
    jobs = edition.snapshot.jobs.values()
    told = any(job.status is JobStatus.PENDING or job.queues for job in jobs)
    return bool(edition.document.components) and not told


def _usage(document: Document) -> Mapping[str, int]:
    for bar in document.all(Bar):
        return bar.usage
    for display in document.all(DisplayData):
        return expand(document.display(display)).usage()
    return {}
