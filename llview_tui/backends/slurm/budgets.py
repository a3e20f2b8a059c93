"""GrpTRESMins of the user's associations and QoS, and the user's fair share."""

import re
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime, timedelta, timezone
from itertools import pairwise
from typing import TypeVar

from llview_tui.backends.abilities.budgets import Budget, Budgets, Spent, Statement
from llview_tui.backends.common.answers import parsed, parsed_text, reading
from llview_tui.backends.slurm import accounts, parsable, sacct, values
from llview_tui.backends.slurm.backend import SlurmBackend
from llview_tui.backends.slurm.reasons import assoc_mgr
from llview_tui.backends.slurm.reasons.assoc_mgr import Fields, figures, name_of
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import decode
from llview_tui.base.units import parse_duration

T = TypeVar("T")
#: An account, a user or none, and a resource.
_Spender = tuple[str, str, str]

_UNITS = {"cpu": "core hours", "gres/gpu": "GPU hours", "mem": "GiB hours"}
_MONTHS = {"MONTHLY": 1, "QUARTERLY": 3, "YEARLY": 12}
_HOUR = 3600
#: Before the first calculation, or where nobody has a share.
_NO_FACTOR = ("", "inf", "nan", "-nan")
#: sreport gives one sum a call. Together these are 30 days.
_SLICES, _SLICE_SECONDS = 5, 6 * 86400


class SlurmBudgets(Budgets):
    def __init__(self, backend: SlurmBackend) -> None:
        self._backend = backend
        #: What sreport said last, which changes only once an hour, and what it was asked.
        self._reported: tuple[object, dict[_Spender, list[Spent]]] = (None, {})

    async def statement(self, now: int) -> Statement:
        backend, problems = self._backend, list[str]()
        if not await accounts.keeps_accounts(backend):
            return Statement([], [])
        settings = await backend.settings()
        if "multifactor" not in settings.get("PriorityType", ""):
            return Statement([], [])

        async def or_else(what: str, asking: Awaitable[T], nothing: T) -> T:
            try:
                return await asking
            except LlviewError as error:
                problems.append(f"{what} not known: {error.cause}")
                return nothing

        shown = await self._show(assoc_mgr.Associations, "flags=assoc", f"users={backend.user}")
        holders = _holders(shown, backend.user)
        with reading("scontrol"):
            limited = {
                (*holder[:2], resource)
                for holder, fields in holders.items()
                for resource in _limits(fields)
            }
        shares = await or_else("Your fair share is", self._fair_shares(), {})
        usual = await self._usual(now)
        spent = await or_else("Recent usage is", self._recent(limited, now), {})
        budgets = []
        for (account, user, partition), fields in holders.items():
            name = f"{user} in {account}" if user else account
            name += f" on {partition}" * bool(partition)
            share = shares.get((account, partition))
            like = usual._replace(name=name, shared=not user, fair_share=share)
            for resource, budget in _budgets(fields, like).items():
                # sreport does not tell a user's partitions apart.
                recent = () if partition else spent.get((account, user, resource), ())
                budgets.append(budget._replace(recent=recent))
            # A fair share that no limit's line carries gets a line of its own.
            above = {} if partition else holders.get((account, "", ""), {})
            if user and share is not None and not (_limits(fields) or _limits(above)):
                with reading("scontrol"):
                    used = _billed_hours(fields)
                name = name if partition else account
                budgets.append(like._replace(name=name, unit="billing hours", used=used))
        budgets += await or_else("The limits of your QoS are", self._of_qos(usual), [])
        return Statement(budgets, problems)

    async def _usual(self, now: int) -> Budget:
        """What all of this cluster's budgets have in common."""
        settings = await self._backend.settings()
        period = settings.get("PriorityUsageResetPeriod", "NONE").upper()
        cycle = None
        if period in ("DAILY", "WEEKLY", *_MONTHS):
            cycle = reset_cycle(period, now, (await accounts.clock(self._backend))[1])
        try:
            half_life = parse_duration(settings.get("PriorityDecayHalfLife", "0:0")) or None
        except ValueError:
            half_life = None
        enforced = "limits" in settings.get("AccountingStorageEnforce", "")
        return Budget(
            "", _UNITS["cpu"], None, 0, half_life=half_life, cycle=cycle, enforced=enforced
        )

    async def _fair_shares(self) -> dict[tuple[str, str], float]:
        """By account and partition."""
        argv = ["sshare", "--parsable2", "--noheader", "--Users", f"--users={self._backend.user}"]
        argv += ["--partition", "--format=Account,Partition,FairShare"]
        rows = await self._table("fair share", argv, 3)
        with reading("sshare"):
            return {
                (account.strip(), partition): _factor(factor)
                for account, partition, factor in rows
                if factor not in _NO_FACTOR
            }

    async def _of_qos(self, usual: Budget) -> list[Budget]:
        """Those that the user may choose, and those that come with a partition."""
        backend, listing = self._backend, ["sacctmgr", "--parsable2", "--noheader", "show"]
        argv = [*listing, "associations", f"user={backend.user}", "format=Account,QOS"]
        argv.append(f"cluster={(await backend.machine()).name}")
        names = {one for _, own in await self._table("my qos", argv, 2) for one in own.split(",")}
        argv = ["scontrol", "--all", "--details", "--oneliner", "show", "partitions"]
        partitions = decode((await backend.ask("partitions", argv)).output)
        names.update(filter(values.word, re.findall(r" QoS=(\S+)", partitions)))
        if not (wanted := ",".join(sorted(names - {""}))):
            return []
        shown = await self._show(assoc_mgr.parse_qos, "flags=qos", f"qos={wanted}")
        with reading("scontrol"):
            limited = {
                name: qos for name, qos in shown.items() if name in names and _limits(qos.fields)
            }
        if not limited:
            return []
        rows = await self._table("qos flags", [*listing, "qos", "format=Name,Flags"], 2)
        lasting = {name for name, flags in rows if "NoDecay" in flags}
        budgets: list[Budget] = []
        for name, qos in limited.items():
            like = usual._replace(half_life=None, cycle=None) if name in lasting else usual
            budgets += _budgets(qos.fields, like._replace(name=f"QoS {name}", shared=True)).values()
        return budgets

    async def _recent(self, wanted: set[_Spender], now: int) -> dict[_Spender, list[Spent]]:
        """From slurmdbd's hourly sums, which are cheap to ask and include others' jobs."""
        end, settings = now // _HOUR * _HOUR, await self._backend.settings()
        if "usage" in settings.get("PrivateData", "").lower().split(","):
            # sreport would give the user's own part as if it were the account's whole.
            wanted = {one for one in wanted if one[1]}
        if not wanted or self._reported[0] == (wanted, end):
            return self._reported[1] if wanted else {}
        names, _, resources = (",".join(sorted(set(one))) for one in zip(*wanted, strict=True))
        spent: dict[_Spender, list[Spent]] = {one: [] for one in wanted}
        for start, stop in pairwise(range(end - _SLICES * _SLICE_SECONDS, end + 1, _SLICE_SECONDS)):
            argv = ["sreport", "--parsable2", "--noheader", "-t", "minutes", f"--tres={resources}"]
            argv += [f"--cluster={settings['ClusterName']}", "cluster", "AccountUtilizationByUser"]
            argv += [f"accounts={names}", "format=Accounts,Login,TresName,Used"]
            argv += [f"start={accounts.stamp(start)}", f"end={accounts.stamp(stop)}"]
            rows = await self._table(f"usage {names} {resources} {start}", argv, 4)
            with reading("sreport"):
                minutes = {tuple(row[:3]): _minutes(row[3]) for row in rows}
            for one, slices in spent.items():
                slices.append(Spent(start, stop, _hours(one[2], minutes.get(one, 0))))
        self._reported = ((wanted, end), spent)
        return spent

    async def _show(self, parse: Callable[[str], T], *which: str) -> T:
        what = ["assoc_mgr", *which]
        argv = ["scontrol", "--oneliner", "show", *what]
        return parsed_text("scontrol", parse, await self._backend.ask(" ".join(what), argv))

    async def _table(self, question: str, argv: Sequence[str], width: int) -> list[list[str]]:
        with sacct.plain_outage():
            answer = await self._backend.ask(question, argv, **accounts.UTC)
        return parsed(argv[0], lambda: parsable.rows(answer.output, width))


