import re

import pytest

from llview_tui.lml.check.document import check
from tests.lml.check.documents import SOUND, faults, lgui
from tests.support.needs import sample

#: Each with what lgui.xsd has against it.
SAMPLES = {
    "layout_default.xml": None,
    "layout_default_TORQUE_ALPS.xml": None,
    "LML_layout_torque.xml": None,
    "request_with_arguments.xml": None,
    "generated/lml_da-cluster-raw.xml": None,
    "generated/lml_da-cluster.xml": None,
    "generated/lml_da-schemehint.xml": None,
    "generated/llview-slurm-raw.xml": "pstat",
    "jugene_example.xml": "old namespace",
    "juropa-target-config.xml": "not an LML document",
}


@pytest.mark.parametrize("with_schema", [False, True])
@pytest.mark.parametrize(("name", "cause"), SAMPLES.items())
def test_a_real_file_has_only_its_known_fault(name, cause, with_schema):
    with sample(f"lml/{name}").open("rb") as file:
        found = check(file, sample("lml/schema/lgui.xsd") if with_schema else None)
    assert bool(found) == bool(cause)
    for fault in found:
        assert fault.severity == ("error" if with_schema else "warning")
        assert cause in fault.cause


@pytest.mark.parametrize("with_schema", [False, True])
def test_the_introductions_fragment_lacks_a_root_and_sixteen_objects(with_schema):
    text = sample("../specs/lml-by-example.txt").read_text()
    fragment = re.search(r"<nodedisplay .*?</nodedisplay>", text, re.DOTALL)[0]
    root, *others = faults(fragment, sample("lml/schema/lgui.xsd") if with_schema else None)
    assert "bare fragment" in root.cause
    oids = [re.search(r"oid='(\w+)', which is not declared", one.cause)[1] for one in others]
    assert sorted(oids) == sorted(["empty", *(f"job{n}" for n in range(1, 16))])


def test_our_sound_document_is_valid():
    assert faults(lgui(SOUND), sample("lml/schema/lgui.xsd")) == []
