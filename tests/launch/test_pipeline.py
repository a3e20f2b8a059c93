import json
import os
from dataclasses import replace

import pytest

from llview_tui.backends.abilities.launch import RefusedError
from llview_tui.base.errors import InputError, NotOfferedError
from llview_tui.launch import journal
from llview_tui.launch.pipeline import BuildError, InvalidError, config_for, launch, make_plan
from llview_tui.launch.places import available_modules
from llview_tui.model.launch import LaunchConfig
from tests.support.launching import (
    AWKWARD,
    HELD,
    asked,
    cluster_of,
    ended,
    queued,
    route,
    script_of,
    stand_in_modules,
)
from tests.support.waiting import until

REPORT = "import json, os, sys; print(json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ)]))"
SCRIPTS = {
    "bash": f"/usr/bin/python3 -c '{REPORT}' \"$@\"",
    "python": f"#!/usr/bin/python3\n#SBATCH -n 2\n{REPORT}\n",
}


@pytest.mark.parametrize(
    ("remote", "language"), [(False, "python"), (True, "python"), (True, "bash")]
)
async def test_awkward_text_reaches_the_job_as_text(slurm, ssh_lab, job_folder, remote, language):
    name, folder = '-it\'s "a" $(touch pwned) \\ #1', job_folder / "-my $(dir) 'x'"
    environment = {f"V{at}": text for at, text in enumerate(AWKWARD)}
    config = config_for(SCRIPTS[language], AWKWARD, str(folder), name=name, stdout="-l 'g/$(o) x")
    async with cluster_of(**route(ssh_lab, remote)) as cluster:
        config = replace(config, environment=environment)
        preview = (await make_plan(cluster, config)).submission.script
        assert not folder.exists()
        job = await launch(cluster, config)
    assert script_of(slurm, job) == preview
    assert await ended(slurm, job) == ["COMPLETED"]
    arguments, cwd, env = json.loads((folder / "-l 'g" / "$(o) x").read_text())
    assert (arguments, cwd, env["SLURM_JOB_NAME"]) == (AWKWARD, str(folder), name)
    assert environment.items() <= env.items()
    assert not {"LC_ALL", "SLURM_TIME_FORMAT", "SLURM_BITSTR_LEN"} & env.keys() - os.environ.keys()
    assert not [one for one in env if one.startswith("llview")]
    assert not list(job_folder.rglob("pwned"))


PYTHON = """#!/usr/bin/python3
# coding: latin-1
import os, random, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
open("ready", "w").close()
signal.sigwait([signal.SIGUSR1])
print(sys.argv[1:], os.environ["A"], len("é"), os.path.basename(sys.argv[0]))
"""


@pytest.mark.parametrize(
    ("changes", "file"),
    [
        ({}, "slurm_script"),
        ({"modules": ("gcc/12",)}, "script"),
        ({"values": {"options": "--export=TMPDIR"}}, "script"),
        ({"environment": {"A": "b", "PATH": "/usr/bin"}}, "script"),
    ],
)
async def test_a_python_script_runs_as_under_plain_sbatch(
    slurm, job_folder, monkeypatch, changes, file
):
    monkeypatch.setenv("MODULESHOME", stand_in_modules(job_folder / "modules"))
    monkeypatch.setenv("TMPDIR", str(job_folder))
    (job_folder / "random.py").write_text("print('a stranger')")
    config = replace(config_for(PYTHON, ["x y"], str(job_folder)), environment={"A": "b"})
    async with cluster_of() as cluster:
        job = await launch(cluster, replace(config, **changes))
    await until((job_folder / "ready").exists)
    slurm.run("scancel", "--batch", "--signal=USR1", job)
    assert await ended(slurm, job) == ["COMPLETED"]
    assert (job_folder / f"slurm-{job}.out").read_text() == f"['x y'] b 2 {file}\n"


async def test_a_pipe_is_not_waited_for(slurm, ssh_lab, job_folder, home):
    os.mkfifo(job_folder / "pipe")
    config = LaunchConfig(script="pipe", folder=str(job_folder))
    async with cluster_of(**route(ssh_lab, True)) as cluster:
        for here in (job_folder, home):
            with pytest.raises(InputError, match="it is not a file"):
                await launch(cluster, replace(config, local_folder=str(here)))


async def test_names_that_no_directive_can_carry_go_as_arguments(slurm, job_folder):
    async with cluster_of() as cluster:
        for name in ("two\nlines", "my HetJob", "\x1b[31m", " padded ", "a\\", ": x"):
            job = await launch(cluster, config_for("true", (), str(job_folder), name=name, **HELD))
            assert asked(slurm, job, "Name", "JobArrayID") == [name, job]


