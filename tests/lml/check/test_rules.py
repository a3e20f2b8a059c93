import gzip
import io
import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llview_tui.base.errors import DocumentError
from llview_tui.lml.check.document import check
from llview_tui.lml.check.ids import first_shared
from llview_tui.lml.reader.document import read_document
from tests.lml.check.documents import (
    BAR,
    CORES,
    NAMESPACE,
    OBJECTS,
    SOUND,
    bar,
    display,
    faults,
    lgui,
    marked_line,
    table,
    view,
)


def scheme(elements):
    return display("<el1/>", elements)


def node(inside):
    return display(f'<el1 min="0" oid="empty">{inside}</el1>')


def layout(columns):
    return table("") + f'<tablelayout id="l" gid="t">{columns}</tablelayout>'


def usage(total, count):
    return f'<usage cpucount="{total}"><job oid="a" cpucount="{count}"/></usage>'


TOO_DEEP = "".join(f'<el{n} min="0">' for n in range(1, 11)) + '^<el11 min="0"/>'
TOO_DEEP += "".join(f"</el{n}>" for n in range(10, 0, -1))
FAILED = '<objects>^<object id="s" type="system" name="error"/></objects><information>'
FAILED += '<info oid="s"><data key="errormsg" value="no qstat"/></info></information>'
WIDE = "".join(f'<column id="{n}" name="c{n}"/>' for n in range(1, 1002))

# A ^ begins the line of the one fault.
ERRORS = [
    ('<objects>^<object id="x"/></objects>', "<object> has no type"),
    ('<objects>^<object id="12.head" type="job"/></objects>', "'12.head', which is not an NCName"),
    ('<objects>^<object id="a" type="job"/></objects>', "id='a', as an earlier object"),
    ('<objects>^<object id="x" type="job" color="red"/></objects>', "'red', which is not a colour"),
    ('<information>^<info oid="x"/></information>', "oid='x', which is not declared"),
    ('<relations>^<rel id="r" keyid="x"/></relations>', "keyid='x', which is not declared"),
    ('<relations><rel id="r">^<el refid="x"/></rel></relations>', "refid='x', which is not"),
    ('<relations><rel id="r"/>^<rel id="r"/></relations>', "an earlier relation"),
    ('<chart id="c"><data>^<p x="1" y="1" oid="x"/></data></chart>', "oid='x', which is not"),
    ('<chart id="c"><data>^<r x="1" y="1" w="1"/></data></chart>', "<r> has no h"),
    ('<infobox id="c"/><chartgroup id="g">^<chart id="c"/></chartgroup>', "earlier component"),
    ("^<request/>", "must come before <objects>"),
    ("^<row/>", "does not belong inside <lgui>"),
    ("^<lml:information/>", "only the root may be"),
    (FAILED, "failed: no qstat"),
    (table('^<column id="02" name="c"/>'), "id='02', as an earlier column"),
    (table('^<column id="3" name="wall time"/>'), "not an NCName"),
    (table('^<column id="3" name="c" sort="up"/>'), "not one of numeric, alpha, date"),
    (table('<row>^<cell cid="7"/></row>'), "column 7, which the table does not have"),
    (table('<row><cell cid="2"/>^<cell/></row>'), "column 3, which the table does not have"),
    (table('<row><cell/>^<cell cid="1"/></row>'), "already has a cell"),
    (table('<row>^<cell cid="x"/></row>'), "cid='x', which is not a whole number"),
    (f'^<table id="t">{WIDE}</table>', "limit of 1,000 columns"),
    (layout('<column cid="1" sorted="asc"/>^<column cid="2" sorted="desc"/>'), "only one may"),
    (layout('<column cid="1"/>^<column cid="1"/>'), "cid='1', as an earlier column"),
    (layout('^<column cid="1" width="30"/>'), "not a number from 0 to 1"),
    (BAR + '^<splitlayout id="s"><left gid="b"/></splitlayout>', "needs <left> and <right>"),
    ('^<nodedisplay id="d"><scheme><el1/></scheme></nodedisplay>', "has no <data>"),
    (scheme('^<el1 min="0" list="1"/>'), "both list and min"),
    (scheme('^<el1 min="0" mask="%02d" map="x"/>'), "both mask and map"),
    (scheme('^<el1 min="0" mask="n%d"/>'), "mask='n%d', which is not a mask"),
    (scheme('^<el1 min="0" mask="%2d"/>'), "split again"),
    (scheme('^<el1 min="0" mask="%s"/>'), "split again"),
    (scheme('^<el1 min="5" max="4"/>'), "max=4 below min=5"),
    (scheme('^<el1 max="4"/>'), "max but no min"),
    (scheme('^<el1 list="1-3"/>'), "without ranges"),
    (scheme('^<el1 list="3,"/>'), "a list of ids"),
    (scheme('^<el1 min="0" step="0"/>'), "step='0'"),
    (scheme('^<el1 min="0" max="2" map="x,y"/>'), "3 ids but 2 names"),
    (scheme('<el1 min="3" max="9"/>^<el1 list="1,4"/>'), "the id 4, as an earlier sibling"),
    (scheme('<el1 min="0" max="99" step="4"/>^<el1 min="2" max="99" step="6"/>'), "the id 8,"),
    (scheme('<el1 min="0">^<el3 min="0"/></el1>'), "where <el2> belongs"),
    (scheme('^<el2 min="0"/>'), "where <el1> belongs"),
    (scheme(TOO_DEEP), "limit of 10 levels"),
    (display('^<el1 min="0"/>'), "has no oid"),
    (display('^<el1 oid="a"/>'), "has no ids"),
    (display('^<el1 min="0" oid="x"/><el1 min="1" oid="x"/>'), "(used in 1 more place)"),
    (display('^<el1 min="0" oid="host"/>'), "it must be a job"),
    (display('^<el1 min="0" oid="a" name="x"/>'), "name='x', which is not declared"),
    (display('^<el1 min="0" oid="a" name="q"/>'), "name='q', which is a queue"),
    (display('^<el1 list="0,1" oid="a" name="host"/>'), "a name needs a single id"),
    (display('^<el1 min="0" max="2" step="2" oid="a"/>'), "only a scheme may have"),
    (display('^<el1 min="2" max="4" oid="a"/>'), "the id 4, which the scheme does not have"),
    (display('^<el1 min="1" oid="a"/>', '<el1 min="0" max="4" step="2"/>'), "the id 1, which"),
    (node('<el2 min="0" oid="a">^<el3 min="0" oid="a"/></el2>'), "the scheme ends above"),
    (node("^" + usage(9, 9)), "counts 9 CPUs, but the scheme gives its element only 8"),
    (node("^" + usage(2, 3)), "its jobs add up to 3"),
    (node('<usage cpucount="1">^<job oid="x" cpucount="1"/></usage>'), "not declared"),
    (view('^<el1 min="0" refid="n09"/>'), "'n09', which names no element"),
    (view('^<el1 min="0" refid="N01"/>'), "calls that element 'n01'"),
    (view('<el1 min="0" refid="n01"/>^<el1 min="1" refid="n01"/>'), "as an earlier element"),
    (view('^<el1 min="0" max="1" refid="n01"/>'), "a refid needs a single id"),
    (view('^<el1 min="0" refid="n01" status="up"/>'), "status='up', but a view"),
    (view('^<el1 min="0"/>'), "has no refid"),
    ("^" + display("<el1/>", more='refto="x"'), "no <nodedisplay> has that id"),
    ("^" + display("<el1/>", more='refto="d"'), "itself a view"),
    ("^" + bar(32, a=8), "its jobs add up to 8"),
    ('<usagebar id="b" cpucount="1">^<job oid="x" cpucount="1"/></usagebar>', "not declared"),
]

