"""`run`: a script's options and environment, and its three steps here or through a server."""

import asyncio
import contextlib
import math
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from llview_tui.base.errors import LlviewError
from llview_tui.base.text import visible
from llview_tui.model.tasks import Cell, Task
from llview_tui.saleve import protocol
from llview_tui.saleve.follow import Follower, remove_stale, remove_streams_from
from llview_tui.saleve.places.base import Place
from llview_tui.saleve.python import node
from llview_tui.saleve.python.local import LocalRun
from llview_tui.saleve.python.span import Result, Span
from llview_tui.saleve.results import Taken
from llview_tui.saleve.study import NODE_FILE, Study, check_outputs, folders_of
from llview_tui.web.credentials import drop_password

if TYPE_CHECKING:
    from llview_tui.saleve.python.node import Main

_HELP = """\
usage: {name} [--help | --ps | --attach ID | --kill ID]

With no option it runs the study. The others need GCSALEVE_REMOTE=1.
  --ps         list my tasks on the server whose results are not collected
  --attach ID  wait for a task, download its results and sum them
  --kill ID    stop a task and delete its results

GCSALEVE_REMOTE        0 runs here, 1 through a server (default 0)
GCSALEVE_LOCALPROCMAX  how many instances run here at once (default 1)
GCSALEVE_SERVICE       the server (default http://localhost:8085)
GCSALEVE_POLLPERIOD    seconds between looks at the task (default 10)
GCSALEVE_USER and GCSALEVE_PASSWORD, or ~/.netrc, spare the prompt."""
# Our own Python has the script's packages, where the nodes can see it.
_START = 'if [ -x "$0" ]; then exec "$0" "$@"; fi; exec python3 "$@"'
_MOST_FAILURES_TOLD = 10


class _WrongCall(LlviewError):
    pass


def run(
    span: Callable[[Span], object],
    main: "Main",
    sum: Callable[[list[Result]], object] | None = None,
) -> None:
    """Does what the script's options and environment ask for. A failure exits.

    `main` is not called here: each instance starts the script anew, with the `run` of `node`.
    """
    script = _Script(Path(sys.argv[0]).resolve(), span, sum)
    try:
        script.run(sys.argv[1:])
    except LlviewError as error:
        script.say(str(error))
        sys.exit(2 if isinstance(error, _WrongCall) else 1)
    except KeyboardInterrupt:
        sys.exit(130)


def _setting(name: str, default: str, accepts: Callable[[float], bool], wanted: str) -> float:
    text = os.environ.get(f"GCSALEVE_{name}") or default
    with contextlib.suppress(ValueError):
        if accepts(value := float(text)):
            return value
    raise _WrongCall(f"GCSALEVE_{name} must be {wanted}, not {text!r}")


