import shutil
from dataclasses import replace

import pytest

from llview_tui.base.errors import LlviewError
from llview_tui.launch.pipeline import config_for, launch
from llview_tui.launch.resubmit import recall, resubmit
from llview_tui.model.idset import IdSet
from tests.support.command import llview
from tests.support.launching import AWKWARD, HELD, asked, cluster_of, ended, route, script_of
from tests.support.slurm import wrap
from tests.support.waiting import until

REQUEST = (
    *("Name", "Partition", "Account", "TimeLimit", "NumTasks", "cpus-per-task", "MinMemory"),
    *("tres-per-job", "tres-per-node", "WorkDir", "StdOut", "StdErr"),
)


async def row(cluster, job):
    return (await cluster.backend.find([job], fresh=True)).items[0]


def forgetful(folder, *programs):
    """Commands that answer as they do once the job has been forgotten."""
    said = {"squeue": "echo 'error: Invalid job id specified' >&2; exit 1", "sacct": "exit 0"}
    return ({"commands": {name: str(wrap(folder, name, said[name])) for name in programs}},)


def accounted(lab, job):
    return "#!" in lab.run("sacct", "-B", "-j", job)


async def test_our_own_array_is_cut_down_and_not_built_again(slurm, job_folder, home):
    (home / "job.sh").write_text("#!/bin/sh\n#SBATCH -a 1-9%2 -t 5 -H\n: old\n")
    first = slurm.submit("--hold")
    config = config_for("", AWKWARD, str(job_folder), dependency=f"afterok:{first}", memory="9M")
    config = replace(config, script=str(home / "job.sh"), build="echo once >>built")
    async with cluster_of() as cluster:
        old = await launch(cluster, config)
        (home / "job.sh").unlink()
        job = await row(cluster, old)
        recalled = (await recall(cluster, job)).config
        assert (recalled.build, recalled.gist()) == (config.build, ": old")
        new = await resubmit(cluster, job, IdSet([3, 7, 8]))
    assert asked(slurm, new, "ArrayTaskID", "Dependency") == ["3,7-8%2", "(null)"]
    assert asked(slurm, new, *REQUEST[:-2]) == asked(slurm, old, *REQUEST[:-2])
    assert (
        script_of(slurm, new).partition("set --")[2] == script_of(slurm, old).partition("set --")[2]
    )
    assert (job_folder / "built").read_text() == "once\n"


@pytest.mark.parametrize("forgotten_by", ["sacct", "squeue"])
async def test_a_job_from_plain_sbatch_is_recalled(slurm, ssh_lab, job_folder, forgotten_by):
    script = job_folder / "job.sh"
    script.write_text('#!/bin/sh\n#SBATCH -t 7 -c 3\necho "$1 $SLURM_ARRAY_TASK_ID"\n')
    options = ["-D", job_folder, "-J", "my -n run", "-pgpu", "-A", "chemistry", "-c2", "--mem=90"]
    options += ["--gpus", "a100:1", "-a", "1-2", "-o", "o-%a", "-e", "e-%j"]
    old = slurm.run("sbatch", "--parsable", *options, script, "one", user="labuser").strip()
    await ended(slurm, old)
    await until(lambda: forgotten_by == "sacct" or accounted(slurm, old))
    script.unlink()
    script.write_text("#!/bin/sh\nchanged\n")
    (job_folder / "o-2").unlink()
    async with cluster_of(**route(ssh_lab, True)) as cluster:
        job = await row(cluster, old)
    settings = forgetful(job_folder, forgotten_by)
    async with cluster_of(**route(ssh_lab, True), settings=settings) as cluster:
        if forgotten_by == "sacct" and "job.sh one" not in slurm.run(
            "scontrol", "show", "job", old
        ):
            # Later releases keep the arguments only in the accounting.
            config, doubts = await recall(cluster, job)
            assert list(doubts) == ["arguments", "options"]
            new = await launch(
                cluster, replace(config, arguments=("one",)).with_values({"array": "2"})
            )
        elif forgotten_by == "sacct":
            config, doubts = await recall(cluster, job)
            assert list(doubts) == ["options"]
            new = await launch(cluster, config.with_values({"array": "2"}))
        else:
            new = await resubmit(cluster, job, IdSet([2]))
    assert await ended(slurm, new) == ["COMPLETED"]
    assert asked(slurm, new, *REQUEST) == asked(slurm, old, *REQUEST)
    assert (job_folder / "o-2").read_text() == "one 2\n"


async def test_ours_is_whole_in_the_schedulers_copy(slurm, job_folder, home):
    config = config_for(": x", AWKWARD, str(job_folder), name="a 'b'", stdout="o %j", **HELD)
    async with cluster_of() as cluster:
        old = await launch(cluster, config)
        shutil.rmtree(home / ".local")
        await until(lambda: accounted(slurm, old))
        new = await resubmit(cluster, await row(cluster, old))
    assert asked(slurm, new, *REQUEST) == asked(slurm, old, *REQUEST)
    assert (
        script_of(slurm, new).partition("set --")[2] == script_of(slurm, old).partition("set --")[2]
    )


