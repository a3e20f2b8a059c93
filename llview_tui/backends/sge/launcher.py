"""Launching with qsub."""

import asyncio
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from llview_tui.backends.abilities.launch import (
    Accepted,
    InDoubtError,
    RefusedError,
    Submission,
    TooManyError,
)
from llview_tui.backends.common.answers import parsed_text
from llview_tui.backends.common.launcher import OptionLauncher, Submitted, words_of
from llview_tui.backends.sge import gaps, options, qconf, script, values
from llview_tui.backends.sge.backend import SgeBackend
from llview_tui.backends.sge.output import default_name, native_pattern
from llview_tui.base.text import decode, one_line, plural
from llview_tui.model.elements import JobFiles, Node, Queue
from llview_tui.model.idset import IdSet
from llview_tui.model.job_script import JobScript
from llview_tui.model.launch import LaunchConfig
from llview_tui.model.offer import Limit, Offer, QueueOffer, Shape

_ID = re.compile(r"(?m)^([0-9]+)(?:\.[0-9]+-[0-9]+:[0-9]+)?$")
_TOO_MANY = re.compile("jobs are allowed per")
#: qsub says this of a request that the master could not unpack, too.
_UNREAD = "Error reading answer list"
_FORGOTTEN = "Grid Engine would have forgotten a job that has ended"
_MOST_ENVIRONMENTS = 30
_LONGEST_WAIT_SECONDS = 60
#: For how long we count on the list of the last jobs to have left, which is of all users.
_ZOMBIE_SECONDS = 60


