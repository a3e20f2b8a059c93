"""Keys during refreshes of 100,000 jobs on 10,000 nodes, against the same with 100 jobs."""

import argparse
import contextlib
import getpass
import os
import random
import re
import statistics
import sys
import time
from pathlib import Path

from benchmarks import stand_in
from benchmarks.harness import PROGRAM, Targets, clean_account, percentile
from benchmarks.terminal import Terminal, encode_key

#: As often as the program allows a refresh by key.
REFRESH_SECONDS = 2.1
TURNS = 4
PAUSES = random.Random(1)
#: For the other program to finish its refresh, which would slow the baseline.
SETTLE_SECONDS = 6
TABS = {
    "Jobs": ("1", "first-own", ("Down", "Up")),
    "Nodes": ("2", r"┃|\[", ("Right", "Left")),
}


def cursor_moved(terminal, tab):
    if tab == "Jobs":
        before = terminal.style_of("second-own")
        return lambda: terminal.style_of("second-own") != before

    def cursor():
        return [
            found.start() for line in terminal.lines()[3:] for found in re.finditer(r"[┃\[]", line)
        ]

    before = cursor()
    return lambda: cursor() not in (before, [])


def press_keys(terminal, tab, seconds):
    digit, ready, keys = TABS[tab]
    terminal.send(digit.encode())
    time.sleep(SETTLE_SECONDS)
    terminal.catch_up()
    assert terminal.wait(lambda: terminal.shows(ready), 30), "\n".join(terminal.lines())
    times, refreshed = [], 0.0
    end = time.perf_counter() + seconds
    while time.perf_counter() < end or len(times) % 2:
        if time.perf_counter() - refreshed > REFRESH_SECONDS:
            refreshed = time.perf_counter()
            terminal.send(b"r")
        time.sleep(PAUSES.uniform(0.03, 0.15))
        terminal.catch_up()
        done, sent = cursor_moved(terminal, tab), time.perf_counter()
        terminal.send(encode_key(keys[len(times) % 2]))
        arrived = terminal.wait(done, 10)
        assert arrived, "a key had no effect:\n" + "\n".join(terminal.lines())
        times.append(1000 * (arrived - sent))
    return times


def peak_megabytes(pid):
    """The kernel's high-water mark, which misses no short peak."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


@contextlib.contextmanager
def program_on(jobs, nodes):
    """Its terminal, and the file that counts its refreshes."""
    with clean_account() as folder:
        stand_in.install(folder, jobs, nodes, getpass.getuser())
        env = {**os.environ, "TERM": "xterm-256color", "COLORTERM": "truecolor"}
        with contextlib.closing(Terminal([PROGRAM], env, (160, 48))) as terminal:
            assert terminal.wait(lambda: terminal.shows("second-own"), 60), "no rows appeared"
            yield terminal, folder / "calls"


def in_turns(terminals, seconds):
    """For each, the times by tab. A machine's speed drifts by half from minute to minute."""
    times = [{tab: [] for tab in TABS} for _ in terminals]
    for tab in TABS:
        for _ in range(TURNS):
            for terminal, own in zip(terminals, times, strict=True):
                own[tab] += press_keys(terminal, tab, seconds / TURNS)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60, help="of keys on each tab (default 60)")
    seconds = parser.parse_args().seconds
    sys.setswitchinterval(0.0005)
    with program_on(100, 64) as (baseline, _), program_on(100_000, 10_000) as (terminal, calls):
        small, large = in_turns((baseline, terminal), seconds)
        # Garbage is collected in the pauses between turns, so memory needs a run without any.
        for tab in TABS:
            press_keys(terminal, tab, seconds * 3 / 4)
        memory, refreshes = peak_megabytes(terminal.process.pid), len(calls.read_text().split())
    targets = Targets()
    targets.note("refreshes of 100,000 jobs", refreshes, "")
    figures = {"median": statistics.median, "95th percentile": lambda ms: percentile(ms, 95)}
    for tab in TABS:
        for name, figure in figures.items():
            few, many = figure(small[tab]), figure(large[tab])
            targets.note(f"{tab}: {name}, 100 jobs", few, "ms")
            targets.note(f"{tab}: {name}, 100,000 jobs", many, "ms")
            targets.check(f"{tab}: {name}, 100,000 / 100", many / few, 2, "x")
        targets.check(f"{tab}: 95th percentile", percentile(large[tab], 95), 25, "ms")
        targets.note(f"{tab}: worst, 100 jobs", max(small[tab]), "ms")
        targets.check(f"{tab}: worst of {len(large[tab])}", max(large[tab]), 100, "ms")
    targets.check("memory, peak", memory, 250, "MB")
    return min(1, targets.missed)


if __name__ == "__main__":
    sys.exit(main())
