"""Real documents. The figures were counted apart from any parser of ours."""

from collections import Counter
from textwrap import dedent

import pytest

from llview_tui.lml import names
from llview_tui.lml.document import Bar, TableData
from llview_tui.lml.reader.markup import children, parse
from tests.support.lml import document, edition, enumerated, leaves, tree
from tests.support.needs import sample

JOBS = [
    65536,
    24576,
    8192,
    49152,
    16384,
    32768,
    512,
    128,
    12288,
    8192,
    12288,
    16384,
    4096,
    12288,
    12288,
]
CORES = {f"job{number}": cores for number, cores in enumerate(JOBS, 1)} | {"empty": 19840}
OWNERS = {
    **{"R00-M0-N00-C04-0": "job1", "R23": "job3", "R24": "job2", "R37-M0": "job5", "R46": "job6"},
    **{"R61": "job10", "R64": "job11", "R70": "empty", "R74": "job12", "R86": "job13"},
    **{"R87-M0": "empty", "R87-M1-N03": "job7", "R87-M1-N04": "job8", "R87-M1-N05": "empty"},
}


def read(name):
    return sample(f"lml/{name}.xml").read_bytes()


def introduction(tag):
    text = sample("../specs/lml-by-example.txt").read_text()
    return dedent(text[text.index(f"<{tag} title") : text.index(f"</{tag}>")] + f"</{tag}>")


def ends(root):
    return [leaf.name for leaf in names.first_and_last(root)]


@pytest.mark.parametrize(
    "content",
    [lambda: read("jugene_example"), lambda: introduction("nodedisplay")],
    ids=["file", "fragment"],
)
def test_jugene_gives_every_figure(content):
    root = tree(content())
    assert (root.size, root.usage()) == (294_912, CORES)
    assert root.size - root.usage()["empty"] == 275_072
    assert ends(root) == ["R00-M0-N00-C04-0", "R87-M1-N15-C35-3"]
    assert {name: [*names.find(root, name).usage()] for name in OWNERS} == {
        name: [owner] for name, owner in OWNERS.items()
    }
    assert names.find(root, "R87-M1").usage() == {"job7": 512, "job8": 128, "empty": 1408}


def test_each_core_of_jugene_has_its_own_name_and_the_enumerated_owner():
    found = leaves(tree(read("jugene_example")))
    assert len(dict(found)) == 294_912
    assert found == enumerated(read("jugene_example"))


def test_jugene_has_all_its_components():
    jugene = document(read("jugene_example"))
    kinds = {"table": 1, "usagebar": 1, "infobox": 1, "text": 2, "chart": 2, "nodedisplay": 1}
    assert Counter(one.kind for one in jugene.components) == kinds
    assert (len(jugene.objects), len(jugene.windows)) == (16, 3)
    assert jugene.all(Bar)[0].usage == CORES
    (table,) = jugene.all(TableData)
    assert (len(table.columns), len(table.rows)) == (4, 15)
    assert table.rows[0] == ("job1", "02/08/10", "65536", "Carsten", "job1")


def test_the_table_of_the_introduction_reads_as_a_fragment():
    (table,) = document(introduction("table")).components
    assert (len(table.columns), table.rows[0][:2], table.rows[0][-1]) == (
        8,
        ("128", "User#015"),
        "j1",
    )


def test_requests_have_stubs_and_layouts():
    default = document(read("layout_default"))
    assert [(one.kind, one.rows, len(one.layout.conditions)) for one in default.components] == [
        ("table", [], 1)
    ] * 2
    assert tree(read("layout_default_TORQUE_ALPS")).size == 115_200
    torque = document(read("LML_layout_torque")).all(TableData)
    assert [one.layout.order[0] for one in torque] == [0, 0, 0]
    assert list(torque[2].layout.widths.values()) == [1] * 4


def test_a_request_alone_has_nothing_to_show():
    assert not document(read("request_with_arguments")).components
    with sample("lml/request_with_arguments.xml").open("rb") as file:
        (request,) = parse(file).root
    (driver,) = children(request, "driver")
    assert len(list(children(driver, "arg"))) == 15


def test_the_scheme_in_a_target_configuration_is_found():
    root = tree(read("juropa-target-config"))
    assert (root.size, ends(root)) == (52_608, ["jj01c01-c00", "jf59c54-c15"])


def owners(root, *elements):
    return [dict(names.find(root, name).usage()) for name in elements]


def test_the_rendered_cluster_of_lml_da():
    content = read("generated/lml_da-cluster")
    root = tree(content)
    assert [len(one.rows) for one in document(content).all(TableData)] == [5, 2]
    assert (root.size, len(root.scheme.children)) == (77, 3)
    jobs = {"j000001": 12, "j000002": 16, "j000003": 3, "j000004": 4, "j000005": 1}
    assert root.usage() == {**jobs, "empty": 41}
    assert owners(root, "n000000", "n000002", "n000007", "n000012-c10", "n000012-c09") == [
        *({"empty": 1}, {"j000004": 2, "empty": 2}, {"j000005": 1, "j000004": 2, "empty": 1}),
        *({"j000003": 1}, {"empty": 1}),
    ]


def test_the_scheme_hint_of_lml_da():
    root = tree(read("generated/lml_da-schemehint"))
    assert (root.size, root.usage()) == (
        128,
        {"j000001": 32, "j000002": 16, "j000003": 4, "empty": 76},
    )
    assert owners(root, "jj01", "jj02c02", "jj04c03") == [{"j000001": 32}, *[{"j000002": 8}] * 2]
    held = [name for name, owner in leaves(root) if owner == "j000003"]
    assert held == [f"jf38c04-c0{core}" for core in range(2, 6)]
    assert names.find(root, "jj03") is None


def test_the_raw_cluster_of_lml_da_has_core_indexes():
    snapshot = edition(read("generated/lml_da-cluster-raw")).snapshot
    jobs, nodes = snapshot.jobs, snapshot.nodes
    assert Counter(job.status for job in jobs.values()) == {"RUNNING": 5, "PENDING": 2}
    assert [job.id for job in jobs.values() if job.reason == "user on hold"] == ["107.head"]
    assert (len(nodes), snapshot.machine.name) == (14, "login")
    # SOURCES.md has node11 down as well, but the file gives it the state Idle.
    assert [(node.name, node.cpus) for node in nodes.values() if node.status == "DOWN"] == [
        ("node7", None)
    ]
    assert [(one.nodes, str(one.cpus)) for one in jobs["j000003"].detail.placements] == [
        ("big1", "8,10-11")
    ]
    assert sum(node.cpus_used for node in nodes.values()) == 36


def test_the_raw_cluster_of_llview_has_core_counts():
    read_in = edition(read("generated/llview-slurm-raw"))
    jobs, nodes = read_in.snapshot.jobs.values(), read_in.snapshot.nodes.values()
    assert [job.status for job in jobs] == ["RUNNING"] * 3 + ["PENDING"]
    assert [(node.cpus, node.cpus_used) for node in nodes] == [(8, n) for n in (6, 8, 0, 0, 2, 0)]
    assert [(node.state, node.status) for node in nodes][3:] == [
        *(("Drained", "UNAVAILABLE"), ("MIXED+DRAIN", "UNAVAILABLE")),
        ("DOWN+NOT_RESPONDING", "DOWN"),
    ]
    assert [job.colour for job in jobs] == [None] * 4
    assert [job.elapsed(read_in.taken) for job in jobs] == [1800] * 3 + [None]
