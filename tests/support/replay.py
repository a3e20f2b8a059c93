"""Asks a backend all that it can answer, and then again with each command's output damaged.

It goes through the backend and not its parsers, so a ValueError that nobody catches shows too.
"""

import asyncio
import contextlib
import os
import time
from dataclasses import replace
from unittest import mock

from llview_tui.backends.abilities.budgets import Budgets
from llview_tui.backends.abilities.control import Control
from llview_tui.backends.abilities.history import History
from llview_tui.backends.abilities.launch import InDoubtError, Launcher
from llview_tui.backends.abilities.output import Outputs
from llview_tui.backends.abilities.processes import Processes
from llview_tui.backends.abilities.reasons import Reasons
from llview_tui.backends.abilities.records import Records
from llview_tui.backends.abilities.reservations import Reservations
from llview_tui.backends.commands import Commands
from llview_tui.backends.transports.base import Host, Result
from llview_tui.backends.transports.local import LocalTransport
from llview_tui.base.config import combine
from llview_tui.base.errors import LlviewError, NotOfferedError
from llview_tui.model.actions import Action, Request
from llview_tui.model.address import Address
from llview_tui.model.launch import LaunchConfig
from llview_tui.model.snapshot import Snapshot, by_key
from tests.support.damage import crashes, print_all, require_none, survives

_CONFIG = LaunchConfig(commands="true", values={"tasks": "2", "time_limit": "1h", "memory": "1G"})
#: An id that no sample has, so that the scheduler's refusal is read.
UNKNOWN = "987"


class Scripted(LocalTransport):
    """Runs nothing. `answer` gives the output of a command's words, or a whole Result."""

    def __init__(self, answer, user="labuser", files=None):
        self._answer, self._user, self._files = answer, user, files or {}

    async def host(self):
        return Host("login", self._user, {"HOME": "/home/me"})

    async def which(self, program):
        return f"/bin/{program}"

    async def read_file(self, path):
        return self._files.get(path.rpartition("/")[2])

    async def run(self, command):
        said = self._answer(list(command.argv))
        return said if isinstance(said, Result) else Result(0, os.fsencode(said), b"")


class _Tape:
    """Records a transport's answers. Once stopped, it gives that of the most similar command."""

    def __init__(self, transport):
        self._transport, self.results, self.recording = transport, {}, True
        self.asked = set()

    def __getattr__(self, name):
        return getattr(self._transport, name)

    async def run(self, command):
        self.asked.add(argv := tuple(command.argv))
        if argv not in self.results and self.recording:
            self.results[argv] = await self._transport.run(command)
        return self.results.get(argv) or self.results[self._nearest(argv)]

    def _nearest(self, argv):
        return max(self.results, key=lambda one: (one[0] == argv[0], -len({*one} ^ {*argv})))


async def backend_on(kind, transport):
    return kind(Commands(transport, await transport.host(), combine()))


class _Tour:
    """Each step is one thing that a user might do after the listings have come."""

    def __init__(self, backend, now, snapshot=None):
        self.backend, self.use, self.now, self.snapshot = backend, backend.use, now, snapshot

    async def listings(self):
        await self.backend.machine()
        found = {}
        for what in ("jobs", "nodes", "queues"):
            found[what] = by_key((await getattr(self.backend, what)()).items)
        self.snapshot = Snapshot(**found)
        print_all(self.snapshot)

    def _jobs(self, *statuses):
        return [job for job in self.snapshot.jobs.values() if job.status in statuses]

    def _families(self):
        return sorted({job.family for job in self.snapshot.jobs.values()})

    def _running(self):
        return [job for job in self._jobs("RUNNING") if job.user == self.backend.user][:1]

    async def details(self):
        await self.backend.find(self._families())
        await self.backend.inspect(self._jobs("RUNNING"), at_once=True)

    async def reasons(self):
        for job in self._jobs("PENDING"):
            self.use(Reasons).brief(job, self.snapshot.jobs.get)
            await self.use(Reasons).sentence(job, self.snapshot)

    async def output(self):
        await self.use(Outputs).patterns()
        for job in self._jobs("RUNNING", "EXIT"):
            # Some jobs have no file.
            with contextlib.suppress(LlviewError):
                await self.use(Outputs).files(job, None)

    async def processes(self):
        for job in self._running():
            await self.use(Processes).processes(job)

    async def recall(self):
        for job in self._running():
            await self.use(Launcher).recall(job)

    async def launch(self):
        launcher = self.use(Launcher)
        launcher.check(await launcher.offer(), _CONFIG)
        with contextlib.suppress(InDoubtError):
            await launcher.search(launcher.prepare(_CONFIG), "/", self.now - 60, ())

    async def history(self):
        if await (history := self.use(History)).available():
            runs = await history.ended(self.now - 3600, None)
            print_all(Snapshot(jobs=by_key(runs + await history.runs(self._families(), 0))))

    async def records(self):
        present = await self.use(Records).present(everyone=True)
        await self.use(Records).of_runs(present.running, present.now)
        await self.use(Records).ended(self.now - 3600, self.now + 60, everyone=True)

    async def budgets(self):
        await self.use(Budgets).statement(self.now)

    async def reservations(self):
        await self.use(Reservations).calendar()

    async def control(self):
        await self.use(Control).act(Request(Action.CANCEL), [Address(UNKNOWN)])

    STEPS = (
        *(details, reasons, output, processes, recall, launch),
        *(history, records, budgets, reservations, control),
    )


