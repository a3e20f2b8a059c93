import pytest

from llview_tui.lml.cluster_display import ColourBy, cluster_display
from llview_tui.lml.expander import expand
from llview_tui.lml.usagebar import usage_bar
from tests.support.elements import job, node, placed, snapshot


def cores(cluster, colour_by=ColourBy.JOB):
    """Each node's leaves, by the first letter of their owner."""
    root = expand(cluster_display(cluster, {}, colour_by))
    nodes = [one for rack in root.children() for one in rack.children()]
    for one in nodes:
        assert one.usage() == one.span(0, one.child_count).usage()
    return {one.name: "".join(leaf.owner[0] for leaf in one.children()) for one in nodes}


def test_known_cores_and_gpus_are_placed_and_the_rest_fill_from_the_lowest():
    jobs = [
        job(1, nodes="n1", cpus=2, gpus=1),
        job(2, nodes="n1", cpus=3, gpus=2, detail=placed("n1", "0,6-7", "0,3")),
    ]
    cluster = snapshot(jobs, [node("n1", cpus_used=5, gpus=4, gpus_used=3)])
    assert cores(cluster) == {"n1": "211eee22" + "21e2"}


def test_an_uneven_job_is_settled_by_what_each_node_reports():
    jobs = [job(1, nodes="n[1-2]", cpus=7), job(2, nodes="n2", cpus=2)]
    cluster = snapshot(jobs, [node("n1", cpus_used=6), node("n2", cpus_used=3)])
    assert cores(cluster) == {"n1": "111111ee", "n2": "221eeeee"}


def test_cores_of_unseen_jobs_are_in_use_by_others():
    nodes = [node("n1", cpus_used=6), node("n2", cpus_used=2)]
    cluster = snapshot([job(1, nodes="n[1-2]", cpus=4)], nodes, hides_jobs=True)
    assert cores(cluster) == {"n1": "11ooooee", "n2": "11eeeeee"}
    assert usage_bar(cluster).usage == {"1": 4, "others": 4, "empty": 8}


def test_free_cores_show_the_nodes_state():
    nodes = [
        node("n1", "UNAVAILABLE", cpus_used=2),
        node("n2", "DOWN"),
        node("n3", "ALLOCATED_OTHER"),
        node("n4", "ALLOCATED_OTHER", cpus=2, cpus_used=2, gpus=1),
        node("n5", "UNKNOWN", cpus=None),
    ]
    assert cores(snapshot([job(1, nodes="n1", cpus=2)], nodes)) == {
        **{"n1": "11uuuuuu", "n2": "dddddddd", "n3": "rrrrrrrr", "n4": "ooe", "n5": "u"}
    }


def test_only_jobs_that_hold_cpus_are_drawn_and_never_beyond_the_node():
    jobs = [job(1, "SUSPENDED", nodes="n1"), job(2, nodes="n1", cpus=6), job(3, nodes="n1", cpus=6)]
    cluster = snapshot([*jobs, job(4, nodes="gone")], [node("n1", cpus_used=8)])
    assert cores(cluster) == {"n1": "22222233"}


@pytest.mark.parametrize(
    ("colour_by", "labels"),
    [
        ("job", {"1 job1", "2 job2", "idle", "down"}),
        ("user", {"ada", "idle", "down"}),
        ("queue", {"batch", "gpu", "idle", "down"}),
        ("state", {"full", "partly used", "down"}),
        ("load", {"over 115%", "under 5%", "down"}),
    ],
)
def test_each_colouring_has_its_legend(colour_by, labels):
    jobs = [job(1, nodes="n1", cpus=8, queues=("batch",)), job(2, nodes="n2", queues=("gpu",))]
    nodes = [
        node("n1", cpus_used=8, load=16.0),
        node("n2", cpus_used=1, load=0.1),
        node("n3", "DOWN"),
    ]
    display = cluster_display(snapshot(jobs, nodes), {}, ColourBy(colour_by))
    assert {display.group_of(owner).label for owner in expand(display).usage()} == labels


def test_like_nodes_share_one_entry_in_the_scheme_and_the_data():
    nodes = [node(f"r1n{n}", cpus_used=8 * (n < 20)) for n in range(32)]
    display = cluster_display(snapshot([job(1, nodes="r1n[0-19]", cpus=160)], nodes), {})
    assert len(display.scheme[0].children) == 1
    assert [(str(one.ids), one.owner) for one in display.data[0].children] == [
        ("0-19", "1"),
        ("20-31", "empty"),
    ]


def test_a_new_job_is_drawn_rather_than_the_old_row_whose_place_it_took():
    jobs = [job(1, nodes="n1", cpus=8, started=100), job(2, nodes="n1", cpus=8, started=900)]
    assert cores(snapshot(jobs, [node("n1", cpus_used=8)])) == {"n1": "22222222"}


def test_by_load_a_drained_node_does_not_look_free():
    cluster = snapshot(nodes=[node("n1", "UNAVAILABLE", load=0.0)])
    assert cores(cluster, ColourBy.LOAD) == {"n1": "uuuuuuuu"}
