"""Groups nodes into racks: as configured, or else as their names suggest."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from llview_tui.base.pacing import paced
from llview_tui.base.text import natural_key
from llview_tui.model import hostlist

Racks = list[tuple[str, list[str]]]

_NUMBER = re.compile("[0-9]+")
#: A number in a name is taken for a rack's if it gathers at least this many nodes on average.
_FEWEST_IN_RACK = 4
_MOST_IN_RACK = 128
#: Names that say nothing of racks are cut into blocks of this many numbers.
_BLOCK = 32


def find_racks(names: Iterable[str], configured: Mapping[str, str]) -> Racks:
    """Each node is in exactly one rack. Configured racks come first, in their order."""
    return _find_racks(tuple(names), tuple(configured.items()))


@lru_cache(maxsize=1)
def _find_racks(names: tuple[str, ...], configured: tuple[tuple[str, str], ...]) -> Racks:
    left = set(names)
    racks = []
    for rack, hosts in configured:
        if members := [name for name in dict.fromkeys(hostlist.expand(hosts)) if name in left]:
            racks.append((rack, members))
            left.difference_update(members)
    keys = {name: natural_key(name) for name in paced(names) if name in left}
    families: dict[str, list[str]] = {}
    for name in paced(sorted(keys, key=keys.__getitem__)):
        families.setdefault(_family(name), []).append(name)
    loners: list[str] = []
    for members in families.values():
        if len(members) == 1:
            loners += members
        else:
            racks += _by_numbers(members) or _by_blocks(members)
    return racks + ([("other nodes" if racks else "nodes", loners)] if loners else [])


def _family(name: str) -> str:
    """Names that differ only in their numbers are one family."""
    return _NUMBER.sub("#", name)


def _by_numbers(names: list[str]) -> Racks | None:
    """In r01n02 and x1000c0s3b0n1, a leading part names the rack."""
    for before in range(1, len(_NUMBER.findall(names[0]))):
        racks: dict[str, list[str]] = {}
        for name in paced(names):
            end = list(_NUMBER.finditer(name))[before - 1].end()
            racks.setdefault(name[:end], []).append(name)
        average = len(names) / len(racks)
        if average < min(_FEWEST_IN_RACK, len(names)):
            break
        if max(map(len, racks.values())) <= _MOST_IN_RACK and (len(racks) > 1 or average <= 64):
            return list(racks.items())
    return None


def _by_blocks(names: list[str]) -> Racks:
    numbers = [int(hostlist.split_name(name)[1] or 0) for name in paced(names)]
    first = min(1, *numbers)
    blocks: dict[int, list[str]] = {}
    # Going by the number keeps blocks aligned where a node is missing, if numbers are dense.
    dense = len(set(numbers)) == len(names) and max(numbers) - min(numbers) < 2 * len(names)
    for index, (name, number) in enumerate(zip(names, numbers, strict=True)):
        place = number - first if dense and len(names) > _BLOCK else index
        blocks.setdefault(place // _BLOCK, []).append(name)
    return [(_block_name(members), members) for members in blocks.values()]


def _block_name(names: list[str]) -> str:
    prefix, first, suffix = hostlist.split_name(names[0])
    last_prefix, last, _ = hostlist.split_name(names[-1])
    if len(names) == 1:
        return names[0]
    return f"{prefix}[{first}-{last}]{suffix}" if prefix == last_prefix else f"{names[0]}+"
