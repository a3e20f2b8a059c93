"""Reservations, limits and kinds of GPU, in the forms that the lab's release does not print."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.backends.slurm import reservations, scontrol, values
from tests.support.command import rows
from tests.support.needs import ROOT

RESERVATION = (
    "ReservationName={} StartTime=1000 EndTime=2000 Duration=00:16:40 Nodes=n[1-2] NodeCnt=2 "
    "CoreCnt=3 Features=(null) PartitionName=(null) Flags=WEEKLY,SPEC_NODES   NodeName=n1 "
    "CoreIDs=0-1   NodeName=n2 CoreIDs=0 TRES=cpu=6 Users=ada,bob Groups=(null) Accounts=physics "
    "Licenses=(null) State=ACTIVE BurstBuffer=(null) MaxStartDelay=(null) Comment=Flags=MAINT\n"
)


@given(st.lists(st.text("ab =,[]$é\x1b") | st.just("x Nodes=y Flags=MAINT"), min_size=1))
def test_a_reservations_name_is_only_text(names):
    found = reservations.parse("".join(map(RESERVATION.format, names)))
    assert [one.name for one in found] == names
    assert {(one.nodes, one.cpus, one.maintenance, one.repeats, one.open_to) for one in found} == {
        ("n[1-2]", 6, False, "weekly", ("ada", "bob", "physics"))
    }


def test_a_listing_that_is_cut_short_never_passes_for_less():
    text = RESERVATION.format("a")
    for end in range(len(text)):
        with contextlib.suppress(ValueError):
            assert reservations.parse(text[:end]) == reservations.parse(text)
    assert reservations.parse("No reservations in the system\n") == ()


@pytest.mark.parametrize(
    ("gres", "used", "tres", "expected"),
    [
        ("gpu:a:4(S:0-1)", "gpu:a:1(IDX:0),shard:a:0(0/4,0/4)", "", []),
        (
            "gpu:a:2(S:0),gpu:a:2(S:1),shard:a:8",
            "gpu:a:1(IDX:3),shard:a:3(2/2,0/2,1/2,0/2)",
            "",
            [("a", 4, 1, 2)],
        ),
        ("gpu:2,mps:200", "gpu:(null):0(IDX:N/A),mps:(null):50(IDX:1)", "", [(None, 2, 0, 1)]),
        (
            "gpu:a:2,gpu:1g.5gb:7",
            "gpu:a:0(IDX:N/A),gpu:1g.5gb:3(IDX:2-4)",
            "",
            [("a", 2, 0, 0), ("1g.5gb", 7, 3, 0)],
        ),
        ("gpu:a:2,gpu:b:2", None, "gres/gpu=1,gres/gpu:b=1", [("a", 2, 0, 0), ("b", 2, 1, 0)]),
        ("gpu:a:2,gpu:b:2", None, "gres/gpu=1", [("a", 2, None, 0), ("b", 2, None, 0)]),
        ("gpu:a:2,gpu:b:2", None, "", [("a", 2, None, 0), ("b", 2, None, 0)]),
    ],
)
def test_gpus_by_kind(gres, used, tres, expected):
    assert list(values.gpu_sets(gres, used, tres)) == expected


def test_specialised_cores_before_22_05():
    text = (
        "NodeName=a CPUAlloc=0 CPUTot=16 CoreSpecCount=2 State=IDLE ThreadsPerCore=2 AllocTRES= \n"
    )
    assert scontrol.parse_nodes(text)[0].system_cpus == 4


def test_json_gives_the_limits_that_text_gives():
    folder = ROOT / "tests/fixtures/slurm/24.11"
    text, json = (
        rows("queues", "--input", folder / f"partitions.{end}") for end in ("txt", "json")
    )
    assert [queue["default_time_seconds"] for queue in text] == [3600, 1800]
    for queue in (*text, *json):
        del queue["cluster"], queue["default"]
    assert text == json