def _holders(associations: assoc_mgr.Associations, user: str) -> dict[tuple[str, str, str], Fields]:
    """By account, user and partition: the user's associations, each before those above it."""
    return {
        (fields["Account"], name_of(fields["UserName"]), fields["Partition"]): fields
        for account, partition in associations.of_user(user)
        for fields in associations.chain(user, account, partition)
    }


def _limits(fields: Fields) -> dict[str, assoc_mgr.Figure]:
    found = figures(fields.get("GrpTRESMins", ""))
    return {resource: one for resource, one in found.items() if one.limit is not None}


def _budgets(fields: Fields, like: Budget) -> dict[str, Budget]:
    return {
        resource: like._replace(
            unit=_UNITS.get(resource, f"{resource.removeprefix('gres/')} hours"),
            amount=_hours(resource, limit or 0),
            used=_hours(resource, used or 0),
        )
        for resource, (limit, used) in _limits(fields).items()
    }


def _billed_hours(fields: Fields) -> float:
    """What the fair share rests on. The counts by resource stay 0 unless limits are enforced."""
    seconds = fields.get("UsageRaw/Norm/Efctv", "").partition("/")[0]
    if not re.fullmatch(r"[0-9]{1,20}\.[0-9]+", seconds):
        raise ValueError(f"{seconds[:40]!r} is not a raw usage")
    return float(seconds) / _HOUR


def _factor(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,20}\.[0-9]+", text):
        raise ValueError(f"{text[:40]!r} is not a fair share")
    return float(text)


def _minutes(text: str) -> int:
    if (minutes := values.count(text)) is None:
        raise ValueError(f"{text[:40]!r} is not a number of minutes")
    return minutes


def _hours(resource: str, minutes: int) -> float:
    return minutes / 60 / (1024 if resource == "mem" else 1)


def reset_cycle(period: str, now: int, offset: int) -> tuple[int, int]:
    """The resets before and after now, at the controller's midnight. Weeks start on Sunday."""
    local = datetime.fromtimestamp(now, timezone(timedelta(seconds=offset)))
    first = local.replace(hour=0, minute=0, second=0)
    if months := _MONTHS.get(period):
        number = (local.year * 12 + local.month - 1) // months * months
        first, after = (first.replace(n // 12, n % 12 + 1, 1) for n in (number, number + months))
    else:
        first -= timedelta(local.isoweekday() % 7 if period == "WEEKLY" else 0)
        after = first + timedelta(7 if period == "WEEKLY" else 1)
    return int(first.timestamp()), int(after.timestamp())
