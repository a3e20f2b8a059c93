"""What the lab cannot produce on cue, in the form in which its sacct prints the rest."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.backends.slurm import sacct
from llview_tui.model.outcome import Cause, cause, cpu_efficiency, outcome

COMMAND = sacct.new_command()
MARK = COMMAND[-2].removeprefix("--delimiter=")
FIELDS = COMMAND[-1].removeprefix("--format=").split(",")
USUAL = {
    **{"JobName": "run", "User": "ada", "UID": "1000", "State": "COMPLETED", "ExitCode": "0:0"},
    **{"Submit": "900", "Start": "1000", "End": "1100", "ElapsedRaw": "100", "NCPUS": "4"},
    **{"NodeList": "n1", "AllocTRES": "cpu=4,mem=4000M,node=1", "TotalCPU": "00:00:00"},
}


def line(number, **fields):
    values = {"JobIDRaw": number, "JobID": number, **USUAL, **fields}
    return MARK.join(values.get(name, "") for name in FIELDS) + "\n"


def parse(*lines):
    return sacct.parse((MARK.join(FIELDS) + "\n" + "".join(lines)).encode())


def step(name, start, end, memory):
    return line(f"7.{name}", Start=str(start), End=str(end), TRESUsageInTot=f"cpu=0,mem={memory}")


@pytest.mark.parametrize(
    ("steps", "megabytes"),
    [
        ([("batch", 1000, 1100, "5M"), (0, 1000, 1100, "800768K")], 782),
        ([(0, 1000, 1050, "300M"), (1, 1050, 1100, "200M")], 300),
        ([(0, 1000, 1060, "300M"), (1, 1040, 1100, "200M"), (2, 1070, 1100, "100M")], 500),
        ([("batch", 1000, 1100, str(900 << 20)), (0, 1000, 1000, "1M")], 900),
    ],
)
def test_the_peak_is_that_of_all_tasks_and_of_steps_side_by_side(steps, megabytes):
    (job,) = parse(line("7"), *(step(*one) for one in steps))
    assert job.usage.peak_memory_bytes == megabytes << 20


def test_what_was_not_measured_is_blank():
    without_steps, unsampled = parse(line("6"), line("7"), line("7.batch"))
    assert (without_steps.usage.cpu_seconds, unsampled.usage.peak_memory_bytes) == (None, None)


@pytest.mark.parametrize(
    ("clock", "seconds"), [("03:20.500", 200.5), ("01:00:01", 3601), ("2-00:00:10", 172810)]
)
def test_cpu_time_in_each_of_its_forms(clock, seconds):
    (job,) = parse(line("7", TotalCPU=clock), line("7.0"))
    assert cpu_efficiency(job) == seconds / 400


def test_out_of_memory_is_found_in_the_job_or_in_a_step():
    killed = {"State": "OUT_OF_MEMORY", "ExitCode": "0:125"}
    whole, by_step, survivor = parse(
        *(line("6", **killed), line("7", State="FAILED", ExitCode="1:0"), line("7.0", **killed)),
        *(line("8"), line("8.0", **killed)),
    )
    assert [outcome(whole), outcome(by_step)] == ["out of memory", "out of memory, exit code 1"]
    assert (cause(survivor), survivor.reason) == (Cause.COMPLETED, "OutOfMemory")


def test_a_resize_is_no_failure_and_leaves_the_cpu_time_unknown():
    (job,) = parse(
        line("7", State="RESIZING", End="1040", ElapsedRaw="40"),
        step("batch", 1000, 1040, "1M"),
        line("7", Submit="1040", NCPUS="2", TotalCPU="00:10"),
        step("0", 1050, 1060, "1M"),
    )
    assert (job.submitted, job.started, job.ended) == (900, 1000, 1100)
    assert (job.status, cpu_efficiency(job)) == ("DONE", None)


def test_a_requeued_run_has_ended_and_one_without_an_end_is_unknown():
    requeued, open_ended, cancelled = parse(
        line("6", State="PENDING", Start="Unknown", End="Unknown", NodeList="None assigned"),
        line("7", State="REQUEUED"),
        line("7", State="RUNNING", Submit="1100", End="Unknown"),
        line(
            "8", State="CANCELLED by 0", JobID="8_[5-9%2]", Start="None", NodeList="None assigned"
        ),
    )
    assert (open_ended.status, open_ended.exit_code, open_ended.usage) == ("UNKNOWN", None, None)
    assert (requeued.status, cause(requeued)) == ("EXIT", Cause.REQUEUED)
    assert (cancelled.id, cancelled.started, cancelled.reason) == (
        "8_[5-9]",
        None,
        "cancelled by root",
    )


def test_a_job_that_never_started_has_what_it_asked_for():
    asked = {"AllocTRES": "billing=1,cpu=1", "ReqTRES": "billing=1,cpu=3,mem=1536M,node=1"}
    (job,) = parse(line("7", NCPUS="0", Start="None", NodeList="None assigned", **asked))
    assert (job.cpus, job.memory_bytes) == (3, 1536 << 20)


def test_a_stale_range_loses_the_tasks_that_have_records_of_their_own():
    never_ran = {"Start": "None", "NodeList": "None assigned"}
    jobs = parse(
        line("31", JobID="26_5"),
        line("32", JobID="26_6", State="PENDING", End="Unknown", **never_ran),
        line("26", JobID="26_[1-12]", State="CANCELLED", **never_ran),
        # An earlier array that had the same id.
        line("33", JobID="26_7", Submit="100"),
    )
    assert [job.id for job in jobs] == ["26_5", "26_[1-4,7-12]", "26_7"]


@given(st.lists(st.text(st.characters(codec="utf-8")), max_size=4))
def test_any_names_come_back_as_they_are(names):
    jobs = parse(*(line(str(n + 1), JobName=name) for n, name in enumerate(names)))
    assert [job.name for job in jobs] == names


def test_output_that_is_cut_anywhere_in_a_record_is_refused():
    whole = line("7") + line("8")
    for length in {*range(1, len(whole))} - {len(line("7"))}:
        with pytest.raises(ValueError, match="stops in the middle"):
            parse(whole[:length])
    with pytest.raises(ValueError, match="printed nothing"):
        sacct.parse(b"")
