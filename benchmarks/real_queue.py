"""10,000 jobs on the lab's Slurm: first rows, sort, filter, memory, idle CPU and calls.

Run as root, with the lab up. It cancels every job in the lab.
"""

import argparse
import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import race
from benchmarks.harness import PROGRAM, Targets, clean_account
from tests.support.lab import Lab

MB_PER_MIB = 1.048576
STEPS = race.parse_steps(
    [
        {"keys": ["S"], "until": "Id▼"},
        {"name": "sort", "keys": ["s"], "until": "job00020"},
        {"name": "sort", "keys": ["S"], "until": "job09980"},
        {"name": "sort", "keys": ["S"], "until": "job00020"},
        {"keys": ["/"], "until": "relax user"},
        {"name": "filter", "keys": ["job0777"], "until": "job07779"},
        {"name": "filter", "keys": ["3"], "gone": "job07779"},
        {"name": "filter", "keys": ["Backspace"], "until": "job07779"},
    ]
)


def fill_queue(lab, owner, jobs):
    if lab.run("squeue", "-h", "-o", "%u").split() == [owner or "root"] * jobs:
        return
    print(f"submitting {jobs:,} held jobs", flush=True)
    lab.cancel_all()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: lab.submit("-H", "-J", f"job{n:05}", user=owner), range(jobs)))
    # The controller lists cancelled jobs for five minutes more, which would make a longer queue.
    while len(lab.run("squeue", "-h", "-t", "all", "-o", "%i").split()) > jobs:
        time.sleep(10)


def launch(command, ready, *options, steps=()):
    args = race.build_parser().parse_args(["--ready", ready, *options, "--", *command])
    run = race.run_once(args, steps)
    if run.misses or run.exited_early:
        sys.exit(f"{command[0]} did not behave as expected: {run.misses}")
    return run


def measure(runs, idle):
    empty_app = [sys.executable, str(Path(__file__).with_name("empty_app.py"))]
    quick = ("--idle", "0", "--settle", "0.5")
    empty, ours = [], []
    for _ in range(runs):  # In turns, so that a busy spell of the machine hits both.
        empty.append(launch(empty_app, "ready", "--baseline", "squeue", *quick))
        ours.append(launch([PROGRAM], r"job0\d{4}", *quick, steps=STEPS))
    resting = launch([PROGRAM], r"job0\d{4}", "--idle", str(idle))
    targets = Targets()
    paint = statistics.median(run.first_rows_s for run in empty)
    squeue = statistics.median(run.baseline_s for run in empty)
    rows = statistics.median(run.first_rows_s for run in ours)
    targets.note("empty Textual app, first paint", paint, "s")
    targets.note("bare squeue", squeue, "s")
    targets.note("first rows", rows, "s")
    targets.check("first rows / (empty app + squeue)", rows / (paint + squeue), 1.5, "x")
    for name in ("sort", "filter"):
        times = [ms for run in ours for ms in run.key_ms[name]]
        targets.check(f"{name}, median", statistics.median(times), 100, "ms")
        targets.check(f"{name}, worst of {len(times)}", max(times), 100, "ms")
    targets.check("memory, median", resting.rss_mib * MB_PER_MIB, 70, "MB")
    targets.note("memory, peak with a running squeue", resting.rss_peak_mib * MB_PER_MIB, "MB")
    targets.check("idle CPU, with squeue's", resting.idle_cpu_percent, 1, "%")
    targets.check("scheduler calls a minute", sum(resting.calls_per_minute.values()), 8, "")
    return targets.missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7, help="launches (default 7)")
    parser.add_argument("--idle", type=int, default=180, help="idle seconds (default 180)")
    parser.add_argument("--own", action="store_true", help="the viewer owns all the jobs")
    parser.add_argument("--keep", action="store_true", help="leave the jobs for the next run")
    args = parser.parse_args()
    lab = Lab()
    if reason := lab.why_unusable("slurm"):
        sys.exit(reason)
    sys.setswitchinterval(0.0005)
    try:
        fill_queue(lab, None if args.own else "labuser", 10_000)
        with clean_account():
            os.environ.update(lab.variables)
            return min(1, measure(args.runs, args.idle))
    finally:
        if not args.keep:
            lab.cancel_all()


if __name__ == "__main__":
    sys.exit(main())