def survives_damaged_answers(kind, transport, examples=6, now=None):
    """So many examples for each command. Returns the programs that were asked."""
    tape, now = _Tape(transport), now or int(time.time())

    async def record():
        """The listings, and by command the steps that depend on it."""
        first = _Tour(await backend_on(kind, tape), now)
        await first.listings()
        steps = {argv: [_Tour.listings, *_Tour.STEPS] for argv in tape.asked}
        for step in _Tour.STEPS:
            tape.asked.clear()
            with contextlib.suppress(NotOfferedError):
                await step(_Tour(await backend_on(kind, tape), now, first.snapshot))
            for argv in tape.asked:
                steps[argv] = [*dict.fromkeys([*steps.get(argv, ()), step])]
        tape.recording = False
        return first.snapshot, steps

    async def replay(argv, stream, data):
        tour = _Tour(await backend_on(kind, tape), now, snapshot)
        with mock.patch.dict(tape.results, {argv: replace(tape.results[argv], **{stream: data})}):
            for step in steps[argv]:
                with contextlib.suppress(LlviewError):
                    await step(tour)

    found = {}
    # With the same marks in each tour, the recorded answers fit.
    with asyncio.Runner() as runner, mock.patch("os.urandom", lambda size: b"\xab" * size):
        snapshot, steps = runner.run(record())
        assert snapshot.jobs and snapshot.nodes and snapshot.queues
        for seed, (argv, result) in enumerate(list(tape.results.items())):
            stream = "stdout" if result.stdout else "stderr"

            def read(data, argv=argv, stream=stream):
                runner.run(replay(argv, stream, data))

            found = crashes(read, [getattr(result, stream)], (), examples, seed) | found
    require_none(found)
    return {argv[0] for argv in tape.results}


def survives_damaged_scripts(kind, transport, scripts, accepted):
    """`scripts` have directives, and `accepted` is what the submit command prints."""

    async def opened():
        launcher = (await backend_on(kind, transport)).use(Launcher)
        return launcher, await launcher.offer()

    launcher, offer = asyncio.run(opened())

    def use(config):
        launcher.check(offer, config)
        launcher.prepare(launcher.absorb(config))
        launcher.array_variables(config.values.get("array", ""))

    def use_values(text):
        values = dict(line.partition("=")[::2] for line in text.split("\n"))
        use(LaunchConfig(commands="true").with_values(values))

    values = (
        "name=run\nqueue=batch\nnodes=2-4\ntasks=8\ncpus_per_task=2\nmemory=4G\ngpus=1\n"
        "time_limit=1-12:00:00\narray=1-9:2%4\ndependency=afterok:48\nstdout=out/%j.log"
    )
    require_none(
        crashes(lambda text: use(LaunchConfig(commands=text)), scripts, examples=200)
        | crashes(use_values, [values], examples=200)
    )
    survives(lambda text: launcher.accepted(0, text), [accepted], examples=100)
