import pytest
from lxml import etree

from llview_tui.accounting.records import Record
from tests.support.accounting import books_in_memory, grand_totals, load, log_of, parsed, sge_line
from tests.support.needs import sample


@pytest.mark.parametrize(
    ("name", "totals"),
    [
        ("sge/eddie-uge862.acct", (120, 5380.268, 13207.088, 2)),
        ("sge/xdmod-unit.log", (1, 60, 60, 1)),
        ("gridsafe-reports/eddie-2008.acct", (200, 603028, 1585359, 10)),
    ],
)
def test_samples_give_their_totals(name, totals):
    with books_in_memory() as books:
        assert load(books, sample(f"accounting/{name}").read_bytes()).bad == 0
        assert grand_totals(books) == totals


def test_stamps_in_milliseconds_are_cut_as_grid_safe_cuts_them():
    jobs = parsed("sge", log_of(sample("accounting/sge/eddie-uge862.acct").read_bytes()))
    theirs = etree.parse(sample("accounting/sge/eddie-uge862.expected-records.xml"))
    ends = theirs.xpath("//*[local-name()='CompletedTimestamp']/text()")
    assert sum(job.ended - job.started for job in jobs) == 5385
    assert sorted(job.ended for job in jobs) == sorted(map(int, ends))


def test_the_fields_of_a_line():
    assert parsed("sge", log_of(sge_line(7, 10**9, f35="3", f12="137"))) == [
        Record(
            "7_3",
            **{"user": "ada", "group": "staff", "project": "physics", "account": "sge"},
            **{"department": "dept", "queue": "all.q", "status": "EXIT", "exit_code": 137},
            **{"name": "run", "nodes": "n1", "submitted": 10**9 - 5, "started": 10**9},
            **{"ended": 10**9 + 100, "wall_seconds": 100, "cpus": 2, "cpu_seconds": 50.5},
            peak_memory_bytes=2048,
        )
    ]


def test_a_job_that_never_ran_has_no_usage():
    (job,) = parsed("sge", log_of(sge_line(1, 10**9, f9="0", f10="0", f11="26", f13="1000000000")))
    assert (job.started, job.ended, job.wall_seconds, job.status) == (None, 10**9 - 5, 0, "EXIT")


@pytest.mark.parametrize(
    "stray", [{"f4": "a:b:7"}, {"f6": "x:y"}, {"f39": "-l h_rt=1:00:00"}, {"f39": "a:1:2:3:4"}]
)
def test_stray_colons_shift_nothing(stray):
    (plain,) = parsed("sge", log_of(sge_line(1)))
    named = {"name": stray.get("f4", "run"), "account": stray.get("f6", "sge")}
    assert parsed("sge", log_of(sge_line(1, **stray))) == [plain._replace(**named)]


def test_bad_lines_are_named_and_the_rest_is_read():
    lines = [sge_line(n) for n in range(1, 3001)]
    lines[0], lines[1] = "# a comment\n", "\n"
    lines[9], lines[2499] = "half:a:line\n", sge_line(1, f34="many")
    lines[99], lines[100] = sge_line(1, f13="nan"), sge_line(1, f10="99")
    lines[200], lines[201] = sge_line(1, f41="1.node2"), sge_line(1, f8="0")
    log = log_of("".join(lines))
    assert len(parsed("sge", log)) == 2992
    assert list(map(str, log.bad_lines)) == [
        "test.log, line 10: it has 3 of at least 43 fields",
        "test.log, line 100: no job can have wall_seconds = nan",
        "test.log, line 101: no job can have ended = 99",
        "test.log, line 2500: slots is 'many', not a number",
    ]
    assert log.skipped == {"part of a parallel job": 1, "entry without a submit time": 1}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "latin-1"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_it_reads_the_same_however_it_was_saved(encoding, end):
    text = "".join(sge_line(n, f4="café") for n in range(1, 2500))
    saved = text.rstrip().replace("\n", end).encode(encoding)
    assert parsed("sge", log_of(saved)) == parsed("sge", log_of(text))


def test_a_job_that_is_commented_out_is_none_and_an_indent_is_not_the_queues():
    log = log_of(f"{sge_line(1)}#{sge_line(2)}  {sge_line(3)}")
    assert [(job.id, job.queue) for job in parsed("sge", log)] == [("1", "all.q"), ("3", "all.q")]
    assert log.bad == 0


def test_a_wall_time_that_is_no_number_is_found_beside_a_job_that_never_ran():
    log = log_of(sge_line(1, f9="0") + sge_line(2, f13="nan"))
    assert ([job.id for job in parsed("sge", log)], log.bad) == (["1"], 1)
