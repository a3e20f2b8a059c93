"""A template's XML as nodes, with the files that it includes."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lxml import etree

from llview_tui.base.errors import InputError, QueryError, at_line

SHIPPED = Path(__file__).with_name("shipped")
MOST_BYTES, MOST_ELEMENTS, DEEPEST = 1_000_000, 20_000, 40
NAMESPACE = "http://safe.epcc.ed.ac.uk/"
#: Nodes are named with the customary prefixes, whichever ones the file uses.
_PREFIXES = {
    NAMESPACE + name: prefix
    for name, prefix in {
        **{"report": "", "parameter": "par:", "period": "per:", "filter": "fil:"},
        **{"table": "tab:", "chart": "cha:", "atom": "ato:", "format": "fmt:"},
        **{"macro": "mac:", "restrict": "res:"},
    }.items()
}
_SCHEMA_HINT = "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation"


@dataclass(frozen=True)
class Node:
    name: str
    attributes: Mapping[str, str]
    content: Sequence["Node | str"]
    #: Its file and line.
    place: str

    def children(self, *names: str) -> list["Node"]:
        nodes = (one for one in self.content if isinstance(one, Node))
        return [one for one in nodes if not names or one.name in names]

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children():
            yield from child.walk()

    def without(self, *names: str) -> "Node":
        kept = [one for one in self.content if isinstance(one, str) or one.name not in names]
        return replace(self, content=kept)

    def literal(self) -> str:
        return " ".join("".join(one for one in self.content if isinstance(one, str)).split())

    def error(self, cause: str, remedy: str = "") -> InputError:
        return InputError(f"{self.place}: <{self.name}> {cause}", remedy)

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Gives a failure within it this element's place."""
        try:
            yield
        except QueryError as error:
            raise InputError(f"{self.place}: <{self.name}>: {error.cause}", error.remedy) from None
        except RecursionError:
            raise self.error("has brackets or filters that are nested too deeply") from None


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None
    except ValueError:
        raise InputError(f"Cannot read {str(path)!r}: no file can have that name") from None


def read(data: bytes, name: str, path: Path | None) -> Node:
    """Without a path it can include nothing."""
    return _Reader(path).document(data, name, [path.resolve()] if path else [], 0)


def root_of(data: bytes, name: str) -> etree._Element:
    if len(data) > MOST_BYTES:
        raise InputError(f"{name}: a template may have {MOST_BYTES:,} bytes")
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        why = error.msg.partition(", line ")[0].strip()
        raise InputError(f"{name}, line {error.lineno or 1}: it is not XML: {why}") from None
    if root.getroottree().docinfo.doctype:
        raise InputError(f"{name}: a template may not have a DOCTYPE")
    return root


def name_of(element: etree._Element) -> str:
    namespace, _, local = str(element.tag).removeprefix("{").rpartition("}")
    return _PREFIXES.get(namespace, f"{{{namespace}}}") + local


class _Reader:
    def __init__(self, path: Path | None) -> None:
        self._folder = path.resolve().parent if path else None
        self._count = 0

    def document(self, data: bytes, name: str, files: list[Path], depth: int) -> Node:
        return self._node(root_of(data, name), name, files, depth)

    def _node(self, element: etree._Element, file: str, files: list[Path], depth: int) -> Node:
        content: list[Node | str] = [element.text] if element.text else []
        attributes = {key: value for key, value in element.items() if key != _SCHEMA_HINT}
        place = f"{file}, {at_line(element.sourceline or 1)}"
        node = Node(name_of(element), attributes, content, place)
        self._count += 1
        if depth > DEEPEST:
            raise node.error(f"lies more than {DEEPEST} elements deep")
        if self._count > MOST_ELEMENTS:
            raise node.error(f"is beyond the {MOST_ELEMENTS:,} elements that a template may have")
        for child in element:
            content.append(self._node(child, file, files, depth + 1))
            content += [child.tail] if child.tail else []
        if node.name == "par:Include" and "file" in attributes:
            if node.children():
                raise node.error("must be empty")
            content.append(self._included(node, files, depth + 1))
        return node

    def _included(self, node: Node, files: list[Path], depth: int) -> Node:
        name = node.attributes["file"]
        if self._folder is None:
            raise node.error("cannot be used in a template that is not a file")
        path = _within(files[-1].parent / name, self._folder) or _within(SHIPPED / name, SHIPPED)
        if path is None:
            raise node.error(f"finds no {name!r} in the template's folder, or among ours")
        if path in files:
            raise node.error(f"makes {name!r} include itself")
        root = self.document(read_file(path), name, [*files, path], depth)
        return replace(root, name="Div") if root.name == "Report" else root


def _within(path: Path, folder: Path) -> Path | None:
    """Links are followed first, so that none leads out."""
    with contextlib.suppress(OSError, RuntimeError):
        if (real := path.resolve()).is_relative_to(folder.resolve()) and real.is_file():
            return real
    return None
