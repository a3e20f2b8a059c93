"""Launching: the job's script, the commands that start it, and the call of shell/keeper.sh."""

import math
import re
import shlex
from collections.abc import Collection
from dataclasses import replace

from llview_tui.backends.abilities.launch import (
    Accepted,
    InDoubtError,
    Launcher,
    RefusedError,
    Submission,
    TooManyError,
)
from llview_tui.backends.common.launcher import the_only, usual_name
from llview_tui.backends.direct import programs
from llview_tui.backends.direct.backend import SHELL_SETTINGS, DirectBackend
from llview_tui.backends.direct.log import LONGEST_LIMIT, MOST_TASKS, to_field
from llview_tui.backends.direct.output import (
    JOB_VARIABLE,
    TASK_VARIABLE,
    as_shell_word,
    usual_pattern,
    with_home,
)
from llview_tui.backends.direct.request import DEFINITIONS, Capacity, Request
from llview_tui.base.text import one_line
from llview_tui.model.elements import SERIAL_BITS, Job
from llview_tui.model.job_script import JobScript
from llview_tui.model.launch import LaunchConfig
from llview_tui.model.launch_check import check_values
from llview_tui.model.offer import Offer

_ARRAY_VARIABLES = ("LLVIEW_ARRAY_TASK_COUNT", "LLVIEW_ARRAY_TASK_MIN", "LLVIEW_ARRAY_TASK_MAX")
#: Set for the ranks, in which the script runs for the second time.
_IN_MPIRUN = "LLVIEW_IN_MPIRUN"
#: A job that is launched from another must not have that one's.
_NOT_INHERITED = (JOB_VARIABLE, TASK_VARIABLE, *_ARRAY_VARIABLES, _IN_MPIRUN)
#: Where /bin/sh is bash, exporting one of these would end the shell that starts the job.
_READ_ONLY = ("UID", "EUID", "PPID")


