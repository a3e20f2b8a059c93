"""What we refuse is what Slurm would refuse or never run, and nothing else."""

import itertools
import random
import re

import pytest

from llview_tui.backends.abilities.launch import Launcher
from llview_tui.launch.pipeline import config_for, launch
from tests.support.lab import SCRIPT
from tests.support.launching import HELD, asked, cluster_of, queued, route
from tests.support.slurm import wrap
from tests.support.waiting import until

CHOICES = {
    "queue": ["batch", "gpu", "gpu"],
    "nodes": [None, None, 1, 2, "1-2", 7],
    "tasks": [None, 1, 3, 17, 33, 97],
    "cpus_per_task": [None, None, 2, 9, 17],
    "memory": [None, None, "64000M", "64001M"],
    "gpus": [None, None, 1, 4, 5, 9],
}


async def checker(cluster):
    launcher = cluster.use(Launcher)
    offer = await launcher.offer()
    return offer, lambda script="true", **values: launcher.check(
        offer, config_for(script, **values)
    )


async def test_nothing_that_slurm_would_run_is_refused(slurm, job_folder):
    requests = random.Random(1).sample(list(itertools.product(*CHOICES.values())), 150)
    missed = passed = 0
    async with cluster_of() as cluster:
        _, check = await checker(cluster)
        for request in requests:
            values = dict(zip(CHOICES, request, strict=True))
            script = job_folder / "job.sh"
            script.write_text(cluster.use(Launcher).prepare(config_for("true", **values)).script)
            tried = slurm.run("sh", "-c", f"sbatch --test-only {script} 2>&1", check=False)
            # 22.05 may offer fewer CPUs than the tasks need, where they take all of the memory.
            given = re.search(r" using (\d+) processors", tried)
            needed = (values["tasks"] or 1) * (values["cpus_per_task"] or 1)
            runs = bool(given) and int(given[1]) >= needed
            assert not (runs and check(**values)), values
            passed += runs
            missed += not (runs or check(**values))
    assert passed > 10 and missed < 15


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ({"queue": "gpu", "time_limit": "12h1m"}, {"time_limit": "gpu allows at most 12h"}),
        ({"queue": "gpu,batch", "time_limit": "13h"}, {}),
        ({"queue": "gpu", "time_limit": "13h", "options": "--time-min=5"}, {}),
        ({"queue": "gpx"}, {"queue": "there is no queue gpx; there are batch, gpu"}),
        ({"gpus": 1}, {"gpus": "batch has no GPUs"}),
        ({"queue": "gpu", "gpus": 1, "gpu_kind": "v100"}, {"gpu_kind": "gpu has a100"}),
        ({"nodes": 1, "tasks": 17}, {"tasks": "1 node of batch has room for at most 16 tasks"}),
        ({"nodes": 1, "tasks": 17, "options": "-O"}, {}),
        ({"memory": "63G"}, {"memory": "the nodes of batch have at most 62.5G"}),
        ({"array": "1-100001"}, {"array": "tasks go up to 100,000"}),
        ({"array": "0-100000%4", "dependency": "afterok:1_2:3+5?singleton"}, {}),
        ({"tasks": "two"}, {"tasks": "write a whole number from 1 up"}),
        ({"options": "--hold now"}, {"options": "'now' is not an option"}),
        ({"account": "unlisted", "qos": "unlisted"}, {}),
        ({"script": "#SBATCH -pgpu -t 1-0\ntrue"}, {"time_limit": "gpu allows at most 12h"}),
    ],
)
async def test_a_problem_names_the_limit_and_its_value(slurm_lab, monkeypatch, values, problem):
    monkeypatch.setenv("SLURM_CONF", slurm_lab.variables["SLURM_CONF"])
    async with cluster_of() as cluster:
        _, check = await checker(cluster)
    assert check(**values) == problem


async def test_accounts_and_qos_bind_where_the_site_enforces_them(slurm, ssh_lab, job_folder):
    def manage(words):
        slurm.run("sacctmgr", "-i", *words.split())

    mine = "modify user labuser where account=physics set"
    conf = slurm.folder / "slurm" / "slurm.conf"
    before = conf.read_text()
    manage("add qos short MaxWall=30 MaxTRES=cpu=4 Flags=DenyOnLimit")
    try:
        manage(f"{mine} qos=normal,short MaxWall=60 MaxTRES=cpu=2")
        conf.write_text(before + "AccountingStorageEnforce=limits,qos\n")
        slurm.run(SCRIPT, "reload")
        async with cluster_of(**route(ssh_lab, True)) as cluster:
            offer, check = await checker(cluster)
            assert offer.implied({})["account"] == "physics"
            assert offer.choices("qos", {}) == {"normal": "", "short": "up to 30m, 4 CPUs"}
            for values, problem in [
                ({"qos": "short", "time_limit": "31m"}, "QoS short allows at most 30m"),
                ({"qos": "short", "tasks": 5, "time_limit": 9}, "QoS short allows at most 4 CPUs"),
                ({"qos": "short"}, "at most 30m, less than the default of batch"),
                ({"time_limit": "61m"}, "account physics allows at most 1h"),
                ({"account": "chemistry", "qos": "short"}, "account chemistry allows only normal"),
                ({"account": "biology"}, "your accounts are"),
            ]:
                assert problem in "".join(check(**values).values())
                script = job_folder / "job.sh"
                script.write_text(
                    cluster.use(Launcher).prepare(config_for("true", **values)).script
                )
                if job := slurm.run("sbatch", "--parsable", script, user="labuser", check=False):
                    await until(lambda job=job: "Limit" in asked(slurm, job.strip(), "Reason")[0])
            # The limit of a QoS stands in place of the account's.
            await launch(
                cluster, config_for("true", (), str(job_folder), qos="short", tasks=4, time_limit=9)
            )
    finally:
        slurm.cancel_all()
        manage(f"{mine} qos=normal")
        manage(f"{mine} MaxWall=-1 MaxTRES=cpu=-1")
        manage("delete qos short")
        conf.write_text(before)
        slurm.run(SCRIPT, "reload")


async def test_it_launches_without_an_accounting_database(slurm, job_folder):
    with slurm.reconfigured({}):
        async with cluster_of() as cluster:
            offer, _ = await checker(cluster)
            assert (offer.accounts, offer.remarks) == ([], ())
            config = config_for("true", (), str(job_folder), **HELD)
            assert [await launch(cluster, config)] == queued(slurm)


async def test_hidden_queues_and_nodes_do_not_block(slurm, job_folder):
    script = 'case "$*" in *nodes|*partitions) echo denied >&2; exit 1 ;; esac; exec $real "$@"'
    commands = {"scontrol": str(wrap(job_folder, "scontrol", script))}
    async with cluster_of(settings=({"commands": commands},)) as cluster:
        config = config_for("true", (), str(job_folder), queue="gpu", gpus=1, **HELD)
        assert [await launch(cluster, config)] == queued(slurm)


async def test_a_database_that_is_down_is_a_remark(slurm, job_folder):
    broken = wrap(job_folder, "sacctmgr", "echo Connection refused >&2; exit 1")
    async with cluster_of(settings=({"commands": {"sacctmgr": str(broken)}},)) as cluster:
        offer, check = await checker(cluster)
    assert "Connection refused" in offer.remarks[0]
    assert check(account="any") == {}
