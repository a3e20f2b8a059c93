"""Slurm's reasons from 21.08 to 25.x, and what each means before anything is looked up."""

import re
from functools import lru_cache
from typing import NamedTuple


class Meaning(NamedTuple):
    brief: str
    #: Without its full stop.
    sentence: str
    #: Whether the job lacks only its turn and the resources.
    in_line: bool = False


_IN_LINE = {
    "None": (
        "not yet considered",
        "The scheduler has not given a reason yet, as is usual for a new job",
    ),
    "SchedDefer": ("not yet considered", "The scheduler has put off looking at it for a moment"),
    "Priority": ("higher-priority jobs are ahead", "Jobs with a higher priority are ahead of it"),
    "Resources": ("waits for free resources", "It waits for resources to become free"),
    "NodesBusy": (
        "nodes are down or promised",
        "The nodes that it could use are down, drained, or kept for partitions of higher priority",
    ),
    "NodesPromised": (
        "nodes may be reserved",
        "The nodes that it needs may be kept for another job",
    ),
    "Licenses": ("waits for licences", "It waits for licences"),
    "Prolog": ("its prolog is running", "The site's prolog for it is still running"),
    "Cleaning": (
        "cleaning up its last run",
        "It was requeued, and its last run is being cleaned up",
    ),
    "BurstBufferResources": ("waits for burst buffer space", "It waits for burst buffer space"),
    "BurstBufferStageIn": ("staging files in", "Its files are being copied to the burst buffer"),
    "FedJobLock": (
        "waits for the federation",
        "The federation's clusters are settling which runs it",
    ),
    "PowerNotAvail": ("waits for power", "Starting it would exceed the cluster's power cap"),
    "PowerReserved": ("power is reserved", "The power that it needs is reserved"),
    "MaxPoweredUpNodes": (
        "limit on powered-up nodes",
        "It needs more nodes powered up than the site allows at once",
    ),
    "MpiPortsBusy": ("waits for MPI ports", "The ports that it reserves for MPI are in use"),
    "Constraints": ("waits for fitting nodes", "No node that meets its constraints is free now"),
}
_STOPPED = {
    "Dependency": ("waits for another job", "It depends on another job"),
    "DependencyNeverSatisfied": (
        "its dependency failed",
        "It will never start, because its dependency can no longer be met",
    ),
    "JobHeldUser": ("held by its owner", "Its owner holds it"),
    "JobHeldAdmin": (
        "held by an administrator",
        "An administrator holds it, and only an administrator can release it",
    ),
    "JobHoldMaxRequeue": (
        "held: requeued too often",
        "It is held because it was requeued too often",
    ),
    "RequeuedHeld": ("requeued and held", "It was requeued and then held"),
    "SpecialExit": (
        "held after its exit code",
        "It was requeued and held in the special exit state",
    ),
    "LaunchHeld": (
        "held: its launch failed",
        "Its launch on a node failed, so it was requeued and held",
    ),
    "EnvironmentHeld": (
        "held: no login environment",
        "Its login environment could not be read on the node, so it was requeued and held",
    ),
    "BeginTime": ("waits for its begin time", "Its begin time has not come"),
    "JobArrayTaskLimit": (
        "array's limit on running tasks",
        "Its array runs as many tasks as it may",
    ),
    "Reservation": ("waits for its reservation", "It waits for its reservation"),
    "ReservationDeleted": (
        "held: reservation deleted",
        "It is held because its reservation was deleted",
    ),
    "ReservationInvalid": (
        "invalid reservation",
        "Its reservation does not exist, or is not open to it",
    ),
    "Maintenance": (
        "waits for maintenance to end",
        "The nodes that it needs are reserved for maintenance",
    ),
    "NodesReserved": (
        "its nodes are reserved",
        "The nodes that it needs are in other reservations",
    ),
    "ReqNodeNotAvail": ("needs unavailable nodes", "Nodes that it needs are not available"),
    "NodeDown": ("a node it needs is down", "A node that it needs is down"),
    "FrontEndDown": ("no front-end node is up", "No front-end node is up to run it"),
    "BadConstraints": ("no node fits its request", "No set of nodes can meet what it asks for"),
    "PartitionDown": ("its partition is down", "Its partition is down, and starts no jobs"),
    "PartitionInactive": (
        "its partition is inactive",
        "Its partition is inactive, and starts no jobs",
    ),
    "PartitionTimeLimit": (
        "over the partition's time limit",
        "It asks for more time than its partition allows",
    ),
    "PartitionNodeLimit": (
        "outside the partition's node limits",
        "It asks for a number of nodes that its partition does not allow or have",
    ),
    "PartitionConfig": (
        "does not fit its partition",
        "It asks for more than its partition has or allows",
    ),
    "MaxMemPerLimit": (
        "over the limit on memory",
        "It asks for more memory per CPU or node than is allowed",
    ),
    "AccountNotAllowed": (
        "account not allowed in partition",
        "Its partition does not admit its account",
    ),
    "QOSNotAllowed": ("QoS not allowed", "Its partition or its account does not admit its QoS"),
    "InvalidAccount": (
        "invalid account",
        "Its account does not exist, or is not open to its owner",
    ),
    "InvalidQOS": ("invalid QoS", "Its QoS does not exist, or is not open to it"),
    "QOSUsageThreshold": (
        "fair share too low for its QoS",
        "Its account's fair share is below its QoS's threshold",
    ),
    "AccountingPolicy": (
        "an accounting limit",
        "An accounting limit stops it; Slurm does not say which",
    ),
    "DeadLine": ("cannot meet its deadline", "It can no longer end before its deadline"),
    "BurstBufferOperation": ("burst buffer failed", "An operation on its burst buffer failed"),
    "SystemFailure": ("system failure", "Slurm, a file system or the network failed"),
    "JobLaunchFailure": ("its launch failed", "It could not be launched"),
    **{
        f"{prefix}{kind}Limit": (
            f"{owner} limit on {what}",
            f"Its {owner} has reached a limit on {what}; Slurm does not say which",
        )
        for prefix, owner in (("Association", "account"), ("QOS", "QoS"))
        for kind, what in (("Job", "jobs"), ("Resource", "resources"), ("Time", "time"))
    },
}
_MEANINGS = {
    code: Meaning(*words, in_line=table is _IN_LINE)
    for table in (_IN_LINE, _STOPPED)
    for code, words in table.items()
}
#: Slurm describes these in prose, and has no code of their own for them.
_DESCRIPTIONS = {
    "ReqNodeNotAvail, Reserved for maintenance": "Maintenance",
    "ReqNodeNotAvail, Reserved for other": "NodesReserved",
    "ReqNodeNotAvail, May be reserved": "NodesPromised",
    "ReqNodeNotAvail": "ReqNodeNotAvail",
    "Nodes required for job are DOWN": "NodesBusy",
    "Job's account not permitted": "AccountNotAllowed",
    "Job's QOS not permitted": "QOSNotAllowed",
    "job requeued in held state": "RequeuedHeld",
    "job requeued in special exit state": "SpecialExit",
    "launch failed requeued held": "LaunchHeld",
    "user env retrieval failed requeued held": "EnvironmentHeld",
    r"Reservation \S+ was deleted": "ReservationDeleted",
}

