"""Each job writes its own id, so the right file is the one that holds it."""

import os
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.backends.abilities.output import Outputs
from llview_tui.backends.slurm.jobs import job_number
from llview_tui.backends.slurm.options import Option
from llview_tui.backends.slurm.output_accounting import from_command, from_script
from llview_tui.base.errors import LlviewError
from tests.support.slurm import opened, wrap
from tests.support.waiting import wait_for

SAY = "echo out $SLURM_JOB_ID; echo err $SLURM_JOB_ID >&2"
CASES = [
    [],
    ["-a", "1-2"],
    ["-a", "3,4", "-o", "p-%A_%3a-%N.out", "-e", "e-%J-%s-%n-%2t-%u-%%-%4x-%12j"],
    ["-J", "a%jb c", "-o", "%x-%j.out"],
    ["--output=plain-%A_%a-%q-%3q-%.out%"],
    ["-o", "back\\%j-%j\\\\x"],
    ["-D", "sub", "-e", "only.err"],
    ["-D", "p%j"],
    ["-D", "p%u", "-o", "o-%j", "-e", "e-%j"],
    ["-N2", "-o", "sub/../two %N-%j"],
    ["-o", "./-$(id)'\"\x1d\nJOBID-%j"],
    ["-J", "caf\udce9", "-o", "%x\udce9"],
]
SCRIPTS = [
    "#SBATCH --out 'in script-%j' # -o no\n\n#SBATCH -eerr-%j\ntrue\n#SBATCH -o late",
    "#SLURM -o 'it\\'s\\ %j'",
    "#SBATCH -o first-%x-%j-%N\n#SBATCH hetjob\n#SBATCH -J other -o second-%j",
]


def sbatch(lab, folder, *words):
    argv = ["env", "-C", str(folder), "sbatch", "--parsable", *words]
    return lab.run(*argv, user="labuser").strip()


def over_ssh(lab):
    return opened(ssh="lab", ssh_config=lab.ssh_config)


async def check(outputs, jobs, kept):
    for job in jobs:
        files = await outputs.files(job, kept.get(job.origin))
        number = job.het_id or job_number(job)
        assert f"out {number}\n" in Path(files.stdout).read_text(), job.id
        assert f"err {number}\n" in Path(files.stderr).read_text(), job.id


async def test_each_task_gets_its_own_file_however_long_ago_it_ran(
    slurm, ssh_lab, job_folder, tmp_path, monkeypatch
):
    for name in ("sub", "p%j", "p%u", "plabuser"):
        (job_folder / name).mkdir()
        (job_folder / name).chmod(0o777)
    ids = [sbatch(slurm, job_folder, *options, "--wrap", SAY) for options in CASES]
    for index, script in enumerate(SCRIPTS):
        (job_folder / f"{index}.sh").write_text(f"#!/bin/sh\n{script}\n{SAY}\n")
        ids.append(sbatch(slurm, job_folder, f"{index}.sh", "-o", "its-own-argument"))
    wait_for(lambda: not slurm.run("squeue", "-h"), 90)
    async with over_ssh(ssh_lab) as backend:
        jobs, outputs = (await backend.find(ids)).items, backend.use(Outputs)
        kept = await outputs.patterns()
        assert all(text.encode() for one in ids for text in kept.get(one, ()))
        assert len(jobs) == len(ids) + 3
        await check(outputs, jobs, {})

    ended = ["sacct", "-nX", "-j", ",".join(ids), "-o", "state"]
    wait_for(lambda: slurm.run(*ended).split() == ["COMPLETED"] * len(jobs))
    wrap(tmp_path, "squeue", "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    async with opened() as backend:
        outputs = backend.use(Outputs)
        await check(outputs, jobs, kept)
        # The accounting stores a byte that is not UTF-8 as a question mark.
        await check(outputs, [job for job in jobs if job.family != ids[len(CASES) - 1]], {})
        # Most sites do not store scripts.
        (await backend.settings())["AccountingStoreFlags"] = ""
        await check(outputs, [job for job in jobs if job.family in ids[len(CASES) :]], {})
        unknown = replace(jobs[0], key="67000000@1#0", id="67000000", array=None, het_id=None)
        with pytest.raises(LlviewError, match="no longer knows"):
            await outputs.files(unknown, None)


async def test_a_name_that_cannot_be_known_is_not_guessed(slurm, job_folder):
    asked = (["-o", "%N"], ["-a", "1-3"], ["-a", "1-3", "-o", "all-%A"], ["-o", "none"])
    ids = [sbatch(slurm, job_folder, "--hold", *one, "--wrap", "true") for one in asked]
    ids.append(slurm.run("srun", "printenv", "SLURM_JOB_ID", user="labuser").strip())
    async with opened() as backend:
        jobs = {job.family: job for job in (await backend.find(ids)).items}
        files = backend.use(Outputs).files
        with pytest.raises(LlviewError, match="no name until it starts"):
            await files(jobs[ids[0]], None)
        with pytest.raises(LlviewError, match=f"such as {ids[1]}_1"):
            await files(jobs[ids[1]], None)
        paths = [(await files(jobs[one], None)).stdout for one in ids[2:]]
        assert paths == [f"{job_folder}/all-{ids[2]}", "/dev/null", ""]


@given(st.text("ab \"'\\#$=-:é", min_size=1), st.text("-oeJHk=: x"))
def test_options_are_read_from_any_text(name, noise):
    from_command(noise.split(" "))
    script = f"#!/bin/sh\n#SBATCH -H -J -o\n{Option('output', name).directive()}\ntrue\n{noise}"
    assert from_script(script) == {"output": name}
