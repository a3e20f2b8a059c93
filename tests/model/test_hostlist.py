import pytest
from ClusterShell.NodeSet import NodeSet
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.model.hostlist import expand, fold

names = st.from_regex(r"(n|gpu-|r[12]n)(0?[0-9]|1[01]|100)(|-ib)|login", fullmatch=True)


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        ("", []),
        ("o[0008-0010,0002]", ["o0008", "o0009", "o0010", "o0002"]),
        ("n[9-10],login", ["n9", "n10", "login"]),
        ("r[1-2]n[1,3]-ib", ["r1n1-ib", "r1n3-ib", "r2n1-ib", "r2n3-ib"]),
    ],
)
def test_order_and_padding_survive(text, hosts):
    assert expand(text) == hosts


@pytest.mark.parametrize("text", ["n[1-", "n1]", "n[3-1]", "n[a]", "n[]", "n[1-9999]x[1-9999]"])
def test_a_bad_or_huge_list_is_refused(text):
    with pytest.raises(ValueError, match="host list"):
        expand(text)


def test_folding():
    assert fold(["n08", "n09", "n10", "n12", "login", "gpu1"]) == "n[08-10,12],login,gpu1"


@given(st.lists(names, min_size=1, unique=True))
def test_we_and_clustershell_read_each_others_lists(hosts):
    assert expand(fold(hosts)) == hosts
    assert set(NodeSet(fold(hosts))) == set(hosts)
    assert set(expand(str(NodeSet.fromlist(hosts)))) == set(hosts)
