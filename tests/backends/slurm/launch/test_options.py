import contextlib
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.backends.slurm.launch import options
from llview_tui.backends.slurm.launch.options import Option
from llview_tui.backends.slurm.launch.request import Request
from llview_tui.launch.pipeline import config_for
from llview_tui.model.launch import ATTRIBUTES
from tests.support.launching import asked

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
