import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.accounting.options import Options
from llview_tui.accounting.parsers import detect
from llview_tui.accounting.records import Record
from llview_tui.base.errors import InputError
from tests.support.accounting import LONDON, UTC, at, log_of, parsed

ROW = {
    **{"JobID": "12_3", "Cluster": "lab", "User": "ada", "Account": "physics"},
    **{"Partition": "gpu", "State": "CANCELLED by 7", "ExitCode": "0:9"},
    **{"Submit": "2025-03-10T09:59:00", "Start": "2025-03-10T10:00:00"},
    **{"End": "2025-03-11T10:10:00", "Elapsed": "1-00:10:00", "NCPUS": "8"},
    **{"AllocTRES": "cpu=8,gres/gpu=2,gres/gpu:a100=2,mem=4G,node=2", "TotalCPU": "01:02.500"},
    **{"Timelimit": "2-00:00:00", "NodeList": "n[1,3]", "JobName": "run"},
}
START = at("2025-03-10 10:00")
JOB = Record(
    "12_3",
    **{"machine": "lab", "user": "ada", "project": "physics", "account": "physics"},
    **{"queue": "gpu", "status": "EXIT", "state": "CANCELLED", "name": "run", "nodes": "n[1,3]"},
    **{"submitted": START - 60, "started": START, "ended": START + 87000, "wall_seconds": 87000},
    **{"cpus": 8, "gpus": 2, "cpu_seconds": 62.5, "node_count": 2, "memory_bytes": 4 << 30},
    **{"time_limit_seconds": 172800, "exit_code": 137},
)


def export(*changes, names=tuple(ROW), mark="|", end="\n"):
    rows = [names, *([(ROW | one).get(name, "") for name in names] for one in changes or [{}])]
    return "".join(mark.join(row) + end for row in rows)


def read(text, zone=UTC):
    log = log_of(text, zone=zone)
    assert detect(log) == "sacct"
    jobs = parsed("sacct", log)
    assert log.bad_lines == []
    return jobs


@given(
    names=st.permutations(list(ROW)),
    mark=st.sampled_from(["|", "\t", ";", ",", "\x1f", "\x01", "^|^", "\x1f0a1b2c3d\x1f", " | "]),
    closed=st.booleans(),
    case=st.sampled_from([str, str.lower, str.upper]),
)
def test_any_order_delimiter_and_case(names, mark, closed, case):
    header, row = export(names=names, mark=mark, end=mark * closed + "\n").split("\n", 1)
    header = mark.join(map(case, header.split(mark)))
    assert read(f"{header}\n{row}") == [JOB]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("names", [list(ROW), list(ROW)[::-1]])
def test_as_a_spreadsheet_saves_it(delimiter, quoting, names):
    out, name = io.StringIO(), 'a,"b";\n1,c'
    writer = csv.DictWriter(out, names, delimiter=delimiter, quoting=quoting)
    writer.writeheader()
    writer.writerows([ROW | {"JobName": name}, {}, ROW | {"Start": "2025-03-10 10:00:00"}])
    assert read(out.getvalue()) == [JOB._replace(name=name), JOB]


@pytest.mark.parametrize("name", ["a|b", "||x", "a\nb", "a|b\n\nc|d", '"a', "x\n#y", "x\n7"])
@pytest.mark.parametrize("end", ["\n", "|\n"])
def test_the_last_column_can_hold_anything(name, end):
    assert read(export({"JobName": name}, {}, end=end)) == [JOB._replace(name=name), JOB]


@given(
    st.text("12|.\nJobID,", min_size=1).map(lambda text: f"<{text}>"), st.permutations(list(ROW))
)
def test_with_a_mark_of_our_own_a_name_can_hold_anything_anywhere(name, names):
    names = ["JobID", *(one for one in names if one != "JobID")]
    text = export({"JobName": name}, {}, names=names, mark="\x1f0a1b\x1f")
    assert read(text) == [JOB._replace(name=name), JOB]