async def test_what_sbatch_was_handed_is_recalled_too(slurm, job_folder, home):
    config = config_for("#!/usr/bin/python3\npass\n", AWKWARD, str(job_folder), **HELD)
    async with cluster_of() as cluster:
        old = await launch(cluster, replace(config, environment={"A": "b c"}))
        shutil.rmtree(home / ".local")
        await until(lambda: accounted(slurm, old))
        again, doubts = await recall(cluster, await row(cluster, old))
    assert (list(again.arguments), again.environment, doubts) == (AWKWARD, {"A": "b c"}, {})
    assert again.commands == config.commands


async def test_repeated_options_add_up_again(slurm, job_folder):
    script = job_folder / "job.sh"
    script.write_text("#!/bin/sh\n#SBATCH --mail-type=BEGIN\n#SBATCH --mail-type=FAIL -H\ntrue\n")
    old = slurm.run("sbatch", "--parsable", "-D", job_folder, "--mail-type=END", script).strip()
    await until(lambda: accounted(slurm, old))
    async with cluster_of() as cluster:
        new = await resubmit(cluster, await row(cluster, old))
    for job in (old, new):
        assert "MailType=BEGIN,END,FAIL\n" in slurm.run("scontrol", "show", "job", job)


async def test_what_is_lost_or_unsure_is_refused(slurm, job_folder):
    (job_folder / "job.sh").write_text("#!/bin/sh\ntrue\n")
    spaced = slurm.run("sbatch", "--parsable", "-H", job_folder / "job.sh", "a b").strip()
    theirs = slurm.submit("--hold")
    async with cluster_of() as cluster:
        job = await row(cluster, spaced)
        with pytest.raises(LlviewError, match="does not keep the quotes"):
            await resubmit(cluster, job)
        with pytest.raises(LlviewError, match="labuser's"):
            await resubmit(cluster, await row(cluster, theirs))
    async with cluster_of(settings=forgetful(job_folder, "squeue", "sacct")) as cluster:
        with pytest.raises(LlviewError, match="is lost"):
            await resubmit(cluster, job)


async def test_a_command_line_that_is_not_on_record_is_a_doubt(slurm, job_folder):
    old = slurm.submit("-H", "--exclusive", user=None)
    async with cluster_of(settings=forgetful(job_folder, "sacct")) as cluster:
        job = await row(cluster, old)
        if "SubmitLine=" in slurm.run("scontrol", "show", "job", old):
            assert "--exclusive" in (await recall(cluster, job)).config.values["options"]
        else:
            with pytest.raises(LlviewError, match="options from it may be missing"):
                await resubmit(cluster, job)


SHAPE = "echo " + " ".join(f"$SLURM_ARRAY_TASK_{one}" for one in ("COUNT", "MIN", "MAX", "STEP"))


@pytest.mark.parametrize(
    ("array", "script"),
    [
        ("0-7:3%2", f"#!/bin/sh\nsrun sh -c '{SHAPE}'\n"),
        ("1,3,5", f"#!/usr/bin/python3\nimport os\nos.system('{SHAPE}')\n"),
        ("1,3-9:4", f"#!/bin/sh\n{SHAPE}\n"),
    ],
    ids=["srun", "python", "mixed"],
)
async def test_tasks_that_run_again_see_the_whole_array(slurm, job_folder, array, script):
    (job_folder / "job.sh").write_text(script)
    options = ("-D", job_folder, "-a", array, "-o", "%A-%a", job_folder / "job.sh")
    jobs = [slurm.run("sbatch", "--parsable", *options).strip()]
    await until(lambda: accounted(slurm, jobs[0]))
    async with cluster_of() as cluster:
        for _ in range(2):
            jobs.append(await resubmit(cluster, await row(cluster, jobs[-1]), IdSet([3])))
    for job in jobs:
        await ended(slurm, job)
    first, *others = [(job_folder / f"{job}-3").read_text() for job in jobs]
    assert first.startswith("3 ") and others == [first, first]
    assert "TASK_COUNT=3" in llview("resubmit", f"{jobs[0]}_3", "--dry-run").stdout
    assert "part of a larger array" in llview("resubmit", jobs[1], "--dry-run").stderr
    assert "TASK_COUNT=" not in llview("resubmit", jobs[1], "--array=1-9", "--dry-run").stdout


async def test_the_record_of_a_new_job_is_waited_for(slurm, job_folder):
    late = f'[ -e {job_folder}/asked ] && exec $real "$@"; touch {job_folder}/asked'
    commands = {"sacct": str(wrap(job_folder, "sacct", late))}
    async with cluster_of(settings=({"commands": commands},)) as cluster:
        job = await row(cluster, slurm.submit("-H", "--exclusive", user=None))
        config, doubts = await recall(cluster, job)
    assert ("--exclusive" in config.values["options"], doubts) == (True, {})
