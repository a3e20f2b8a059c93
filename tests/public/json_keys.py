"""The keys that commands print as JSON and CSV."""

import tempfile
from pathlib import Path

from llview_tui.cli import ps, why
from llview_tui.cli.acct import mine_view
from llview_tui.cli.debug.stacks import _KEYS as STACK_KEYS
from llview_tui.lml import contents
from llview_tui.lml.reader.document import read_document
from llview_tui.model.outcome import history_fields
from llview_tui.saleve.sweep.table import Table
from tests.support.command import llview, rows
from tests.support.needs import ROOT

TOUR = ROOT / "examples" / "tour.xml"
#: One of each kind in it that `lml show` prints.
SHOWN = {
    **{"chart": "forecast", "text": "news", "infobox": "about", "usagebar": "usage"},
    **{"relation": "climate", "object": "sys"},
}
#: Those whose JSON the demo can show, and their arguments.
LISTINGS = {
    **{name: name for name in ("jobs", "nodes", "queues", "free", "gpus", "timeline", "saleve ps")},
    "saleve ps ID": "saleve ps 1",
    "saleve ps ID N": "saleve ps 1 0",
    "cancel": "cancel --filter status:pending --dry-run",
}


def of_the_demo():
    return {name: rows(*words.split(), "--demo")[0] for name, words in LISTINGS.items()}


def of_configs():
    with tempfile.TemporaryDirectory() as folder:
        own = {"env": {"XDG_CONFIG_HOME": folder, "XDG_STATE_HOME": folder}}
        saved = llview("configs", "--format", "csv", **own).stdout
        offered = rows("configs", "--attributes", "--backend", "direct", **own)
    return {"configs": saved.splitlines()[0].split(","), "configs --attributes": offered[0]}


def of_accounting():
    with tempfile.TemporaryDirectory() as folder:
        store, log = ("--db", Path(folder, "store")), Path(folder, "log")
        log.write_text("JobID|User|Start|End|NCPUS|State\n1|ada|1700000000|1700000060|2|FAILED\n")
        return {
            "acct": mine_view._KEYS,
            "acct load": rows("acct", "load", log, *store)[0],
            "acct sync": rows("acct", "sync", "--log", log, "--backend", "direct", *store)[0],
            "acct report": rows("acct", "report", *store)[0],
            "acct report --jobs": rows("acct", "report", "--jobs", *store)[0],
        }


def of_lml():
    with TOUR.open("rb") as file:
        document = read_document(file)
    usage = llview("lml", "usage", TOUR, "--format", "csv").stdout
    return {
        "lml usage (CSV)": usage.splitlines()[0].split(","),
        "lml show": contents.overview(document).keys,
        **{f"lml show ({kind})": contents.content(document, id).keys for kind, id in SHOWN.items()},
    }


def json_keys():
    ended = ["cluster", *(field.json_key for field in history_fields(0))]
    declared = {
        **{"history": ended, "wait": ended},
        "why": why._KEYS,
        "ps": [column.key for column in ps._PROCESS_COLUMNS],
        "ps --steps": [column.key for column in ps._STEP_COLUMNS],
        "stacks": STACK_KEYS,
        "saleve sweep": Table(()).columns(),
    }
    printed = of_the_demo() | of_configs() | of_accounting() | of_lml()
    for command, keys in (declared | printed).items():
        yield from (f"json {command} {key}" for key in keys)
