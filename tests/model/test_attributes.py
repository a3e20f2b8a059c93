import pytest

from llview_tui.model import attributes
from llview_tui.model.attributes import Attribute, AttributeDefinition
from llview_tui.model.status import JobStatus


@pytest.mark.parametrize(
    ("kind", "in_order"),
    [
        (attributes.COUNT, ["9", "10"]),
        (attributes.WORD, ["n9", "N10"]),
        (attributes.BYTES, ["900M", "1G"]),
        (attributes.DURATION, ["59m", "1h"]),
        (attributes.TIME, ["2025-12-31 23:00", "2026-01-01 01:00"]),
        (attributes.enumeration(JobStatus), ["running", "pending", "done"]),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_attributes_order_by_their_type_with_the_missing_last(kind, in_order):
    definition = AttributeDefinition("a", "A", "An attribute", kind)
    made = [Attribute(definition, None), *map(definition.create, reversed(in_order))]
    assert [str(attribute) for attribute in sorted(made)] == [*in_order, ""]


def test_a_value_of_another_type_is_refused():
    with pytest.raises(ValueError, match="write a number"):
        AttributeDefinition("a", "A", "An attribute", attributes.COUNT).create("many")
