import os

import pytest

from llview_tui.launch.pipeline import InvalidError, config_for, launch, make_plan
from tests.support.launching import HELD, asked, cluster_of, ended, queued, route


async def test_a_tilde_in_our_fields_is_the_home(slurm, job_folder, monkeypatch):
    monkeypatch.setenv("HOME", str(job_folder))
    values = {"stdout": "~/logs/out", "options": "--error=~/errors/err"}
    async with cluster_of() as cluster:
        job = await launch(cluster, config_for("echo a; echo b >&2", (), "~/run", **values))
    assert await ended(slurm, job) == ["COMPLETED"]
    assert [(job_folder / one).read_text() for one in ("logs/out", "errors/err")] == ["a\n", "b\n"]
    assert not list((job_folder / "run").iterdir())


async def test_over_ssh_it_is_the_home_there(slurm, ssh_lab, job_folder):
    async with cluster_of(**route(ssh_lab, True)) as cluster:
        job = await launch(cluster, config_for("true", (), str(job_folder), stdout="~/o", **HELD))
    assert asked(slurm, job, "StdOut") == [os.path.expanduser("~labuser/o")]  # noqa: PTH111


@pytest.mark.parametrize(
    ("directive", "word"),
    [
        ("-o ~/x", "~"),
        ("-e logs/$USER/x", "$USER"),
        ("-o out-${SLURM_JOB_ID}", "${SLURM_JOB_ID}"),
        ("-D $SCRATCH -o logs/x", "$SCRATCH"),
    ],
)
async def test_a_directive_is_warned_of_and_left_alone(
    slurm, job_folder, monkeypatch, directive, word
):
    monkeypatch.chdir(job_folder)
    told = []
    async with cluster_of() as cluster:
        config = config_for(f"#SBATCH -H {directive}\ntrue")
        await launch(cluster, config, lambda _, text: told.append(text))
    assert f"Slurm does not expand {word} in" in "".join(told)
    assert not list(job_folder.iterdir())


@pytest.mark.parametrize("path", ["$SCRATCH/x", "~/runs/${USER}/x", "run-$N/x", "~bob/x"])
@pytest.mark.parametrize("field", ["folder", "stdout"])
async def test_no_folder_is_named_after_a_variable(slurm, home, monkeypatch, field, path):
    monkeypatch.chdir(home)
    async with cluster_of() as cluster:
        with pytest.raises(InvalidError, match=f"{field}: .* is not expanded"):
            await launch(cluster, config_for("true", **{field: path}))
    assert not list(home.iterdir()) and not queued(slurm)


async def test_one_that_is_there_is_used(slurm, job_folder):
    (job_folder / "$A").mkdir()
    async with cluster_of() as cluster:
        plan = await make_plan(cluster, config_for("true", (), f"{job_folder}/$A/new"))
    assert plan.folder == f"{job_folder}/$A/new"


@pytest.mark.parametrize(("start", "end"), [("", "\r"), ("", "\r\n"), ("\n \n", "\n")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_script_is_read_however_it_was_saved(slurm, home, start, end, encoding):
    script = "#!/usr/bin/python3\n#SBATCH -J x\nprint('é')\n"
    (home / "job.py").write_bytes((start + script.replace("\n", end)).encode(encoding))
    async with cluster_of() as cluster:
        assert (await make_plan(cluster, config_for(home / "job.py"))).submission.script == script
