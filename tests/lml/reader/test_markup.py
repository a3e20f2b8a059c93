import codecs
import gzip
import io
import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.base.errors import DocumentError
from llview_tui.lml import limits
from llview_tui.lml.document import TableData
from llview_tui.lml.reader.document import read_document
from tests.support.lml import TOUR, display, document, edition, lgui, table

BODY = table({"name": "alpha"}, [["Jürgen"], ["é"]])
ROWS = [("Jürgen", "j0"), ("é", "j1")]


def declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>\n{lgui(BODY)}'


CLEAN = declared("UTF-8")
SAVED = {
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "utf-16": declared("UTF-16").encode("utf-16"),
    "utf-16 under the old declaration": CLEAN.encode("utf-16"),
    "utf-16 big-endian without a mark": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "utf-32 little-endian without a mark": CLEAN.encode("utf-32-le"),
    "utf-32 big-endian without a mark": CLEAN.encode("utf-32-be"),
    "utf-8 under a utf-16 declaration": declared("UTF-16").encode(),
    "latin-1": declared("ISO-8859-1").encode("latin-1"),
    "latin-1 under the old declaration": CLEAN.encode("latin-1"),
    "latin-1 undeclared": lgui(BODY).encode("latin-1"),
    "windows-1252": declared("windows-1252").encode("cp1252"),
    "blank lines first": ("\n\n" + CLEAN).encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip of utf-16": gzip.compress(CLEAN.encode("utf-16")),
    "llview.de": lgui(BODY, "http://www.llview.de").encode(),
    "ptp/schemas": lgui(BODY, "http://eclipse.org/ptp/schemas").encode(),
    "default namespace": f'<lgui xmlns="http://eclipse.org/ptp/lml">{BODY}</lgui>'.encode(),
    "undeclared prefix": f'<lml:lgui xsi:schemaLocation="a b">{BODY}</lml:lgui>'.encode(),
    "fragment": f"<!-- two of them -->{BODY}\n{display('<el1/>')}".encode(),
    "doctype": f'<!DOCTYPE lgui SYSTEM "absent.dtd">{lgui(BODY)}'.encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(how):
    (read,) = document(SAVED[how]).all(TableData)
    assert read.rows == ROWS


def refusal(content):
    with pytest.raises(DocumentError) as caught:
        document(content)
    return caught.value.line, caught.value.cause


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", 1, "it is empty"),
        ("\nsqueue: error: no controller", 2, "it is not XML: it has 'squeue: error"),
        ("<html><body/></html>", 1, "its root is <html>"),
        (lgui('\n<text id="a & b"/>'), 3, "must be written as &amp;"),
        (lgui("\n\n<table></row>"), 4, "tag mismatch"),
        (lgui("\n\n<table></row>").replace("\n", "\r"), 4, "tag mismatch"),
        (lgui('<text id="&nbsp;"/>'), 2, "'nbsp' not defined"),
        (lgui("<text>&nbsp;</text>" + "<a/>" * 100_000), 2, "'nbsp' not defined"),
        (lgui("") + "junk", 4, "Extra content"),
        ('<table id="t">\n<row>\n<cell value="1', 3, "cut short"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], None, "cut short"),
        (b"\x1f\x8b" + b"nonsense" * 9, None, "gzip data is damaged"),
        (declared("rot13"), 1, "the encoding 'rot13' is not known"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_file_is_refused_with_its_line(content, line, cause):
    found = refusal(content)
    assert found[0] == line
    assert cause in found[1]


def test_no_beginning_of_a_file_passes_for_all_of_it():
    whole = CLEAN.encode()
    for length in range(len(whole.rstrip()) - 1):
        assert refusal(whole[:length])[0] <= whole[:length].count(b"\n") + 1


def test_a_line_beyond_65535_is_right():
    content = lgui("<a/>\n" * 70_000 + display('\n<el1 min="x"/>\n\n'))
    assert refusal(content)[0] == 70_003


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("entity", ['"text"', 'SYSTEM "{}"'])
def test_entities_are_never_expanded(tmp_path, encoding, entity):
    # Opening the pipe would block until the test times out.
    os.mkfifo(pipe := tmp_path / "pipe")
    dtd = f"<!DOCTYPE lgui [<!ENTITY e {entity.format(pipe)}>]>"
    content = f"<!-- -->\n{dtd}{lgui('<text>&e;</text>')}".encode(encoding)
    assert refusal(content) == (2, "it declares entities in a DTD, and we never expand those")


def test_nothing_that_a_document_names_is_opened_or_run(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    body = (
        f'<request><driver><command name="y" exec="touch {tmp_path}/ran"/></driver></request>'
        f'<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="{pipe}"/>{BODY}'
        f'<nodedisplaylayout gid="d"><el0><img src="file://{pipe}"/></el0></nodedisplaylayout>'
    )
    prolog = f'<?xml-stylesheet href="{pipe}"?><!DOCTYPE lgui SYSTEM "{pipe}">'
    assert document(prolog + lgui(body)).all(TableData)[0].rows == ROWS
    assert not (tmp_path / "ran").exists()


class Unread(io.BytesIO):
    def seek(self, offset, whence=0):
        return limits.MAX_BYTES + 1 if whence == io.SEEK_END else super().seek(offset, whence)

    def read(self, size=-1):
        raise AssertionError("it was read")


def test_a_file_that_is_too_large_is_not_read():
    with pytest.raises(DocumentError, match="limit of 256 MiB"):
        read_document(Unread())


@pytest.mark.parametrize(("unit", "cause"), [(b" ", "256 MiB"), (b"<a/>", "8,000,000 tags")])
def test_a_small_file_that_unpacks_to_too_much_is_not_parsed(unit, cause):
    # The start is malformed, so parsing would give another error.
    packed = gzip.compress(b"<lgui></x>") + gzip.compress(unit * (1 << 22)) * 65
    assert refusal(packed) == (None, f"it holds more than the limit of {cause}")


def test_depth_is_limited():
    assert "limit of 256 elements" in refusal(lgui("<a>" * 300))[1]
    levels = range(1, 12)
    nested = "".join(f'<el{n} min="0">' for n in levels) + "".join(
        f"</el{n}>" for n in levels[::-1]
    )
    assert "limit of 10 levels" in refusal(display(nested))[1]


VALUES = list(re.finditer(r'(?<==")[^"]*', TOUR.read_text()))
ODD = [
    "",
    "-1",
    "0",
    "1e999",
    "nan",
    "9" * 19,
    "9" * 17,
    "%s",
    "3,,4",
    "٣",
    "²",
    "empty",
    "machine",
]


@given(st.dictionaries(st.sampled_from(range(len(VALUES))), st.sampled_from(ODD), min_size=8))
def test_odd_values_give_a_document_or_a_message(changes):
    text = TOUR.read_text()
    for index in sorted(changes, reverse=True):
        text = text[: VALUES[index].start()] + changes[index] + text[VALUES[index].end() :]
    try:
        assert edition(text).document.components
    except DocumentError as error:
        assert error.line
