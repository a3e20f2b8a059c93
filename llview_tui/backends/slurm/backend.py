"""Which commands to run. The parsers beside this module do the rest."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

from llview_tui.backends.base import Listing, SavedListing, SchedulerBackend
from llview_tui.backends.commands import Commands
from llview_tui.backends.slurm import scontrol, squeue
from llview_tui.backends.slurm.jobs import job_number
from llview_tui.base.errors import SchedulerError
from llview_tui.base.text import decode, one_line
from llview_tui.model.elements import Job, JobDetail, Machine, Node, Queue

T = TypeVar("T")

_USER_SETTINGS = ("SQUEUE_", "SCONTROL_", "SINFO_", "SACCT_", "SCANCEL_")
_EMPTY_ANSWER = re.compile(r"No (jobs|nodes|partitions) in the system")


def clean_environment(commands: Commands) -> dict[str, str | None]:
    """Takes away whatever would filter or reformat a listing."""
    host = commands.host.env
    env: dict[str, str | None] = {name: None for name in host if name.startswith(_USER_SETTINGS)}
    env.update(dict.fromkeys(("SLURM_JSON", "SLURM_YAML", "SLURM_DEBUG_FLAGS")))
    env.update(LC_ALL="C", SLURM_TIME_FORMAT="%s", SLURM_BITSTR_LEN="0")
    # One name chooses the cluster, as SLURM_CONF does. scontrol refuses several.
    if re.search(",|^all$", host.get("SLURM_CLUSTERS", "")):
        env["SLURM_CLUSTERS"] = None
    return env


class SlurmBackend(SchedulerBackend):
    name = "slurm"
    programs = ("squeue", "scontrol")
    can_inspect = True

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._env = clean_environment(commands)
        self._parser = squeue.SqueueParser()
        self._identity: tuple[Machine, str] | None = None
        self._identifying = asyncio.Lock()

    async def machine(self) -> Machine:
        return (await self._identify())[0]

    async def jobs(self, mine: bool = False) -> Listing[Job]:
        only_mine = mine and not self.commands.shares_all_jobs
        argv = ["squeue", "--all", "--states=all", "--sort=i", f"--Format={squeue.new_format()}"]
        argv += ["--me"] if only_mine else []
        topic = await self._topic("my jobs" if only_mine else "jobs")
        answer = await self.commands.ask(topic, argv, self._env)
        jobs = _parsed("squeue", lambda: self._parser.parse(answer.output, not only_mine))
        if mine and not only_mine:
            jobs = [job for job in jobs if job.user == self.user]
        return Listing(jobs, answer.taken)

    async def nodes(self) -> Listing[Node]:
        return await self._show("nodes", scontrol.parse_nodes)

    async def queues(self) -> Listing[Queue]:
        return await self._show("partitions", scontrol.parse_queues)

    async def inspect(self, jobs: Sequence[Job], at_once: bool) -> dict[str, JobDetail]:
        if at_once:
            return await self._details(jobs, [])
        details: dict[str, JobDetail] = {}
        for job in jobs[:1] if self.commands.limited else jobs:
            try:
                details |= await self._details([job], [job_number(job)])
            except SchedulerError as error:
                if "Invalid job id" not in error.cause:
                    raise
        return details

    @classmethod
    def read_saved(cls, text: str) -> SavedListing:
        if not re.search(r"(?m)^(JobId|NodeName|PartitionName)=", text) and (
            opening := re.search(r'(?m)^\s*(\{\s*")', text)
        ):
            from llview_tui.backends.slurm import json_output

            return json_output.parse(text, opening.start(1))
        saved = SavedListing(
            scontrol.parse_jobs(text),
            scontrol.parse_nodes(text),
            scontrol.parse_queues(text),
            taken=scontrol.capture_time(text),
        )
        if not (saved.jobs or saved.nodes or saved.queues or _EMPTY_ANSWER.search(text)):
            start = f"starts with {one_line(text[:200], 60)!r}" if text.strip() else "is empty"
            raise ValueError(f"it {start}. Give the output of `scontrol show` or of `--json`")
        return saved

    async def _identify(self) -> tuple[Machine, str]:
        async with self._identifying:
            if self._identity is None:
                host = self.commands.host
                place = (host.name, host.env.get("SLURM_CONF"), host.env.get("SLURM_CLUSTERS"))
                argv = ["scontrol", "show", "config"]
                answer = await self.commands.ask(f"config {place}", argv, self._env)
                text = decode(answer.output)
                self._identity = _parsed("scontrol", lambda: scontrol.parse_machine(text))
            return self._identity

    async def _topic(self, question: str) -> str:
        """Under a limit, every route to one cluster must come to the same topic."""
        return f"{question} {(await self._identify())[1]}" if self.commands.limited else question

    async def _show(self, question: str, parse: Callable[[str], list[T]]) -> Listing[T]:
        argv = ["scontrol", "--all", "--details", "--oneliner", "show", question]
        answer = await self.commands.ask(await self._topic(question), argv, self._env)
        text = decode(answer.output)
        items = _parsed("scontrol", lambda: parse(text))
        if not items and not _EMPTY_ANSWER.search(text):
            said = one_line(text[:300]) or "it printed nothing"
            raise SchedulerError(f"scontrol did not list the {question}: {said}")
        return Listing(items, answer.taken)

    async def _details(self, jobs: Sequence[Job], number: list[str]) -> dict[str, JobDetail]:
        names = {job_number(job): job.name for job in jobs}
        argv = ["scontrol", "--all", "--details", "show", "job", *number]
        answer = await self.commands.ask(await self._topic("jobs in detail"), argv, self._env)
        shown = scontrol.parse_known_jobs(decode(answer.output), names)
        # Of two records for one job, one was forged in a comment, and we cannot tell which.
        seen = Counter(job.key for job in shown)
        wanted = {(job.key, job.state, job.nodes) for job in jobs}
        return {
            job.key: job.detail
            for job in shown
            if job.detail and seen[job.key] == 1 and (job.key, job.state, job.nodes) in wanted
        }


def _parsed(program: str, parse: Callable[[], T]) -> T:
    try:
        return parse()
    except ValueError as error:
        raise SchedulerError(
            f"Cannot read the answer of {program}: {error}",
            f"If a wrapper stands in for {program}, give the real one's path under [commands].",
        ) from None
