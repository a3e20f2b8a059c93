"""Text that any user can put into everyone's listing."""

import csv
import io
import re

import pytest

from tests.support.command import by, llview, over_ssh, rows
from tests.support.slurm import HOSTILE_NAMES


@pytest.fixture
def names(slurm):
    names = {slurm.submit("--hold", "-J", name, user="labuser2"): name for name in HOSTILE_NAMES}
    return names | {slurm.submit("--hold", "-J", b"caf\xe9", user="labuser2"): "café"}


def test_hostile_names_are_listed_as_typed_and_shift_no_column(names, ssh_lab):
    for source in ((), over_ssh(ssh_lab), over_ssh(ssh_lab, client="system")):
        jobs = by("id", rows("jobs", *source))
        assert {number: job["name"] for number, job in jobs.items()} == names
        rest = {(j["user"], j["account"], j["state"], j["cpus"]) for j in jobs.values()}
        assert rest == {("labuser2", "chemistry", "PENDING", 1)}


def test_hostile_names_print_on_one_line_with_controls_made_visible(names):
    printed = {form: llview("jobs", "--format", form).stdout for form in ("table", "csv")}
    for text in printed.values():
        assert len(text.splitlines()) == len(names) + 1
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f]", text)
        for shown in ("yy[/data]", "zz[lr=0.1]", r"two\nlines", r"\e[31mred", r"a\x1fb", "café"):
            assert shown in text
    assert {job["user"] for job in csv.DictReader(io.StringIO(printed["csv"]))} == {"labuser2"}
    assert "caf\\xe9" in llview("jobs", env={"PYTHONIOENCODING": "ascii"}).stdout


@pytest.mark.parametrize("option", ["--gres=gpu:a\x1fb:0", "--gpus=a\x1fb\x1dc:0"])
def test_a_separator_in_a_gpu_request_shifts_no_column(slurm, option):
    argv = ("sbatch", "--hold", "-o", "/dev/null", option, "--wrap", "true")
    if not slurm.run(*argv, user="labuser", check=False):
        pytest.skip("this release refuses such a request")
    (job,) = rows("jobs")
    assert (job["account"], job["gpus"], job["name"]) == ("physics", 0, "wrap")