#: By the word in a reason: how the names of such resources start, and what we call them.
_RESOURCES = {
    "cpu": ("cpu", "CPUs"),
    "mem": ("mem", "memory"),
    "memory": ("mem", "memory"),
    "node": ("node", "nodes"),
    "energy": ("energy", "energy"),
    "billing": ("billing", "billing units"),
    "gres": ("gres/", "GPUs or other GRES"),
    "license": ("license/", "licences"),
    "bb": ("bb/", "burst buffer"),
    "unknown": ("", "resources"),
    "job": ("jobs", "running jobs"),
    "submitjob": ("submitted", "queued jobs"),
    "wall": ("wall", "time"),
    "wallduration": ("wall", "time"),
}
_LIMIT = re.compile(
    f"(Assoc|QOS|(?=Max))(Grp|Max|Min)((?i:{'|'.join(_RESOURCES)}))s?"
    "(Minutes|RunMinutes|RunMins)?(?:Per(Job|Node|User|Account))?(?:Limit|NotSatisfied)?"
)


class Limit(NamedTuple):
    """What a reason such as QOSMaxCpuPerUserLimit says."""

    of_qos: bool
    #: What it binds: "group", "job", "node", "user" or "account"; or "least" for a job's minimum.
    scope: str
    #: The start of a trackable resource's name, or "jobs", "submitted" or "wall".
    resource: str
    #: "Mins" for resource-minutes spent, "RunMins" for those still to run, or "".
    minutes: str
    title: str


@lru_cache(maxsize=1024)
def code_of(reason: str | None) -> str:
    spaced = (reason or "None").replace("_", " ")
    described = (code for start, code in _DESCRIPTIONS.items() if re.match(start, spaced))
    return next(described, reason or "None")


def meaning_of(code: str) -> Meaning | None:
    return _MEANINGS.get(code)


@lru_cache(maxsize=1024)
def is_in_line(reason: str | None) -> bool:
    code = code_of(reason)
    meaning = meaning_of(code)
    return meaning.in_line if meaning else limit_named(code) is None


@lru_cache(maxsize=512)
def limit_named(code: str) -> Limit | None:
    if not (found := _LIMIT.fullmatch(code)):
        return None
    owner, kind, word, period, per = found.groups()
    resource, noun = _RESOURCES[word.lower()]
    scope = {"Grp": "group", "Min": "least"}.get(kind) or (per or "User").lower()
    minutes = "" if not period else "Mins" if period == "Minutes" else "RunMins"
    if minutes:
        noun = {"cpu": "CPU", "gres/": "GRES"}.get(resource, noun.split()[0].removesuffix("s"))
        noun = f"{'running ' * (minutes == 'RunMins')}{noun}-minutes"
    title = f"{'account' if owner == 'Assoc' else 'QoS'} limit on {noun}"
    if scope == "least":
        title = f"QoS minimum of {noun}"
    elif scope != "group":
        title += f" per {scope}"
    return Limit(owner != "Assoc", scope, resource, minutes, title)
