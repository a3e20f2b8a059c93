"""One plug-in for each format of log."""

from llview_tui.accounting.parsers.base import Log, Parser
from llview_tui.accounting.plugins import Plugins
from llview_tui.base.errors import InputError
from llview_tui.base.text import one_line

__all__ = ["PARSERS", "Log", "Parser", "detect", "parser_named"]

#: In the order in which they are tried.
PARSERS = Plugins(
    "log format",
    "llview_tui.parsers",
    {
        "ogf-ur": f"{__name__}.ogf_ur:UsageRecords",
        "sacct": f"{__name__}.sacct:Sacct",
        "sge": f"{__name__}.sge:GridEngine",
        "sge-json": f"{__name__}.sge_json:GridEngineJson",
        "pbs": f"{__name__}.pbs:Pbs",
        "jobcomp": f"{__name__}.jobcomp:JobCompletion",
        "lsf": f"{__name__}.lsf:Lsf",
        "egee": f"{__name__}.grid:Egee",
        "globus": f"{__name__}.grid:Globus",
        "swf": f"{__name__}.swf:Workload",
    },
)


def parser_named(name: str) -> Parser:
    parser: Parser = PARSERS.load(name)()
    return parser


def detect(log: Log) -> str:
    """The name of its format."""
    for name in PARSERS.names():
        if parser_named(name).recognises(log.head):
            return name
    raise InputError(
        f"{log.name} is in no format that we know: it starts with {one_line(log.head[:200], 60)!r}",
        f"The formats are: {', '.join(PARSERS.names())}.",
    )
