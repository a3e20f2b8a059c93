from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from llview_tui.lml.expander import expand
from llview_tui.lml.nodedisplay import Data, NodeDisplay, Scheme
from llview_tui.lml.owners import NOBODY
from llview_tui.model.idset import IdSet

ranges = st.builds(lambda a, n, step: range(a, a + n * step, step), *[st.integers(1, 3)] * 3)
ids = ranges | st.lists(st.integers(0, 9), min_size=1, max_size=3, unique=True)


def schemes(depth):
    below = st.just(()) | schemes(depth - 1) if depth > 1 else st.just(())
    one = st.builds(Scheme, st.just("part"), ids, below, st.just("-%d"))
    return st.lists(one, min_size=1, max_size=2).map(tuple)


def data(depth):
    chosen = st.sets(st.integers(0, 9)).map(IdSet)
    below = data(depth - 1) if depth > 1 else st.just([])
    return st.lists(st.builds(Data, chosen, st.sampled_from([None, *"abc"]), below), max_size=3)


def every_leaf(siblings, claims, name="", owner=NOBODY):
    """The rules of LML, by plain enumeration."""
    for scheme in siblings:
        for id in scheme.ids:
            match = next((claim for claim in claims if id in list(claim.ids)), Data(IdSet()))
            if scheme.children:
                yield from every_leaf(
                    scheme.children, match.children, f"{name}-{id}", match.owner or owner
                )
            else:
                yield f"{name}-{id}", match.owner or owner


def leaves(element):
    if not element.child_count:
        return [(element.name, element.owner)]
    return [leaf for child in element.children() for leaf in leaves(child)]


def tree(scheme, claims):
    return expand(NodeDisplay("machine", scheme, claims, str))


@given(schemes(3), data(3), st.integers(0, 2), st.integers(1, 4))
def test_the_expander_agrees_with_enumeration(scheme, claims, start, length):
    expected, root = list(every_leaf(scheme, claims)), tree(scheme, claims)
    assert root.usage() == Counter(owner for _, owner in expected)
    assert (root.size, leaves(root)) == (len(expected), expected)
    span = root.span(start, start + length)
    inside = [leaf for child in span.children() for leaf in leaves(child)]
    assert (span.size, span.usage()) == (len(inside), Counter(owner for _, owner in inside))


def test_a_trillion_leaves_are_never_enumerated():
    cores = Scheme("core", range(10**6), mask="-c%d")
    busy = Data(IdSet([999_999]), "empty", [Data(IdSet.parse("0-9"), "job")])
    root = tree(
        (Scheme("node", range(10**6), (cores,), "n%d"),),
        [busy, Data(IdSet.parse("0-999999"), "big")],
    )
    assert root.usage() == {"big": 10**12 - 10**6, "job": 10, "empty": 10**6 - 10}
    leaf = root.child(999_999).child(9)
    assert (leaf.name, leaf.owner) == ("n999999-c9", "job")


def test_a_summary_answers_without_its_subtree_being_made():
    def refuse():
        raise AssertionError("expanded")

    summary = Data(IdSet([0, 1]), "empty", refuse, usage={"job": 3})
    root = tree((Scheme("node", range(2), (Scheme("core", range(8)),)),), [summary])
    assert root.usage() == {"job": 6, "empty": 10}
