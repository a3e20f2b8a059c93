"""Divides a block's few cells among its owners."""

from collections.abc import Collection, Mapping

from llview_tui.base.pacing import paced
from llview_tui.lml.owners import FIXED_GROUPS

_FINE_FROM_CELLS = 20
_WORTH_A_CELL = 0.2


def shares(usage: Mapping[str, int], cells: int, lit: Collection[str] = ()) -> list[str]:
    """An owner for each cell, in proportion: jobs first, then idle, then what is out of service.

    The lit jobs always get a cell. The other jobs, and each state, get one for a small share too,
    unless that cell would be a gross overstatement.
    """
    jobs = {owner: n for owner, n in paced(usage.items(), 1000) if owner not in FIXED_GROUPS}
    chosen = {owner: jobs.pop(owner) for owner in sorted(jobs.keys() & lit)} if lit else {}
    states = [{owner: usage[owner]} for owner in FIXED_GROUPS if owner in usage]
    classes = [members for members in (chosen, jobs, *states) if any(members.values())]
    counts = _apportion([sum(members.values()) for members in classes], cells, bool(chosen))
    return [
        owner
        for members, count in zip(classes, counts, strict=True)
        for owner in _sample(members, count)
    ]


def _apportion(weights: list[int], cells: int, first_is_lit: bool) -> list[int]:
    if not weights:
        return []
    exact = [weight * cells / sum(weights) for weight in weights]
    least = [int(cells >= _FINE_FROM_CELLS or share >= _WORTH_A_CELL) for share in exact]
    least[0] |= first_is_lit
    if sum(least) > cells:
        least = [int(first_is_lit)] + [0] * (len(weights) - 1)
    counts = [max(int(share), low) for share, low in zip(exact, least, strict=True)]
    while sum(counts) < cells:
        counts[max(range(len(counts)), key=lambda i: exact[i] - counts[i])] += 1
    while sum(counts) > cells:
        spare = [i for i in range(len(counts)) if counts[i] > least[i]] or [0]
        counts[min(spare, key=lambda i: exact[i] - counts[i])] -= 1
    return counts


def _sample(members: Mapping[str, int], cells: int) -> list[str]:
    """Lays the members end to end, and takes the one under the middle of each cell."""
    total, reached = sum(members.values()), 0
    picked: list[str] = []
    for owner, weight in paced(members.items(), 500):
        reached += weight
        while (2 * len(picked) + 1) * total <= 2 * cells * reached:
            picked.append(owner)
    return picked
