"""Reads saved JSON from `squeue --json`, `scontrol --json` and slurmrestd.

Up to 22.05 numbers are plain and a state is one word. Later, many numbers are objects with
`set`, `infinite` and `number`, and a state is a list of flags.
"""

import json
from typing import Any

from llview_tui.backends.base import SavedListing
from llview_tui.backends.slurm import values
from llview_tui.backends.slurm.jobs import Profile, make_job, make_label
from llview_tui.backends.slurm.scontrol import JOB_ATTRIBUTES, checked_hosts
from llview_tui.model import hostlist
from llview_tui.model.attributes import Attribute
from llview_tui.model.elements import Job, JobDetail, Node, Placement, Queue
from llview_tui.model.idset import IdSet
from llview_tui.model.status import JobStatus

Record = dict[str, Any]

_MIB = 1 << 20
_NO_VALUE = (0xFFFFFFFE, 0xFFFFFFFF)
_ATTRIBUTE_KEYS = {
    "Command": "command",
    "WorkDir": "current_working_directory",
    "StdOut": "standard_output",
    "StdErr": "standard_error",
    "Features": "features",
    "Reservation": "resv_name",
    "Licenses": "licenses",
    "Comment": "comment",
}


def parse(text: str, start: int = 0) -> SavedListing:
    try:
        # Older releases leave control characters in names unescaped.
        document, end = json.JSONDecoder(strict=False).raw_decode(text, start)
        if "{" in text[end:]:
            raise ValueError("it holds several JSON documents; give each its own --input")
        return _listing(document)
    except json.JSONDecodeError as error:
        raise ValueError(f"its JSON is broken at line {error.lineno}: {error.msg}") from None
    except KeyError as error:
        raise ValueError(f"a record has no {error}, so this is not the listing we know") from None
    except (TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise ValueError(f"its JSON does not have Slurm's shape ({error})") from None


def _listing(document: Record) -> SavedListing:
    for error in document.get("errors") or ():
        raise ValueError(f"Slurm had failed: {error.get('description') or error.get('error')}")
    if not document.keys() & {"jobs", "nodes", "partitions"}:
        raise ValueError("it has no jobs, nodes or partitions; use `scontrol --json show nodes`")
    meta = document.get("meta", {})
    about = meta.get("slurm") or meta.get("Slurm") or {}
    records = document.get("jobs", [])
    jobs = [_job(record) for record in records]
    seen = [time for job in jobs for time in (job.submitted, job.started, job.ended) if time]
    return SavedListing(
        jobs=jobs,
        nodes=[_node(record) for record in document.get("nodes", [])],
        queues=[_queue(record) for record in document.get("partitions", [])],
        cluster=_text(about, "cluster") or (_text(records[0], "cluster") if records else None),
        version=_text(about, "release") or None,
        taken=max([*seen, _moment(document.get("last_update")) or 0]) or None,
    )


def _number(value: Any) -> int | None:
    if isinstance(value, dict):
        value = value["number"] if value["set"] and not value["infinite"] else None
    return None if value is None or value in _NO_VALUE or not 0 <= value < 1 << 63 else int(value)


def _moment(value: Any) -> int | None:
    return values.moment(str(_number(value)))


def _scaled(value: Any, factor: int) -> int | None:
    number = _number(value)
    return None if number is None else number * factor


def _text(record: Record, key: str) -> str:
    value = record.get(key)
    return ",".join(value) if isinstance(value, list) else "" if value is None else str(value)


def _job_state(record: Record) -> str:
    """As squeue prints it: a flag such as COMPLETING goes before the base state."""
    state = record["job_state"]
    base, *flags = [state] if isinstance(state, str) else state
    known = (flag for flag in flags if values.job_status(flag) is not JobStatus.UNKNOWN)
    return str(next((flag for flag in known if flag != "LAUNCH_FAILED"), base))


def _exit_code(value: Any) -> int | None:
    if isinstance(value, dict) and "return_code" in value:
        signal = _number(value.get("signal", {}).get("id")) or 0
        return values.exit_code(f"{_number(value['return_code']) or 0}:{signal}")
    return values.exit_code(str(_number(value)))


def _label(record: Record, number: str) -> str:
    task = _number(record.get("array_task_id"))
    return make_label(
        number,
        str(_number(record.get("array_job_id")) or ""),
        _text(record, "array_task_string") or ("" if task is None else str(task)),
        str(_number(record.get("het_job_id")) or ""),
        str(_number(record.get("het_job_offset"))),
    )


def _job(record: Record) -> Job:
    number = str(_number(record["job_id"]))
    tres = _text(record, "tres_alloc_str") or _text(record, "tres_req_str")
    nodes, tasks = _number(record.get("node_count")), _number(record.get("tasks"))
    per_job, per_node, per_task = (_text(record, f"tres_per_{k}") for k in ("job", "node", "task"))
    profile = Profile(
        user=_text(record, "user_name") or str(record["user_id"]),
        account=values.word(_text(record, "account")),
        queues=values.words(_text(record, "partition")),
        qos=values.word(_text(record, "qos")),
        state=_job_state(record),
        reason=values.word(_text(record, "state_reason")),
        cpus=_number(record.get("cpus")),
        gpus=values.job_gpus(tres, per_job, per_node, nodes, per_task, tasks),
        memory_bytes=values.tres_memory(tres),
        node_count=nodes,
        time_limit_seconds=_scaled(record.get("time_limit"), 60),
        exit_code=_exit_code(record.get("exit_code")),
        restarts=_number(record.get("restart_cnt")) or 0,
    )
    submit, start, end = (_moment(record.get(f"{k}_time")) for k in ("submit", "start", "end"))
    texts = ((JOB_ATTRIBUTES[name], _text(record, key)) for name, key in _ATTRIBUTE_KEYS.items())
    return make_job(
        number,
        _label(record, number),
        _text(record, "name"),
        profile,
        checked_hosts(_text(record, "nodes")),
        (submit, start, end),
        _number(record.get("priority")),
        values.word(_text(record, "dependency")),
        JobDetail(_placements(record), tuple(Attribute(k, text) for k, text in texts if text)),
    )


def _placements(record: Record) -> tuple[Placement, ...]:
    """Before 24.05 the output does not say how many cores a socket has, so none can be placed."""
    nodes = (record.get("job_resources") or {}).get("nodes")
    if not isinstance(nodes, dict):
        return ()
    gres = dict(zip(hostlist.expand(nodes["list"]), record.get("gres_detail") or (), strict=False))
    return tuple(
        Placement(
            checked_hosts(node["name"]), _cpus(node), values.gpu_indexes(gres.get(node["name"], ""))
        )
        for node in nodes["allocation"]
    )


def _cpus(node: Record) -> IdSet:
    cores = [core for socket in node["sockets"] for core in socket["cores"]]
    held = [index for index, core in enumerate(cores) if "ALLOCATED" in _flags(core["status"])]
    threads = max(1, (_number(node["cpus"]["count"]) or 0) // max(1, len(held)))
    return IdSet.from_spans((core * threads, (core + 1) * threads) for core in held)


def _flags(value: Any) -> list[str]:
    return [flag.upper() for flag in ([value] if isinstance(value, str) else value)]


def _node(record: Record) -> Node:
    state = "+".join(_flags(record["state"]) + _flags(record.get("state_flags", [])))
    gres, load = _text(record, "gres"), _number(record.get("cpu_load"))
    reservation, cpus = _text(record, "reservation"), _number(record["cpus"])
    effective = _number(record.get("effective_cpus"))
    return Node(
        name=str(record["name"]),
        status=values.node_status(state),
        state=state,
        reason=_text(record, "reason") or (f"reservation {reservation}" if reservation else None),
        cpus=cpus,
        cpus_used=_number(record.get("alloc_cpus")),
        gpus=values.gres_gpus(gres),
        gpus_used=values.gres_gpus(_text(record, "gres_used")),
        gpu_kind=values.gpu_kind(gres),
        memory_bytes=_scaled(record.get("real_memory"), _MIB),
        memory_used_bytes=_scaled(record.get("alloc_memory"), _MIB),
        load=None if load is None else load / 100,
        queues=values.words(_text(record, "partitions")),
        features=values.words(_text(record, "active_features")),
        gpu_sets=values.gpu_sets(gres, _text(record, "gres_used")),
        system_cpus=max(0, cpus - effective) if cpus and effective else 0,
        system_memory_bytes=_scaled(record.get("specialized_memory"), _MIB) or 0,
    )


def _queue(record: Record) -> Queue:
    if isinstance(record["nodes"], dict):
        nodes, cpus = record["nodes"]["configured"], record["cpus"]["total"]
        limit, state = record["maximums"]["time"], _text(record.get("partition", {}), "state")
    else:
        nodes, cpus = record["nodes"], record.get("total_cpus")
        limit, state = record.get("max_time_limit"), _text(record, "state")
    flags = _flags(record.get("flags") or [])
    return Queue(
        name=str(record["name"]),
        status=values.queue_status(state),
        state=state or "UNKNOWN",
        nodes=checked_hosts(nodes),
        cpus=_number(cpus),
        time_limit_seconds=_scaled(limit, 60),
        default="DEFAULT" in flags,
        **(_limits(record) if isinstance(record["nodes"], dict) else _old_limits(record)),
    )


def _limits(record: Record) -> Record:
    most, least, usual, accounts, groups, qos = (
        record.get(key, {})
        for key in ("maximums", "minimums", "defaults", "accounts", "groups", "qos")
    )
    return {
        "default_time_seconds": _scaled(usual.get("time"), 60),
        "min_nodes": _number(least.get("nodes")) or None,
        "max_nodes": _number(most.get("nodes")),
        "max_node_cpus": _number(most.get("cpus_per_node")),
        **{
            f"{name}_{unit}_memory_bytes": _scaled(part.get(f"partition_memory_per_{unit}"), _MIB)
            or None
            for name, part in (("max", most), ("default", usual))
            for unit in ("node", "cpu")
        },
        "whole_nodes": most.get("shares") == 0,
        "allowed_accounts": values.names(_text(accounts, "allowed")),
        "allowed_groups": values.names(_text(groups, "allowed")),
        "allowed_qos": values.names(_text(qos, "allowed")),
        "denied_accounts": values.words(_text(accounts, "deny")),
        "denied_qos": values.words(_text(qos, "deny")),
        "qos": values.word(_text(qos, "assigned")),
    }


def _old_limits(record: Record) -> Record:
    """Its default time and its memory limits are mixed up with each other, so they are left out."""
    lists = ("allowed_accounts", "allowed_groups", "allowed_qos", "denied_accounts", "denied_qos")
    return {
        "max_nodes": _number(record.get("maximum_nodes_per_job")),
        "max_node_cpus": _number(record.get("maximum_cpus_per_node")),
        "qos": values.word(_text(record, "qos")),
        **{key: values.names(_text(record, key)) for key in lists},
    }
