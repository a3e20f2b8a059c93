"""OGF usage records: version 1.0, the earlier draft, EMI's CAR, or with no namespace."""

import re
from collections.abc import Iterator

from llview_tui.accounting.parsers.base import Log, Parser
from llview_tui.accounting.records import Item

_TITLE_LINES = 2
_START = re.compile(r"<(?:[\w.-]+:)?(?:Job)?UsageRecords?[\s/>]")


class UsageRecords(Parser):
    system = "ogf-ur"

    def recognises(self, head: str) -> bool:
        # Wide characters without a byte order mark come with zeros between them.
        head = head.replace("\0", "")
        # Further down in another log, a tag is only part of a job's name.
        first = head.lstrip().split("\n", _TITLE_LINES + 1)[: _TITLE_LINES + 1]
        return any(line.lstrip().startswith("<") for line in first) and bool(_START.search(head))

    def parse(self, log: Log) -> Iterator[Item]:
        from llview_tui.accounting.ogf.reading import read_records

        for read in read_records(log, recover=True):
            if read.record:
                yield read.record
            elif read.problem:
                log.reject(read.problem, read.line)
            else:
                log.skip("unfinished job")