def test_a_delimiter_in_a_middle_column_is_placed_or_reported():
    names = ["JobName", *list(ROW)[:-1], "WorkDir"]
    text = export({"JobName": "a|b"}, {"WorkDir": "/c|d"}, names=names)
    assert read(text) == [JOB._replace(name="a|b"), JOB]
    names = ["JobID", "Start", "End", "NCPUS", "JobName", "User", "WorkDir"]
    log = log_of(export({"JobName": "a|b"}, names=names))
    assert parsed("sacct", log) == []
    assert "which of them holds a '|' cannot be told" in log.bad_lines[0].why


@pytest.mark.parametrize("name", ["x\n123", "x\n123\n456", "x\n123|y"])
@pytest.mark.parametrize("end", ["\n", "|\n"])
@pytest.mark.parametrize("place", [2, 9, 15])
def test_a_name_in_a_middle_column_can_go_on_like_a_job_id(name, end, place):
    names = list(ROW)
    names.insert(place, names.pop())
    text = export({"JobName": name}, {}, names=names, end=end)
    assert read(text) == [JOB._replace(name=name), JOB]


def test_a_name_in_the_first_column_is_no_comment():
    text = export({"JobName": "#1"}, names=list(ROW)[::-1]) + "# The end\n"
    assert read(text) == [JOB._replace(name="#1")]


def test_a_stray_line_after_a_name_is_counted():
    log = log_of(export() + "Connection closed.\n")
    assert len(parsed("sacct", log)) == 1
    assert log.skipped == {"line taken for the rest of a name": 1}


def test_joined_exports_each_go_by_their_own_header():
    assert read(export() + export(names=list(ROW)[::-1])) == [JOB, JOB]


def test_epoch_stamps_need_no_zone():
    stamps = {"Submit": str(START - 60), "Start": str(START), "End": str(START + 87000)}
    assert read(export(stamps), LONDON) == [JOB]


@pytest.mark.parametrize(
    ("start", "end", "elapsed", "in_utc"),
    [
        ("01:30", "02:30", "02:00:00", ("00:30", "02:30")),
        ("01:30", "02:30", "01:00:00", ("01:30", "02:30")),
        ("00:30", "01:15", "00:45:00", ("00:30 +01:00", "00:15")),
        ("00:30", "01:15", "01:45:00", ("00:30 +01:00", "01:15")),
        ("01:50", "01:10", "00:20:00", ("00:50", "01:10")),
    ],
)
def test_elapsed_settles_the_hour_that_comes_twice(start, end, elapsed, in_utc):
    times = {"Start": f"2025-10-26T{start}:00", "End": f"2025-10-26T{end}:00", "Elapsed": elapsed}
    (job,) = read(export(times), LONDON)
    moments = [at(f"2025-10-26 {one[:5]}") - 3600 * ("+" in one) for one in in_utc]
    assert [job.started, job.ended] == moments


def test_steps_add_no_usage_and_those_side_by_side_add_their_memory():
    def step(name, start, end, size, **more):
        times = {"Start": str(START + start), "End": str(START + end)}
        return (
            {"JobID": f"12_3.{name}", "TRESUsageInTot": f"cpu=00:01:00,mem={size}"} | times | more
        )

    steps = [step("batch", 0, 99, "5M"), step(0, 0, 50, "4M"), step(1, 40, 60, "3M")]
    steps += [step(2, 60, 70, "6M"), step(3, 0, 99, "9M", JobName="llview-ps")]
    steps += [step(4, 0, 99, "1G", JobID="13.0")]
    text = export({}, *steps, names=[*ROW, "TRESUsageInTot"])
    assert read(text) == [JOB._replace(peak_memory_bytes=7 << 20)]


def test_cpu_time_without_steps_is_unknown_rather_than_zero():
    assert read(export({"TotalCPU": "00:00:00"}))[0].cpu_seconds is None


