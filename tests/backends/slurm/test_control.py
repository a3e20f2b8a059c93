"""The lines are as the lab's scancel and scontrol print them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.backends.slurm.control import parse_refusals
from llview_tui.model.address import Address

GIVEN = [Address.parse(one) for one in ("3", "30", "1_[1-3,60]", "7+1")]


def refused(said, exit_code=1):
    return {str(one.address): one.message for one in parse_refusals(said, exit_code, GIVEN)}


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Invalid user id for job 3\nslurm_suspend error: No error", {"3": "Invalid user id"}),
        ("1_1-2: No error\n1_3,60: Job is not suspended", {"1_[3,60]": "Job is not suspended"}),
        ("Access/permission denied for job 1_[1-3,60]", {"1_[1-3,60]": "Access/permission denied"}),
        ("scancel: error: Kill job error on job id 7+1: No: never", {"7+1": "No: never"}),
    ],
)
def test_each_refusal_goes_to_its_own_job(said, expected):
    assert refused(said) == expected


def test_a_job_that_had_gone_is_reported_although_scancel_succeeds():
    said = (
        "scancel: Terminating job 3\nscancel: Terminating job 30\n"
        "scancel: error: Kill job error on job id 30: Invalid job id specified\n"
    )
    assert refused(said, 0) == {"30": "Invalid job id specified"}


def test_a_failure_that_names_no_job_is_that_of_all_and_silence_leaves_doubt():
    refusals = parse_refusals("scontrol: error: Socket timed out on send/recv operation", 1, GIVEN)
    assert [(one.address, one.doubtful) for one in refusals] == [(one, True) for one in GIVEN]


@given(st.text("0123_[]-,+%: forjb\n"))
def test_a_failure_is_never_taken_for_success(said):
    assert refused(said)
