"""A year of a made-up cluster's Grid Engine accounting, and its totals."""

import random
from collections import Counter
from datetime import UTC, datetime
from itertools import accumulate

YEAR = 2025
USERS, PROJECTS, HOSTS = 500, 60, 800
_START = int(datetime(YEAR, 1, 1, tzinfo=UTC).timestamp())
_SECONDS = 365 * 86400
_QUEUES = ("short.q", "all.q", "long.q", "gpu.q")
_SLOTS = (1, 1, 1, 1, 1, 2, 4, 8, 16, 64)
_LONGEST = 7 * 86400


def write(file, count, seed=1):
    """Lines in the order of their ends, as qmaster writes them. Returns core-seconds by user.

    A few users run most jobs. Each has two projects, and uses any queue and any size.
    """
    rng = random.Random(seed)
    weights = list(accumulate(1 / rank for rank in range(1, USERS + 1)))
    totals = Counter()
    for number in range(count):
        (user,) = rng.choices(range(USERS), cum_weights=weights)
        project = (user + 7 * (rng.random() < 0.2)) % PROJECTS
        wall = min(int(rng.lognormvariate(6.5, 2)), _LONGEST)
        end = _START + number * _SECONDS // count
        start, slots, queue = end - wall, rng.choice(_SLOTS), rng.choice(_QUEUES)
        cpu, status = wall * slots * rng.random(), int(rng.random() < 0.08)
        memory = rng.randrange(10**7, 10**10)
        totals[f"user{user:03}"] += wall * slots
        file.write(
            f"{queue}:node{rng.randrange(HOSTS):03}.example.org:group{user % 40}:user{user:03}:"
            f"run_{rng.randrange(10**5)}.sh:{number % 9_999_999 + 1}:sge:0:"
            f"{start - int(rng.expovariate(1 / 900))}:{start}:{end}:0:{status}:{wall}:"
            f"{cpu:.6f}:0.080000:{memory // 2048}.000000:0:0:0:0:28001:0:0:0.000000:24:0:0:0:41:"
            f"549:project{project}:defaultdepartment:{'smp' if slots > 1 else 'NONE'}:{slots}:0:"
            f"{cpu:.6f}:7.335452:0.000044:-q {queue} -l h_rt=36000,h_vmem=4G:0.000000:NONE:"
            f"{memory}.000000:0:0\n"
        )
    return totals
