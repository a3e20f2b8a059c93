"""Loads an XSD from local files, without the network and without external entities."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from lxml import etree

from llview_tui.base.errors import InputError
from llview_tui.base.text import one_line, visible
from llview_tui.lml.reader.markup import Tag

XSD = "{http://www.w3.org/2001/XMLSchema}"


@dataclass(frozen=True)
class Schema:
    validator: etree.XMLSchema
    namespace: str
    #: Each key, keyref and unique, by its name. libxml2's messages do not say what they select.
    constraints: dict[str, Tag]


def load_schema(path: Path) -> Schema:
    loader = _Loader()
    top = loader.read(path)
    try:
        validator = etree.XMLSchema(top)
    except etree.XMLSchemaParseError as error:
        raise loader.failure or _invalid(path, error) from None
    # libxml2 only warns of an import that it cannot load.
    if loader.failure:
        raise loader.failure
    return Schema(validator, top.get("targetNamespace", ""), loader.constraints)


class _Loader(etree.Resolver):
    """Reads every included file itself, because libxml2 would expand their external entities."""

    def __init__(self) -> None:
        self.constraints: dict[str, Tag] = {}
        self.failure: InputError | None = None

    def read(self, path: Path) -> Tag:
        parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
        parser.resolvers.add(self)
        try:
            top = etree.fromstring(path.read_bytes(), parser, base_url=path.resolve().as_uri())
        except OSError as error:
            raise _unusable(path, error.strerror or str(error)) from None
        except etree.XMLSyntaxError as error:
            raise _unusable(path, f"malformed XML: {error.msg}") from None
        if top.tag != XSD + "schema":
            raise _unusable(path, "it is not an XSD, whose root is <schema>")
        etree.strip_elements(top, etree.Entity, with_tail=False)
        for tag in top.iter(XSD + "key", XSD + "keyref", XSD + "unique"):
            self.constraints[tag.get("name", "")] = tag
        return top

    def resolve(self, url: str | None, public_id: str | None, context: Any, /) -> Any:
        try:
            text = etree.tostring(self.read(_local(url or "")))
        except InputError as error:
            # Neither an exception nor an empty answer keeps libxml2 from trying by itself.
            self.failure, text = self.failure or error, b"<refused/>"
        return self.resolve_string(text, context, base_url=url)


def _local(url: str) -> Path:
    if not url.startswith(("file:///", "/")) or url.startswith("//"):
        raise _unusable(url, "it is not a local file, and nothing is fetched")
    return Path(unquote(urlsplit(url).path, errors="surrogateescape"))


def _invalid(path: Path, error: etree.XMLSchemaParseError) -> InputError:
    for entry in error.error_log.filter_from_errors():
        name = Path(unquote(entry.filename or path.name)).name
        place = f"{name}, line {entry.line}: " if entry.line else ""
        return _unusable(path, place + entry.message.replace(XSD, ""))
    return _unusable(path, str(error))


def _unusable(path: Path | str, cause: str) -> InputError:
    return InputError(f"cannot use the schema {visible(str(path))}: {one_line(cause)}")
