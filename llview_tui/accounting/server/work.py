"""Each use of the store runs in a thread of its own, and is stopped when nobody waits for it."""

import asyncio
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from llview_tui.accounting.books import Books, Location, open_books
from llview_tui.accounting.expressions import Expression
from llview_tui.accounting.questions import Group, Question
from llview_tui.accounting.records import Record
from llview_tui.accounting.store.listing import Selection
from llview_tui.base.errors import StoreError
from llview_tui.web.limits import Refusal, Slots

T = TypeVar("T")

_NUDGE_SECONDS = 0.02


class Workers:
    def __init__(self, at_once: int, seconds: float, write: bool = False) -> None:
        """One user gets half of the threads."""
        self._slots, self._seconds, self._write = Slots(at_once, at_once // 2), seconds, write

    async def run(self, user: str, location: Location, work: Callable[[Books], T]) -> T:
        self._slots.take(user)
        task = _Task(location, self._write, work)
        future = asyncio.wrap_future(task.future)

        def finished(_: object) -> None:
            # Only now, or those who leave could start any number of threads.
            self._slots.release(user)
            future.exception()

        def nudge() -> None:
            # SQLite forgets an interruption that comes between two statements.
            if not future.done():
                task.stop()
                future.get_loop().call_later(_NUDGE_SECONDS, nudge)

        future.add_done_callback(finished)
        # A thread that waits for another program's lock must not hold up our exit.
        threading.Thread(target=task.run, daemon=True).start()
        try:
            if not (await asyncio.wait([future], timeout=self._seconds))[0]:
                remedy = "It is safe to repeat." if self._write else "Narrow it down."
                raise Refusal(504, f"That was stopped after {self._seconds:g} s", remedy)
            return future.result()
        finally:
            nudge()


class _Task(Generic[T]):
    def __init__(self, location: Location, write: bool, work: Callable[[Books], T]) -> None:
        self._location, self._write, self._work = location, write, work
        self._stopped, self._lock = threading.Event(), threading.Lock()
        self._books: Books | None = None
        self.future: Future[T] = Future()

    def run(self) -> None:
        try:
            with open_books(self._location, self._write) as opened:
                self._books = books = _StoppableBooks(opened, self._stopped)
                try:
                    books.check()
                    result = self._work(books)
                finally:
                    with self._lock:
                        self._books = None
                    books.close_streams()
            self.future.set_result(result)
        except BaseException as error:
            self.future.set_exception(error)

    def stop(self) -> None:
        self._stopped.set()
        with self._lock:
            if self._books:
                self._books.database.interrupt()


class _StoppableBooks(Books):
    """For a template that spends its time between statements, and not in one."""

    def __init__(self, books: Books, stopped: threading.Event) -> None:
        super().__init__(books.database, books.settings)
        self._stopped = stopped
        self._streams: WeakSet[Generator[Any, None, None]] = WeakSet()

    def close_streams(self) -> None:
        """One that a failure left half read would keep the store locked."""
        for stream in list(self._streams):
            stream.close()

    def check(self) -> None:
        if self._stopped.is_set():
            raise StoreError("It was stopped")

    def totals(self, question: Question) -> list[Group]:
        self.check()
        return super().totals(question)

    def rows(self, columns: Sequence[Expression], which: Selection) -> Iterator[tuple[Any, ...]]:
        return self._checked(super().rows(columns, which))

    def records(self, which: Selection = Selection()) -> Iterator[Record]:  # noqa: B008 (frozen)
        return self._checked(super().records(which))

    def _checked(self, items: Iterator[T]) -> Iterator[T]:
        self.check()
        stream = (one for one in items)
        self._streams.add(stream)
        return stream
