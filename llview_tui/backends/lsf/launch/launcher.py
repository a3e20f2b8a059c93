"""bsub, and what it answers.

LSF holds a job's output back until the job ends, and then adds a report to it. So our jobs write
to their files themselves. LSF gets /dev/null, and the file's name goes into the job's description.
"""

import posixpath
import re
import shlex
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from llview_tui.backends.abilities.launch import (
    Accepted,
    InDoubtError,
    RefusedError,
    Submission,
    TooManyError,
)
from llview_tui.backends.common.launcher import OptionLauncher, Submitted
from llview_tui.backends.lsf import site, values
from llview_tui.backends.lsf.backend import LsfBackend
from llview_tui.backends.lsf.documents import getter
from llview_tui.backends.lsf.jobs import identify
from llview_tui.backends.lsf.launch import options, request
from llview_tui.backends.lsf.output import WRITES_TO, as_asked
from llview_tui.backends.lsf.queues import Described
from llview_tui.base.text import one_line
from llview_tui.model.elements import JobFiles
from llview_tui.model.job_script import JobScript
from llview_tui.model.launch import LaunchConfig
from llview_tui.model.offer import Limit, Offer, QueueOffer

_ACCEPTED = re.compile(r"(?m)^Job <([0-9]+)> is submitted.*")
#: They make bsub silent, wait for the job's end, or only check the request.
_USER_SETTINGS = ("BSUB_QUIET", "BSUB_QUIET2", "BSUB_BLOCK", "BSUB_CHK_RESREQ")
_WAITING = re.compile("-K|-I[A-Za-z]*")
#: LSF's default CLEAN_PERIOD, after which bjobs has forgotten a finished job.
_REMEMBERED_SECONDS = 3600
_SEARCH_FIELDS = ("jobid", "jobindex", "job_name", "submit_time", "sub_cwd")
_IN_SHELL = {"%J": '"$LSB_JOBID"', "%I": '"${LSB_JOBINDEX:-0}"'}


