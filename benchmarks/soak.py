"""Memory over 10,000 refreshes of a queue whose jobs come and go, as in a week of use."""

import argparse
import contextlib
import getpass
import os
import re
import statistics
import sys
import time

import psutil

from benchmarks import stand_in
from benchmarks.harness import Targets, clean_account
from benchmarks.terminal import Terminal, encode_key

#: The real program, but for its pause between polls.
HURRIED = """
from llview_tui.cli.main import main
from llview_tui.monitor.schedule import Schedule, Scope
Schedule.interval = lambda self, scope, now: 0.01 if scope is Scope.CLUSTER else 60
main()
"""
#: Through tabs, panes, dialogs and a filter, with pauses in which garbage may be collected.
KEYS = (
    *("Gg", "2", "Right", "3", "1h", "h", "?", "Escape", "/case", "Escape"),
    *("Enter", "Escape", "l", "Escape", "C-p", "Escape"),
)
KEY_SECONDS = 3
NEW = 10


def held(process):
    return process.num_fds() + process.num_threads() + len(process.children())


def newest_shown(terminal):
    return max(map(int, re.findall(r"case-(\d+)", "\n".join(terminal.lines()))), default=0)


def soak(refreshes, keep_jobs):
    """Samples of the refreshes so far, the megabytes in use, and other things held."""
    samples = []
    with clean_account() as folder:
        stand_in.install_endless(folder, jobs=300, new=NEW, nodes=64, viewer=getpass.getuser())
        if keep_jobs:
            (folder / "llview-tui").mkdir()
            (folder / "llview-tui/config.toml").write_text(f"[history]\nkeep_jobs = {keep_jobs}\n")
        env = {**os.environ, "TERM": "xterm-256color", "COLORTERM": "truecolor"}
        argv = [sys.executable, "-c", HURRIED]
        with contextlib.closing(Terminal(argv, env, (160, 48))) as terminal:
            assert terminal.wait(lambda: terminal.shows(r"case-\d"), 60), "no rows appeared"
            process, turn = psutil.Process(terminal.process.pid), 0
            while turn < refreshes:
                for key in KEYS:
                    terminal.send(encode_key(key))
                    time.sleep(KEY_SECONDS)
                    terminal.skip()
                    before, turn = turn, int((folder / "turn").read_text())
                    assert terminal.alive() and turn > before, "it has stopped refreshing"
                    samples.append((turn, process.memory_info().rss / 1e6, held(process)))
            assert terminal.wait(lambda: newest_shown(terminal) > turn * NEW, 60), "rows are stale"
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--refreshes", type=int, default=10_000, help="(default 10,000)")
    parser.add_argument("--keep-jobs", type=int, help="in the history, which otherwise grows")
    options = parser.parse_args()
    refreshes = options.refreshes
    samples, targets, fifths = soak(refreshes, options.keep_jobs), Targets(), []
    for fifth in range(5):
        last = refreshes * (fifth + 1) // 5
        some = [one for one in samples if last - refreshes // 5 < one[0] <= last]
        fifths.append([statistics.median(column) for column in zip(*some, strict=True)])
        targets.note(f"memory, median up to refresh {last:,}", fifths[-1][1], "MB")
    # The first fifth fills the caches.
    targets.check("memory, last fifth / second", fifths[-1][1] / fifths[1][1], 1.05, "x")
    targets.check(
        "files, threads and children, last fifth - second", fifths[-1][2] - fifths[1][2], 3, ""
    )
    return min(1, targets.missed)


if __name__ == "__main__":
    sys.exit(main())
