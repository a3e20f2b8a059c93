"""Small LML documents, and the format's rules by plain enumeration, to compare ours with."""

import io
from functools import cache
from xml.etree import ElementTree

from hypothesis import strategies as st
from lxml import etree

from llview_tui.lml.document import DisplayData
from llview_tui.lml.expander import expand
from llview_tui.lml.owners import NOBODY
from llview_tui.lml.reader.document import read_document
from llview_tui.lml.reader.edition import read_edition
from llview_tui.lml.writer.export import Omit, exported
from llview_tui.lml.writer.markup import lines
from tests.support.needs import ROOT, sample

TOUR = ROOT / "examples" / "tour.xml"
TAKEN = 1_800_000_000


def lgui(body, namespace="http://eclipse.org/ptp/lml"):
    return f'<lml:lgui xmlns:lml="{namespace}" version="1.1">\n{body}\n</lml:lgui>\n'


def display(scheme, data="", attributes='id="d"'):
    return f"<nodedisplay {attributes}><scheme>{scheme}</scheme><data>{data}</data></nodedisplay>"


def table(columns, rows, id="t"):
    """`columns` maps a name to its sort. Row N has the oid jN."""
    head = "".join(
        f'<column id="{cid}" name="{name}"' + (f' sort="{sort}"/>' if sort else "/>")
        for cid, (name, sort) in enumerate(columns.items(), 1)
    )
    cells = ("".join(f'<cell value="{value}"/>' for value in row) for row in rows)
    body = "".join(f'<row oid="j{n}">{row}</row>\n' for n, row in enumerate(cells))
    return f'<table id="{id}">{head}\n{body}</table>'


def raw(**objects):
    """Each object is (type, information)."""
    declared = "".join(f'<object id="{oid}" type="{one[0]}"/>' for oid, one in objects.items())
    infos = "".join(
        f'<info oid="{oid}">'
        + "".join(f'<data key="{key}" value="{value}"/>' for key, value in facts.items())
        + "</info>"
        for oid, (_, facts) in objects.items()
    )
    return lgui(f"<objects>{declared}</objects><information>{infos}</information>")


def _stream(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def document(content):
    return read_document(_stream(content))


def edition(content):
    return read_edition(_stream(content), "file", TAKEN)


def tree(content, index=0):
    read = document(content)
    return expand(read.display(read.all(DisplayData)[index]))


def leaves(element):
    if not element.child_count:
        return [(element.name, element.owner)]
    return [leaf for child in element.children() for leaf in leaves(child)]


def written(snapshot, displays=(), taken=TAKEN, interval=None, **omit):
    return "".join(lines(exported(snapshot, taken, Omit(**omit), interval, displays))).encode()


def rewritten(content):
    read = edition(content)
    return written(read.snapshot, read.document.all(DisplayData))


@cache
def _schema(path):
    return etree.XMLSchema(etree.parse(path))


def assert_valid(content):
    """Against the real schema. Without it the test is skipped, so call this last."""
    _schema(sample("lml/schema/lgui.xsd")).assertValid(etree.fromstring(content))


def enumerated(content):
    """Each leaf of the first nodedisplay with its owner. It shares no code with the product."""
    shown = next(ElementTree.fromstring(content).iter("nodedisplay"))
    return list(_every_leaf(shown.find("scheme"), shown.find("data"), "", NOBODY))


def _ids(tag):
    if "list" in tag.attrib:
        return [int(piece) for piece in tag.get("list").split(",")]
    first = int(tag.get("min"))
    return list(range(first, int(tag.get("max", first)) + 1, int(tag.get("step", 1))))


def _every_leaf(scheme, data, name, owner):
    for part in scheme:
        for position, id in enumerate(_ids(part)):
            mapped = part.get("map", "").split(",")
            label = mapped[position] if "map" in part.attrib else part.get("mask", "%d-") % id
            claims = [] if data is None else [tag for tag in data if tag.tag != "usage"]
            match = next((tag for tag in claims if id in _ids(tag)), None)
            own = owner if match is None else match.get("oid", owner)
            if len(part):
                yield from _every_leaf(part, match, name + label, own)
            else:
                yield name + label, own


@st.composite
def _chosen_ids(draw, stepped):
    if draw(st.booleans()):
        ids = draw(st.lists(st.integers(0, 14), min_size=1, max_size=3, unique=True))
        return 'list="' + ", ".join(map(str, ids)) + '"', len(ids)
    first, more = draw(st.integers(0, 10)), draw(st.integers(0, 3 if stepped else 14))
    step = draw(st.integers(1, 3)) if stepped else 1
    text = f'min="{first}"' + f' max="{first + more * step}"' * bool(more)
    return text + f' step="{step}"' * (step > 1), more + 1


@st.composite
def _schemes(draw, level=1):
    text = ""
    for sibling in range(draw(st.integers(1, 2))):
        ids, count = draw(_chosen_ids(stepped=True))
        names = ",".join(f"/{'ab'[sibling]}{letter}" for letter in "wxyz"[:count])
        masks = ["", 'mask="-%02d"', 'mask="n%d"', 'mask="%1d"']
        naming = draw(st.sampled_from([*masks, f'map="{names}"']))
        below = draw(_schemes(level + 1)) if level < 3 and draw(st.integers(0, 3)) else ""
        text += f"<el{level} {ids} {naming}>{below}</el{level}>"
    return text


@st.composite
def _data(draw, level=1):
    text = ""
    for _ in range(draw(st.integers(0, 3))):
        oid = draw(st.sampled_from(["", 'oid="a"', 'oid="b"', 'oid="c"', 'oid="empty"']))
        below = draw(_data(level + 1)) if level < 3 else ""
        text += f"<el{level} {draw(_chosen_ids(stepped=False))[0]} {oid}>{below}</el{level}>"
    return text


random_displays = st.builds(display, _schemes(), _data())