class DirectLauncher(Launcher):
    task_variable = TASK_VARIABLE

    def __init__(self, backend: DirectBackend) -> None:
        self._backend, self._commands = backend, backend.commands
        self._capacity = Capacity(backend.host, None, backend.commands.local_processes)
        self._has_mpirun = False

    async def offer(self) -> Offer:
        if self._capacity.cpus is None:
            report, _ = await self._backend.ask("true", fresh=True)
            self._capacity = self._capacity._replace(cpus=report.cpus)
        self._has_mpirun = self._has_mpirun or bool(await self._commands.which("mpirun"))
        highest = (1 << SERIAL_BITS) - 1
        return Offer(definitions=DEFINITIONS, highest_task=highest, most_tasks=MOST_TASKS)

    def declared(self, config: LaunchConfig) -> dict[str, str]:
        return {"name": usual_name(config)}

    def check(self, offer: Offer, config: LaunchConfig) -> dict[str, str]:
        request = Request.of(config)
        problems = request.problems(self._capacity)
        if request.mpirun and not (self._has_mpirun or config.modules):
            remedy = "load its module, or name it under [commands]. With mpirun=no, none is needed"
            problems.setdefault("tasks", f"{self._backend.host} has no mpirun; {remedy}")
        return problems | check_values(offer, config.values)

    def absorb(self, config: LaunchConfig) -> LaunchConfig:
        return config

    def prepare(self, config: LaunchConfig) -> Submission:
        request, capacity = Request.of(config), self._capacity
        home = self._commands.host.env.get("HOME", "")
        stdout = with_home(request.stdout, home) or usual_pattern(bool(request.array))
        request = replace(request, stdout=stdout, stderr=with_home(request.stderr, home) or stdout)
        script = self._script(config, request)
        fields = (
            request.cpus(capacity),
            0 if request.time_limit > LONGEST_LIMIT else math.ceil(request.time_limit),
            *(request.at_once(capacity), request.room(capacity)),
            *(request.array.ids if request.array else "-", int(request.hold), request.tasks or 0),
            *map(to_field, (request.name, request.stdout, request.stderr)),
        )
        argv = [self._backend.shell, "-c", programs.SUBMIT, "llview-tui", self._backend.folder]
        env = {
            **SHELL_SETTINGS,
            **dict.fromkeys((*_NOT_INHERITED, *_READ_ONLY)),
            **self.array_variables(config.values.get("array", "")),
            "LLVIEW_PROGRAM": programs.keeper(),
            "LLVIEW_START": self._start(request, script),
        }
        return Submission([*argv, *map(str, fields)], env, str(script), name=request.name)

    def _script(self, config: LaunchConfig, request: Request) -> JobScript:
        script = JobScript.parse(config.commands)
        if request.mpirun:
            # After the set-up, since a module may be what brings mpirun.
            script = script.in_shell()
            command = shlex.join([*self._mpirun(request), *script.interpreter])
            lines = (
                "# The rest runs once for each rank.",
                f'[ -n "${{{_IN_MPIRUN}-}}" ] || exec env {_IN_MPIRUN}=1 {command} "$0"',
            )
            script = replace(script, body="\n".join((*lines, script.body)))
        return script.set_up(config)

    def _mpirun(self, request: Request) -> list[str]:
        """We count the CPUs ourselves, and bound ranks of several jobs would share the first."""
        words = [self._commands.path("mpirun"), "-n", str(request.tasks or 1), *request.options]
        if "--oversubscribe" not in request.options:
            words.append("--oversubscribe")
        if not any(re.match("--?(bind-to|map-by|cpu-|rankfile)", one) for one in request.options):
            words += ["--bind-to", "none"]
        return words

    def _start(self, request: Request, script: JobScript) -> str:
        """Shell code that follows the user's variables. It gets the id, task, script and folder."""
        exports = [f'{JOB_VARIABLE}="$1"', f"LLVIEW_TASKS={request.tasks or 1}"]
        exports += [f'{TASK_VARIABLE}="$2"'] * bool(request.array)
        exports += [f"OMP_NUM_THREADS={request.cpus_per_task}"] * bool(request.cpus_per_task)
        out, errors = (
            as_shell_word(one, self._backend.host) for one in (request.stdout, request.stderr)
        )
        # dash drops exported bash functions, of which a job needs `module`.
        env = self._commands.host.env
        odd = [f"{one}={env[one]}" for one in env if one in _READ_ONLY or not one.isidentifier()]
        command = shlex.join(["/usr/bin/env", "--", *odd, *script.interpreter])
        lines = (
            'cd -- "$4" || exit',
            f"export {' '.join(exports)}",
            f'mkdir -p -- "$(dirname -- {out})" "$(dirname -- {errors})" 2>/dev/null',
            f'exec {command} "$3" >>{out} 2>>{errors}',
        )
        return "\n".join(lines)

    def array_variables(self, array: str) -> dict[str, str]:
        tasks = Request.of(LaunchConfig(values={"array": array})).array
        if not tasks:
            return {}
        spans = list(tasks.ids.spans())
        values = (len(tasks.ids), spans[0][0], spans[-1][1] - 1)
        return dict(zip(_ARRAY_VARIABLES, map(str, values), strict=True))

    def accepted(self, exit_code: int, output: str) -> Accepted:
        if found := re.search("(?m)^Submitted job ([0-9]+)$", output):
            return Accepted(found[1])
        message = one_line(output) or f"exit status {exit_code}"
        if not 0 < exit_code < 128:
            raise InDoubtError(message)
        refusal = TooManyError if message.startswith("too many jobs") else RefusedError
        raise refusal(f"{self._backend.host} did not take the job: {message}")

    async def search(
        self, submission: Submission, folder: str, since: int, known: Collection[str]
    ) -> str | None:
        report, _ = await self._backend.ask("between", str(since), str(1 << 40), fresh=True)
        real = await self._commands.ask_now(
            [self._backend.shell, "-c", 'cd -- "$1" && pwd -P || :', "sh", folder], {}
        )
        folders = (to_field(folder), "x" + real.output.removesuffix(b"\n").hex())
        alike = [
            log.id
            for log in report.logs
            if log.submitted >= since
            and log.id not in known
            and log.name == submission.name
            and to_field(log.files.folder) in folders
        ]
        return the_only(alike)

    async def shell(self, job: Job, node: str) -> Submission:
        shell = self._commands.host.env.get("SHELL") or "/bin/sh"
        return Submission([shell], {JOB_VARIABLE: job.family})
