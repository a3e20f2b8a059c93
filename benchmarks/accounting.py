"""Loading Grid Engine records, and a year's report by user, through the installed command.

It needs 2 GB in the temporary folder, and 7 GB with --largest 50000000.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks import sge_log
from benchmarks.harness import PROGRAM, Targets, clean_account
from llview_tui.accounting.books import Location, open_books
from llview_tui.accounting.reports import adhoc

SMALL, MILLION = 100_000, 1_000_000
YEAR = str(sge_log.YEAR)
MOST_MB, MOST_BYTES_A_JOB = 150, 200
#: A child starts with its parent's peak, so the peak is read by a small go-between.
_MEASURE = """import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(bool(status))"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def load(store, log="-", feed=None):
    store.unlink(missing_ok=True)
    argv = [sys.executable, "-c", _MEASURE, PROGRAM, "acct", "load", log, "--db", store]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    started = time.perf_counter()
    with subprocess.Popen([*argv, "--timezone", "UTC"], **pipes) as process:
        totals = feed(process.stdin) if feed else None
        said, _ = process.communicate()
    assert process.returncode == 0
    cost = Cost(time.perf_counter() - started, *map(float, said.splitlines()[-1].split()))
    return cost, totals


def bare_loop(log):
    started, used = time.perf_counter(), time.process_time()
    with log.open() as lines:
        for line in lines:
            line.split(":")
    return Cost(time.perf_counter() - started, time.process_time() - used, 0)


def report(store, expected):
    """Seconds for the whole command, and for its question alone."""
    argv = ["acct", "report", "--by", "user", "--from", YEAR, "--to", YEAR, "--format", "json"]
    started = time.perf_counter()
    printed = subprocess.check_output([PROGRAM, *argv, "--db", store])
    whole = time.perf_counter() - started
    assert {row["user"]: row["core_seconds"] for row in json.loads(printed)} == expected
    with open_books(Location(store)) as books:
        started = time.perf_counter()
        adhoc.report(books, adhoc.Request(["user"], first=YEAR, last=YEAR))
        return whole, time.perf_counter() - started


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def a_million(folder, targets):
    log, store = folder / "accounting", folder / "million.db"
    with log.open("w") as file:
        expected = sge_log.write(file, MILLION)
    rounds = [(bare_loop(log), load(store, log)[0]) for _ in range(3)]
    bare, loading = (median(one) for one in zip(*rounds, strict=True))
    report(store, expected)
    targets.note("bare split loop", bare.seconds, "s")
    targets.note("loading 1,000,000", loading.seconds, "s")
    targets.check("loading / loop, by the clock", loading.seconds / bare.seconds, 12, "x")
    targets.check("loading / loop, CPU time", loading.cpu_seconds / bare.cpu_seconds, 12, "x")
    targets.check("peak memory", loading.megabytes, MOST_MB, "MB")
    targets.check("on disk, a job", store.stat().st_size / MILLION, MOST_BYTES_A_JOB, "bytes")
    log.unlink()
    return loading


def many(folder, count, million, targets):
    """These logs are piped in as they are made, so only the load's CPU time means anything."""
    stores = {size: folder / f"{size}.db" for size in (SMALL, count)}
    expected = {}
    for size, store in stores.items():
        cost, expected[size] = load(store, feed=lambda pipe, n=size: sge_log.write(pipe, n))
    targets.note(f"loading {count:,}, CPU time", cost.cpu_seconds, "s")
    targets.check("peak memory", cost.megabytes, MOST_MB, "MB")
    if million:
        targets.check(
            "peak memory / that of 1,000,000", cost.megabytes / million.megabytes, 1.1, "x"
        )
    targets.check("on disk, a job", stores[count].stat().st_size / count, MOST_BYTES_A_JOB, "bytes")
    rounds = [[report(stores[size], expected[size]) for size in stores] for _ in range(9)]
    for part, name in enumerate(("the command", "its question alone")):
        small, large = (statistics.median(one[n][part] for one in rounds) for n in (0, 1))
        targets.note(f"a year by user, {SMALL:,}: {name}", small, "s")
        targets.note(f"a year by user, {count:,}: {name}", large, "s")
        if not part:
            targets.check("their ratio", large / small, 2, "x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=int, default=10 * MILLION, help="0 to leave it out")
    parser.add_argument("--only-largest", action="store_true")
    options, targets = parser.parse_args(), Targets()
    with clean_account() as folder:
        million = None if options.only_largest else a_million(Path(folder), targets)
        if options.largest:
            many(Path(folder), options.largest, million, targets)
    sys.exit(bool(targets.missed))


if __name__ == "__main__":
    main()
