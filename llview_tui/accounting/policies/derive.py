"""A new property, as an expression over those that there are."""

from llview_tui.accounting.policies.base import Context, Policy
from llview_tui.accounting.properties import Property
from llview_tui.model.attributes import BYTES, DURATION, REAL, TIME, WORD

_TYPES = {"number": REAL, "duration": DURATION, "bytes": BYTES, "time": TIME}


class Derive(Policy):
    def __init__(self, context: Context) -> None:
        options, catalog = context.options, context.catalog
        name, text = options.get("name", str), options.get("value", str)
        title, kind = options.get("title", str, name), options.get("type", str, "number")
        if kind not in _TYPES:
            options.fail("type", f"must be one of {', '.join(_TYPES)}")
        value = catalog.parse(text)
        catalog.add(
            Property(name, title, text, WORD if value.text else _TYPES[kind], expression=value)
        )
