import socket
import time

import pytest

from llview_tui.base.errors import InputError
from tests.lml.check.documents import NAMESPACE, OBJECTS, faults, lgui, marked_line, table

ANY = '<xs:sequence><xs:any processContents="skip" minOccurs="0" maxOccurs="9"/></xs:sequence>'
TYPES = f"""
<xs:complexType name="anything">{ANY}</xs:complexType>
<xs:complexType name="row">
  <xs:attribute name="oid" type="xs:NCName"/>
  <xs:attribute name="rank" type="xs:int"/>
  <xs:attribute name="column" type="xs:int"/>
</xs:complexType>
<xs:complexType name="table">
  <xs:sequence>
    <xs:element name="column" maxOccurs="unbounded"><xs:complexType>
      <xs:attribute name="id" type="xs:int"/><xs:attribute name="name"/>
    </xs:complexType></xs:element>
    <xs:element name="row" type="l:row" minOccurs="0" maxOccurs="unbounded"/>
  </xs:sequence>
  <xs:attribute name="id" use="required"/>
</xs:complexType>"""
ROOT = """
<xs:include schemaLocation="parts/types.xsd"/>
<xs:element name="lgui">
  <xs:complexType>
    <xs:sequence>
      <xs:element name="objects" type="l:anything"/>
      <xs:element name="table" type="l:table" minOccurs="0"/>
    </xs:sequence>
    <xs:attribute name="version"/>
  </xs:complexType>
  <xs:key name="columns"><xs:selector xpath="table/column"/><xs:field xpath="@id"/></xs:key>
  <xs:keyref name="rowColumn" refer="l:columns">
    <xs:selector xpath="table/row"/><xs:field xpath="@column"/>
  </xs:keyref>
</xs:element>"""


def xsd(body):
    spaces = f'xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:l="{NAMESPACE}"'
    return f'<xs:schema {spaces} targetNamespace="{NAMESPACE}">{body}</xs:schema>'


@pytest.fixture
def schema(tmp_path):
    folder = tmp_path / "my schémas 100%"
    (folder / "parts").mkdir(parents=True)
    (folder / "parts/types.xsd").write_text(
        xsd('<xs:include schemaLocation="../top.xsd"/>' + TYPES)
    )
    (folder / "top.xsd").write_text(xsd(ROOT))
    return folder / "top.xsd"


@pytest.fixture
def server():
    """The address of a socket of our own, to which nothing may connect."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/x.xsd"
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("padding", [0, 70_000])
@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('^<row rank="high"/><row/>', "'high' is not a valid value"),
        ('<row rank="7"/>^<row column="07"/>\n<row/>', "column='7', which names nothing"),
        ("^<row>\n<cell/></row>", "<row> breaks the schema"),
        ("^<gauge/>", "not expected"),
        # The rules find these too, and say them better.
        ('^<row oid="1st"/>', "not an NCName"),
        ('^<column id="2" name="c"/>', "as an earlier column"),
    ],
)
def test_a_fault_is_told_once_with_its_line(schema, padding, rows, cause):
    text = lgui(table("\n" * padding + rows))
    found = faults(text, schema)
    assert {(fault.line, fault.severity) for fault in found} == {(marked_line(text), "error")}
    assert cause in found[0].cause
    assert len(found) == 1 or "<cell/>" in rows


@pytest.mark.parametrize(
    "text",
    [
        '<l:lgui xmlns:l="http://www.llview.de">{}</l:lgui>',
        f'<lgui xmlns="{NAMESPACE}">{{}}</lgui>',
        "<lgui>{}</lgui>",
        "<lml:lgui>{}</lml:lgui>",
        "{}",
    ],
)
def test_a_wrong_root_is_one_error_and_the_rest_is_still_validated(schema, text):
    body = OBJECTS + table('^<row rank="high"/>^<row column="7"/>')
    found = faults(text.format(body), schema)
    assert [(fault.line, fault.severity) for fault in found] == [(n, "error") for n in (1, 2, 3)]


def test_many_faults_take_linear_time(schema):
    started = time.process_time()
    found = faults(lgui(table('^<row rank="high" column="7"/>' * 50_000)), schema)
    assert time.process_time() - started < 10
    assert sum(fault.cause.endswith("(and 49,980 more of this kind)") for fault in found) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("<xs:schema", "malformed XML"),
        ("<lgui/>", "it is not an XSD"),
        (xsd('\n<xs:element name="a" type="l:gone"/>'), "bad.xsd, line 2"),
        (xsd('<xs:include schemaLocation="gone.xsd"/>'), "gone.xsd: No such file"),
    ],
)
def test_an_unusable_schema_is_refused_with_its_cause(tmp_path, text, cause):
    if text:
        (tmp_path / "bad.xsd").write_text(text)
    with pytest.raises(InputError, match=cause):
        faults(lgui(""), tmp_path / "bad.xsd")


@pytest.mark.parametrize("element", ["include", 'import namespace="urn:x"'])
def test_a_schema_fetches_nothing(schema, server, element):
    schema.write_text(xsd(f'<xs:{element} schemaLocation="{server}"/>' + ROOT))
    with pytest.raises(InputError, match="not a local file"):
        faults(lgui(""), schema)


@pytest.mark.parametrize(("name", "body"), [("top.xsd", ROOT), ("parts/types.xsd", TYPES)])
def test_a_schema_expands_no_external_entity(schema, server, tmp_path, name, body):
    (entity := tmp_path / "entity").write_text("<broken")
    doctype = f'<!DOCTYPE schema SYSTEM "{server}" [<!ENTITY e SYSTEM "{entity.as_uri()}">]>'
    (schema.parent / name).write_text(doctype + xsd(body + "&e;"))
    assert faults(lgui(""), schema) == []


def test_a_document_is_not_followed_to_its_schema(schema, server):
    hint = f'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="u {server}"'
    assert faults(lgui("").replace("version", hint + " version"), schema) == []
