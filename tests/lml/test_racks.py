import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.lml.racks import find_racks
from llview_tui.model.hostlist import expand


@pytest.mark.parametrize(
    ("hosts", "racks"),
    [
        ("r[01-02]n[01-16]", {"r01": 16, "r02": 16}),
        ("c[9-10]-[1-8]", {"c9": 8, "c10": 8}),
        ("x[1000-1001]c[0-1]s[0-3]b0n[0-1]", {"x1000": 16, "x1001": 16}),
        ("node[001-040]", {"node[001-032]": 32, "node[033-040]": 8}),
        ("node[001-004,006-040]", {"node[001-032]": 31, "node[033-040]": 8}),
        ("nid[0000-0063]", {"nid[0000-0031]": 32, "nid[0032-0063]": 32}),
        ("node[01-06],gpu[01-02]", {"gpu[01-02]": 2, "node[01-06]": 6}),
        ("ada,grace,n[1-2]", {"n[1-2]": 2, "other nodes": 2}),
    ],
)
def test_racks_are_inferred_from_names(hosts, racks):
    found = find_racks(expand(hosts), {})
    assert [(name, len(members)) for name, members in found] == list(racks.items())


def test_configured_racks_come_first_and_claim_each_node_once():
    racks = find_racks(expand("n[1-6]"), {"B": "n[4,3,99]", "A": "n[1-3]", "gone": "m1"})
    assert racks == [("B", ["n4", "n3"]), ("A", ["n1", "n2"]), ("n[5-6]", ["n5", "n6"])]


@given(st.sets(st.text("ab-#019", min_size=1, max_size=6), max_size=60))
def test_every_node_is_in_exactly_one_rack(names):
    racks = find_racks(sorted(names), {})
    assert sorted(name for _, members in racks for name in members) == sorted(names)
