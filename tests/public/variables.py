"""The environment variables that the manual names and the code holds."""

import re

from llview_tui.cli.acct import remote
from llview_tui.monitor.notices import Notice, environment
from llview_tui.saleve import protocol
from tests.support.manual import PAGES, path_of
from tests.support.needs import ROOT

#: LLVIEW_TUI alone is a variable of make.
NAME = re.compile(r"\b(?!LLVIEW_TUI\b)(?:LLVIEW|GCSALEVE)_[A-Z_]+")


def variables():
    manual = "".join(path_of(page).read_text() for page in PAGES if page != "saleve/protocol.md")
    files = (path for end in ("py", "c") for path in (ROOT / "llview_tui").rglob(f"*.{end}"))
    code = "".join(path.read_text() for path in files)
    held = {*NAME.findall(code), *environment(Notice(0, "end", "", ()), "")}
    for ending in re.findall(r"\{variables\}(_[A-Z_]+)", code):
        held |= {remote._VARIABLES + ending, protocol.VARIABLES + ending}
    return (f"variable {name}" for name in held.intersection(NAME.findall(manual)))
