from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.lml.document_table import DocumentTable, TableChoices
from tests.support.lml import TOUR, document, lgui, table

COLUMNS = {"name": "alpha", "cores": "numeric", "queued": "date"}
ROWS = [
    ["n10", "128", "12/31/09"],
    ["n9", "?", "2010-01-02 08:00"],
    ["N2", "16", "01/01/10 23:00:00"],
]


def shown(layout="", body=None, **choices):
    read = document(
        lgui((body or table(COLUMNS, ROWS)) + f'<tablelayout gid="t">{layout}</tablelayout>')
    )
    return DocumentTable(read, read.components[0], TableChoices(**choices))


def first_cells(table):
    return [row[0] for row in table.rows]


def test_a_cell_without_cid_follows_the_one_before_it():
    cells = '<cell cid="3" value="c"/><cell value="d"/><cell cid="1" value="a"/><cell cid="9"/>'
    body = table(dict.fromkeys("wxyz"), []).replace("</table>", f"<row>{cells}</row><row/></table>")
    assert shown(body=body).rows == [("a", "", "c", "d", ""), ("",) * 5]


@given(st.lists(st.lists(st.none() | st.integers(1, 4), max_size=4), max_size=6))
def test_rows_of_any_shapes_are_put_in_order(shapes):
    rows, expected = "", []
    for shape in shapes:
        cells, cid = {}, 0
        for number, given_cid in enumerate(shape):
            cid = given_cid or cid + 1
            cells.setdefault(cid, f"v{number}")
        expected.append((*(cells.get(cid, "") for cid in range(1, 5)), ""))
        attributes = (f'value="v{n}"' + f' cid="{cid}"' * bool(cid) for n, cid in enumerate(shape))
        rows += "<row>" + "".join(f"<cell {one}/>" for one in attributes) + "</row>"
    body = table(dict.fromkeys("wxyz"), []).replace("</table>", f"{rows}</table>")
    assert shown(body=body).rows == expected


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize(
    ("column", "upwards", "downwards"),
    [
        ("name", ["N2", "n9", "n10"], ["n10", "n9", "N2"]),
        ("cores", ["N2", "n10", "n9"], ["n10", "N2", "n9"]),
        ("queued", ["n10", "N2", "n9"], ["n9", "N2", "n10"]),
    ],
)
def test_columns_sort_by_their_type_with_blanks_last(column, upwards, downwards, declared):
    body = table(COLUMNS if declared else dict.fromkeys(COLUMNS), ROWS)
    assert first_cells(shown(body=body, sort=column)) == upwards
    assert first_cells(shown(body=body, sort=column, descending=True)) == downwards


def test_the_layout_orders_hides_and_sorts():
    layout = '<column cid="1" pos="7"/><column cid="2" active="false" sorted="asc"/>'
    layout += '<column cid="3" pos="1"/><column cid="8" pos="0"/>'
    laid_out, plain = shown(layout), shown(layout, follow_layout=False)
    assert [column.name for column in laid_out.columns] == ["queued", "name"]
    assert first_cells(laid_out) == ["N2", "n10", "n9"]
    assert ([column.name for column in plain.columns], first_cells(plain)[0]) == (
        list(COLUMNS),
        "n10",
    )


@pytest.mark.parametrize(
    ("cid", "pattern", "expected"),
    [
        (1, '<select value="n"/>', ["n10", "n9"]),
        (1, '<select rel="!~" value="^n.$"/>', ["n10", "N2"]),
        (1, '<include regexp="n"/><exclude regexp="1"/>', ["n9"]),
        (2, '<select rel="=" value="16.0"/>', ["N2"]),
        (2, '<select rel="!=" value="16"/>', ["n10"]),
        (2, '<select rel="gt" value="9"/><select rel="le" value="16"/>', ["N2"]),
        (3, '<select rel="ge" value="2010-01-01"/>', ["n9", "N2"]),
    ],
)
def test_the_layout_filters(cid, pattern, expected):
    filtered = shown(f'<column cid="{cid}"><pattern>{pattern}</pattern></column>')
    assert (first_cells(filtered), filtered.left_out) == (expected, 3 - len(expected))


def test_a_filter_on_a_column_that_the_table_lacks_reads_the_information():
    info = '<information><info oid="j2"><data key="group" value="x"/></info></information>'
    layout = '<column cid="9" key="group"><pattern><select value="x"/></pattern></column>'
    assert first_cells(shown(layout, table(COLUMNS, ROWS) + info)) == ["N2"]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("(a|aa)+$", "too long"), ("(a{9999}){9999}", "too large"), ("(", "no regular expression")],
)
def test_an_expression_that_cannot_be_used_is_ignored_with_a_warning(pattern, cause):
    layout = f'<column cid="1"><pattern><include regexp={quoteattr(pattern)}/></pattern></column>'
    filtered = shown(layout, table({"name": None}, [["a" * 80 + "!"]]))
    assert len(filtered) == 1
    assert cause in filtered.warnings[0]


def test_the_filter_language_knows_the_columns():
    assert first_cells(shown(filter="cores>20")) == ["n10"]
    assert first_cells(shown(filter="queued:2010-01-01")) == ["N2"]
    assert first_cells(shown(filter="-name=n9 n")) == ["n10", "N2"]
    assert len(shown(body=table({"Job-name.2": None}, [["a"], ["b"]]), filter="job-name.2:b")) == 1


def test_relations_gather_their_members_through_keys_and_cycles():
    relations = '<rel id="r" keyid="ada"><el refid="a"/><el refid="s"/></rel>'
    relations += '<rel id="s"><el refid="b"/><el refid="r"/></rel>'
    assert document(f"<relations>{relations}</relations>").with_related("ada") == {"ada", *"rsab"}
    assert document(TOUR.read_bytes()).relations_of("ice") == ["climate"]
