"""What the demo's scheduler expects: when jobs start, and when nodes are set aside."""

import heapq
from collections.abc import Iterator, Sequence

from llview_tui.backends.demo import workload
from llview_tui.model import hostlist
from llview_tui.model.elements import Job, Node
from llview_tui.model.reservations import Reservation

_HOUR = 3600
_MAINTENANCE_SECONDS = 4 * _HOUR
_COURSE_NODES = 8
#: Like a real one, it plans only the head of each queue.
_PLANNED_JOBS = 30


def next_maintenance(now: int) -> int:
    """Beyond the longest job, since the simulation never drains its nodes."""
    return (now + workload.LONGEST_JOB_SECONDS) // _HOUR * _HOUR + 3 * _HOUR


def reservations(nodes: Sequence[Node], maintenance: int) -> tuple[Reservation, ...]:
    end, few = maintenance + _MAINTENANCE_SECONDS, nodes[:_COURSE_NODES]
    return (
        Reservation(
            name="kernel-update",
            start=maintenance,
            end=end,
            nodes=hostlist.fold(node.name for node in nodes),
            cpus=len(nodes) * workload.CORES,
            maintenance=True,
            open_to=("root",),
        ),
        Reservation(
            name="mpi-course",
            start=maintenance - 2 * _HOUR,
            end=maintenance,
            nodes=hostlist.fold(node.name for node in few),
            cpus=len(few) * workload.CORES,
            open_to=("training",),
        ),
    )


def starts(
    running: Sequence[Job],
    waiting: Sequence[Job],
    now: int,
    maintenance: int,
) -> Iterator[tuple[Job, int]]:
    """In each queue, jobs start in turn as others reach their limits and leave enough CPUs."""
    for queue in workload.QUEUES:
        ends = [(job.due or now, job.cpus or 0) for job in running if queue in job.queues]
        heapq.heapify(ends)
        free, time = 0, now
        for job in [job for job in waiting if queue in job.queues][:_PLANNED_JOBS]:
            cpus, limit = job.cpus or 0, job.time_limit_seconds or 0
            while free < cpus and ends:
                end, released = heapq.heappop(ends)
                free, time = free + released, max(time, end)
            if free < cpus:
                break
            if maintenance - limit < time < maintenance + _MAINTENANCE_SECONDS:
                yield job, maintenance + _MAINTENANCE_SECONDS
            else:
                free -= cpus
                heapq.heappush(ends, (time + limit, cpus))
                yield job, time
