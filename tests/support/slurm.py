"""Slurm's own answers to compare ours with, and wrappers such as sites put before its commands."""

import contextlib
import re

from ClusterShell.NodeSet import NodeSet
from ClusterShell.RangeSet import RangeSet

from llview_tui.backends.source import Connection, Source
from tests.support.command import write_user_config
from tests.support.needs import program
from tests.support.waiting import wait_for

HOSTILE_NAMES = [
    *("yy[/data]", "zz[lr=0.1]", "a|b", "x Comment=y", "two\nlines", "\x1b[31mred\x1b]0;t\x07"),
    *("a\x1fb", "a\x1eb\x1e\nc", "a\x1db", "\x1f" * 30, " padded ", "(null)", "%j %s", "計算"),
    "x UserId=root(0) GroupId=root(0) JobState=FAILED",
    "x\n   UserId=root(0) GroupId=root(0)\n\nJobId=1 JobName=y",
    "long" * 200,
]


def table(lab, *argv):
    """The output of squeue or sinfo with a format whose fields are joined by |."""
    return [line.split("|") for line in lab.run(*argv, "--noheader").splitlines()]


def hosts(text):
    return list(NodeSet(text))


def holdings(lab, job):
    """Node -> (cores, GPU indexes), from `scontrol -d`."""
    shown = lab.run("scontrol", "-d", "show", "job", job)
    held = {}
    for nodes, cores, gres in re.findall(r"(?m)^ +Nodes=(\S+) CPU_IDs=(\S+) \S+ GRES=(.*)", shown):
        gpus = re.search(r"^gpu.*\(IDX:(.*)\)", gres)
        held |= dict.fromkeys(hosts(nodes), (_numbers(cores), _numbers(gpus[1] if gpus else "")))
    return held


def _numbers(text):
    return sorted(map(int, RangeSet(text))) if text else []


def placed(detail):
    """A JobDetail in the form of `holdings`."""
    return {
        node: (list(placement.cpus), list(placement.gpus))
        for placement in detail.placements
        for node in hosts(placement.nodes)
    }


def wrap(folder, name, script):
    """A shell script in place of a command. In it, $real is the command itself."""
    path = folder / name
    path.write_text(f"#!/bin/sh\nreal={program(name)}\n{script}\n")
    path.chmod(0o755)
    return path


@contextlib.asynccontextmanager
async def connected(**source):
    connection = Connection(Source(**source))
    try:
        yield connection
    finally:
        await connection.close()


@contextlib.asynccontextmanager
async def opened(**source):
    async with connected(**source) as connection:
        yield (await connection.open()).backend


def tasks_by_state(lab, array):
    """State -> task numbers, from squeue's one line for each."""
    found = {}
    for task, state in table(lab, "squeue", "-r", "-t", "all", "-j", array, "-o", "%K|%T"):
        found.setdefault(state, set()).update([int(task)] if task.isdigit() else [])
    return found


def accounted(lab, job, *fields):
    """sacct's lines for a job and its steps, once it has the job's end."""
    argv = ("sacct", "-P", "--noconvert", "-j", job, "-o", ",".join((*fields, "End")))
    wait_for(lambda: (rows := table(lab, *argv)) and all(row[-1] != "Unknown" for row in rows))
    return [row[:-1] for row in table(lab, *argv)]


def forgetful_squeue(folder, home):
    """While the returned file exists, squeue leaves out finished jobs, as after MinJobAge."""
    switch = folder / "forget"
    script = f"""[ -e {switch} ] || exec $real "$@"
for one; do shift; case $one in --states=*) ;; *) set -- "$@" "$one" ;; esac; done
exec $real --states=PD,R,S,CG "$@"
"""
    write_user_config(home, f'[commands]\nsqueue = "{wrap(folder, "squeue", script)}"')
    return switch