async def test_the_users_variables_fill_gaps_but_override_nothing(slurm, job_folder, monkeypatch):
    variables = {"PARTITION": "gpu", "TIMELIMIT": "7", "MEM_PER_CPU": "9", "WAIT": "1"}
    for name, text in (variables | {"JOB_NAME": "theirs"}).items():
        monkeypatch.setenv(f"SBATCH_{name}", text)
    script = "#!/bin/sh\n#SBATCH -J own -t 9 --mem-per-cpu=5 -H\n#SBATCH -n 3\ntrue\n"
    async with cluster_of() as cluster:
        job = await launch(cluster, config_for(script, (), str(job_folder), memory="1G", tasks=2))
        with pytest.raises(InvalidError, match="gpu allows at most 12h"):
            await launch(cluster, config_for("true", time_limit="13h"))
    fields = ("Name", "Partition", "TimeLimit", "MinMemory", "NumTasks")
    assert asked(slurm, job, *fields) == ["own", "gpu", "9:00", "1G", "2"]


async def test_modules_serve_the_build_and_the_job(slurm, job_folder, monkeypatch):
    monkeypatch.setenv("MODULESHOME", stand_in_modules(job_folder / "modules"))
    monkeypatch.setenv("BASH_FUNC_greet%%", "() {  echo hello\n}")
    config = LaunchConfig(
        commands='echo "$LOADED $(cat built) $(greet)" >ran',
        folder=str(job_folder),
        modules=("gcc/12", "mpi/4"),
        environment={"A": "b c"},
        build='echo "$LOADED $A" >built',
    )
    async with cluster_of() as cluster:
        assert await available_modules(cluster) == ["gcc/12", "mpi/4"]
        job = await launch(cluster, config)
        with pytest.raises(BuildError) as caught:
            await launch(cluster, replace(config, modules=("cc",)))
    assert "no cc" in caught.value.built.output
    await ended(slurm, job)
    assert (job_folder / "ran").read_text() == "gcc/12 mpi/4 gcc/12 mpi/4 b c hello\n"


async def test_files_are_staged_and_a_failed_build_submits_nothing(
    slurm, ssh_lab, job_folder, home
):
    (home / "a b.txt").write_text("staged")
    (home / "job.sh").write_bytes(b"\xef\xbb\xbf#!/bin/sh\r\n#SBATCH -o out\r\ncat built\r\n")
    config = LaunchConfig(
        script="job.sh",
        local_folder=str(home),
        folder=str(job_folder / "run"),
        stage=("*.txt",),
        build="echo 'a.c:3:1: error: no' >&2; false",
    )
    steps = []
    async with cluster_of(**route(ssh_lab, True)) as cluster:
        with pytest.raises(BuildError, match="1 error") as caught:
            await launch(cluster, config)
        assert [one.line for one in caught.value.built.problems] == [3]
        assert not queued(slurm)
        config = replace(config, build="cp 'a b.txt' built")
        job = await launch(cluster, config, lambda step, text: text or steps.append(step))
    assert steps == ["check", "stage", "build", "submit"]
    await ended(slurm, job)
    assert (job_folder / "run" / "out").read_text() == "staged"
    assert asked(slurm, job, "Name") == ["job.sh"]


async def test_a_script_that_is_not_here_is_sought_on_the_cluster(slurm, ssh_lab, job_folder):
    (job_folder / "there.sh").write_text("#!/bin/sh\n#SBATCH -H\n: there\n")
    config = LaunchConfig(script="there.sh", folder=str(job_folder))
    async with cluster_of(**route(ssh_lab, True)) as cluster:
        assert ": there" in script_of(slurm, await launch(cluster, config))
        with pytest.raises(InputError, match=r"not on this host.*No such file"):
            await launch(cluster, replace(config, script="nowhere.sh"))


async def test_the_components_of_a_heterogeneous_script_are_kept(slurm, job_folder):
    script = "#!/bin/sh\n#SBATCH -n 1 -H\n#SBATCH hetjob\n#SBATCH -n 3 -H\ntrue\n"
    async with cluster_of() as cluster:
        job = await launch(cluster, config_for(script, (), str(job_folder), tasks=2))
    assert sorted(slurm.run("squeue", "-h", "-o", "%i:%C").split()) == [f"{job}+0:2", f"{job}+1:3"]


async def test_a_refusal_is_in_the_schedulers_words(slurm, job_folder):
    async with cluster_of() as cluster:
        with pytest.raises(RefusedError, match="Invalid feature specification"):
            await launch(cluster, config_for("true", (), str(job_folder), options=["-C", "no"]))


async def test_read_only_mode_refuses_before_anything_is_made(slurm, job_folder):
    config = LaunchConfig(commands="true", folder=str(job_folder / "new"), build="touch built")
    async with cluster_of(settings=({"limits": {"read_only": True}},)) as cluster:
        with pytest.raises(NotOfferedError):
            await launch(cluster, config)
    assert not list(job_folder.iterdir())


def test_the_journal_keeps_the_latest(monkeypatch):
    monkeypatch.setattr(journal, "KEPT", 10)
    for number in range(40):
        journal.remember("key", str(number), journal.Entry(LaunchConfig(), "/", "", ""))
    assert "39" in journal.launched_ids("key")
    assert len(journal.launched_ids("key")) <= 11
