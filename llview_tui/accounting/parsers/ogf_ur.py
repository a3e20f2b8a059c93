"""OGF usage records: version 1.0, the earlier draft, EMI's CAR, or with no namespace."""

import re
from collections.abc import Iterator

from llview_tui.accounting.parsers.base import Log, Parser
from llview_tui.accounting.records import Item

_START = re.compile(r"<(?:[\w.-]+:)?(?:Job)?UsageRecords?[\s/>]")


class UsageRecords(Parser):
    system = "ogf-ur"

    def recognises(self, head: str) -> bool:
        # Wide characters without a byte order mark come with zeros between them.
        return bool(_START.search(head.replace("\0", "")))

    def parse(self, log: Log) -> Iterator[Item]:
        from llview_tui.accounting.ogf.reading import read_records

        for read in read_records(log, recover=True):
            if read.record:
                yield read.record
            elif read.problem:
                log.reject(read.problem, read.line)
            else:
                log.skip("unfinished job")