class LsfLauncher(OptionLauncher):
    prefix = "#BSUB"
    trailing_comments = True
    task_variable = "LSB_JOBINDEX"

    def __init__(self, backend: LsfBackend) -> None:
        super().__init__(backend)
        self._backend = backend
        # These are known once there is an offer.
        self._unit: str | None = None
        self._per_slot = False
        self._remembered = _REMEMBERED_SECONDS

    async def ask_offer(self) -> Offer:
        described = (await self._backend.described_queues()).items
        params = site.settings(await self._backend.configuration("bparams", "-a"))
        self._unit = (await self._backend.cluster()).unit
        self._per_slot = params.get("RESOURCE_RESERVE_PER_TASK", "").upper().startswith("Y")
        periods = (params.get(name, "") for name in ("CLEAN_PERIOD", "CLEAN_PERIOD_DONE"))
        self._remembered = min(filter(None, map(values.count, periods)), default=self._remembered)
        own = self.commands.host.env.get("LSB_DEFAULTQUEUE", "").split()
        usual = own or [one.queue.name for one in described if one.queue.default]
        highest = values.count(params.get("MAX_JOB_ARRAY_SIZE", ""))
        return Offer(
            definitions=request.DEFINITIONS,
            queues={one.queue.name: _queue_offer(one) for one in described},
            # Of several, LSF takes the first that fits.
            defaults={"queue": usual[0]} if len(usual) == 1 else {},
            highest_task=highest,
            most_tasks=highest,
        )

    def read_options(self, words: Sequence[str]) -> dict[str, str]:
        return options.attributes(words, self._unit)

    def own_problems(self, config: LaunchConfig) -> dict[str, str]:
        declared = request.typed(self.declared(config))
        found = dict(request.problems(request.typed(config.values), declared))
        if waiting := next(filter(_WAITING.fullmatch, self._options(config)), None):
            found["options"] = f"with {waiting}, bsub would wait for the job to end"
        return found

    def command(self, config: LaunchConfig) -> Submission:
        given, declared = request.typed(config.values), request.typed(self.declared(config))
        own = [text for option, text in options.pairs(self.directives(config)) if option == "-R"]
        argv = [self.commands.path("bsub"), *request.options(given, declared, own, self._per_slot)]
        env: dict[str, str | None] = {**dict.fromkeys(_USER_SETTINGS), **site.ONE_TRY}
        stdout, stderr = self._files(config)
        if stdout and not {"-Jd", "-outdir"} & self._options(config).keys():
            argv += ["-o", "/dev/null", "-Jd", WRITES_TO + stdout]
        elif stdout:
            argv += ["-o", stdout]
        argv += ["-e", stderr] * bool(stderr)
        folders = (posixpath.dirname(path) for path in (stdout, stderr))
        return Submission(
            [*argv, *given.get("options", ())],
            env,
            folders=[one for one in folders if one and not re.search("%[JI]", one)],
            start=self._options(config).get("-cwd", ""),
        )

    def prepare(self, config: LaunchConfig) -> Submission:
        submission = super().prepare(config)
        script = JobScript.parse(submission.script).in_shell()
        # The job inherits bsub's environment, and may itself submit jobs.
        lines = [self._restoring(name) for name in site.ONE_TRY]
        stdout, stderr = self._files(config)
        # With -outdir, only LSF knows where a relative path leads.
        if stdout and "-outdir" not in self._options(config):
            elsewhere = stderr or self.declared(config).get("stderr")
            errors = f" 2>>{_in_shell(stderr)}" if stderr else "" if elsewhere else " 2>&1"
            lines.append(f"exec >>{_in_shell(stdout)}{errors}")
        body = "\n".join((*lines, script.body))
        return replace(submission, script=str(replace(script, body=body)))

    def files(self, config: LaunchConfig, folder: str) -> JobFiles | None:
        asked, stdout = self.declared(config) | dict(config.values), self._files(config)[0]
        if {"-cwd", "-outdir"} & self._options(config).keys():
            return None
        record = {"SUB_CWD": folder, "OUTPUT_FILE": stdout or asked["stdout"]}
        record |= {"ERROR_FILE": asked.get("stderr", ""), "JOBINDEX": asked.get("array", "")}
        return as_asked(record, "")

    def _restoring(self, name: str) -> str:
        own = self.commands.host.env.get(name)
        return f"unset {name}" if own is None else f"export {name}={shlex.quote(own)}"

    def _options(self, config: LaunchConfig) -> dict[str, str]:
        return dict(options.pairs(self.option_words(config)))

    def _files(self, config: LaunchConfig) -> tuple[str, str]:
        """Those that we ask for. What the script's own directives name is left to LSF."""
        asked = self.declared(config) | dict(config.values)
        usual = "lsf-%J_%I.out" if asked.get("array") else "lsf-%J.out"
        stdout = config.values.get("stdout", "" if "stdout" in asked else usual)
        return stdout, config.values.get("stderr", "")

    def array_variables(self, array: str) -> dict[str, str]:
        tasks = request.typed({"array": array}).get("array")
        if not tasks:
            return {}
        return {"LSB_JOBINDEX_END": str(max(stop for _, stop in tasks.ids.spans()) - 1)}

    def accepted(self, exit_code: int, output: str) -> Accepted:
        """The words count, since a site's esub can exit as it likes, with 0 too."""
        if found := _ACCEPTED.search(output):
            rest = (output[: found.start()] + output[found.end() :]).splitlines()
            return Accepted(found[1], tuple(one_line(line) for line in rest if line.strip()))
        words = one_line(output) or f"bsub said nothing, and its exit status was {exit_code}"
        if "threshold reached" in output:
            raise TooManyError(words)
        refused = "not submitted" in output or (bool(exit_code) and not 128 < exit_code < 255)
        if values.NO_ANSWER.search(output) or not (refused and output.strip()):
            raise InDoubtError(words)
        raise RefusedError(words)

    async def submitted_since(self, since: int) -> Iterable[Submitted]:
        backend, calendar = self._backend, values.Calendar(utc=True)
        found = []
        for record in await backend.job_records(None, _SEARCH_FIELDS, ["-u", backend.user]):
            who, stamp = identify(record), getter(record)("SUBMIT_TIME")
            if who and (at := calendar.past(stamp)):
                # Where the seconds are not listed, it may have been at the minute's end.
                at += 59 * (stamp.count(":") == 1)
                folder = as_asked(record, self.commands.host.env.get("HOME", "")).folder
                found.append(Submitted(str(who.number), who.name, at, posixpath.normpath(folder)))
        if found and not await backend.follows_zone(max(found, key=lambda one: one.time).id):
            raise InDoubtError("bjobs does not follow TZ, so the job cannot be told by its time")
        if time.time() - since > self._remembered and not any(one.time >= since for one in found):
            raise InDoubtError("LSF may have forgotten the job by now")
        return found


def _in_shell(path: str) -> str:
    parts = filter(None, re.split("(%[JI])", path))
    return "".join(_IN_SHELL.get(part) or shlex.quote(part) for part in parts)


def _queue_offer(described: Described) -> QueueOffer:
    queue = described.queue
    most = {
        "time_limit": None if described.scaled else queue.time_limit_seconds,
        **{"cpus": described.most_slots, "nodes": queue.max_nodes},
        "node_memory": queue.max_node_memory_bytes,
    }
    return QueueOffer(
        name=queue.name,
        closed="closed" if queue.state.startswith("Closed") else "",
        limits={kind: Limit(queue.name, value) for kind, value in most.items() if value},
        default_time=queue.default_time_seconds,
    )
