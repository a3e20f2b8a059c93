"""Where a job runs: the `nodelist` and `vnodelist` of LML, and our own exact `placement`."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from llview_tui.lml.raw.facts import Facts, count, host_name
from llview_tui.model import hostlist
from llview_tui.model.elements import Placement
from llview_tui.model.idset import IdSet

_PAIR = re.compile(r"\(([^(),]+),\s*([0-9]{1,9})\s*\)")
_NO_IDS = IdSet()


def read_nodelist(facts: Facts) -> tuple[str, tuple[Placement, ...]]:
    """The job's host list, and what it holds there."""
    text = facts.get("vnodelist") or facts.get("nodelist", "")
    pairs = [(host_name(host), int(number)) for host, number in _PAIR.findall(text)]
    if not pairs:
        # Blue Gene systems name elements, such as R00-M0.
        return hostlist.fold(_hosts(text)), ()
    numbers: dict[str, list[int]] = {}
    for host, number in pairs:
        numbers.setdefault(host, []).append(number)
    counted = "vnodelist" in facts or _are_counts(pairs, count(facts.get("totalcores")))
    alike: dict[tuple[IdSet, int], list[str]] = {}
    for host, own in numbers.items():
        alike.setdefault((_NO_IDS, sum(own)) if counted else (IdSet(own), 0), []).append(host)
    placements = (
        Placement(hostlist.fold(hosts), ids, _NO_IDS, amount)
        for (ids, amount), hosts in alike.items()
    )
    return hostlist.fold(numbers), tuple(placements)


def _hosts(text: str) -> list[str]:
    try:
        return [] if "(" in text else hostlist.expand(text)
    except ValueError:
        return []


def _are_counts(pairs: Sequence[tuple[str, int]], total: int | None) -> bool:
    """LML_da pairs a host with a core's index, and LLview with a number of cores."""
    if any(number == 0 for _, number in pairs) or len(dict(pairs)) < len(pairs):
        return False
    return total is None or abs(sum(dict(pairs).values()) - total) <= abs(len(pairs) - total)


def vnodelist(counts: Iterable[tuple[str, int]]) -> str:
    return "".join(f"({host},{cpus})" for host, cpus in counts)


def placement_text(placements: Sequence[Placement]) -> str:
    """As in `n[01-02]/0-3/0 n03/#2/`: hosts, cores or their number, and GPUs."""
    return " ".join(
        f"{one.nodes}/{f'#{one.cpu_count}' if one.cpu_count else one.cpus}/{one.gpus}"
        for one in placements
    )


def read_placement(text: str) -> tuple[Placement, ...]:
    """Raises ValueError."""
    return tuple(map(_placement, text.split()))


def _placement(text: str) -> Placement:
    if text.count("/") < 2 or ":" in text[text.index("/") :]:
        raise ValueError(f"{text[:40]!r} is not a placement")
    hosts, cpus, gpus = text.rsplit("/", 2)
    if cpus.startswith("#"):
        return Placement(hosts, _NO_IDS, _ids(gpus), count(cpus[1:]) or 0)
    return Placement(hosts, _ids(cpus), _ids(gpus))


_ids = lru_cache(maxsize=4096)(IdSet.parse)
