"""A simulated year for the demo cluster. Its store is in memory, and so leaves nothing behind."""

import math
import os
import random
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from llview_tui.accounting.balances import Balance
from llview_tui.accounting.books import Books
from llview_tui.accounting.loading import add_records
from llview_tui.accounting.periods import ALWAYS
from llview_tui.accounting.questions import How, Question, Total
from llview_tui.accounting.records import Record
from llview_tui.accounting.settings import Files, Settings
from llview_tui.accounting.store.database import Database
from llview_tui.backends.demo import workload

_DAY = 86400
_DAYS, _NODES, _REQUESTS_A_DAY = 365, 96, 120
#: Each project's part of the work, its usual CPU efficiency, and its allocation in core hours.
_PROJECTS = {
    "physics": (1.0, 0.93, 1_400_000),
    "climate": (0.85, 0.81, 1_500_000),
    "chemistry": (0.6, 0.88, 1_000_000),
    "fluids": (0.5, 0.74, 900_000),
    "genomics": (0.35, 0.46, 370_000),
    "vision": (0.3, 0.31, 550_000),
}
_WAITS = {"batch": 900, "gpu": 4500, "debug": 20}


def books(now: int) -> Books:
    """It belongs to the thread that calls this."""
    # Nothing lies below the null device, so the text that is given stands in for the file.
    files = Files(Path(os.devnull, "demo.toml"), {"demo.toml": _settings(now)})
    database, settings = Database(None), Settings(files, None, None)
    database.set_note("zone", settings.zone.key)
    made = Books(database, settings)
    add_records(made, records(now), "demo")
    return made


def _settings(now: int) -> str:
    first, last = (datetime.fromtimestamp(now + n * _DAY, UTC).date() for n in (-270, 95))
    return "".join(
        f'[[allocations]]\nproject = "{name}"\namount = {amount}\nfrom = {first}\nto = {last}\n'
        for name, (_, _, amount) in _PROJECTS.items()
    )


def fair_shares(books: Books, now: int) -> list[Balance]:
    """The classic factor, 2 ** -(usage / share), of the demo's user over the last 30 days."""
    hours, user = (books.catalog[name].expression for name in ("core_hours", "user"))
    question = Question([Total(How.SUM, hours)], [user], edges=(now - 30 * _DAY, ALWAYS.stop))
    used = {group.keys[0]: group.totals[0] for group in books.totals(question)}
    own = used.get(workload.USER, 0)
    factor = round(2 ** -(own * len(used) / (sum(used.values()) or 1)), 6)
    remark = "Your jobs of the last 30 days, against an equal share for every user."
    return [Balance(workload.USER, "core hours", None, own, fair_share=factor, remark=remark)]


def records(now: int) -> Iterator[Record]:
    """Each day is seeded by its date, so it is the same in every run."""
    today = now // _DAY
    for day in range(today - _DAYS, today + 1):
        yield from (one for one in _day(day) if one.ended and one.ended <= now)


def _day(day: int) -> Iterator[Record]:
    rng = random.Random(day)
    weekend = (day + 3) % 7 >= 5
    load = (0.5 if weekend else 1) * (1 + 0.25 * math.sin(day / 29))
    for number in range(round(_REQUESTS_A_DAY * load)):
        request = workload.make_request(rng, _NODES, earlier=2)
        place = list(_PROJECTS).index(request.account)
        # Projects work in campaigns, each at its own times.
        keen = _PROJECTS[request.account][0] * (0.75 + 0.25 * math.sin(day / 17 + 2 * place))
        if rng.random() < keen:
            yield _record(rng, f"{day % 4000 * 200 + number + 1}", day, request, load)


def _record(rng: random.Random, id: str, day: int, ask: workload.Request, load: float) -> Record:
    cpus, brief = ask.nodes * ask.cpus_per_node, ask.limit < 900 and ask.nodes <= 2
    queue = "debug" if brief and ask.queue == "batch" else ask.queue
    state = rng.choices(("COMPLETED", "FAILED", "TIMEOUT", "CANCELLED"), (86, 7, 3, 4))[0]
    part = {"COMPLETED": rng.uniform(0.35, 0.98), "TIMEOUT": 1}.get(state, rng.random() ** 3)
    wall = max(1, round(ask.limit * part))
    submitted = day * _DAY + int(rng.triangular(0, _DAY, 14 * 3600))
    started = submitted + round(_WAITS[queue] * load * ask.nodes**0.7 * rng.lognormvariate(0, 0.6))
    efficiency = min(1, max(0.02, rng.gauss(_PROJECTS[ask.account][1], 0.08)))
    memory = cpus * workload.MEMORY_PER_CPU
    return Record(
        id,
        user=ask.user,
        project=ask.account,
        queue=queue,
        status="DONE" if state == "COMPLETED" else "EXIT",
        state=state,
        name=ask.name,
        submitted=submitted,
        started=started,
        ended=started + wall,
        wall_seconds=wall,
        cpus=cpus,
        gpus=ask.nodes * ask.gpus_per_node,
        cpu_seconds=round(wall * cpus * efficiency),
        node_count=ask.nodes,
        memory_bytes=memory,
        peak_memory_bytes=round(memory * rng.uniform(0.1, 0.9)),
        time_limit_seconds=ask.limit,
        exit_code=int(state == "FAILED"),
    )
