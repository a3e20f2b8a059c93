"""A few jobs whose figures can be worked out in one's head, and templates to run on them."""

from llview_tui.accounting.reports import templates
from llview_tui.accounting.reports.adhoc import Request
from llview_tui.accounting.reports.document import Chart, Heading, Paragraph, Table
from tests.support.accounting import at, record

CONFIG = 'policies = [{use = "classify", by = "project", table = "p.csv"}, {use = "aggregate"}]'
INSTITUTES = "project,institute\nphysics,North\nart,South\n"
BOB = {"user": "bob", "queue": "gpu"}
#: Each waited a minute, except the second. All but the last ended in March.
JOBS = [
    record(1, "2025-03-01 10:00", 3600, cpus=2, cpu_seconds=3600, charge=1.5, name="first"),
    record(
        2, "2025-03-10 23:00", 7200, cpus=4, cpu_seconds=21600, gpus=1, charge=6, **BOB
    )._replace(submitted=at("2025-03-10 21:00")),
    record(3, "2025-03-20 08:00", 1800, project="art", status="EXIT"),
    record(4, "2025-03-31 23:00", 14400, project="other", **BOB),
]
_PREFIXES = {"par": "parameter", "per": "period", "fil": "filter", "tab": "table"}
_PREFIXES |= {"cha": "chart", "ato": "atom", "fmt": "format", "mac": "macro"}
NAMESPACES = 'xmlns="http://safe.epcc.ed.ac.uk/report"' + "".join(
    f' xmlns:{prefix}="http://safe.epcc.ed.ac.uk/{name}"' for prefix, name in _PREFIXES.items()
)


def element(name, *content, **children):
    """The children have its prefix."""
    tag, prefix = name.split()[0], name.split()[0][: name.split()[0].find(":") + 1]
    inner = "".join(element(prefix + child, str(text)) for child, text in children.items())
    return f"<{name}>{''.join(content)}{inner}</{tag}>"


def period(start, end=None, **more):
    return element("per:Period", StartTime=start, **({"EndTime": end} if end else {}), **more)


MARCH, SPRING = period("2025-03"), period("2025-03", "2025-05")
COUNT = "<ato:Count/>"
IDS = "<ato:Property>JobID</ato:Property>"
BY_RUN = {"StartProperty": "StartedTimestamp", "EndProperty": "CompletedTimestamp"}


def where(*tests):
    return element("fil:Filter", *tests)


def equals(name, value):
    return element("fil:EQ", Property=name, Value=value)


def parameter(name):
    return f'<par:Parameter name="{name}"/>'


def column(kind, name, expression=None):
    return element(f"tab:{kind}", Name=name, Property=expression or name)


def document(*content):
    return f"<Report {NAMESPACES}>{''.join(content)}</Report>".encode()


def run(books, *content, restriction=None, **request):
    return templates.parse(document(*content), "t.xml").run(books, Request(**request), restriction)


def texts(report):
    return [one.text for one in report.blocks if isinstance(one, Heading | Paragraph)]


def said(books, *content, **request):
    return "|".join(texts(run(books, *content, **request)))


def cells(block):
    """With the titles first and any total last."""
    table = block.table if isinstance(block, Chart) else block
    rows = [*table.rows, *filter(None, [table.total])]
    return [[one.title for one in table.columns], *map(list, rows)]


def shown(table):
    pairs = (zip(table.columns, row, strict=True) for row in cells(table)[1:])
    return [["" if value is None else one.show(value) for one, value in row] for row in pairs]


def tables(report):
    return [one for one in report.blocks if isinstance(one, Table | Chart)]
