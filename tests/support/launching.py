"""Clusters to launch on, and Slurm's own word on what was launched."""

import contextlib

from tests.support.slurm import connected
from tests.support.waiting import until

AWKWARD = ["two words", 'it\'s "so"', "$(touch pwned) `id` $HOME", "-n", "a\\b #c", "x\ny", "é計算"]
HELD = {"options": "--hold"}


def route(lab, remote, config=None, client="asyncssh"):
    """The fields of a Source."""
    if not remote:
        return {}
    return {"ssh": "lab", "ssh_config": config or lab.ssh_config, "ssh_client": client}


@contextlib.asynccontextmanager
async def cluster_of(**source):
    async with connected(**source) as connection:
        yield await connection.open()


def asked(lab, job, *fields):
    """Fields of squeue, for the job's first row."""
    columns = ",".join(f"{name}:\x1f" for name in fields)
    shown = lab.run("squeue", "-h", "-t", "all", "-j", job, "-O", columns)
    return shown.split("\x1f")[: len(fields)]


def queued(lab):
    return lab.run("squeue", "-ah", "-o", "%F").split()


def script_of(lab, job):
    return lab.run("scontrol", "write", "batch_script", job, "-")


async def ended(lab, job):
    await until(lambda: set(lab.states(job)) <= {"COMPLETED", "FAILED"}, 60)
    return lab.states(job)


def stand_in_modules(folder):
    """A MODULESHOME whose `module` knows gcc/12 and mpi/4, and notes what it loads in $LOADED."""
    (folder / "init").mkdir(parents=True)
    for shell in ("sh", "bash"):
        (folder / "init" / shell).write_text(
            """module() {
    [ "$1" = load ] || { printf '%s\\n' /opt/modules: 'gcc/12(default)' mpi/4 >&2; return; }
    shift
    for one; do case $one in gcc/12|mpi/4) ;; *) echo "no $one" >&2; return 1 ;; esac; done
    export LOADED="$*"
}
"""
        )
    return str(folder)
