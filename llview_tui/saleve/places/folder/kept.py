"""One task's folder, as last read."""

import asyncio
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

from llview_tui.base.errors import LlviewError, StoreError
from llview_tui.base.pacing import in_turns
from llview_tui.base.shapes import fields_for, require_times, shaped
from llview_tui.model.tasks import Cell, Task
from llview_tui.saleve.places.folder.archives import Registered
from llview_tui.saleve.places.folder.ledger import Ledger
from llview_tui.saleve.places.folder.shelf import LogLine, Shelf
from llview_tui.saleve.rounds import FORMAT, Round, Spec, from_json
from llview_tui.saleve.runners.base import Alive
from llview_tui.saleve.study import shown_command
from llview_tui.saleve.where import where_of

T = TypeVar("T")

_DAMAGE = (ValueError, TypeError, LookupError, RecursionError)


class Kept:
    def __init__(self, shelf: Shelf, id: int, spec: Spec) -> None:
        self._shelf, self.id, self.spec = shelf, id, spec
        self.ledger = Ledger(spec)
        #: By the host's clock.
        self.now = 0
        self.collected: int | None = None
        self.killed = self.logs_read = False
        #: By the round's name, as last known.
        self.alive: dict[str, Alive] = {}
        #: Why it is not known whether its jobs live, and why none could be started.
        self.blind = self.stuck = ""
        #: Those of a job that had to be replaced.
        self.last_words = ""
        #: On the monotonic clock.
        self.last_try = -math.inf
        self._words: list[list[str]] | None = None
        self._files: Registered | None = None

    @classmethod
    def of(cls, shelf: Shelf, id: int, files: Mapping[str, str]) -> "Kept":
        try:
            data = json.loads(files["task.json"])
            if data["format"] > FORMAT:
                raise StoreError(f"{shelf.root}/{id} is of a newer format", "Upgrade llview-tui.")
            return cls(shelf, id, from_json(Spec, data))
        except _DAMAGE:
            raise StoreError(f"{shelf.root}/{id}/task.json is damaged") from None

    def take_index(self, files: Mapping[str, str], now: int) -> None:
        try:
            # A retry may have changed its resources.
            spec = from_json(Spec, json.loads(files["task.json"]))
            if spec.count != self.spec.count:
                raise ValueError("its count has changed")
            self.spec = spec
            numbers = [int(name.split("/")[0]) for name in files if name.endswith("/round.json")]
            self.ledger.set_rounds([_round(number, files) for number in sorted(numbers)])
            void = (path.split("/") for path in files.get("void", "").split())
            self.ledger.set_void({(int(round), int(number)) for _, round, number in void})
            self.collected = int(files["collected"]) if "collected" in files else None
            require_times(self.collected)
        except _DAMAGE:
            raise StoreError(f"A file in {self._shelf.root}/{self.id} is damaged") from None
        self.now, self.killed = now, "killed" in files

    @property
    def next_round(self) -> int:
        return self.ledger.rounds[-1].number + 1 if self.ledger.rounds else 1

    async def void(self, paths: Iterable[str]) -> None:
        """The files of these runs have gone, so their instances are to run again."""
        await self._shelf.run('printf " %s" "$2" >>"$1"', f"{self.id}/void", " ".join(paths))

    def path(self, round: Round) -> str:
        return f"{self.id}/{round.number}"

    def folder(self, round: Round) -> str:
        return f"{self._shelf.root}/{self.path(round)}"

    def open_logs(self) -> list[tuple[str, int]]:
        packs = self.ledger.open_packs()
        return [(f"{self.path(round)}/{pack}.log", known) for round, pack, known in packs]

    async def take_logs(self, lines: Sequence[LogLine]) -> None:
        self.logs_read = True
        rounds = {str(one.number): one for one in self.ledger.rounds}
        async for path, count, text in in_turns(lines):
            if not count:
                # Taken for an empty log, it would have its instances run again.
                raise StoreError(f"Cannot read {self._shelf.root}/{path}")
            _, round, log = path.split("/")
            self.ledger.read(rounds[round], int(log.removesuffix(".log")), count, text)

    async def words(self) -> list[list[str]]:
        if self._words is None:
            self._words = await self._read("instances.json", self._checked_words)
        return self._words

    async def files(self) -> Registered:
        if self._files is None:
            self._files = await self._read("files.json", self._checked_files)
        return self._files

    async def _read(self, name: str, checked: Callable[[Any], T]) -> T:
        data = await self._shelf.run('cat "$1"', path := f"{self.id}/{name}")
        try:
            return await asyncio.to_thread(lambda: checked(json.loads(data)))
        except _DAMAGE:
            # Not a StoreError, which would be waited out.
            raise LlviewError(f"{self._shelf.root}/{path} is damaged") from None

    def _checked_words(self, data: Any) -> list[list[str]]:
        words: list[list[str]] = shaped(list[list[str]], data)
        if len(words) != self.spec.count:
            raise ValueError("it is not of the task's length")
        if self.spec.columns is not None and {*map(len, words)} - {len(self.spec.columns)}:
            raise ValueError("an instance has not one value for each parameter")
        return words

    def _checked_files(self, data: Any) -> Registered:
        files = fields_for(Registered, data)
        if {*files} != Registered.__required_keys__ or len(files["own"]) not in (
            0,
            self.spec.count,
        ):
            raise ValueError("a part is missing")
        return cast(Registered, files)

    def cells(self) -> str:
        return self.ledger.cells({name: one.packs for name, one in self.alive.items()})

    def task(self) -> Task:
        spec, ledger, cells = self.spec, self.ledger, self.cells()
        coming = cells.count(Cell.WAITING) + cells.count(Cell.RUNNING)
        finished = not coming and Cell.STOPPED not in cells
        rate = ledger.rate(None if finished else self.now) if coming or finished else None
        half_killed = "Its kill did not get through. Kill it again." * self.killed
        stuck = self.stuck * (Cell.STOPPED in cells)
        return Task(
            id=self.id,
            name=spec.name,
            cells=cells,
            where=where_of(spec),
            command=shown_command(spec.command),
            columns=None if spec.columns is None else tuple(spec.columns),
            created=spec.created,
            ended=int(ledger.last_end or spec.created) if finished else None,
            rate=rate,
            time_left_seconds=math.ceil(coming / rate) if rate and coming else None,
            jobs=() if finished else tuple(j for one in self.alive.values() for j in one.jobs),
            problem=half_killed or self.blind or stuck or self.last_words * (not finished) or None,
            collected=self.collected is not None,
            retries=sum(one.retry for one in ledger.rounds),
            token=spec.token,
        )


def _round(number: int, files: Mapping[str, str]) -> Round:
    data = json.loads(files[f"{number}/round.json"]) | json.loads(files.get(f"{number}/job", "{}"))
    beat = files.get(f"{number}/beat")
    round = from_json(Round, data | {"beat": float(beat) if beat else None})
    if round.number != number:
        raise ValueError("it is another round's")
    return round