WARNINGS = [
    ('<objects>^<object id="x" type="pstat"/></objects>', "type='pstat'"),
    ("^<gauge/>", "not an element of LML"),
    (table('^<row oid="x"/>'), "oid='x', which is not declared"),
    (table('<column id="3" name="c" type="mandatory"/>^<row/>'), "no cell for the column 'c'"),
    (layout('^<column cid="9"/>'), "the table has no column 9"),
    (BAR + '^<tablelayout id="l" gid="b"/>', "no <table> has that id"),
    ('<abslayout id="l">^<comp gid="x" x="0" y="0"/></abslayout>', "no component has that id"),
    (display('<el1 min="1" oid="a"/>^<el1 min="0" max="2" oid="a"/>'), "earlier one counts"),
    (node("^" + usage(3, 3) + '<el2 list="0,1" oid="a"/>'), "3 for the job 'a', against 2"),
    (display('<el1 min="0" oid="a"/>') + "^" + bar(32, a=9, empty=23), "against 8"),
    (display('<el1 min="0" oid="a"/>') + "^" + bar(8, a=8), "has 32 leaves"),
]

FINE = [
    SOUND,
    scheme("<el1/>"),
    scheme('<el1 min="0" max="8" step="2"/><el1 min="1" max="9" step="2"/>'),
    scheme('<el1 min="0" max="4" step="2" map="x,y,z"/><el1 min="7" mask="%d:"/>'),
    display('<el1 min="0" max="4" oid="a"/>', '<el1 min="0" max="4" step="2"/>'),
    node(usage(2, 2) + '<el2 list="0,1" oid="a"/>'),
    node(usage(8, 2)),
    view('<el1 min="0" refid="n01"/><el1 min="1" refid="n01-c7"/>'),
    layout('<column cid="9" active="false"/>'),
    '<relations><rel id="r"><el refid="a"/></rel><rel id="s"><el refid="r"/></rel></relations>',
    '<objects><object id="nœud_1.b-c" type="node" color="#aB0"/></objects>',
]