class _Script:
    def __init__(
        self,
        path: Path,
        span: Callable[[Span], object],
        sum: Callable[[list[Result]], object] | None,
    ) -> None:
        self._path, self._span, self._sum = path, span, sum
        self._name, self._folder = path.name.removesuffix(".py"), path.parent
        self._problem: str | None = None

    def say(self, text: str) -> None:
        print(visible(f"{self._path.name}: {text}"), file=sys.stderr, flush=True)

    def run(self, arguments: Sequence[str]) -> None:
        option = arguments[0] if arguments else ""
        if option == "--help":
            print(_HELP.format(name=self._path.name))
            return
        if arguments and option not in ("--ps", "--attach", "--kill"):
            raise _WrongCall(f"There is no option {option!r}", "Try --help.")
        if not self._path.is_file():
            raise LlviewError("Saleve needs a script in a file, not a prompt or a notebook")
        if _setting("REMOTE", "0", lambda value: value in (0, 1), "0 or 1"):
            self._remotely(option, _id_after(arguments))
        elif option:
            raise _WrongCall(f"{option} is for a task on a server", "Set GCSALEVE_REMOTE=1.")
        else:
            self._locally()

    def _spanned(self) -> Span:
        with contextlib.chdir(self._folder):
            self._span(span := Span(self._folder))
        check_outputs(self._folder, span.outputs, {**span.inputs, self._path.name: self._path})
        return span

    def _locally(self) -> None:
        wanted = "a whole number from 1 up"
        at_once = _setting("LOCALPROCMAX", "1", lambda n: n >= 1 and n.is_integer(), wanted)
        drop_password(protocol.VARIABLES)
        span = self._spanned()
        self._study(span).check()
        for path in span.outputs.keys() - span.inputs.keys():
            remove_stale(self._folder, path)
        for folder in folders_of(span.outputs):
            (self._folder / folder).mkdir(parents=True, exist_ok=True)
        remove_streams_from(self._folder, self._name, 0)
        lanes = max(1, min(int(at_once), len(span.instances)))
        failures = LocalRun(self._path, self._name, span.instances).run(lanes)
        self._finish(self._name, len(span.instances), failures)

    def _study(self, span: Span) -> Study:
        return Study(
            name=self._name,
            command=["/bin/sh", "-c", _START, sys.executable, NODE_FILE, self._path.name],
            instances=span.instances,
            inputs={**span.inputs, self._path.name: self._path, NODE_FILE: Path(node.__file__)},
            outputs=list(span.outputs),
        )

    def _remotely(self, option: str, id: int) -> None:
        seconds = _setting("POLLPERIOD", "10", lambda n: 0 < n < math.inf, "a number of seconds")
        place = _server()
        if option == "--ps":
            tasks = [one for one in asyncio.run(place.tasks()) if not one.collected]
            print("Task ID  Finished", *(f"{t.id:<8} {t.percent}%" for t in tasks), sep="\n")
        elif option == "--kill":
            asyncio.run(place.kill(id))
            print(f"Task {id} is killed, and its results are deleted.")
        else:
            if not option:
                id = asyncio.run(place.launch(self._study(self._spanned())))
                print(f"Task is launched. Task ID: {id}", flush=True)
            self._attach(place, id, seconds)

    def _attach(self, place: Place, id: int, seconds: float) -> None:
        failures: dict[int, str] = {}

        def note(taken: Taken) -> None:
            failures.pop(taken.number, None)
            if taken.cell is not Cell.DONE:
                failures[taken.number] = taken.why

        follower = Follower(place, id, self._folder)
        follower.seconds, follower.on_task, follower.on_taken = seconds, self._tell, note
        try:
            task = asyncio.run(follower.run())
        except KeyboardInterrupt:
            self.say(f"The task goes on. Come back with --attach {id}")
            raise
        if task.name != self._name:
            self.say(f"Task {id} was launched by {task.name}, and its files are named so")
        self._finish(task.name, task.instances, failures)

    def _tell(self, task: Task) -> None:
        if task.problem and task.problem != self._problem:
            self.say(task.problem)
        self._problem = task.problem

    def _finish(self, name: str, count: int, failures: dict[int, str]) -> None:
        for number in sorted(failures)[:_MOST_FAILURES_TOLD]:
            self.say(f"instance {number} {failures[number]}; see {name}.{number}.stderr")
        if len(failures) > _MOST_FAILURES_TOLD:
            self.say(f"{len(failures) - _MOST_FAILURES_TOLD:,} more instances failed")
        stems = (f"{self._folder}/{name}.{number}" for number in range(count))
        results = [
            Result(number, number not in failures, Path(f"{stem}.stdout"), Path(f"{stem}.stderr"))
            for number, stem in enumerate(stems)
        ]
        if self._sum:
            with contextlib.chdir(self._folder):
                self._sum(results)


def _id_after(arguments: Sequence[str]) -> int:
    if not arguments or arguments[0] == "--ps":
        return 0
    text = "".join(arguments[1:2])
    if not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise _WrongCall(f"{arguments[0]} needs a task's number", "--ps lists them.")
    return int(text)


def _server() -> Place:
    from llview_tui.saleve.places.server import ServerPlace
    from llview_tui.web.client import Client

    try:
        url = os.environ.get("GCSALEVE_SERVICE") or protocol.DEFAULT_URL
        client = Client(url, protocol.VARIABLES)
    except ValueError as error:
        raise _WrongCall(f"GCSALEVE_SERVICE is wrong: {error}") from None
    client.log_in()
    drop_password(protocol.VARIABLES)
    return ServerPlace(client)
