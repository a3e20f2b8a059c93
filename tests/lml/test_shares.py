from hypothesis import given
from hypothesis import strategies as st

from llview_tui.lml.shares import shares

owners = st.sampled_from(["a", "b", "c", "empty", "down", "others"])


def test_a_mixed_block_shows_its_shares():
    assert shares({"empty": 16, "a": 32, "b": 16}, 4) == ["a", "a", "b", "empty"]


def test_many_small_jobs_still_fill_their_share():
    assert shares({"empty": 100, **{str(n): 1 for n in range(300)}}, 4).count("empty") == 1


def test_a_small_share_shows_where_that_does_not_mislead():
    usage = {"a": 880, "empty": 113, "down": 7}
    assert shares(usage, 20)[-3:] == ["empty", "empty", "down"]
    assert shares(usage, 5) == ["a", "a", "a", "a", "empty"]


def test_the_lit_job_is_never_rounded_away():
    assert shares({"a": 999, "b": 1}, 1, {"b"}) == ["b"]


@given(st.dictionaries(owners, st.integers(1, 500), min_size=1), st.integers(0, 60))
def test_every_cell_is_given_out_about_in_proportion(usage, cells):
    given_out = shares(usage, cells)
    assert len(given_out) == cells
    for owner, weight in usage.items():
        assert abs(given_out.count(owner) - weight * cells / sum(usage.values())) < 4
