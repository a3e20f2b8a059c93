"""What the benchmarks share: a clean account to run in, and a table of targets."""

import compileall
import contextlib
import os
import statistics
import sys
import tempfile
from pathlib import Path

import llview_tui

PROGRAM = str(Path(sys.executable).with_name("llview-tui"))


@contextlib.contextmanager
def clean_account():
    """Programs started in this block find no configuration and leave no state behind."""
    # As pip does when it installs. An editable install may never have written its bytecode.
    compileall.compile_dir(Path(llview_tui.__file__).parent, quiet=1)
    before = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="llview-bench-") as name:
        os.environ.update(
            XDG_CONFIG_HOME=name,
            XDG_STATE_HOME=name,
            LLVIEW_TUI_SITE_CONFIG=f"{name}/site.toml",
            LANG="C.UTF-8",
        )
        try:
            yield Path(name)
        finally:
            os.environ.clear()
            os.environ.update(before)


def percentile(values, share):
    return statistics.quantiles(values, n=100, method="inclusive")[share - 1]


class Targets:
    def __init__(self):
        self.missed = 0

    def note(self, what, value, unit):
        print(f"       {what:52} {value:8.2f} {unit}", flush=True)

    def check(self, what, value, most, unit):
        self.missed += value > most
        verdict = "ok" if value <= most else "MISSED"
        print(f"{verdict:6} {what:52} {value:8.2f} {unit} (at most {most:g})", flush=True)
