import contextlib
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.backends.abilities.launch import Launcher
from llview_tui.backends.slurm import options
from llview_tui.backends.slurm.launch.request import Request
from llview_tui.backends.slurm.options import Option
from llview_tui.launch.pipeline import config_for
from llview_tui.model.launch import ATTRIBUTES
from tests.support.launching import asked, cluster_of

LETTERS = "ab \"'\\#$=-:é"


@given(st.text(LETTERS))
def test_a_directive_reads_back(value):
    assert options.of_line(Option("comment", value).directive()) == [Option("comment", value)]


@given(st.text(LETTERS + "nNG01%,\t"), st.sampled_from(ATTRIBUTES))
def test_any_text_can_be_previewed(text, attribute):
    with contextlib.suppress(ValueError):
        attribute.format(attribute.type.parse(text))
    config = config_for(f"#SBATCH {text}\ntrue", **{attribute.name: text})
    assert Request(config).text().endswith("\ntrue\n")


def test_directives_are_read_as_sbatch_reads_them(slurm, job_folder):
    chance, compared = random.Random(2), 0
    while compared < 25:
        line = "#SBATCH -J x" + "".join(chance.choices("ab\"\"''\\#$ ", k=7))
        if found := options.of_line(line):
            (job_folder / "job.sh").write_text(f"#!/bin/sh\n{line}\n")
            job = slurm.run("sbatch", "--parsable", "-H", job_folder / "job.sh", check=False)
            # Releases differ on a space after a backslash.
            if "\\ " not in line:
                assert asked(slurm, job.strip(), "Name") == [found[0].value], line
                compared += 1


@pytest.mark.parametrize(
    "line", [r'#SBATCH -J "a\ b"', r"#SBATCH -J 'a\'b'", "#SLURM -J old", "#SBATCH -koff --jo=y"]
)
def test_rare_forms_are_read_as_sbatch_reads_them(slurm, job_folder, line):
    (job_folder / "job.sh").write_text(f"#!/bin/sh\n{line}\n")
    job = slurm.run("sbatch", "--parsable", "-H", job_folder / "job.sh").strip()
    assert asked(slurm, job, "Name") == [Request(config_for(line)).value("job-name")]


async def test_any_text_in_any_attribute_can_be_checked(slurm):
    pieces = [*"012[]%,-:'\\ \n²hG\udc80", "1-", "gpu", "a100", "9" * 9, "9" * 400, "9" * 5000]
    pieces += ["inf", "nan", "1e999", "0.1", "--array=", "--gpus=", "--time=", "--mem=", "-N"]
    async with cluster_of() as cluster:
        launcher = cluster.use(Launcher)
        offer = await launcher.offer()
    chance, names = random.Random(3), [one.name for one in ATTRIBUTES]

    def text():
        return "".join(chance.choices(pieces, k=chance.randint(1, 3)))

    singles = [{name: piece} for name in names for piece in pieces]
    for values in singles + [{n: text() for n in chance.sample(names, 3)} for _ in range(2000)]:
        config = config_for(f"#SBATCH {text()}\ntrue", **values)
        launcher.check(offer, config), launcher.prepare(config), launcher.interactive(config)
        offer.implied(launcher.declared(config) | values)
    for empty in ("[", "[]", "[]%2"):
        assert "write tasks" in launcher.check(offer, config_for("true", array=empty))["array"]


@pytest.mark.parametrize(
    ("own", "values", "directives"),
    [
        ("-n 2 # two", {}, ["-n 2 # two"]),
        ("-Hn2 --part gpu", {"queue": "batch"}, ["--hold", "--ntasks=2", "--partition=batch"]),
        ("--mem-per-cpu=1G", {"memory": "1.5G"}, ["--mem=1536M"]),
        ("--gres=gpu:2,tmp:1", {"gpus": 1}, ["--gres=tmp:1", "--gpus=1"]),
        ("-G a100:2", {"gpus": 3}, ["--gpus=a100:3"]),
        ("--wait -t 5", {"time_limit": "36h"}, ["--time=1-12:00:00"]),
        ("-C a", {"options": "-C 'b&c'"}, ['--constraint="b&c"']),
    ],
)
def test_only_what_is_overridden_leaves_the_script(own, values, directives):
    text = Request(config_for(f"#!/bin/sh\n#SBATCH -J x\n#SBATCH {own}\ntrue\n", **values)).text()
    assert text.splitlines() == [
        "#!/bin/sh",
        *(f"#SBATCH {d}" for d in ["-J x", *directives]),
        "true",
    ]