@pytest.mark.parametrize("start", ["None", "Unknown", ROW["End"]])
def test_a_job_that_never_ran_has_no_start(start):
    never = {"JobID": "12_[4-9%2]", "Start": start, "Elapsed": "00:00:00"}
    (job,) = read(export(never | {"NodeList": "None assigned"}))
    assert (job.id, job.started, job.ended) == ("12_[4-9]", None, JOB.ended)
    assert (job.wall_seconds, job.nodes, job.exit_code) == (0, "", None)


def test_only_runs_that_are_over_count():
    states = ["RUNNING", "PENDING", "SUSPENDED", "REQUEUED", "RESIZING", "TIMEOUT"]
    text = export(*({"State": one} for one in states), {"State": "REQUEUED", "End": "Unknown"})
    assert [job.state for job in read(text)] == states[3:]


@pytest.mark.parametrize("repeats_start", [True, False])
def test_each_size_of_a_resized_job_counts_from_its_resize(repeats_start):
    def size(state, cpus, begins, ends):
        start = 0 if repeats_start else begins
        times = {"Submit": START + begins, "Start": START + start, "End": START + ends}
        row = {"State": state, "NCPUS": cpus, "Elapsed": f"00:00:{ends - start:02}", **times}
        return {name: str(value) for name, value in row.items()}

    sizes = size("RESIZING", 3, 0, 9), size("RESIZING", 2, 9, 21), size("COMPLETED", 1, 21, 28)
    found = [(job.started - START, job.wall_seconds, job.cpus) for job in read(export(*sizes))]
    assert found == [(0, 9, 3), (9, 12, 2), (21, 7, 1)]


@pytest.mark.parametrize("last", ["JobID", "Cluster", "Start", "End", "State", "Elapsed"])
@pytest.mark.parametrize("start", [ROW["Start"], str(START)])
def test_a_cut_last_column_makes_no_other_job(last, start):
    text = export({}, {"Start": start}, names=[*(name for name in ROW if name != last), last])
    for cut in range(text.rindex("|"), len(text)):
        assert set(parsed("sacct", log_of(text[:cut]))) == {JOB}


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"Start": "10/03/2025 10:00"}, "Start is '10/03/2025 10:00', not a time such as"),
        ({"Start": "2025-03-10 10:00"}, "Start is '2025-03-10 10:00', not a time such as"),
        ({"NCPUS": "-8", "AllocTRES": ""}, "no job can have cpus = -8"),
        ({"Elapsed": "INVALID"}, "Elapsed is 'INVALID', not a duration"),
        ({"JobID": "Total"}, "JobID is 'Total', not a job id"),
    ],
)
def test_a_bad_value_is_named_with_its_line(change, why):
    log = log_of(export({}, change, {}))
    assert parsed("sacct", log) == [JOB, JOB]
    assert [(bad.line, bad.why[: len(why)]) for bad in log.bad_lines] == [(3, why)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("JobID      JobName  AllocCPUS   State \n------ ------ ---- ----\n", "values are cut"),
        (export(names=["JobID", "JobName", "State"]), "lacks the columns Start, End, Elapsed, NC"),
        (export().partition("\n")[2], "has no header"),
    ],
)
def test_what_cannot_be_read_safely_is_refused_with_the_right_command(text, cause):
    with pytest.raises(InputError, match=f"{cause}.*sacct -P"):
        read(text)


def test_the_settings_can_name_the_columns():
    log = log_of(export().partition("\n")[2])
    log.options = Options({"columns": list(ROW)})
    assert parsed("sacct", log) == [JOB]


@pytest.mark.parametrize("end", ["\n", "|\n"])
def test_without_a_header_the_order_is_xdmods(end):
    names = "JobID JobIDRaw Cluster Partition QOS Account Group GID User UID Submit Eligible Start "
    names += "End Elapsed ExitCode State NNodes NCPUS ReqCPUS ReqMem ReqTRES AllocTRES Timelimit "
    names = [*names.split(), "NodeList", "JobName"]
    text = export({"JobIDRaw": "15", "JobName": "a|b"}, names=names, end=end).partition("\n")[2]
    assert read(text) == [JOB._replace(name="a|b", cpu_seconds=None)]
