"""The name of a host to log in to, as typed after --ssh or ProxyJump."""

import re
from dataclasses import dataclass

from llview_tui.base.errors import LlviewError
from llview_tui.base.text import visible

# No part starts with a dash or holds a shell's punctuation: ssh pastes them into ProxyCommand.
_FORM = re.compile(
    r"""(?:ssh://)?
    (?:(?P<user>\w(?:[\w.@+:=-]|\\\w)*)@)?
    (?: (?P<name>\w[\w.+/=%-]*) | \[(?P<bracketed>[\w:][\w.:%-]*)\] | (?P<ipv6>\w*:\w*:[\w.:%]*) )
    (?::(?P<port>[0-9]{1,5}))?""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Destination:
    """What is left out comes from the ssh configuration."""

    host: str
    user: str | None = None
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Destination":
        match = _FORM.fullmatch(text)
        if not match or not 0 < int(match["port"] or 22) < 65536:
            raise LlviewError(
                f"'{visible(text)}' is not an SSH destination",
                "Give [USER@]HOST[:PORT], or a Host from your ssh configuration.",
            )
        host = match["name"] or match["bracketed"] or match["ipv6"]
        return cls(host, match["user"], int(match["port"]) if match["port"] else None)


def parse_jumps(proxy_jump: str) -> list[Destination]:
    """The hosts in a ProxyJump value, nearest first."""
    if proxy_jump.lower() in ("", "none"):
        return []
    return [Destination.parse(hop) for hop in proxy_jump.split(",")]
