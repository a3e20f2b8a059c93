"""Exports a source as LML, once or at an interval."""

import asyncio
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable

from llview_tui.backends.lml.backend import LmlBackend
from llview_tui.backends.lml.store import Store, write_lines
from llview_tui.backends.source import Connection
from llview_tui.base.errors import LlviewError, LoginError
from llview_tui.base.text import plural
from llview_tui.base.units import iso_time
from llview_tui.lml.document import DisplayData
from llview_tui.lml.writer import markup
from llview_tui.lml.writer.export import Omit, exported
from llview_tui.monitor.sampler import Sampler

_SHORTEST_SECONDS = 1
_HIDDEN = (
    "{name} hides other users' jobs. The export holds those that {user} can see: "
    "from an ordinary account it lacks the others, and from an operator's it reveals them."
)


class Publisher:
    def __init__(
        self,
        connection: Connection,
        store: Store | None,
        omit: Omit,
        warn: Callable[[Iterable[str]], object],
    ) -> None:
        """Without a store, it writes to standard output."""
        self._connection, self._store, self._omit, self._warn = connection, store, omit, warn
        self._warned: set[str] = set()

    async def run(self, every: float | None) -> None:
        """The first export must succeed. After a later failure the old file stays, and ages."""
        try:
            cluster = await self._connection.open()
            self._warn(cluster.warnings)
            least = max(_SHORTEST_SECONDS, cluster.config.limits.min_interval_seconds)
            if every and every < least:
                self._warn([f"The shortest interval allowed is {least:g} s, so that is used."])
            sampler, interval = Sampler(cluster.backend), every and max(every, least)
            began = time.monotonic()
            await self._export(sampler, interval)
            if interval:
                await self._repeat(sampler, interval, began)
        finally:
            await self._connection.close()

    async def _repeat(self, sampler: Sampler, interval: float, began: float) -> None:
        failure = ""
        while True:
            # However slow the scheduler is, it gets a rest.
            await asyncio.sleep(max(began + interval - time.monotonic(), interval / 4))
            began, earlier = time.monotonic(), failure
            try:
                await self._export(sampler, interval)
                failure = ""
            except LoginError:
                # Trying again could lock the account.
                raise
            except LlviewError as error:
                failure = error.cause
            if failure != earlier:
                news = f"the last export stays. {failure}" if failure else "exporting again."
                self._warn([f"At {iso_time(time.time())}, {news}"])

    async def _export(self, sampler: Sampler, interval: float | None) -> None:
        snapshot, taken = await sampler.sample()
        backend, machine, notes = sampler.backend, snapshot.machine, list(sampler.warnings)
        if machine and machine.hides_jobs:
            notes.append(_HIDDEN.format(name=machine.name, user=backend.user))
        notes += filter(None, [backend.lacks("jobs")])
        displays: list[DisplayData] = []
        if isinstance(backend, LmlBackend):
            document = (await backend.edition()).document
            components = document.components
            displays = [c for c in components if isinstance(c, DisplayData) and not c.refers_to]
            others = Counter(one.kind for one in components if all(one is not d for d in displays))
            others += Counter(relation=len(document.relations))
            if others:
                kinds = ", ".join(plural(count, kind) for kind, count in others.items())
                notes.append(f"An export holds jobs, nodes and owners. It leaves out: {kinds}.")
        self._warn(note for note in notes if note not in self._warned)
        self._warned.update(notes)
        lines = markup.lines(
            exported(snapshot, taken, self._omit, interval, displays, not backend.lacks("jobs"))
        )
        if self._store:
            self._store.save(lines, taken, time.time())
        else:
            write_lines(lines, sys.stdout.buffer)
