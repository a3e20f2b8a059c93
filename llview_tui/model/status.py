"""The two status enumerations. The scheduler's own word is always kept beside them."""

from enum import StrEnum


class Status(StrEnum):
    """The status of a host, machine, node or queue."""

    OK = "OK"
    #: Up, but full, or set aside by a reservation.
    ALLOCATED_OTHER = "ALLOCATED_OTHER"
    #: Up, but takes no new jobs.
    UNAVAILABLE = "UNAVAILABLE"
    DOWN = "DOWN"
    UNKNOWN = "UNKNOWN"


class JobStatus(StrEnum):
    """The status of a job or process. Members are in the order in which lists show them."""

    RUNNING = "RUNNING"
    SUSPENDED = "SUSPENDED"
    PENDING = "PENDING"
    UNKNOWN = "UNKNOWN"
    #: Ended abnormally.
    EXIT = "EXIT"
    DONE = "DONE"


FINISHED = frozenset({JobStatus.DONE, JobStatus.EXIT})
