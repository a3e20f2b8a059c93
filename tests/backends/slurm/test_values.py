"""Spellings of releases and hardware that the lab lacks."""

import pytest

from llview_tui.backends.slurm import values


@pytest.mark.parametrize(
    ("text", "gpus"),
    [
        ("gpu", 1),
        ("gres:gpu:2", 2),
        ("gres/gpu:2", 2),
        ("gres/gpu:a100=3", 3),
        ("gpu:(null):2(IDX:0-1)", 2),
        ("gpu:a100:2(S:0,1),gpu:1g.10gb:7(S:1)", 9),
        ("gpu:a100:0(IDX:N/A),shard:a100:2(2/4,0/4)", 0),
        ("gres/shard:2", 0),
        ("gres/gpumem=8G", 0),
        ("N/A", 0),
    ],
)
def test_gpus_in_a_gres_list(text, gpus):
    assert values.gres_gpus(text) == gpus


@pytest.mark.parametrize(
    "tres", ["gres/gpu=3,gres/gpu:a100=3", "cpu=1,gres/gpu:a100=1,gres/gpu:v100=2,gres/shard=4"]
)
def test_a_gpu_in_a_tres_list_counts_once(tres):
    assert values.tres_gpus(tres) == 3


@pytest.mark.parametrize(
    ("text", "code"),
    [("0:0", 0), ("3:0", 3), ("768", 3), ("0:9", 137), ("9", 137), ("0:125", None), ("253", None)],
)
def test_exit_codes_in_either_spelling(text, code):
    assert values.exit_code(text) == code


@pytest.mark.parametrize(
    ("state", "status"),
    [
        ("IDLE+CLOUD+POWERED_DOWN", "OK"),
        ("MIXED+PLANNED", "OK"),
        ("ALLOCATED+COMPLETING", "ALLOCATED_OTHER"),
        ("ALLOCATED+DRAIN", "UNAVAILABLE"),
        ("IDLE+NOT_RESPONDING", "UNAVAILABLE"),
        ("IDLE*", "UNAVAILABLE"),
        ("DOWN+DRAIN", "DOWN"),
        ("HIBERNATING", "UNKNOWN"),
    ],
)
def test_node_statuses(state, status):
    assert values.node_status(state) == status
