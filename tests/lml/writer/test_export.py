import io
import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from llview_tui.lml.check.document import check
from llview_tui.lml.document import DisplayData
from llview_tui.lml.owners import NOBODY
from llview_tui.model.attributes import Attribute, AttributeDefinition
from llview_tui.model.elements import JobDetail
from tests.support.elements import job, node, placed, snapshot
from tests.support.lml import (
    TAKEN,
    TOUR,
    assert_valid,
    display,
    edition,
    enumerated,
    leaves,
    random_displays,
    raw,
    rewritten,
    tree,
    written,
)
from tests.support.needs import sample
from tests.support.slurm import HOSTILE_NAMES


@given(random_displays)
def test_reading_what_was_written_gives_the_same_owners(content):
    again = rewritten(content)
    assert leaves(tree(again)) == enumerated(again)
    # Where LML's rules want an oid and the source has none, it is `unknown`.
    owners = [(name, NOBODY if oid == "unknown" else oid) for name, oid in enumerated(again)]
    assert owners == enumerated(content)


@given(random_displays)
def test_whatever_was_read_is_written_validly(content):
    assert_valid(rewritten(content))


@pytest.mark.parametrize(
    "name",
    [
        *("jugene_example", "juropa-target-config", "layout_default", "layout_default_TORQUE_ALPS"),
        *("generated/lml_da-cluster", "generated/lml_da-cluster-raw", "generated/llview-slurm-raw"),
        "generated/lml_da-schemehint",
    ],
)
def test_every_sample_is_written_validly_with_its_jobs(name):
    content = sample(f"lml/{name}.xml").read_bytes()
    again = rewritten(content)
    assert edition(again).snapshot.jobs == edition(content).snapshot.jobs
    assert b"/home/" not in again
    assert check(io.BytesIO(again)) == []
    assert_valid(again)


def test_a_foreign_display_keeps_its_colours_layout_and_summaries():
    before, after = (
        edition(one).document for one in (TOUR.read_bytes(), rewritten(TOUR.read_bytes()))
    )
    assert after.group_of("ocean").shade == (0x4C, 0x9B, 0xE8)
    assert after.components[0].arrangement == before.components[5].arrangement
    usage = '<usage cpucount="1"><job oid="1 a" cpucount="1"/></usage>'
    cut = rewritten(
        display('<el1 min="0" tagname="a b"><el2 list="0,1"/></el1>', f'<el1 min="0">{usage}</el1>')
    )
    assert tree(cut).usage() == {"j1_a": 1, "empty": 1}
    assert_valid(cut)


texts = st.text(st.characters(), min_size=1, max_size=8) | st.sampled_from(
    [*HOSTILE_NAMES, "-", "?"]
)
counts, times = st.none() | st.integers(0, 10**9), st.none() | st.integers(10**9, 2 * 10**9)
jobs = st.builds(
    job,
    st.sampled_from(["7", "8_1", "8_[2-5,9]"]),
    st.sampled_from(["RUNNING", "SUSPENDED", "PENDING", "UNKNOWN", "EXIT", "DONE"]),
    **dict.fromkeys(("name", "user", "state"), texts),
    **dict.fromkeys(("reason", "account", "dependency"), st.none() | texts),
    **dict.fromkeys(("priority", "gpus", "time_limit_seconds", "exit_code"), counts),
    **dict.fromkeys(("submitted", "started", "ended", "due"), times),
    memory_bytes=st.none() | st.integers(0, 10**15),
    holds_cpus=st.booleans(),
    nodes=st.sampled_from(["", "n1", "n[1-2]"]),
)


@pytest.fixture
def berlin(monkeypatch):
    """A zone with summer time."""
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@given(st.lists(jobs, max_size=3), texts)
def test_a_snapshot_comes_back_whole(berlin, listed, reason):
    nodes = [node("n1", "DOWN", reason=reason, load=0.1), node("n2", gpus=2, memory_bytes=3 << 20)]
    before = snapshot(listed, nodes, hides_jobs=True)
    content = written(before)
    read = edition(content)
    assert [replace(one, detail=None) for one in read.snapshot.jobs.values()] == [
        *before.jobs.values()
    ]
    assert (read.snapshot.nodes, read.snapshot.machine, read.taken) == (
        before.nodes,
        before.machine,
        TAKEN,
    )
    assert check(io.BytesIO(content)) == []


