"""The properties and metrics to choose from, those of accounting.toml included."""

from llview_tui.accounting.properties import Catalog, Property
from llview_tui.model.fields import Field, Fields
from llview_tui.screens.accounting.choices import SIZES, TOP, USAGE, View
from llview_tui.screens.accounting.groups import metric_named
from llview_tui.screens.menu import MenuDialog, Option

#: Nearly every job has its own.
_NO_GROUPS = ("id", "nodes")
_COUNTS = ("cpus", "gpus", "node_count", "exit_code")


class FilterFields(Fields):
    """For checking and completing a filter. The store applies it."""

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(map(_field, catalog), str)
        self._catalog = catalog

    def find(self, name: str) -> Field | None:
        found = self._catalog.find(name)
        return self[found.name] if found else None


def _field(one: Property) -> Field:
    return Field(one.name, one.title, one.description, one.type, get=str)


def groupings(catalog: Catalog) -> MenuDialog:
    stored = [
        one
        for one in catalog
        if one not in catalog.added and one.name not in _NO_GROUPS
        if one.expression.text or one.name in _COUNTS
    ]
    options = [Option("", one.name, one.description, one.name) for one in catalog.added + stored]
    return MenuDialog("Group by", options)


def metrics(view: View, catalog: Catalog) -> MenuDialog:
    added = [one.name for one in catalog.added if not one.expression.text]
    names = [*view.metrics, *added * (view in (USAGE, TOP, SIZES))]
    return MenuDialog("Show", [Option("", metric_named(n, catalog).title, "", n) for n in names])
