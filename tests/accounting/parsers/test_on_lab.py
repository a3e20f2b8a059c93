"""Jobs run on real schedulers, against the totals of those schedulers' own tools."""

import re
from pathlib import Path

import pytest

from llview_tui.accounting.parsers.sacct_rows import EXPORT
from tests.support.accounting import books_in_memory, grand_totals, load, sums
from tests.support.waiting import wait_for

XDMOD = (
    "jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,submit,eligible,start,end,"
    "elapsed,exitcode,state,nnodes,ncpus,reqcpus,reqmem,reqtres,alloctres,timelimit,nodelist,jobname"
)
OURS = EXPORT.split()[-1]


def test_grid_engines_file_gives_qaccts_totals(sge_lab):
    qsub = ["qsub", "-terse", "-b", "y", "-o", "/dev/null", "-j", "y"]
    wanted = [["-pe", "smp", "3", "sleep", "2"], ["-t", "1-2", "sleep", "1"], ["false"]]
    ids = [sge_lab.run(*qsub, *one, user="labuser").strip().partition(".")[0] for one in wanted]
    path = Path(sge_lab.variables["SGE_ROOT"], "default/common/accounting")

    def listed(name, *job):
        text = sge_lab.run("qacct", "-j", *job, check=False)
        return [float(one) for one in re.findall(rf"(?m)^{name} +([\d.]+)", text)]

    wait_for(lambda: [len(listed("slots", job)) for job in ids] == [1, 2, 1], timeout=120)
    wall, slots = listed("ru_wallclock"), listed("slots")
    core = sum(seconds * count for seconds, count in zip(wall, slots, strict=True))
    owners = [line.split() for line in sge_lab.run("qacct", "-o").splitlines()[2:]]
    with books_in_memory() as books:
        assert load(books, path.read_bytes()).bad == 0
        assert grand_totals(books) == (len(wall), sum(wall), core, len(owners))
        assert sums(books, "wall") == {row[0]: float(row[1]) for row in owners}
        cpu = {row[0]: float(row[4]) for row in owners}
        assert sums(books, "cpu_seconds") == pytest.approx(cpu, abs=0.001 * len(wall))
    assert core >= 8


def test_every_shape_of_export_gives_saccts_totals(slurm):
    ids = [
        slurm.submit("-n3", "-J", "a|b\nc, d", script="srun sleep 2"),
        slurm.submit("-a", "1-2", "-c2", script="sleep 1; exit 3"),
        slurm.submit("-p", "gpu", "--gres", "gpu:2", script="sleep 1", user="labuser2"),
        slurm.submit("--hold"),
    ]
    slurm.run("scancel", ids[-1])

    def sacct(*options, **variables):
        settings = [f"{name}={value}" for name, value in ({"TZ": "UTC"} | variables).items()]
        return slurm.run("env", *settings, "sacct", "-a", "-D", "-j", ",".join(ids), *options)

    def own():
        text = sacct("-XnP", "-o", "End,ElapsedRaw,CPUTimeRAW")
        return [line.split("|") for line in text.splitlines()]

    wait_for(lambda: [row[0][0].isdigit() for row in own()] == [True] * 5, timeout=120)
    totals = (5, *(sum(int(row[n]) for row in own()) for n in (1, 2)), 2)
    shapes = [
        sacct("-P", "-o", OURS, SLURM_TIME_FORMAT="%s"),
        sacct("-p", "-X", "-o", OURS),
        sacct("-P", "-o", ",".join(sorted(OURS.split(",")))),
        sacct("-P", "--delimiter=,", "-X", "-o", OURS),
        sacct("-P", "--delimiter=\t", "-o", OURS),
        sacct("-P", "-n", "-X", "-o", XDMOD),
        sacct("-P", "--delimiter=^|^", "-o", "ALL"),
    ]
    with books_in_memory() as together:
        for number, text in enumerate(shapes):
            with books_in_memory() as alone:
                assert (load(alone, text).bad, grand_totals(alone)) == (0, totals), number
            load(together, text)
        assert grand_totals(together) == totals
    assert totals[2] >= 11
