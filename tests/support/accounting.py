"""Stores and records for the tests of accounting."""

import contextlib
import io
from datetime import datetime
from zoneinfo import ZoneInfo

from hypothesis import strategies as st

from llview_tui.accounting.books import Books, Location, open_books
from llview_tui.accounting.loading import Origin, Tally, add_records, load_log
from llview_tui.accounting.parsers import Log, parser_named
from llview_tui.accounting.questions import JOBS, How, Question, Total
from llview_tui.accounting.records import Columns, Record
from llview_tui.accounting.settings import Files, Settings
from llview_tui.accounting.store.database import Database

UTC, LONDON = ZoneInfo("UTC"), ZoneInfo("Europe/London")


def at(text, zone=UTC):
    return int(datetime.fromisoformat(text).replace(tzinfo=zone).timestamp())


def record(number, start="2025-03-10 12:00", seconds=3600, **fields):
    started = at(start) if isinstance(start, str) else start
    usual = {"user": "ada", "project": "physics", "queue": "batch", "status": "DONE", "cpus": 1}
    times = {"submitted": started - 60, "started": started, "ended": started + int(seconds)}
    return Record(str(number), **(usual | times | {"wall_seconds": seconds} | fields))


@contextlib.contextmanager
def books_in(folder, records=(), config=None, zone=UTC):
    """The store `acct.db` in the folder. `config` is the text of its accounting.toml."""
    path = folder / "accounting.toml" if config is not None else None
    if path:
        path.write_text(config)
    with open_books(Location(folder / "acct.db", path, zone), write=True) as books:
        add_records(books, records, "test")
        yield books


@contextlib.contextmanager
def books_in_memory(records=(), zone=UTC):
    with contextlib.closing(Database(None)) as database:
        database.set_note("zone", zone.key)
        books = Books(database, Settings(Files(None), zone, None))
        add_records(books, records, "test")
        yield books


def log_of(content, name="test.log", zone=UTC):
    log = Log(name, io.BytesIO(content.encode() if isinstance(content, str) else content).read)
    log.zone, log.bad_lines = zone, []
    log.on_bad_line = log.bad_lines.append
    return log


def parsed(form, log):
    """The parser's items, with its Columns as Records."""
    items = []
    for item in parser_named(form).parse(log):
        if isinstance(item, Columns):
            rows = zip(*item.values(), strict=True)
            items += (Record(**dict(zip(item, row, strict=True))) for row in rows)
        else:
            items.append(item)
    return items


def load(books, content, **origin):
    tally = Tally()
    load_log(books, log_of(content), Origin(**origin), tally)
    return tally


def grand_totals(books):
    """Jobs, wall seconds, core seconds and users, as the samples' SOURCES.md count them."""
    wall, core, user = (books.catalog[name].expression for name in ("wall", "core_seconds", "user"))
    totals = [JOBS, Total(How.SUM, wall), Total(How.SUM, core), Total(How.DISTINCT, user)]
    return next((group.totals for group in books.totals(Question(totals))), (0, 0, 0, 0))


def sums(books, of, by="user"):
    question = Question([Total(How.SUM, books.catalog.parse(of))], [books.catalog.parse(by)])
    return {group.keys[0]: group.totals[0] for group in books.totals(question)}


def sge_line(number, start=1_741_600_000, seconds=100, slots=2, **changes):
    """A line of Grid Engine 6.2's accounting file. `changes` are by position, as in f4="name"."""
    fields = f"all.q:n1:staff:ada:run:{number}:sge:0:{start - 5}:{start}:{start + seconds}:0:0"
    fields += (
        f":{seconds}" + ":0" * 17 + f":physics:dept:NONE:{slots}:0:50.5:1:0:-q a:0.0:NONE:2048:0:0"
    )
    values = fields.split(":")
    for position, value in changes.items():
        values[int(position[1:])] = value
    return ":".join(values) + "\n"


#: Each with a moment at which its clocks change: by an hour, by half of one, at midnight, by a day.
CLOCK_CHANGES = [
    ("Europe/London", "2025-03-30 01:00"),
    ("Europe/London", "2025-10-26 01:00"),
    ("Australia/Lord_Howe", "2025-04-05 15:00"),
    ("America/Havana", "2025-11-02 05:00"),
    ("America/Sao_Paulo", "2017-10-15 03:00"),
    ("America/St_Johns", "2006-10-29 02:31"),
    ("Pacific/Apia", "2011-12-30 10:00"),
    ("Asia/Kathmandu", "2024-12-31 18:15"),
]


def moments(near):
    """Many lie on the same quarter hours, so that jobs meet the edges of periods exactly."""
    steps = st.integers(-12, 12) | st.integers(-200, 200) | st.integers(-7000, 7000)
    return st.builds(
        lambda n, off: near + n * 900 + off, steps, st.sampled_from([0, 0, 0, -1, 1, 77])
    )


@st.composite
def record_lists(draw, near, most=25):
    records = []
    for number in range(draw(st.integers(1, most))):
        start, end = draw(moments(near)), draw(moments(near))
        start, end = sorted([start, end]) if draw(st.integers(0, 9)) else (start, end)
        odd = draw(
            st.sampled_from([{}] * 6 + [{"started": None}, {"ended": None}, {"submitted": None}])
        )
        records.append(
            record(number, start, draw(st.integers(0, 10**7)) / 1000)._replace(
                **{"ended": end} | odd,
                user=draw(st.sampled_from(["ada", "bob", ""])),
                queue=draw(st.sampled_from(["batch", "gpu"])),
                cpus=draw(st.sampled_from([0, 1, 4])),
                cpu_seconds=draw(st.none() | st.integers(0, 9999)),
            )
        )
    return records
