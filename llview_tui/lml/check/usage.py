"""Checks the sums in usagebars, and in the summaries of a nodedisplay."""

from collections.abc import Sequence

from llview_tui.base.errors import DocumentError
from llview_tui.lml.check.findings import Findings, quoted
from llview_tui.lml.expander import Element, Usage
from llview_tui.lml.owners import EMPTY, NOBODY
from llview_tui.lml.reader.attributes import flag, hint
from llview_tui.lml.reader.markup import Tag, child, children
from llview_tui.lml.reader.nodedisplay import read_jobs

_SUM = "(sum)"


def check_bars(root: Tag, machines: Sequence[Element | None], found: Findings) -> None:
    bars = list(children(root, "usagebar"))
    is_request = flag(root, "layout", False) or child(root, "request") is not None
    # With several of either, nothing says which bar is for which machine.
    machine = machines[0] if len(machines) == len(bars) == 1 else None
    for bar in bars:
        jobs, total = _jobs(bar), hint(bar, "cpucount")
        if jobs is None or total is None or (is_request and not jobs):
            continue
        if (counted := sum(jobs.values())) != total:
            wording = "has cpucount={}, but its jobs add up to {}; with 'empty' they must match"
            found.error(bar, _SUM, wording, total, counted)
        elif machine and machine.size != total:
            wording = "has cpucount={}, but the nodedisplay has {} leaves"
            found.warning(bar, _SUM, wording, total, machine.size)
        elif machine:
            check_agreement(bar, jobs, machine.usage(), "the nodedisplay", found)


def checked_summary(usage: Tag, sizes: Sequence[int], found: Findings) -> Usage | None:
    """Its jobs, if they are sound. `cpucount` may be the whole or, from LML_da, the busy part."""
    jobs, total = _jobs(usage), hint(usage, "cpucount")
    if jobs is None or total is None:
        return None
    counted = sum(jobs.values())
    if sizes and max(total, counted) > min(sizes):
        wording = "counts {} CPUs, but the scheme gives its element only {}"
        found.error(usage, _SUM, wording, max(total, counted), min(sizes))
    elif counted - jobs.get(EMPTY, 0) > total:
        found.error(usage, _SUM, "has cpucount={}, but its jobs add up to {}", total, counted)
    else:
        return jobs
    return None


def check_agreement(tag: Tag, told: Usage, tree: Usage, where: str, found: Findings) -> None:
    """Idle CPUs follow from the others, and a summary may leave them out."""
    for oid in {**told, **tree}:
        if oid not in (EMPTY, NOBODY) and told.get(oid, 0) != tree.get(oid, 0):
            wording = "counts {} for the job {}, against {} in {}"
            found.warning(
                tag, _SUM, wording, told.get(oid, 0), quoted(oid), tree.get(oid, 0), where
            )
            return


def _jobs(tag: Tag) -> Usage | None:
    """None where a job is incomplete, which the grammar tells."""
    try:
        return read_jobs(tag)
    except DocumentError:
        return None
