"""Checks the root element and its namespace."""

from llview_tui.lml.check.findings import XMLNS, Findings, quoted
from llview_tui.lml.check.schema import Schema
from llview_tui.lml.document import NAMESPACE
from llview_tui.lml.reader.markup import OLD_NAMESPACES, Parsed, Tag, name_of


def check_root(parsed: Parsed, schema: Schema | None, found: Findings) -> None:
    """A schema accepts only its own root, so with one, what readers put up with is an error."""
    root, wanted = parsed.root, schema.namespace if schema else NAMESPACE
    tolerated = found.error if schema else found.warning
    namespace = namespace_of(root)
    for prefix in parsed.undeclared:
        found.error(
            root, f"{XMLNS}:{prefix}", "uses the prefix {} without xmlns:{}", prefix, prefix
        )
    if parsed.fragment:
        wording = "is missing: the file is a bare fragment; put it inside <lml:lgui xmlns:lml={}>"
        found.error(root, XMLNS, wording, quoted(wanted))
    elif parsed.embedded:
        top = name_of(root.getroottree().getroot())
        tolerated(root, XMLNS, "is embedded in {}, which is not an LML document", quoted(top))
    elif namespace != wanted:
        right = f"write <lml:{name_of(root)} xmlns:lml={quoted(wanted)}>"
        if namespace in OLD_NAMESPACES:
            tolerated(root, XMLNS, "is in the old namespace {}; {}", quoted(namespace), right)
        elif namespace:
            found.error(root, XMLNS, "is in the namespace {}; {}", quoted(namespace), right)
        else:
            found.error(root, XMLNS, "is in no namespace; {}", right)
    if root.nsmap.get(None) and not parsed.embedded:
        wording = "has a default xmlns, but only the root is in the namespace: write xmlns:lml"
        found.error(root, f"{XMLNS} default", wording)


def namespace_of(tag: Tag) -> str:
    return str(tag.tag).rpartition("}")[0][1:]
