from hypothesis import given
from hypothesis import strategies as st

from llview_tui.model.capacity import Condition, capacities
from llview_tui.model.elements import GpuSet, Queue
from llview_tui.model.snapshot import Snapshot, by_key
from llview_tui.model.status import Status
from tests.support.elements import node


def queue(name, nodes, status="OK", **fields):
    return Queue(name=name, status=Status(status), state=status, nodes=nodes, **fields)


def sized(name, status="OK", **fields):
    return node(name, status, **{"memory_bytes": 100, "memory_used_bytes": 0, **fields})


def supplies(nodes, *queues):
    """By queue, and then by resource or kind of GPU."""
    return {
        found.queue and found.queue.name: {s.gpu_kind or s.resource: s for s in found.supplies}
        for found in capacities(Snapshot(nodes=by_key(nodes), queues=by_key(queues)))
    }


def test_a_suspended_jobs_memory_makes_a_node_used_but_the_systems_own_does_not():
    nodes = [
        sized("suspended", memory_used_bytes=30),
        sized("empty", memory_used_bytes=2, memory_is_measured=True),
    ]
    memory = supplies(nodes)[None]["memory"]
    assert (memory.idle_nodes, memory.free) == (1, 168)


def test_nodes_that_are_down_draining_or_reserved_are_not_free():
    nodes = [
        sized("up", cpus_used=3),
        sized("down", "DOWN", reason="fan"),
        sized("draining", "UNAVAILABLE", cpus_used=1),
        sized("booked", "ALLOCATED_OTHER", state="IDLE+RESERVED"),
        sized("odd", "UNKNOWN"),
    ]
    (machine,) = capacities(Snapshot(nodes=by_key(nodes)))
    cpus = machine.supplies[0]
    assert (cpus.free, cpus.total, cpus.idle_nodes, cpus.largest.node) == (5, 40, 0, "up")
    assert [outage.nodes for outage in machine.outages] == [["down"], ["draining"], ["booked"]]
    assert machine.conditions[Condition.UNKNOWN] == 1


def test_a_core_without_memory_and_a_gpu_without_a_core_are_stranded():
    found = supplies(
        [
            sized("a", cpus_used=2, memory_used_bytes=100, gpus=1),
            sized("b", "ALLOCATED_OTHER", cpus_used=8, gpus=4, gpus_used=1),
        ]
    )[None]
    assert {name: (one.free, one.stranded, one.largest) for name, one in found.items()} == {
        "cpus": (0, 6, None),
        "memory": (0, 100, None),
        "gpus": (0, 4, None),
    }


def test_the_machine_counts_a_node_once_and_only_if_a_queue_can_start_jobs_on_it():
    nodes = [sized(f"n{number}") for number in range(1, 6)]
    found = supplies(
        nodes, queue("a", "n[1-2]"), queue("b", "n[2-3]"), queue("c", "n[3-4]", "DOWN")
    )
    free = {name: one["cpus"].free for name, one in found.items()}
    assert free == {None: 24, "a": 16, "b": 16, "c": 0}


def test_a_queue_limits_the_largest_piece_and_may_want_whole_nodes():
    found = supplies(
        [sized("a"), sized("b", cpus_used=1)],
        queue("small", "a,b", max_node_cpus=2, max_cpu_memory_bytes=10),
        queue("whole", "a,b", whole_nodes=True),
    )
    assert found["small"]["cpus"].largest == ("a", 2, 20, 0)
    assert (found["whole"]["cpus"].free, found["whole"]["cpus"].stranded) == (8, 7)


def test_kinds_of_gpu_on_one_node_stay_apart_and_a_shared_one_is_not_free():
    sets = (GpuSet("t4", 1, 1), GpuSet("v100", 4, 1, shared=1))
    found = supplies([sized("a", cpus_used=2, gpus=5, gpus_used=2, gpu_sets=sets)])[None]
    assert (found["t4"].free, found["v100"].free, found["v100"].largest.gpus) == (0, 2, 2)


def test_unknown_is_never_zero():
    found = supplies([node("a", gpus=2, gpus_used=None), node("b", gpus=2)])[None]
    assert [found[name].free for name in ("cpus", "memory", "gpus")] == [16, None, None]
    for silent in (node("a", cpus_used=None), node("a", "UNKNOWN")):
        assert supplies([silent])[None]["cpus"][2:] == (8, None, None, None, None)
    assert supplies([], queue("q", "n1")) == {None: {}, "q": {}}


@given(st.lists(st.tuples(st.booleans(), *[st.integers(0, 4)] * 3), min_size=1, max_size=30))
def test_totals_are_those_of_the_nodes_on_which_a_job_fits(states):
    nodes = [
        sized(
            f"n{index}",
            "OK" if up else "DOWN",
            cpus_used=2 * cpus,
            memory_used_bytes=25 * memory,
            gpus=4,
            gpus_used=gpus,
        )
        for index, (up, cpus, memory, gpus) in enumerate(states)
    ]
    fitting = [(8 - 2 * c, 4 - g) for up, c, m, g in states if up and c < 4 and m < 4]
    found = supplies(nodes)[None]
    assert found["cpus"].free == sum(cpus for cpus, _ in fitting)
    assert found["gpus"].free == sum(gpus for _, gpus in fitting)
    assert found["cpus"].idle_nodes == states.count((True, 0, 0, 0))
    assert not fitting or found["cpus"].largest.cpus == max(fitting)[0]