class SgeLauncher(OptionLauncher):
    prefix = script.PREFIX
    task_variable = "SGE_TASK_ID"

    def __init__(self, backend: SgeBackend) -> None:
        super().__init__(backend)
        self._backend, self._site = backend, options.Site()
        self._rules: dict[str, str] = {}
        #: The user's lines in the accounting that the last search could not read.
        self._damaged: list[bytes] = []

    async def ask_offer(self) -> Offer:
        backend = self._backend
        nodes, queues = (await backend.nodes()).items, (await backend.queues()).items
        resources = await backend.ask("resources", ["qconf", "-sc"])
        site = self._site = options.Site(
            await self._environments() if queues else {},
            qconf.requestable(decode(resources.output)),
            values.count((await backend.settings()).get("max_aj_tasks")) or None,
        )
        return Offer(
            definitions=[d for d in options.DEFINITIONS.values() if site.gpu or d.name != "gpus"],
            # The nodes' GPUs are not known, so their shapes would rule out any request for one.
            queues={one.name: _queue_offer(one, [] if site.gpu else nodes) for one in queues},
            most_tasks=site.most_tasks,
        )

    async def _environments(self) -> dict[str, tuple[str, frozenset[str]]]:
        answer = await self._backend.ask("queues", ["qconf", "-sq", "*"])
        queues = parsed_text("qconf", qconf.parse_environments, answer)
        # Each costs a call, so a rule is asked for once. Any other can still be named.
        for name in [*queues][:_MOST_ENVIRONMENTS]:
            if name not in self._rules:
                answer = await self._backend.ask(f"environment {name}", ["qconf", "-sp", name])
                self._rules[name] = parsed_text("qconf", qconf.parse_allocation_rule, answer)
        return {name: (self._rules.get(name, ""), frozenset(its)) for name, its in queues.items()}

    def directives(self, config: LaunchConfig) -> list[str]:
        """qsub looks for them in the whole script."""
        lines = (line for line in config.commands.split("\n") if line.startswith(self.prefix))
        return [word for line in lines for word in words_of(line[2:].partition(" #")[0])]

    def read_options(self, words: Sequence[str]) -> dict[str, str]:
        return options.read(words)

    def usual_name(self, config: LaunchConfig) -> str:
        return options.as_name(super().usual_name(config))

    def own_problems(self, config: LaunchConfig) -> dict[str, str]:
        declared = self.declared(config)
        own = options.readable({"name": declared["name"], **config.values})
        return dict(options.problems(own, self._whole(config), self._site))

    def command(self, config: LaunchConfig) -> Submission:
        own, given, files = (
            options.readable(config.values),
            self._given(config),
            self._files(config),
        )
        if (sparse := self._sparse(config)) and (label := gaps.label(sparse)):
            earlier = own.get("dependency") or given.get("-hold_jid")
            own["dependency"] = f"{earlier},{label}" if earlier else label
        argv = [self.commands.path("qsub"), "-terse", "-V", "-sync", "n"]
        argv += ["-cwd"] * ("-wd" not in given)
        argv += [*own.get("options", ()), *options.write(own, self._whole(config), self._site)]
        # Most queues ignore #!, and start a login shell that resets the PATH. env does neither.
        if "-S" not in given or script.foreign_shell(given["-S"]):
            argv += ["-S", "/usr/bin/env"]
        # What comes before a colon would be taken for a host.
        if "stdout" in own or "-o" not in given:
            argv += ["-o", ":" * (":" in files.stdout) + files.stdout]
        if "stderr" in own:
            argv += ["-e", ":" * (":" in files.stderr) + files.stderr]
        argv += ["-j", "y" if files.stderr == files.stdout else "n"]
        folders = {posixpath.dirname(posixpath.join(files.folder, one)) for one in files[1:]}
        # -V would cut these at their first line, and bash would complain of half a function.
        env = {name: None for name, text in self.commands.host.env.items() if "\n" in text}
        return Submission(
            argv,
            env,
            folders=sorted(one for one in folders if one and not re.search(r"^~|\$", one)),
            start=files.folder,
        )

    def prepare(self, config: LaunchConfig) -> Submission:
        given, sparse, env = self._given(config), self._sparse(config), self.commands.host.env
        commands = script.run_by(script.foreign_shell(given.get("-S", "")), config.commands)
        submission = super().prepare(replace(config, commands=commands))
        argv, lines = submission.argv, script.restoring(env)
        if sparse:
            qrls = "" if "-h" in given else self.commands.path("qrls")
            argv = gaps.deleting(argv, sparse, self.commands.path("qdel"), qrls)
            lines.insert(0, gaps.guard(sparse))
        text = script.finished(submission.script, lines, not JobScript.parse(commands).is_shell)
        words = (*config.arguments, *config.environment.values(), env.get("LD_LIBRARY_PATH", ""))
        text = script.without_directives_in(words, text)
        warnings = [*submission.warnings, *script.unread_directives(config.commands)]
        return replace(submission, argv=argv, script=text, warnings=warnings)

    def files(self, config: LaunchConfig, folder: str) -> JobFiles:
        asked = self._files(config)
        return asked._replace(folder=posixpath.normpath(posixpath.join(folder, asked.folder)))

    def array_variables(self, array: str) -> dict[str, str]:
        if not (found := options.readable({"array": array})):
            return {}
        tasks = gaps.covering(found["array"].ids)
        told = {"FIRST": tasks.start, "LAST": tasks[-1], "STEPSIZE": tasks.step}
        return {f"SGE_TASK_{name}": str(value) for name, value in told.items()}

    def accepted(self, exit_code: int, output: str) -> Accepted:
        if ids := _ID.findall(output):
            others = (line for line in output.splitlines() if not _ID.match(line))
            return Accepted(ids[-1], tuple(filter(None, map(one_line, others))))
        words = one_line(output.replace("Exiting.", "")) or f"qsub exited with status {exit_code}"
        if not 0 < exit_code < 128 or values.NO_ANSWER.search(output) or _UNREAD in output:
            raise InDoubtError(words)
        raise (TooManyError if _TOO_MANY.search(output) else RefusedError)(words)

    async def search(
        self, submission: Submission, folder: str, since: int, known: Collection[str]
    ) -> str | None:
        """A job that has left is among the zombies for a while, and later in the accounting."""
        if found := await super().search(submission, folder, since, known):
            return found
        backend = self._backend
        zombies = (await backend.settings()).get("finished_jobs") != "0"
        if zombies and await backend.now() - since < _ZOMBIE_SECONDS:
            return None
        delay = await backend.flush_seconds()
        if delay is None or not (file := await backend.accounting.find()):
            raise InDoubtError(_FORGOTTEN)
        if not zombies:
            if delay > _LONGEST_WAIT_SECONDS:
                raise InDoubtError(_FORGOTTEN)
            await asyncio.sleep(delay)
            found = await super().search(submission, folder, since, known)
        if self._damaged and not found:
            raise _unreadable(file.path, self._damaged, submission.name)
        return found

    async def submitted_since(self, since: int) -> Iterable[Submitted]:
        backend = self._backend
        queued = (await backend.queued(mine=True, fresh=True)).items
        recent = [job.family for job in queued if (job.submitted or job.started or since) >= since]
        found = {
            one.number: Submitted(
                one.number,
                one("JB_job_name"),
                values.moment(one("JB_submission_time")) or 0,
                one.variable("O_WORKDIR") or None,
            )
            for one in await backend.described(recent, fresh=True)
        }
        damaged: list[bytes] = []
        records = await backend.accounting.between(
            since, None, backend.user, damaged.append, on_cut=damaged.append
        )
        self._damaged = damaged
        for job in (*await backend.zombies(fresh=True), *(one.job for one in records)):
            found.setdefault(job.family, Submitted(job.family, job.name, job.submitted or 0))
        return found.values()

    def _whole(self, config: LaunchConfig) -> dict[str, object]:
        declared = self.declared(config)
        # A directive's slots are not tasks, to be multiplied by the CPUs that are asked for here.
        if "cpus_per_task" in config.values:
            declared.pop("tasks", None)
        return options.readable({**declared, **config.values})

    def _given(self, config: LaunchConfig) -> dict[str, str]:
        """By each word of the directives and further options, the word after it."""
        return dict(pairwise([*self.option_words(config), ""]))

    def _files(self, config: LaunchConfig) -> JobFiles:
        given, whole = self._given(config), {**self.declared(config), **config.values}
        for stream in config.values.keys() & {"stdout", "stderr"}:
            whole[stream] = native_pattern(whole[stream], whole["name"])
        stdout = whole.get("stdout") or default_name("o", "array" in whole)
        joined = given.get("-j", "n" if "stderr" in whole else "y").lower().startswith("y")
        stderr = whole.get("stderr") or default_name("e", "array" in whole)
        apart = "stderr" in config.values or not joined
        return JobFiles(given.get("-wd", ""), stdout, stderr if apart else stdout)

    def _sparse(self, config: LaunchConfig) -> IdSet | None:
        """The tasks of an array that is not one range."""
        array = options.readable(config.values).get("array")
        return array.ids if array and gaps.between(array.ids) else None


def _unreadable(path: str, lines: Sequence[bytes], name: str) -> InDoubtError:
    """Quotes what is most likely the job's line, so that the user can tell whose it is."""
    texts = [decode(line) for line in lines]
    text = next((one for one in reversed(texts) if name in one), texts[-1])
    start = max(0, text.find(name) - 60)
    return InDoubtError(
        f"the history leaves out {plural(len(lines), 'line')} of {path} that cannot be read. "
        f"The likeliest has {one_line(text[start : start + 400], 120)!r}",
        "If that is this job, it has ended: look for its output.",
    )


def _queue_offer(queue: Queue, nodes: Sequence[Node]) -> QueueOffer:
    sizes = Counter(
        (one.cpus or 0, one.memory_bytes or 0) for one in nodes if queue.name in one.queues
    )
    limit = queue.time_limit_seconds
    return QueueOffer(
        name=queue.name,
        limits={"time_limit": Limit(queue.name, limit)} if limit else {},
        default_time=limit,
        # A host that is down reports no size, and may be the one that would do.
        shapes=tuple(Shape(n, *size) for size, n in sizes.items()) if all(map(all, sizes)) else (),
    )
