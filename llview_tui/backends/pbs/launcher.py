"""Launching with qsub."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from llview_tui.backends.abilities.launch import (
    Accepted,
    InDoubtError,
    RefusedError,
    Submission,
    TooManyError,
)
from llview_tui.backends.common.answers import reading
from llview_tui.backends.common.launcher import OptionLauncher, Submitted, words_of
from llview_tui.backends.pbs import options
from llview_tui.backends.pbs import output_names as names
from llview_tui.backends.pbs.backend import PbsBackend
from llview_tui.backends.pbs.jobs import checked_id, job_name
from llview_tui.backends.pbs.output import variable
from llview_tui.backends.pbs.server import Server
from llview_tui.backends.pbs.values import (
    NO_ANSWER,
    Attributes,
    count,
    duration,
    is_true,
    moment,
    native_id,
    size,
)
from llview_tui.base.text import one_line
from llview_tui.model.job_script import JobScript
from llview_tui.model.launch import LaunchConfig
from llview_tui.model.offer import Limit, Offer, QueueOffer

_LONGEST_NAME = 230
_NAME = re.compile(f"[A-Za-z0-9][!-~]{{0,{_LONGEST_NAME - 1}}}")
_USUAL_ARRAY_SIZE = 10_000
_USUAL_HISTORY_SECONDS = 14 * 86400
#: The first release with max_run_subjobs.
_THROTTLES_SINCE = 21
_TOO_MANY = re.compile("Maximum number of jobs|would exceed (?!.*on resource).*limit")
_KILLED = (124, 129, 130, 137, 143)
_LIMITS = (
    ("time_limit", "walltime", duration),
    ("nodes", "nodect", count),
    ("cpus", "ncpus", count),
    ("gpus", "ngpus", count),
    ("memory", "mem", size),
)


class PbsLauncher(OptionLauncher):
    prefix = "#PBS"
    task_variable = "PBS_ARRAY_INDEX"

    def __init__(self, backend: PbsBackend) -> None:
        super().__init__(backend)
        self._backend = backend
        #: Until the offer has been asked for, which comes before any check or submission.
        self._server = Server("", False, {})

    async def ask_offer(self) -> Offer:
        server = self._server = await self._backend.server()
        table, _ = await self._backend.queue_table()
        get = server.settings.get
        if server.torque:
            self.task_variable = "PBS_ARRAYID"
        most = count(get("max_job_array_size" if server.torque else "max_array_size"))
        return Offer(
            definitions=options.definitions(server.torque),
            queues={name: _queue_offer(name, one, server) for name, one in table.items()},
            defaults={"queue": default} if (default := get("default_queue")) else {},
            most_tasks=most or (None if server.torque else _USUAL_ARRAY_SIZE),
        )

    def read_options(self, words: Sequence[str]) -> dict[str, str]:
        return options.read_options(words, self._server.torque)

    def usual_name(self, config: LaunchConfig) -> str:
        name = re.sub(r"[^A-Za-z0-9_.+-]", "_", super().usual_name(config))
        return name.lstrip("_.+-")[:_LONGEST_NAME] or "job"

    def own_problems(self, config: LaunchConfig) -> dict[str, str]:
        return dict(self._problems(config))

    def _problems(self, config: LaunchConfig) -> Iterator[tuple[str, str]]:
        torque, given, request = self._server.torque, config.values, self._request(config)
        if not _NAME.fullmatch(request.get("name", "job")):
            yield "name", "a name starts with a letter or digit, and has no spaces or accents"
        words = words_of(given.get("options", ""))
        for letter, value in options.split_options(words, torque):
            if letter in ("", "I"):
                yield "options", f"{value or '-I'} is not for a batch job with a script of its own"
        if any(name in given for name in options.SHAPE):
            if (whole := options.statement(torque)) in given:
                yield whole, "give either this, or nodes, tasks, CPUs, memory and GPUs"
            elif "memory" in request and "nodes" not in request and request.get("tasks", 1) > 1:
                yield "nodes", "say on how many nodes the tasks are to have that memory"
        if array := request.get("array"):
            most = self._offer[1].most_tasks if self._offer else None
            if most and len(array.ids) > most:
                yield "array", f"an array has at most {most:,} tasks"
            elif len(array.ids) > 1 and not (torque or options.stepped(array.ids)):
                yield "array", "the tasks must be one range, such as 1-100 or 0-90:10"
            elif array.throttle and not torque and self._server.release < _THROTTLES_SINCE:
                yield "array", "this release cannot limit how many tasks run at once"
        for stream in ("stdout", "stderr"):
            pattern = self._pattern(request, stream) if stream in request else ""
            if any(names.has_field(posixpath.dirname(pattern), one) for one in ("%j", "%a")):
                yield stream, "only the file's own name can hold the job's number or the index"

    def command(self, config: LaunchConfig) -> Submission:
        torque, request = self._server.torque, self._request(config)
        given = options.parse_values(config.values, torque)
        argv = [self.commands.path("qsub"), *given.get("options", ()), "-V"]
        for name, option in (("name", "-N"), ("queue", "-q"), ("account", "-A"), ("project", "-P")):
            argv += (option, given[name]) if name in given else ()
        argv += [*self._resources(given, request), *self._array(given)]
        if "dependency" in given:
            depend = options.dependency(given["dependency"], self._backend.arrays, torque)
            argv += ["-W", f"depend={depend}"]
        files = self._files(request)
        folders, rest = {*map(posixpath.dirname, files)}, "/dev/null"
        if torque and "array" in request:
            rest = names.TASKS_REST
            folders.add(posixpath.dirname(rest))
        return Submission(
            [*argv, "-j", "oe", "-o", rest, "-e", rest],
            {names.VARIABLE: names.packed(*files), "PBS_DPREFIX": None},
            folders=[names.filled(f, "", "") for f in folders if f],
            warnings=list(self._warnings(config, given)),
        )

    def prepare(self, config: LaunchConfig) -> Submission:
        """PBS would start the job in the home, and show its output only after the end."""
        submission, request = super().prepare(config), self._request(config)
        script = JobScript.parse(submission.script).in_shell()
        lines = [f"unset {names.VARIABLE}", 'cd -- "$PBS_O_WORKDIR" || exit']
        if (index := self._only_task(request)) is not None:
            lines.append(f"export {self.task_variable}={index}")
        stdout, stderr = self._files(request)
        errors = "2>&1" if stderr == stdout else f"2{self._redirection(stderr, request)}"
        lines.append(f"exec {self._redirection(stdout, request)} {errors}")
        body = "\n".join(("", *lines, script.body))
        return replace(submission, script=str(replace(script, body=body)))

    def array_variables(self, array: str) -> dict[str, str]:
        """PBS tells a task nothing but its own index."""
        return {}

    def accepted(self, exit_code: int, output: str) -> Accepted:
        lines = [line.strip() for line in output.splitlines() if line.strip()]
        made = [line for line in lines if native_id(line)]
        if exit_code == 0 and made and (id := native_id(made[-1])):
            family = self._server.family(id)
            if id.task is not None:
                self._backend.arrays.add(family)
            return Accepted(family, tuple(one_line(one) for one in lines if one != made[-1]))
        said = one_line(re.split("(?m)^usage:", output)[0] or output) or f"exit status {exit_code}"
        connected = "cannot connect" not in said.lower()
        if exit_code in (0, *_KILLED) or made or (connected and NO_ANSWER.search(said)):
            raise InDoubtError(said)
        if "illegal -N value" in said:
            said += " (the job's name)"
        raise (TooManyError if _TOO_MANY.search(said) else RefusedError)(said)

    async def submitted_since(self, since: int) -> list[Submitted]:
        server = await self._backend.server()
        records, _ = await self._backend.listing(mine=True, history=True, fresh=True)
        jobs = []
        with reading("qstat"):
            for text, attributes in records:
                id = checked_id(text, attributes)
                name = job_name(attributes, id.task)
                made = moment(attributes.get("ctime"), utc=True) or 0
                folder = variable(attributes, "PBS_O_WORKDIR") or None
                jobs.append(Submitted(server.family(id), name, made, folder))
        return jobs

    async def search(
        self, submission: Submission, folder: str, since: int, known: Collection[str]
    ) -> str | None:
        found = await super().search(submission, folder, since, known)
        if found is None and await self._may_have_forgotten(since):
            raise InDoubtError("the server may have run it and forgotten it")
        return found

    async def _may_have_forgotten(self, since: int) -> bool:
        server = await self._backend.server()
        kept = server.settings.get("keep_completed" if server.torque else "job_history_duration")
        seconds = (duration(kept) or _USUAL_HISTORY_SECONDS) if server.keeps_history else 0
        if server.torque:
            # A queue's own setting beats the server's, and the job may have been routed to any.
            table, _ = await self._backend.queue_table()
            own = (count(queue.get("keep_completed")) for queue in table.values())
            seconds = min([seconds, *(one for one in own if one is not None)])
        return await self._backend.now() - since >= seconds

    def _request(self, config: LaunchConfig) -> options.Request:
        """What is asked for in all, by the values and by the script."""
        return options.parse_values({**self.declared(config), **config.values}, self._server.torque)

    def _resources(self, given: options.Request, request: options.Request) -> list[str]:
        torque, argv = self._server.torque, options.time_options(given)
        place = given.get("place")
        if whole := given.get(options.statement(torque)):
            argv += ["-l", f"{'nodes' if torque else 'select'}={whole}"]
        elif any(name in given for name in options.SHAPE):
            argv += options.shape_options(request, torque)
            # Chunks may share a node.
            if not torque and "place" not in request and "nodes" in given:
                place = "scatter" if given["nodes"].least > 1 else None
        return [*argv, *(("-l", f"place={place}") if place else ())]

    def _array(self, given: options.Request) -> list[str]:
        if not (array := given.get("array")):
            return []
        if self._server.torque:
            return ["-t", f"{array.ids}" + f"%{array.throttle}" * bool(array.throttle)]
        if not (tasks := options.stepped(array.ids)):
            return []
        return ["-J", tasks, *(("-W", f"max_run_subjobs={array.throttle}") * bool(array.throttle))]

    def _only_task(self, request: options.Request) -> int | None:
        """OpenPBS has no array of one task, so a plain job stands for it."""
        array = request.get("array")
        alone = array and len(array.ids) == 1 and not self._server.torque
        return next(iter(request["array"].ids)) if alone else None

    def _warnings(self, config: LaunchConfig, given: options.Request) -> Iterator[str]:
        own = self.declared(config).get(options.statement(self._server.torque))
        if own and any(name in given for name in options.SHAPE):
            yield f"The script's request {own} is replaced, with whatever else it asks for."
        if self._only_task(given) is not None:
            yield "An array needs two tasks, so this is a plain job that is given the index."

    def _pattern(self, request: options.Request, stream: str) -> str:
        typed, name = request.get(stream, ""), request.get("name", "job")
        letter, torque = stream[3], self._server.torque
        pattern = names.pattern_of(typed, name, letter, "array" in request, torque)
        index = self._only_task(request)
        return pattern if index is None else names.with_index(pattern, index)

    def _files(self, request: options.Request) -> tuple[str, str]:
        stdout = self._pattern(request, "stdout")
        return stdout, self._pattern(request, "stderr") if "stderr" in request else stdout

    def _redirection(self, pattern: str, request: options.Request) -> str:
        shared = "array" in request and not names.has_field(pattern, "%a")
        return (">>" if shared else ">") + names.for_shell(pattern, f'"${self.task_variable}"')


def _queue_offer(name: str, attributes: Attributes, server: Server) -> QueueOffer:
    limits = {}
    for kind, resource, read in _LIMITS:
        key = f"resources_max.{resource}"
        # The server's limit counts where the queue has none.
        for owner, source in (("the server", server.settings), (name, attributes)):
            if most := read(source.get(key)):
                limits[kind] = Limit(owner, most)
    closed = "" if is_true(attributes.get("enabled")) else "disabled"
    if is_true(attributes.get("from_route_only")):
        closed = closed or "fed only by a routing queue"
    if attributes.get("queue_type", "").lower().startswith("r"):
        limits = {kind: limit for kind, limit in limits.items() if limit.owner == name}
    default = duration(attributes.get("resources_default.walltime"))
    return QueueOffer(name=name, closed=closed, limits=limits, default_time=default)