def busy_cluster():
    command = Attribute(AttributeDefinition("command", "", ""), "/home/ada/secret.sh")
    detail = JobDetail(placed("n1", "2-7", "1").placements, (command,))
    running = job(1, nodes="n1", cpus=6, gpus=1, name="secretname", account="adas", detail=detail)
    wide = job(2, nodes="n[2,4,6]", cpus=24, user="bob")
    nodes = [node("n1", cpus_used=6, gpus=2, gpus_used=1, state="MIXED")]
    nodes += [node(f"n{n}", cpus_used=8 * (n % 2 == 0), state="UP") for n in range(2, 7)]
    nodes += [node("odd.host", "DOWN", state="DOWN", reason="by ada")]
    return snapshot([running, wide], nodes)


def test_hosts_keep_their_names_and_states():
    content = written(busy_cluster())
    owners = dict(enumerated(content))
    assert [owners[f"n1-{part}"] for part in ("c01", "c02", "g0", "g1")] == [
        "empty",
        "j1",
        "empty",
        "j1",
    ]
    assert (owners["n4-c07"], owners["n5-c00"], owners["odd.host-c00"]) == ("j2", "empty", "down")
    assert_valid(content)


def test_the_data_tree_uses_inheritance_and_lists():
    (data,) = etree.fromstring(written(busy_cluster())).findall("nodedisplay/data")
    assert [(tag.tag, dict(tag.attrib)) for tag in data.iterdescendants()] == [
        ("el1", {"min": "0", "oid": "j1", "status": "MIXED"}),
        ("el2", {"list": "0,1,8", "oid": "empty"}),
        ("el1", {"list": "1,3,5", "oid": "j2", "status": "UP"}),
        ("el1", {"list": "2,4", "oid": "empty", "status": "UP"}),
        ("el1", {"min": "6", "oid": "down", "status": "DOWN"}),
    ]


def test_names_can_be_left_out_and_commands_always_are():
    def holds(**omit):
        content = written(busy_cluster(), **omit).decode()
        return [word for word in ("ada", "bob", "secretname", "secret.sh") if word in content]

    assert holds() == ["ada", "bob", "secretname"]
    assert holds(users=True) == ["secretname"]
    assert holds(names=True) == ["ada", "bob"]


def test_nothing_private_comes_through_from_another_document():
    facts = dict.fromkeys(("command", "workdir", "env", "comment"), "/secret")
    assert b"secret" not in rewritten(raw(j=("job", {"step": "1", **facts})))


def test_another_documents_free_text_goes_with_the_names():
    data = '<el1 min="0" oid="secretjob" status="drained by secret" description="secret"/>'
    read = edition(
        display('<el1 min="0"/>', data, 'id="secret" title="secret" description="secret"')
    )
    content = written(read.snapshot, read.document.all(DisplayData), names=True)
    assert b"secret" not in content
    assert (leaves(tree(content)), [*edition(content).snapshot.jobs]) == ([("0-", "j1")], ["j1"])


def test_lists_on_every_level_do_not_multiply():
    ids, levels = ",".join(str(n) for n in range(100) if n % 14), range(1, 11)
    ends = "".join(f"</el{n}>" for n in levels[::-1])
    scheme = "".join(f'<el{n} min="0" max="59">' for n in levels) + ends
    content = display(scheme, "".join(f'<el{n} list="{ids}" oid="j{n}">' for n in levels) + ends)
    assert len(rewritten(content)) < 100_000


def test_a_time_limit_beyond_all_dates_is_no_limit():
    content = raw(j=("job", {"status": "RUNNING", "wall": 999_999_999_999, "runtime": 5}))
    assert edition(rewritten(content)).snapshot.jobs["j"].time_limit_seconds is None
