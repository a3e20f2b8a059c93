from collections import Counter

import pytest
from hypothesis import given

from llview_tui.base.errors import DocumentError
from llview_tui.lml import names
from llview_tui.lml.owners import UNTOLD
from tests.support.lml import TOUR, display, document, enumerated, leaves, random_displays, tree

NODES = '<el1 min="0" max="3" mask="n%01d"><el2 min="0" max="7" mask="-c%01d"/></el1>'


@given(random_displays)
def test_names_and_owners_agree_with_enumeration(content):
    expected, root = enumerated(content), tree(content)
    assert leaves(root) == expected
    assert root.usage() == Counter(owner for _, owner in expected)


@given(random_displays)
def test_every_leaf_is_found_by_its_name(content):
    root = tree(content)
    for name, _ in enumerated(content)[::7]:
        assert names.find(root, name).name == name
    assert names.find(root, "absent") is None


def test_a_name_may_differ_in_case_and_lack_the_default_dash():
    assert names.find(tree(TOUR.read_bytes()), " b2-s3 ").name == "B2-S3"
    assert names.find(tree(display('<el1 min="0" max="20"/>')), "17").name == "17-"


def test_digits_that_run_together_are_split_where_the_scheme_allows():
    scheme = '<el1 list="1,12" mask="R%01d"><el2 list="3,24" mask="%01d"/></el1>'
    root = tree(display(scheme))
    assert [names.find(root, name).path for name in ("R123", "R124")] == [(1, 0), (0, 1)]


def test_lists_on_every_level_are_not_enumerated():
    odd, levels = ",".join(map(str, range(1, 60, 2))), range(1, 11)
    ends = "".join(f"</el{n}>" for n in levels[::-1])
    scheme = "".join(f'<el{n} min="0" max="59">' for n in levels) + ends
    data = "".join(f'<el{n} list="{odd}" oid="{"ab"[n == 10]}">' for n in levels) + ends
    assert tree(display(scheme, data)).usage()["b"] == 30**10


@pytest.mark.parametrize("cpucount", [8, 3], ids=["the size", "the busy cores"])
def test_a_summary_stands_for_a_subtree_that_was_left_out(cpucount):
    usage = f'<usage cpucount="{cpucount}"><job oid="a" cpucount="3"/></usage>'
    root = tree(display(NODES, f'<el1 min="0" max="3" oid="a">{usage}</el1>'))
    assert root.usage() == {"a": 12, "empty": 20}
    assert names.find(root, "n2-c7").owner == UNTOLD


def test_a_summary_with_one_owner_tells_of_each_leaf():
    usage = '<usage cpucount="8"><job oid="a" cpucount="8"/></usage>'
    root = tree(display(NODES, f'<el1 min="0" oid="empty">{usage}</el1>'))
    assert names.find(root, "n0-c7").owner == "a"


def test_a_second_view_has_the_subtrees_that_it_refers_to():
    base, view = (tree(TOUR.read_bytes(), index) for index in (0, 1))
    racks = [leaves(names.find(base, name)) for name in ("A2", "B2", "C2")]
    assert [owner for _, owner in leaves(view)] == [owner for rack in racks for _, owner in rack]
    assert view.usage() == {"ocean": 512, "fold": 384, "empty": 128, "qcd": 512}
    assert names.find(view, "sw2-S3-N0").notes.status == "down"


def test_a_reference_to_nothing_is_a_warning():
    view = display('<el1 min="0"/>', '<el1 min="0" refid="n9"/>', 'id="v" refto="d"')
    (warning,) = document(display(NODES) + "\n" + view).warnings
    assert warning == "line 2: <nodedisplay> refers to elements that do not exist, such as 'n9'"


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ('min="a"', "min='a', not a whole number"),
        ('min="5" max="4"', "max=4 below min=5"),
        ('max="4"', "has no min"),
        ('list="1-4"', "'1-4' in its list"),
        ('min="0" max="4" step="0"', "step=0"),
        ('min="0" mask="%s"', "not a format for one integer"),
        ('min="0" mask="%0999999999d"', "not a format for one integer"),
    ],
)
def test_ids_that_would_be_a_guess_are_refused(attributes, cause):
    with pytest.raises(DocumentError, match=cause) as caught:
        document(display(f"\n\n<el1 {attributes}/>"))
    assert caught.value.line == 3