@pytest.mark.parametrize(
    ("severity", "body", "cause"),
    [pytest.param("error", *case, id=case[1]) for case in ERRORS]
    + [pytest.param("warning", *case, id=case[1]) for case in WARNINGS],
)
def test_a_fault_is_told_once_with_its_line_and_cause(severity, body, cause):
    [fault] = faults(text := lgui(body))
    assert (fault.line, fault.severity) == (marked_line(text), severity)
    assert cause in fault.cause


@pytest.mark.parametrize("body", FINE, ids=range(len(FINE)))
def test_a_sound_document_has_no_fault(body):
    assert faults(lgui(body)) == []


@pytest.mark.parametrize(
    ("text", "severity", "cause"),
    [
        ("^<lgui/>", "error", "is in no namespace"),
        (f'^<lgui xmlns="{NAMESPACE}">{OBJECTS}</lgui>', "error", "default xmlns"),
        ('^<l:lgui xmlns:l="urn:other"/>', "error", "'urn:other'"),
        ('^<l:lgui xmlns:l="http://www.llview.de"/>', "warning", "old namespace"),
        ('^<l:layout xmlns:l="http://eclipse.org/ptp/schemas"/>', "warning", "old namespace"),
        ("^<lml:lgui/>", "error", "prefix lml without xmlns:lml"),
        ("^" + OBJECTS, "error", "bare fragment"),
        ("<rm><monitor-data>^<layout/></monitor-data></rm>", "warning", "embedded in 'rm'"),
        (lgui("<objects>^</table>"), "error", "malformed XML"),
        ("^<html/>", "error", "it is not LML"),
    ],
)
def test_the_root_and_the_markup(text, severity, cause):
    [fault] = faults(text)
    assert (fault.line, fault.severity) == (marked_line(text), severity)
    assert cause in fault.cause


def test_all_faults_come_in_the_order_of_their_lines():
    text = lgui(display('^<el1 min="9" oid="a"/>', CORES.replace("n%02d", "%s")) + "^<table/>")
    assert [fault.line for fault in faults(text)] == [2, 3, 4]


def test_a_cause_is_one_short_printable_line():
    [fault] = faults(lgui(f'<information><info oid="&#10;&#x9b;{{}}{"x" * 999}"/></information>'))
    assert fault.cause.isprintable()
    assert len(fault.cause) < 200


def test_repeats_are_counted_and_hide_no_other_fault():
    rows = '^<row><cell cid="9"/></row>' * 5000
    *cells, last = faults(lgui(table(rows) + "^<infobox/>"))
    assert [fault.line for fault in cells] == list(range(3, 23))
    assert cells[-1].cause.endswith("(and 4,980 more of this kind)")
    assert "has no id" in last.cause


@pytest.mark.parametrize(
    "encode",
    [
        str.encode,
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.replace("\n", "\r\n").encode()),
    ],
)
def test_lines_are_exact_far_into_a_file(encode):
    rows = '<!-- <row>\n --><row oid="a" x=">"/>\n' * 35_000 + '^<row><cell cid="9"/></row>\n\n'
    text = lgui(table(rows))
    [fault] = check(io.BytesIO(encode(text.replace("^", "\n"))))
    assert fault.line == marked_line(text) > 70_000


def test_a_machine_is_never_enumerated():
    levels = '<el1 min="0" max="999"><el2 min="0" max="999"><el3 min="0" max="999"/></el2></el1>'
    data = '<el1 min="0" max="999" oid="a"><el2 min="1" max="999" oid="empty"/></el1>'
    started = time.process_time()
    assert faults(lgui(display(data, levels) + bar(10**9, a=10**6, empty=999 * 10**6))) == []
    assert time.process_time() - started < 1


stepped = st.builds(range, st.integers(0, 20), st.integers(21, 60), st.integers(1, 12))


@given(stepped, stepped)
def test_the_first_shared_id_is_that_of_plain_enumeration(left, right):
    assert first_shared(left, right) == min(set(left) & set(right), default=None)


PIECES = re.split(r'("[^"]*"|<[^<>]*/>)', lgui(SOUND))
VALUES = ['""', '"0"', '"-1"', '"7"', '"a"', '"d"', '"1,1"', '"%"', '"{}"', f'"{"9" * 18}"']
ELEMENTS = ["", "<", "<el1/>", '<el2 min="0"/>', '<el1 list="0"/>', "<usage/>", "<row/>", "text"]


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, len(PIECES) // 2 - 1), st.integers(0, 39)), max_size=6))
def test_damage_never_raises_and_what_the_reader_refuses_is_an_error(changes):
    pieces = PIECES.copy()
    for place, choice in changes:
        others = VALUES if PIECES[2 * place + 1].startswith('"') else ELEMENTS
        pieces[2 * place + 1] = others[choice % len(others)]
    found = faults(text := "".join(pieces))
    try:
        read_document(io.BytesIO(text.encode()))
    except DocumentError:
        assert any(fault.severity == "error" for fault in found)
