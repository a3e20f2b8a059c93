"""Limits and their use, from `scontrol --oneliner show assoc_mgr`.

A record or figure that is garbled is a ValueError: left out, it would pass for having no limit.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from llview_tui.backends.common.answers import misfit, require_last_newline

_ASSOCIATION = re.compile(r"ClusterName=\S* Account=(.*?) UserName=(\S*) Partition=(\S*) .*")
_QOS = re.compile(r"QOS=\S.*")
_FIGURE = re.compile(r"(N|[0-9]{1,20})(?:\(([0-9]{1,20})(?:\.[0-9]+)?\))?")
_KEY = re.compile(r"(?:^| )([A-Za-z/]+)=(\S*)")
#: An account's or a user's entry in a QoS. A user is `1001`, and from 23.02 `ada(1001)`.
_MEMBER = re.compile(r" (\S+)=\{([^{}]*)\}")

Fields = Mapping[str, str]


class Figure(NamedTuple):
    limit: int | None
    used: int | None


class Qos(NamedTuple):
    fields: Fields
    #: The text of each account's and each user's entry. Large sites have thousands.
    accounts: Mapping[str, str]
    users: Mapping[str, str]


def fields_of(text: str) -> Fields:
    """The first of each key, as a comment comes last and may imitate any."""
    return dict(reversed(_KEY.findall(text)))


def figures(value: str) -> dict[str, Figure]:
    """From `cpu=40(7),mem=N(7000)` by resource, or from `20(4)` under ""."""
    found = {}
    for piece in filter(None, value.split(",")):
        name, _, number = piece.rpartition("=")
        if not (figure := _FIGURE.fullmatch(number)):
            raise ValueError(f"{piece[:40]!r} is not a limit")
        limit, used = figure.groups()
        found[name] = Figure(None if limit == "N" else int(limit), int(used) if used else None)
    return found


def name_of(value: str) -> str:
    """Of `ada(1001)`."""
    return value.partition("(")[0]


def _records(text: str, record: re.Pattern[str], start: str) -> Iterator[re.Match[str]]:
    """The other lines are headings, or the rest of a comment."""
    require_last_newline(text)
    for line in text.split("\n"):
        if found := record.fullmatch(line):
            yield found
        elif line.startswith(start) or " GrpTRESMins=" in line:
            raise misfit(line)


def parse_qos(text: str) -> dict[str, Qos]:
    found = {}
    for line in _records(text, _QOS, "QOS="):
        head, _, members = line[0].partition(" Account Limits=")
        accounts, _, users = members.partition(" User Limits=")
        fields = fields_of(head)
        by_user = {name_of(user): entry for user, entry in _MEMBER.findall(users)}
        found[name_of(fields["QOS"])] = Qos(fields, dict(_MEMBER.findall(accounts)), by_user)
    return found


class Associations:
    """A line is parsed only when it is needed."""

    def __init__(self, text: str) -> None:
        self._lines: dict[tuple[str, str, str], str] = {}
        for line in _records(text, _ASSOCIATION, "ClusterName="):
            self._lines.setdefault((line[1], name_of(line[2]), line[3]), line[0])

    def of_user(self, user: str) -> list[tuple[str, str]]:
        """The account and partition of each."""
        return sorted((account, part) for account, name, part in self._lines if name == user)

    def chain(self, user: str, account: str, partition: str) -> list[Fields]:
        """The user's association, and those of the accounts above it as far as they are shown."""
        own = self._lines.get((account, user, partition)) or self._lines.get((account, user, ""))
        chain, seen = [fields_of(own)] if own else [], set()
        while account not in seen and (line := self._lines.get((account, "", ""))):
            seen.add(account)
            chain.append(fields_of(line))
            account = name_of(chain[-1].get("ParentAccount", ""))
        return chain
