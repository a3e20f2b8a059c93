"""Where the tab's records come from: a store that was named, the demo's, or the user's own."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator

from textual.widget import Widget

from llview_tui.accounting import demo
from llview_tui.accounting.books import Books, Location, open_books
from llview_tui.accounting.periods import Period
from llview_tui.accounting.sync import can_sync
from llview_tui.screens.accounting.asking import Found, Situation
from llview_tui.screens.accounting.choices import ALLOCATIONS, Choice
from llview_tui.screens.accounting.syncing import Feed
from llview_tui.screens.session import Session


class Feeds:
    def __init__(self, owner: Widget, session: Session, changed: Callable[[], None]) -> None:
        self._session, self.monitors = session, list(session.monitors)
        self.demo = session.store is None and session.monitor.source.demo is not None
        own = session.store is None and not self.demo
        #: Empty for the user's own store.
        self.origin = session.store.name if session.store else "simulated" * self.demo
        self.all = [Feed(owner, monitor, changed) for monitor in self.monitors if own]

    @contextlib.contextmanager
    def open(self) -> Iterator[Books]:
        """On the reader's thread."""
        if self.demo:
            yield self._simulated
        else:
            with open_books(Location(self._session.store)) as books:
                yield books

    @functools.cached_property
    def _simulated(self) -> Books:
        return demo.books(int(time.time()))

    def situation(self) -> Situation:
        logins = [(monitor.source, monitor.state.user) for monitor in self.monitors]
        limits = [one for feed in self.all for one in feed.named_limits(self._session.several)]
        live = any(can_sync(feed.monitor.state.abilities) for feed in self.all)
        return Situation(int(time.time()), logins, limits, self.demo, live)

    def sync(self, period: Period | None) -> None:
        for feed in self.all:
            feed.sync(period)

    def reach(self, period: Period) -> None:
        for feed in self.all:
            feed.reach(period)

    def fetch_everyones(self, period: Period) -> None:
        for feed in self.all:
            feed.everyone = True
        self.sync(period)

    def ask_for_limits(self, again: bool = False) -> None:
        """`again` is only for those that have been asked before."""
        for feed in self.all:
            if feed.limits_asked == again:
                feed.ask_for_limits()

    def _named(self, feed: Feed, text: str) -> str:
        return f"{feed.monitor.source.label}: {text}" if self._session.several else text

    def problems(self, choice: Choice) -> list[str]:
        found = [
            self._named(feed, f"The sync failed, so jobs may be missing: {feed.problem}")
            for feed in self.all
            if feed.failed
        ]
        if choice.view is ALLOCATIONS:
            found += (self._named(f, text) for f in self.all for text in f.limit_problems)
        return [text.rstrip(".") + "." for text in found]

    def progress(self) -> list[str]:
        return [self._named(feed, feed.progress) for feed in self.all if feed.progress]

    def gaps(self, found: Found) -> list[str]:
        gaps = [feed.gaps(found.period, found.catalog.zone) for feed in self.all]
        if len(set(gaps)) == 1:
            return gaps[:1]
        return [self._named(feed, gap) for feed, gap in zip(self.all, gaps, strict=True) if gap]
