"""Validates a document against an XSD, and files each complaint under the attribute at fault.

So a complaint gives way to a rule's error on the same attribute, which is in plainer words.
"""

import copy
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any

from lxml import etree

from llview_tui.base.text import one_line
from llview_tui.lml.check.complaints import Complaint, complaints
from llview_tui.lml.check.findings import CONTENT, PLACE, Findings, quoted
from llview_tui.lml.check.schema import XSD, Schema
from llview_tui.lml.reader.markup import Parsed, Tag, name_of

_MESSAGE = re.compile(r"Element '(?:\{.*?\})?([^']*)'(?:, attribute '([^']*)')?: (.*)", re.DOTALL)
_MISSING = re.compile(r"The attribute '([^']*)' is required")
_CONSTRAINT = re.compile(r"(?:constraint|keyref) '(?:\{.*?\})?([^']*)'")
_DANGLING = re.compile(r"No match found for key-sequence \['(.*)'\] of keyref", re.DOTALL)
_NOISE = re.compile(r"\[facet '\w+'\] |\{http[^}]*\}|\.\s*$")
_INTEGER = re.compile(r"\+?0*([0-9]+)")


def validate(parsed: Parsed, schema: Schema, found: Findings) -> None:
    """It takes the tree's elements out of their namespaces, so the rules must come first."""
    root = _mended(parsed, schema.namespace) if found.any_about_namespaces() else parsed.root
    text = etree.tostring(root, encoding="utf-8", with_tail=False)
    filer = _Filer(schema, found)
    for complaint in complaints(text, parsed.root, schema.validator):
        filer.file(complaint)


def _mended(parsed: Parsed, namespace: str) -> Tag:
    """A copy with its namespaces put right. Otherwise validation would end at the root."""
    # In the tree itself too, where the selectors of keyrefs must find their elements.
    for tag in parsed.root.iterdescendants():
        tag.tag = name_of(tag)
    old = copy.deepcopy(parsed.root)
    name = etree.QName(namespace or None, name_of(old))
    root = etree.Element(name, nsmap={"lml": namespace} if namespace else None)
    root.attrib.update({name: value for name, value in old.items() if "}" not in name})
    root.text = old.text
    root.extend(list(old))
    etree.cleanup_namespaces(root)
    return root


class _Filer:
    def __init__(self, schema: Schema, found: Findings) -> None:
        self._schema, self._found = schema, found
        self._selected = cache(_selected)

    def file(self, complaint: Complaint) -> None:
        parts = _MESSAGE.fullmatch(complaint.message)
        name, attribute, text = parts.groups() if parts else ("", None, complaint.message)
        named = _CONSTRAINT.search(text) if complaint.code == "SCHEMAV_CVC_IDC" else None
        constraint = self._schema.constraints.get(named[1]) if named else None
        if constraint is not None and (dangling := _DANGLING.match(text)):
            self._file_dangling(complaint.near, constraint, dangling[1])
            return
        # A complaint about text or a child comes after the element itself has gone by.
        around = chain([complaint.near], complaint.near.iterancestors())
        tag = next((tag for tag in around if name_of(tag) == name), complaint.near)
        about = attribute or (_about(text) if constraint is None else _attribute_of(constraint))
        where, why = f" in its {attribute}" if attribute else "", one_line(_NOISE.sub("", text))
        self._found.error(tag, about, "breaks the schema{}: {}", where, why)

    def _file_dangling(self, scope: Tag, keyref: Tag, value: str) -> None:
        """These come only when the element that has the keyref ends, and once for each use."""
        users = self._selected(scope, keyref)
        about, value = _attribute_of(keyref), _canonical(value)
        wording = "has {}={}, which names nothing that the schema's {} allows"
        for tag in users.get(value, [scope]):
            self._found.error(tag, about, wording, about, quoted(value), keyref.get("name"))
        users[value] = []


def _about(text: str) -> str:
    if missing := _MISSING.match(text):
        return missing[1]
    if text.startswith("This element is not expected"):
        return PLACE
    return CONTENT if text.startswith("Missing child") else "(text)"


def _paths(constraint: Tag, name: str) -> Iterator[str]:
    return (tag.get("xpath", "") for tag in constraint.iterchildren(XSD + name))


def _attribute_of(constraint: Tag) -> str:
    return ", ".join(path.removeprefix("@") for path in _paths(constraint, "field"))


def _canonical(value: str) -> str:
    """libxml2 quotes a number in its shortest form."""
    number = _INTEGER.fullmatch(value.strip())
    return number[1] if number else value.strip()


def _selected(scope: Tag, keyref: Tag) -> dict[str, list[Tag]]:
    """The elements that the keyref is about, by their values."""
    prefixes = {prefix: uri for prefix, uri in keyref.nsmap.items() if prefix}
    fields = [etree.XPath(f"string({one})", namespaces=prefixes) for one in _paths(keyref, "field")]
    tags: Any = scope.xpath(next(_paths(keyref, "selector")), namespaces=prefixes)
    users: dict[str, list[Tag]] = {}
    for tag in tags:
        value = "', '".join(str(field(tag)) for field in fields)
        users.setdefault(_canonical(value), []).append(tag)
    return users
