"""The format of history.sqlite. A change is a new function at the end of MIGRATIONS."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database


def _first_format(db: "Database") -> None:
    clusters = db.table("clusters").create(
        {"cluster": int, "identity": str, "user": str, "asked_from": float, "asked_until": float},
        pk="cluster",
    )
    clusters.create_index(["identity", "user"], unique=True)
    db.table("routes").create({"route": str, "cluster": int, "name": str}, pk="route")
    texts = "run key id label array_id tasks het_id family name user account queues qos status"
    texts += " state reason nodes"
    numbers = "cluster serial cpus gpus memory_bytes node_count time_limit_seconds submitted"
    numbers += " started ended exit_code restarts accounted elapsed_seconds peak_memory_bytes"
    jobs = db.table("jobs").create(
        {
            **dict.fromkeys(texts.split(), str),
            **dict.fromkeys(numbers.split(), int),
            **{"cpu_seconds": float, "seen": float},
        },
        pk=("cluster", "run"),
    )
    jobs.create_index(["cluster", "family"])
    jobs.create_index(["cluster", "status"])
    db.table("files").create(
        {"cluster": int, "run": str, "folder": str, "stdout": str, "stderr": str, "family": str},
        pk=("cluster", "run"),
    )
    db.table("reruns").create(
        {"cluster": int, "family": str, "tasks": str, "successor": str, "made": float}
    )


MIGRATIONS = (_first_format,)
