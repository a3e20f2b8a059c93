"""A usage record as elements, and as flat texts by keys such as `Memory[used]@metric`."""

from typing import NamedTuple

NAMESPACE = "http://schema.ogf.org/urf/2003/09/urf"
#: It starts the description of a Resource that holds one of our own fields.
OURS = "llview:"

#: They only group others, so they are no part of a key.
_GROUPS = frozenset({"JobIdentity", "UserIdentity", "KeyInfo", "X509Data"})
_RESOURCES = frozenset({"Resource", "ConsumableResource", "PhaseResource", "VolumeResource"})


class Element(NamedTuple):
    #: Without a prefix, as are the attributes' names.
    name: str
    text: str
    attributes: dict[str, str]
    children: list["Element"]


class Flat:
    def __init__(self, record: Element) -> None:
        self.elements: dict[str, str] = {}
        #: By their descriptions, which anyone can choose. So they mean nothing unless mapped.
        self.resources: dict[str, str] = {}
        #: By the names of fields.
        self.ours: dict[str, str] = {}
        #: The names of the elements that are not empty.
        self.names: set[str] = set()
        self._counts: dict[str, int] = {}
        described = []
        for child in record.children:
            if child.name in _RESOURCES and child.attributes.get("description"):
                described.append(child)
            else:
                self._add(child, "")
        for child in described:
            self._add_resource(child)

    def _numbered(self, key: str) -> str:
        """The second of a kind gets #2."""
        found = key
        while found in self.elements or found in self.resources:
            self._counts[key] = self._counts.get(key, 1) + 1
            found = f"{key}#{self._counts[key]}"
        return found

    def _add(self, element: Element, path: str) -> None:
        name, text, attributes, children = element
        text = text.strip()
        if text or children or (name == "RecordIdentity" and attributes.get("recordId")):
            self.names.add(name)
        if name == "RecordIdentity":
            for key, value in attributes.items():
                self.elements[self._numbered(key)] = value.strip()
            # A certificate here is that of the record's maker, and not the user's.
            path += "RecordIdentity/"
        elif name not in _GROUPS:
            typed = "type" if "type" in attributes else "usageType"
            kind = f"[{attributes[typed].strip()}]" if typed in attributes else ""
            key = self._numbered(path + name + kind)
            if text or not children:
                self.elements[key] = text
            for attribute, value in attributes.items():
                if attribute != typed:
                    self.elements[self._numbered(f"{key}@{attribute}")] = value.strip()
            path = key[:200] + "/"
        for child in children:
            self._add(child, path)

    def _add_resource(self, element: Element) -> None:
        description, text = element.attributes["description"], element.text.strip()
        self.names.add(element.name)
        if description.startswith(OURS):
            self.ours[description.removeprefix(OURS)] = text
            return
        self.resources[key := self._numbered(description)] = text
        for attribute, value in element.attributes.items():
            if attribute != "description":
                self.resources[self._numbered(f"{key}@{attribute}")] = value.strip()


def unnumbered(key: str) -> str:
    start, sign, number = key.rpartition("#")
    return start if sign and number.isdigit() else key
