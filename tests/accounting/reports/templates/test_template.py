import contextlib
import copy
import random

import pytest
from lxml import etree

from llview_tui.accounting.reports import formats, templates
from llview_tui.accounting.reports.adhoc import Request
from llview_tui.accounting.reports.templates.tree import SHIPPED
from llview_tui.base.errors import InputError, LlviewError
from tests.accounting.reports.templates.support import (
    BY_RUN,
    COUNT,
    IDS,
    MARCH,
    NAMESPACES,
    SPRING,
    cells,
    column,
    document,
    element,
    equals,
    parameter,
    period,
    texts,
    where,
)


def include(name):
    return f'<par:Include file="{name}"/>'


def test_all_that_we_lack_is_named_before_anything_runs():
    content = (
        '<par:ParameterDef name="x" type="Boolean"/>\n',
        element('par:IfSet name="x"', Content='<mac:Macro name="m"/>'),
        '\n<cha:TimeChart>\n<cha:Colours/></cha:TimeChart>\n<Text class="c"><tr/></Text>',
        '\n<tab:Table>stray</tab:Table><par:Parameter name="y"/><par:For var="v"/>',
    )
    with pytest.raises(InputError) as caught:
        templates.parse(document(*content), "t.xml")
    assert caught.value.cause.split("; ") == [
        "t.xml, line 2: the element <mac:Macro> is not supported",
        "t.xml, line 4: the element <cha:Colours> is not supported",
        "t.xml, line 5: <Text> has the attribute 'class', which is not supported",
        "t.xml, line 5: <tr> is not supported within <Text>",
        "t.xml, line 6: <tab:Table> cannot hold the text 'stray'",
        "t.xml, line 6: <par:For> needs the attribute 'source'",
        "t.xml, line 6: <par:Parameter> names 'y', which no <par:ParameterDef> defines",
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "line 1: it is not XML"),
        (document("\n<Text>"), "line 2: it is not XML"),
        (b"<Report/>", "cannot be a template's root. Write <Report xmlns="),
        (b'<!DOCTYPE Report [<!ENTITY e "x">]>' + document("&e;"), "may not have a DOCTYPE"),
        (document('<par:ParameterDef name="x" type="Colour"/>'), "'Colour' is not supported"),
        (document('<par:ParameterDef name="x" type="Long" value="a"/>'), "write a number"),
        (document("<Div>" * 50, "</Div>" * 50), "more than 40 elements deep"),
        (document("<Div/>" * 20_001), "20,000 elements"),
        (document(" " * 10**6), "1,000,000 bytes"),
        (document(include("parts/headline.xml")), "not a file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        templates.parse(data, "t.xml")


def test_prefixes_and_encodings_are_the_files_own_affair(books):
    text = document(MARCH, "Café ", COUNT).decode().replace("ato:", "a:").replace(":ato=", ":a=")
    for encoding in ("utf-8", "utf-16", "iso-8859-1"):
        data = f'<?xml version="1.0" encoding="{encoding}"?>\r\n{text}'.encode(encoding)
        assert texts(templates.parse(data, "t").run(books, Request())) == ["Café 3"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "own/sub").mkdir(parents=True)
    (tmp_path / "outside.xml").write_bytes(document("outside"))
    (tmp_path / "own/link.xml").symlink_to(tmp_path / "outside.xml")
    return tmp_path / "own"


def test_includes_come_from_the_folder_or_from_ours(books, folder):
    (folder / "bob.xml").write_text(element(f"fil:Filter {NAMESPACES}", equals("User", "bob")))
    (folder / "sub/ids.xml").write_bytes(document(include("../bob.xml"), IDS))
    (folder / "t.xml").write_bytes(
        document(SPRING, include("sub/ids.xml"), include("parts/headline.xml"))
    )
    report = templates.find(folder / "t.xml").run(books, Request())
    assert (texts(report), cells(report.blocks[1])[1][0]) == (["2, 4"], "4")
    (folder / "link.xml").unlink()
    assert templates.available([folder]).keys() - templates.available().keys() == {"t"}


@pytest.mark.parametrize("name", ["../outside.xml", "{}/outside.xml", "link.xml", "sub", "t.xml"])
def test_an_include_neither_leaves_the_folder_nor_goes_round(folder, name):
    (folder / "t.xml").write_bytes(document(include(name.format(folder.parent))))
    with pytest.raises(InputError, match="include itself" if name == "t.xml" else "finds no"):
        templates.find(folder / "t.xml")


def test_an_unknown_name_lists_ours():
    with pytest.raises(InputError, match=r"no template 'sight'\. Ours: efficiency, project, site"):
        templates.find("sight")


def test_a_report_is_of_one_moment(books):
    statements = []
    books.database._connection.set_trace_callback(statements.append)
    templates.find("user").run(books, Request(first="2025-03"))
    assert statements.count("BEGIN") == 1


_WORDS = (
    *("", "0", "-1", "1e400", "9e18", "1e-320", "2.5", "true", "User", "Ended", "Wall/0", "${x}"),
    *("WallDuration", "@DATE(9e18)", "Ended*9e18*9e18", "9999-12-31", "0001", "1970", "Year", "é["),
    *("Core hours", "Jobs", "Total", "MAX", "period", "top", "by", "Duration", "Memory", "Period"),
)
_MORE = document(
    *(
        period("2025-03", SplitUnit="Day", NumberOfSplits=3),
        where(element("fil:TimeBounds", **BY_RUN)),
    ),
    element('par:Repeat name="period" var="d"', element("Text", parameter("d"), "<per:EndDate/>")),
    element('par:For source="User" var="u"', Content=element("Heading", parameter("u"), IDS)),
    element("fmt:Format", "${Wall}", element('fmt:If property="CPUs" value="1"', "${Ended}")),
    element("tab:DateFormat", Column="Ended", Format="yyyy", Timezone="UTC"),
    element("tab:Set", Column="Jobs", Row="Total", Value="x"),
    element("tab:MergeRows", NewKey="Jobs"),
    element("tab:CompoundTable", element("tab:SummaryTable", column("MinColumn", "Ended"))),
    element("cha:TimeChart", Plot="Time", RateScale="true", NumberOfTimeBlocks=2),
)


def _damage(root, spares, chance):
    target = chance.choice(list(root.iter())[1:])
    leaves = [one for one in root.iter() if not len(one)]
    match chance.randrange(7):
        case 0:
            target.getparent().remove(target)
        case 1:
            target.addnext(copy.deepcopy(chance.choice(spares)))
        case 2:
            alike = [one for one in spares if one.prefix == target.prefix]
            target.getparent().replace(target, copy.deepcopy(chance.choice(alike)))
        case 3:
            target = chance.choice([one for one in root.iter() if one.attrib])
            target.set(chance.choice(target.keys()), chance.choice(_WORDS))
        case _:
            chance.choice(leaves).text = chance.choice(_WORDS)


def test_a_damaged_template_runs_or_is_refused_with_a_cause(books):
    chance, ran = random.Random(5), 0
    roots = [etree.fromstring(path.read_bytes()) for path in sorted(SHIPPED.glob("*.xml"))]
    for root in roots:
        etree.strip_elements(root, "{*}Include")
    spares = [one for root in (*roots, etree.fromstring(_MORE)) for one in list(root.iter())[1:]]
    for _ in range(400):
        root = copy.deepcopy(chance.choice(roots))
        for _ in range(chance.randint(1, 2)):
            _damage(root, spares, chance)
        data = etree.tostring(root)
        if chance.random() < 0.05:
            data = data[: chance.randrange(len(data))]
        with contextlib.suppress(LlviewError):
            request = Request(first="2025-03", pro_rata=chance.random() < 0.3)
            report = templates.parse(data, "t").run(books, request)
            ran += all(formats.render(report, form) for form in ("csv", "json", "html"))
    assert 40 < ran < 360
