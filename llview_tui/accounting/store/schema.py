"""The format of an accounting store. A change is a new function at the end of MIGRATIONS.

A migration that changes `jobs` must change each table that `archives` names in the same way.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

#: "llac". It tells our files from other SQLite files, which we must never change.
APPLICATION_ID = 0x6C6C6163


def _first_format(db: "Database") -> None:
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.table("notes").create({"name": str, "value": str}, pk="name")
    db.table("sources").create({"source": str, "aggregated": int, "applied": str}, pk="source")
    db.table("places").create({"place": int, "machine": str}, pk="place")
    labels = "source machine user group project account department queue qos status state"
    labels += " dn vo fqan"
    # `parsed` is the kind that the log gave, where a policy has made this one of it; or else 0.
    columns = {"kind": int, **dict.fromkeys(labels.split(), str), "parsed": int}
    db.table("kinds").create(columns, pk="kind").create_index(list(columns)[1:], unique=True)
    # For each UTC day, the bounds of the jobs that ended on it. They stand in for indexes.
    db.table("spans").create(
        {"day": int, "first_anchor": int, "last_anchor": int, "first_submitted": int}, pk="day"
    )
    db.table("archives").create({"name": str, "first_anchor": int, "last_anchor": int}, pk="name")
    # The starts of the days in the store's own time zone, each with that of its month.
    db.table("days").create({"day": int, "month": int}, pk="day")
    db.table("provisional").create({"anchor": int, "id": str, "place": int})
    # sqlite-utils cannot make a table WITHOUT ROWID, which spares these a second copy of each key.
    # `anchor` is the start; failing that, the end or the submit time. `ended` is 0 if unknown.
    db.execute("""CREATE TABLE jobs (
        anchor INTEGER, id TEXT, place INTEGER, kind INTEGER,
        name TEXT DEFAULT '', nodes TEXT DEFAULT '',
        submitted INTEGER, started INTEGER, ended INTEGER DEFAULT 0,
        wall_ms INTEGER DEFAULT 0, cpus INTEGER DEFAULT 0, gpus INTEGER DEFAULT 0, cpu_ms INTEGER,
        node_count INTEGER, memory_bytes INTEGER, peak_memory_bytes INTEGER,
        time_limit_seconds INTEGER, exit_code INTEGER,
        stated_charge REAL, charge_millionths INTEGER DEFAULT 0, extra TEXT,
        PRIMARY KEY (anchor, id, place)) WITHOUT ROWID""")
    db.execute("""CREATE TABLE grid (
        batch_id TEXT, time INTEGER, grid_id TEXT, source TEXT, dn TEXT, vo TEXT, fqan TEXT,
        provisional INTEGER, PRIMARY KEY (batch_id, time, grid_id)) WITHOUT ROWID""")
    sums = "jobs wall_ms core_ms gpu_ms timed cpu_ms timed_core_ms waited wait_seconds"
    sums += " charge_millionths"
    for table, keys in (("daily", "start kind cpus"), ("monthly", "start kind")):
        typed = ", ".join(f"{name} INTEGER" for name in f"{keys} {sums}".split())
        key = keys.replace(" ", ", ")
        db.execute(f"CREATE TABLE {table} ({typed}, PRIMARY KEY ({key})) WITHOUT ROWID")


MIGRATIONS = (_first_format,)
