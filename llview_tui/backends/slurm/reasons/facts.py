"""What a reason needs from the scheduler, asked at most once a minute."""

import asyncio
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

from llview_tui.backends.slurm import scontrol
from llview_tui.backends.slurm.backend import SlurmBackend, parsed
from llview_tui.backends.slurm.jobs import job_number
from llview_tui.backends.slurm.reasons import assoc_mgr
from llview_tui.backends.slurm.records import Record, records
from llview_tui.base.errors import LlviewError, SchedulerError
from llview_tui.base.text import decode
from llview_tui.model.elements import Job, Node

T = TypeVar("T")

KEPT_SECONDS = 60


class Facts:
    """A failure is kept as long as an answer, so that a moving cursor never hammers a sick site."""

    def __init__(self, backend: SlurmBackend) -> None:
        self.user = backend.user
        self._backend = backend
        self._kept: dict[str, tuple[float, asyncio.Task[Any]]] = {}

    async def associations(self, user: str) -> assoc_mgr.Associations:
        what = ["assoc_mgr", "flags=assoc", f"users={user}"]
        return await self._show(what, assoc_mgr.Associations)

    async def qos(self, name: str) -> assoc_mgr.Qos | None:
        what = ["assoc_mgr", "flags=qos", f"qos={name}"]
        return (await self._show(what, assoc_mgr.parse_qos)).get(name)

    async def partitions(self, job: Job) -> list[Record]:
        known = await self._named("partitions", "PartitionName")
        return [known[name] for name in job.queues if name in known]

    async def reservations(self) -> dict[str, Record]:
        return await self._named("reservations", "ReservationName")

    async def licences(self) -> dict[str, Record]:
        return await self._named("licenses", "LicenseName")

    async def nodes(self) -> list[Node]:
        return await self._show(["nodes"], scontrol.parse_nodes)

    async def request(self, job: Job) -> Record:
        """The job's record from after its name, which could imitate any key."""
        number = job_number(job)

        def parse(text: str) -> Record:
            start = f"(?m)^JobId={number} [^\n]*?JobName={re.escape(job.name)}"
            if not (found := re.search(start, text)):
                raise SchedulerError(f"scontrol does not show job {job.id}")
            return Record(f" {found[0].partition('JobName=')[0]}{_line(text, found.end())}")

        return await self._show(["job", number], parse)

    async def _named(self, what: str, key: str) -> dict[str, Record]:
        def parse(text: str) -> dict[str, Record]:
            lines = (line for line in text.split("\n") if line.startswith(key))
            return {record[key]: record for line in lines for record in records(line + " ", key)}

        return await self._show([what], parse)

    async def _show(self, what: list[str], parse: Callable[[str], T]) -> T:
        question, now = " ".join(what), time.monotonic()
        if question not in self._kept or now - self._kept[question][0] > KEPT_SECONDS:
            self._kept = {k: v for k, v in self._kept.items() if now - v[0] <= KEPT_SECONDS}
            self._kept[question] = now, asyncio.create_task(self._ask(what, parse))
        # The cursor may move on, and the next job may need the same answer.
        answer: T | str = await asyncio.shield(self._kept[question][1])
        if isinstance(answer, str):
            raise SchedulerError(answer)
        return answer

    async def _ask(self, what: list[str], parse: Callable[[str], T]) -> T | str:
        """The answer, or why there is none. An exception would keep its callers' jobs alive."""
        argv = ["scontrol", "--all", "--details", "--oneliner", "show", *what]
        # The backend's listings of nodes and partitions are the same calls, and share a turn.
        question = what[0] if what[0] in ("nodes", "partitions") else f"why {what}"
        try:
            text = decode((await self._backend.ask(question, argv)).output)
            return parsed("scontrol", lambda: parse(text))
        except LlviewError as error:
            return error.cause


def _line(text: str, start: int) -> str:
    return text[start:].partition("\n")[0] + " "
