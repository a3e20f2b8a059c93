"""Who holds the other end of a connection on this host, as Linux lists it."""

import ipaddress
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))


def address(text: str) -> Address:
    """An IPv4 address is the same one in IPv6's spelling. Raises ValueError."""
    found = ipaddress.ip_address(text)
    return getattr(found, "ipv4_mapped", None) or found


def can_tell() -> bool:
    return _TABLES[0].exists()


def holder(far: Sequence[Any], near: Sequence[Any]) -> int | None:
    """The uid of the socket at `far` that is connected to `near`; both are socket addresses.

    None while no process holds it: until it is accepted, the kernel may list it as root's.
    """
    wanted = [(address(one[0]), one[1]) for one in (far, near)]
    port = f":{far[1]:04X} "
    for table in filter(Path.exists, _TABLES):
        with table.open() as lines:
            for fields in (line.split() for line in lines if port in line):
                if [_end(fields[1]), _end(fields[2])] == wanted and fields[9] != "0":
                    return int(fields[7])
    return None


def _end(text: str) -> tuple[Address, int]:
    host, port = text.split(":")
    words = (int(host[n : n + 8], 16).to_bytes(4, sys.byteorder) for n in range(0, len(host), 8))
    return address(str(ipaddress.ip_address(b"".join(words)))), int(port, 16)
