"""From a batch system's accounting into the store, a window at a time."""

import io
import time
from collections.abc import Callable, Collection

from llview_tui.accounting import periods
from llview_tui.accounting.books import Books, Location
from llview_tui.accounting.loading import Origin, Tally, load_log
from llview_tui.accounting.parsers import Log
from llview_tui.accounting.parsers.base import BadLine
from llview_tui.accounting.periods import Unit
from llview_tui.accounting.sync.notes import Bookmark, Owner, with_books
from llview_tui.backends.abilities.records import Extract, Present, Records, TooMuchError
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import CommandTimeoutError, LlviewError, RepeatedError
from llview_tui.base.text import plural

_DAY = 86400
#: Records reach the accounting late, and a login node's clock is not quite the controller's.
OVERLAP_SECONDS = 600
#: A busy cluster always has a few messages on their way. More are left from an outage.
_USUAL_BACKLOG = 200
_LONGEST_LAG = 7 * _DAY
#: The first and the longest window, by whether it holds everyone's jobs.
_SPANS = {False: (2 * _DAY, 16 * _DAY), True: (_DAY // 4, 4 * _DAY)}
_SHORTEST_SPAN = 60
_LARGE_BYTES = 8 << 20
#: In a row. After that it is not the window's size that is wrong.
_MOST_REFUSALS = 3


def can_sync(abilities: Collection[str]) -> bool:
    return Records.name in abilities


async def sync(
    cluster: Cluster,
    location: Location,
    *,
    everyone: bool = False,
    since: int | None = None,
    progress: Callable[[str], object] = lambda text: None,
    on_bad_line: Callable[[BadLine], object] = lambda bad: None,
) -> Tally:
    """What was fetched before a failure is kept, and the next sync goes on from there."""
    run = _Sync(cluster, location, everyone, progress, on_bad_line)
    await run.prepare()
    if run.too_soon(since):
        return run.tally
    present = await run.records.present(everyone)
    run.mark.tried = time.time()
    try:
        await run.fetch(present, since)
    except LlviewError as error:
        await run.finish(error.cause)
        raise
    await run.finish("")
    return run.tally


class _Sync:
    def __init__(
        self,
        cluster: Cluster,
        location: Location,
        everyone: bool,
        progress: Callable[[str], object],
        on_bad_line: Callable[[BadLine], object],
    ) -> None:
        self.records, self.tally = cluster.use(Records), Tally()
        self._cluster, self._location, self._everyone = cluster, location, everyone
        self._progress, self._on_bad_line = progress, on_bad_line
        self._refusals = 0
        self._longest = _SPANS[everyone][1]

    async def prepare(self) -> None:
        self._machine = (await self._cluster.backend.machine()).name
        self._name = await Bookmark.name(self._cluster, self._everyone)

        def read(books: Books) -> None:
            self.mark, self._zone = Bookmark.read(books, self._name), books.zone
            Owner(self._cluster.backend.user, self._machine).write(books, self._cluster.source)

        await with_books(self._location, read, write=True)

    def too_soon(self, since: int | None) -> bool:
        """Under a minimum interval a sync is one turn, whose outcome stands until the next."""
        interval = self._cluster.config.limits.min_interval_seconds
        age = abs(time.time() - self.mark.tried)
        if age >= interval:
            return False
        remedy = f"The site allows the next sync in {interval - age:.0f} s."
        if self.mark.failure:
            raise RepeatedError(self.mark.failure, remedy)
        if since is not None and since < self.mark.first:
            raise RepeatedError("Earlier records were not asked for", remedy)
        return True

    async def finish(self, failure: str) -> None:
        self.mark.failure = failure
        await with_books(self._location, lambda books: self.mark.write(books, self._name), True)

    async def fetch(self, present: Present, since: int | None) -> None:
        mark, now = self.mark, present.now
        # It stands if we are killed.
        mark.failure = "The last sync was cut short"
        mark.span = mark.span or _SPANS[self._everyone][0]
        mark.awaited |= present.running
        settled = self._settled(present)
        if mark.last:
            await self._forwards(min(mark.last, now) - OVERLAP_SECONDS, now, settled)
        this_month = periods.around(now, Unit.MONTH, self._zone).start
        usual = periods.around(this_month - 1, Unit.MONTH, self._zone).start
        await self._backwards(usual if since is None else min(since, usual), now, settled)
        # Their ends lie before our windows: they came very late, or an administrator set them.
        if lost := {name: at for name, at in mark.awaited.items() if name not in present.running}:
            extract = await self.records.of_runs(lost, now)
            await self._store(extract, no_longer_awaited=lost)
        mark.reached = now

    def _settled(self, present: Present) -> int:
        """Up to when the accounting can be trusted to be whole."""
        if present.backlog > _USUAL_BACKLOG:
            return present.now - _LONGEST_LAG
        return (
            min(self.mark.reached or present.now, present.now) if present.backlog else present.now
        )

    async def _forwards(self, start: int, now: int, settled: int) -> None:
        while start < now:
            end = min(start + self.mark.span, now)
            if (extract := await self._ask(start, end)) is not None:
                last = max(min(self.mark.last, now), min(end, settled))
                await self._store(extract, last=last)
                start = end

    async def _backwards(self, wanted: int, now: int, settled: int) -> None:
        """The newest come first, as those are what is looked at."""
        mark = self.mark
        while (end := mark.first or now) > max(wanted, _DAY):
            start = max(end - mark.span, wanted, _DAY)
            if (extract := await self._ask(start, end)) is not None:
                await self._store(extract, first=start, last=mark.last or settled)

    async def _ask(self, start: int, end: int) -> Extract | None:
        """None if a shorter window has to be tried."""
        day = periods.label(start, Unit.DAY, self._zone)
        self._progress(f"{self._machine}: {day}, {plural(self.tally.added, 'new record')}")
        mark, began = self.mark, time.monotonic()
        try:
            extract = await self.records.ended(start, end, self._everyone)
        except (CommandTimeoutError, TooMuchError):
            self._refusals += 1
            mark.span = self._longest = max((end - start) // 4, _SHORTEST_SPAN)
            if self._refusals >= _MOST_REFUSALS or end - start <= _SHORTEST_SPAN:
                raise
            return None
        self._refusals = 0
        patience = self._cluster.config.polling.timeout_seconds / 2
        load = max(len(extract.text) / _LARGE_BYTES, (time.monotonic() - began) / patience)
        if load > 1:
            mark.span = max(int((end - start) / load / 2), _SHORTEST_SPAN)
        elif load < 0.25 and end - start == mark.span:
            mark.span = min(mark.span * 2, self._longest)
        return extract

    async def _store(
        self, extract: Extract, no_longer_awaited: Collection[str] = (), **moved: int
    ) -> None:
        """The bookmark moves only once the records are in."""
        gone = {*extract.ended, *no_longer_awaited}
        awaited = {name: at for name, at in self.mark.awaited.items() if name not in gone}
        after = {**moved, "awaited": awaited | dict(extract.unfinished)}

        def store(books: Books) -> None:
            log = Log(f"the accounting of {self._machine}", io.BytesIO(extract.text).read)
            log.on_bad_line = self._on_bad_line
            if extract.text:
                origin = Origin(format=self.records.parser, machine=self._machine)
                load_log(books, log, origin, self.tally)
                # Steps and the like are there because we asked for them.
                self.tally.skipped.clear()
            vars(self.mark).update(after)
            self.mark.write(books, self._name)

        await with_books(self._location, store, write=True)
