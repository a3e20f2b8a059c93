"""What every parser must do, on a small log of our own for each."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llview_tui.accounting.options import Options
from llview_tui.accounting.parsers import PARSERS, detect, parser_named
from llview_tui.accounting.records import GridEntry, Record
from llview_tui.base.errors import ConfigError, InputError
from tests.support.accounting import (
    LONDON,
    at,
    books_in_memory,
    grand_totals,
    load,
    log_of,
    parsed,
    sge_line,
    sums,
)
from tests.support.needs import ROOT

LOGS = {path.stem: path.read_text() for path in sorted(Path(__file__).parent.glob("logs/*.log"))}
every_format = pytest.mark.parametrize("form", LOGS)
SUBMITTED, STARTED = at("2025-03-10 09:59"), at("2025-03-10 10:00")


def read(form, text=None, **options):
    log = log_of(LOGS[form] if text is None else text)
    log.options = Options(options)
    items = parsed(form, log)
    assert log.bad_lines == []
    return items


def key(item):
    if isinstance(item, GridEntry):
        return item[:3]
    return item.machine, item.id, item.started or item.ended


@pytest.mark.parametrize(
    ("form", "totals"),
    [
        # By sacct's own ElapsedRaw and CPUTimeRAW, and by qacct.
        ("sacct", (10, 12, 19, 1)),
        ("jobcomp", (10, 12, 19, 1)),
        ("sge", (3, 4, 8, 1)),
        ("sge-json", (3, 599 + 200, 599 * 8 + 200 * 2, 2)),
        ("pbs", (3, 590 + 200, 590 * 8 + 200 * 5, 2)),
        ("lsf", (3, 600 + 200, 600 * 8 + 200 * 2, 2)),
        ("swf", (3, 600 + 200, 600 * 8 + 200 * 2, 2)),
    ],
)
def test_totals_are_the_same_after_a_second_load(form, totals):
    with books_in_memory() as books:
        assert (load(books, LOGS[form]).bad, load(books, LOGS[form]).added) == (0, 0)
        assert grand_totals(books) == totals


@every_format
@pytest.mark.parametrize("start", ["", "\n \n", "Jobs of March, by JobID\n\n", '# a\n1|2:3;"{\n'])
def test_only_its_own_parser_recognises_it(form, start):
    log = log_of(start + LOGS[form])
    assert [name for name in PARSERS.names() if parser_named(name).recognises(log.head)] == [form]
    assert parsed(form, log) == read(form)


def test_a_pbs_day_on_which_nothing_ended_is_still_pbs():
    assert detect(log_of("03/10/2025 00:00:01;L;license;floating license hour:0\n")) == "pbs"


@every_format
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_it_reads_the_same_however_it_was_saved(form, encoding, end):
    saved = LOGS[form].rstrip("\n").replace("\n", end).encode(encoding)
    assert detect(log_of(saved)) == form
    assert read(form, saved) == read(form)


@every_format
def test_a_bad_line_is_named_and_the_rest_is_read(form):
    *lines, last = LOGS[form].splitlines(keepends=True)
    log = log_of("".join([*lines, last[:20], "\n", last]))
    assert parsed(form, log) == read(form)
    assert [(bad.file, bad.line) for bad in log.bad_lines] == [("test.log", len(lines) + 1)]


@every_format
def test_a_log_cut_anywhere_makes_no_job_that_the_whole_lacks(form):
    text, whole = LOGS[form], set(map(key, read(form)))
    ends = [n for n, letter in enumerate(text) if letter == "\n"]
    lines = set(map(str.rstrip, text.splitlines()))
    for cut in range(ends[0] if form == "sacct" else 0, len(text), 1 + len(lines) // 20):
        with contextlib.suppress(InputError):
            assert set(map(key, parsed(form, log_of(text[:cut])))) <= whole, text[:cut][-80:]


@every_format
def test_a_mistyped_setting_is_refused(form):
    with pytest.raises(ConfigError, match="colour is not a setting"):
        read(form, colour="red")


ODD = ["", "\n", '"', "|", ":", ";", " ", "=", "-", "9" * 25, "nan", "1e999", "\0", "²", "[", "0"]
ODD += ["\\ud800", "null", "{", "9" * 5000, ",", "\r", "."]


@every_format
@settings(max_examples=40)
@given(data=st.data())
def test_damage_is_reported_and_never_a_traceback(form, data):
    text = LOGS[form]
    edits = st.tuples(st.integers(0, len(text)), st.integers(0, 12), st.sampled_from(ODD))
    for place, length, new in data.draw(st.lists(edits, min_size=3, max_size=25)):
        text = text[:place] + new + text[place + length :]
    with books_in_memory() as books, contextlib.suppress(InputError):
        tally = load(books, text, format=form)
        assert grand_totals(books)[0] <= tally.added <= text.count("\n") + 1


def test_slurms_two_formats_agree_on_every_run():
    def runs(form):
        # sacct stores a name's quotes as backticks, and jobcomp knows no CPU time or peak.
        blank = {"name": "", "cpu_seconds": None, "peak_memory_bytes": None}
        return sorted(job._replace(**blank) for job in read(form) if job.started)

    assert runs("sacct") == runs("jobcomp")
    assert {job.id for job in runs("sacct")} == {"1", "2_1", "2_2", "5", "6", "7+0", "7+1"}
    assert [job.name for job in read("jobcomp") if job.id == "1"] == ['a|b\nc "d", e']


def test_a_jobcomp_run_across_the_autumn_change_does_not_end_before_it_starts():
    line = "JobId=1 UserId=ada(1) GroupId=g(1) Name=x JobState=COMPLETED Partition=p TimeLimit=60 "
    line += "StartTime=2025-10-26T01:50:00 EndTime=2025-10-26T01:10:00 NodeList=n NodeCnt=1 "
    (job,) = parsed("jobcomp", log_of(line + "ProcCnt=1 WorkDir=/\n", zone=LONDON))
    assert (job.started, job.wall_seconds) == (at("2025-10-26 00:50"), 1200)


def test_grid_engines_two_formats_name_a_task_alike():
    (old,) = read("sge", sge_line(71, 1741601500, f35="3"))
    first, task, never = read("sge-json")
    assert key(task) == key(old)
    assert (first.started, first.project, first.cpu_seconds) == (STARTED, "physics", 3000.5)
    assert (task.status, task.exit_code, task.cpu_seconds) == ("EXIT", 3, 10)
    assert (never.started, never.ended, never.status) == (None, SUBMITTED, "EXIT")


def test_the_fields_of_pbs():
    first, task, never = read("pbs")
    assert first == Record(
        "70",
        **{"user": "ada", "group": "staff", "project": "ion beams", "account": "ion beams"},
        **{"queue": "work", "status": "DONE", "name": "first run", "nodes": "n[01-02]"},
        **{"submitted": SUBMITTED, "started": STARTED, "ended": STARTED + 600, "exit_code": 0},
        **{"wall_seconds": 590, "cpus": 8, "gpus": 2, "cpu_seconds": 3600, "node_count": 2},
        **{"memory_bytes": 4 << 30, "peak_memory_bytes": 2 << 20, "time_limit_seconds": 360000},
    )
    assert (task.id, task.project, task.cpus, task.gpus) == ("71_3", "bio", 5, 1)
    assert (never.id, never.started, never.wall_seconds, never.status) == ("72_4", None, 0, "EXIT")


def test_requeued_pbs_runs_count_on_request():
    runs = [(job.wall_seconds, job.state) for job in read("pbs", reruns=True) if job.id == "71_3"]
    assert runs == [(100, "REQUEUED"), (200, "")]


def test_pbs_cpus_can_come_from_ncpus():
    text = LOGS["pbs"].replace("Resource_List.ngpus=2", "Resource_List.ncpus=48")
    assert [job.cpus for job in read("pbs", text)] == [8, 5, 2]
    assert [job.cpus for job in read("pbs", text, cpus_from="ncpus")] == [48, 5, 2]


def test_the_fields_of_lsf():
    first, task, never = read("lsf")
    assert (first.name, first.nodes, first.project) == ('say "hi"', "n[01-02]", "physics")
    assert (first.status, first.cpu_seconds, first.peak_memory_bytes) == ("DONE", 3000.75, 2 << 20)
    assert (task.id, task.status, task.exit_code, task.node_count) == ("71_13", "EXIT", 3, 1)
    assert (never.started, never.wall_seconds, never.cpu_seconds) == (None, 0, None)


def test_the_fields_of_swf():
    first, _, never = read("swf")
    assert (first.machine, first.queue, first.project) == ("Toy", "batch", "4")
    assert (first.submitted, first.started, first.ended) == (SUBMITTED, STARTED, STARTED + 600)
    assert (first.cpu_seconds, first.peak_memory_bytes) == (3004, 8 << 20)
    assert (never.started, never.cpus, never.status) == (None, 0, "EXIT")


def test_a_trace_needs_to_know_when_it_starts():
    text = LOGS["swf"].replace("UnixStartTime", "Note")
    with pytest.raises(InputError, match="does not say when it starts"):
        read("swf", text)
    assert read("swf", text, unix_start_time=1741600000) == read("swf")


def test_the_fields_of_middleware():
    ada, bob = '/O=Toy Grid/CN=Ada "A" Byron', "/O=Toy Grid/CN=Bob"
    assert read("egee") == [
        GridEntry("CREAM1", "70", SUBMITTED, ada, "ions", "/ions/Role=pilot"),
        GridEntry("CREAM2", "71", SUBMITTED + 1, bob),
    ]
    assert read("globus") == [
        GridEntry("second", "71", SUBMITTED, bob),
        GridEntry("first", "70", SUBMITTED + 1, "/O=Toy Grid/CN=Ada on leave"),
    ]


@pytest.mark.parametrize("form", ["egee", "globus"])
@pytest.mark.parametrize("order", [1, -1])
def test_an_arrays_entry_reaches_its_tasks(form, order):
    with books_in_memory() as books:
        for name in (form, "pbs")[::order]:
            load(books, LOGS[name])
        assert sums(books, "core_seconds", "dn")["/O=Toy Grid/CN=Bob"] == 1000


def test_the_plug_in_in_the_docs_works(tmp_path):
    page = (ROOT / "docs/accounting/logs.md").read_text()
    (tmp_path / "toy_parser.py").write_text(page.split("```python\n")[1].split("```")[0])
    package = tmp_path / "toy-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: toy\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[llview_tui.parsers]\ntoy = toy_parser:Toy\n")
    done = subprocess.run(
        [sys.executable, "-m", "llview_tui", "acct", "load", "--db", tmp_path / "a.db", "-"],
        input=f"TOY 1 ada {STARTED} 60 4\nTOY 2\n",
        env=os.environ | {"PYTHONPATH": f"{tmp_path}:{ROOT}"},
        capture_output=True,
        text=True,
    )
    assert done.stdout == "1 record added, 1 bad line.\n", done.stderr
    assert "standard input, line 2" in done.stderr
