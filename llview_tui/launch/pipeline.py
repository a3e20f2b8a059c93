"""From a configuration to a job: check, make the folder, stage, build, submit."""

import contextlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from llview_tui.backends.abilities.launch import Launcher, Submission
from llview_tui.backends.source import Cluster
from llview_tui.backends.transports.base import Command
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import decode, one_line, plural
from llview_tui.base.units import format_size
from llview_tui.launch import journal, receipts, store
from llview_tui.launch.build import Built, build
from llview_tui.launch.once import Once
from llview_tui.launch.places import folder_problem, with_text, working_folder
from llview_tui.launch.sources import Report, locate
from llview_tui.launch.staging import Transferred, stage
from llview_tui.model.job_script import setup_lines
from llview_tui.model.launch import LaunchConfig
from llview_tui.model.launch_check import check_config, doubts
from llview_tui.monitor.history.keeper import Keeper

Step = Literal["check", "stage", "build", "submit"]
#: Called with a blank text as a step begins, and then with each line that it has to tell.
Progress = Callable[[Step, str], object]
#: Called when a build has ended, well or not.
OnBuilt = Callable[[Report], object]


class InvalidError(LlviewError):
    """A configuration that would be refused, or would never run."""

    def __init__(self, problems: Mapping[str, str]) -> None:
        super().__init__("; ".join(f"{name}: {text}" for name, text in problems.items()))
        #: By attribute or field.
        self.problems = problems


class BuildError(LlviewError):
    def __init__(self, built: Built) -> None:
        errors = [one for one in built.problems if one.severity == "error"]
        why = f"with {plural(len(errors), 'error')}" if errors else f"with status {built.exit_code}"
        super().__init__(f"The build failed {why}, so nothing was submitted")
        self.built = built


@dataclass(frozen=True)
class Plan:
    """A configuration that has passed its checks."""

    config: LaunchConfig
    #: The same, with the script's text as its commands.
    filled: LaunchConfig
    folder: str
    submission: Submission


def silently(step: Step, text: str) -> None:
    pass


def config_for(
    script: str | os.PathLike[str],
    arguments: Sequence[str] = (),
    folder: str = "",
    modules: Sequence[str] = (),
    environment: Mapping[str, object] | None = None,
    **values: object,
) -> LaunchConfig:
    """From a script's text or Path. A value is as `store.value_text` takes it, or None for none."""
    if not isinstance(script, str | os.PathLike):
        raise TypeError(f"script must be text or a Path, not {type(script).__name__}")
    if not isinstance(environment, Mapping | None):
        raise TypeError(f"environment must be a mapping, not {type(environment).__name__}")
    try:
        texts = {name: store.value_text(name, v) for name, v in values.items() if v is not None}
    except ValueError as error:
        raise LlviewError(str(error)) from None
    config = LaunchConfig(
        commands=script if isinstance(script, str) else "",
        script="" if isinstance(script, str) else os.fspath(script),
        arguments=_words("arguments", arguments),
        folder=folder,
        modules=_words("modules", modules),
        environment={name: str(value) for name, value in (environment or {}).items()},
    )
    return config.with_values(texts)


def _words(name: str, words: Sequence[object]) -> tuple[str, ...]:
    if isinstance(words, str | bytes):
        raise TypeError(f"{name} must be a list, such as [{words!r}]")
    return tuple(os.fsdecode(one) if isinstance(one, bytes) else str(one) for one in words)


def own_problems(config: LaunchConfig, remote: bool) -> dict[str, str]:
    """Those that are not the scheduler's."""
    problems = check_config(config)
    if remote and config.stage and not config.folder:
        problems["folder"] = "name a folder on the cluster for the staged files; ~ is the home"
    return problems


async def make_plan(
    cluster: Cluster, config: LaunchConfig, progress: Progress = silently, interactive: bool = False
) -> Plan:
    """It changes nothing."""
    launcher = cluster.use(Launcher)
    progress("check", "")
    problems = own_problems(config, bool(cluster.source.ssh))
    if not (interactive or config.commands.strip() or config.script):
        problems["commands"] = "there is nothing to run; give commands or a script"
    if interactive and config.values.get("array"):
        problems["array"] = "an interactive job cannot be an array"
    if problems:
        raise InvalidError(problems)
    filled = await with_text(cluster, config)
    offer = await launcher.offer()
    if problems := launcher.check(offer, filled):
        raise InvalidError(problems)
    folder = await working_folder(cluster, config)
    if problem := await folder_problem(cluster, config, folder):
        raise InvalidError({"folder": problem})
    submission = launcher.interactive(filled) if interactive else launcher.prepare(filled)
    for remark in (*offer.remarks, *doubts(offer, filled.values), *submission.warnings):
        progress("check", remark)
    return Plan(config, filled, folder, submission)


async def launch(cluster: Cluster, config: LaunchConfig, progress: Progress = silently) -> str:
    """Returns the job's id. After InDoubtError, launching the same again makes no second job."""
    return await carry_out(cluster, await make_plan(cluster, config, progress), progress)


async def carry_out(
    cluster: Cluster,
    plan: Plan,
    progress: Progress = silently,
    remembered: LaunchConfig | None = None,
    on_built: OnBuilt | None = None,
) -> str:
    """`remembered` goes into the journal, if that is not to be the plan's configuration."""
    key = await journal.account_key(cluster)
    config = remembered or plan.config
    config = replace(config, local_folder=str(store.local_folder(config)))

    def tell(text: str) -> None:
        progress("submit", text)

    submission = plan.submission
    entry = journal.Entry(
        config, plan.folder, plan.filled.commands, submission.name, submission.start
    )
    with Once(cluster, key, entry, submission, tell) as once:
        # First, as that job may be running in the folder in which we would stage and build.
        if job_id := await once.earlier_job():
            tell(f"The last attempt made job {job_id}, so nothing was submitted now")
        else:
            ticket = await get_ready(cluster, plan, progress, on_built)
            tell("")
            job_id = await once.submit(ticket)
    if files := cluster.use(Launcher).files(plan.filled, plan.folder):
        # The job is made, so nothing that goes wrong here may hide its id.
        with contextlib.suppress(LlviewError, UnicodeError):
            await Keeper(cluster).with_store(lambda kept: kept.note_launch(job_id, files))
    return job_id


async def get_ready(
    cluster: Cluster, plan: Plan, progress: Progress, on_built: OnBuilt | None = None
) -> receipts.Ticket:
    """All that comes before the submission itself."""
    config, transport = plan.config, cluster.transport
    ticket = await receipts.new_ticket(transport, plan.folder, plan.submission)
    await _stage_and_build(cluster, config, plan.folder, progress, on_built)
    if config.stage or config.build.strip():
        # Its time bounds the search for a job whose submission got no answer.
        ticket = await receipts.new_ticket(transport, plan.folder, plan.submission)
    return ticket


async def build_only(
    cluster: Cluster, config: LaunchConfig, progress: Progress, on_built: OnBuilt
) -> None:
    """The steps of a launch up to its build. What the job asks for is not looked at."""
    cluster.use(Launcher)  # Read-only mode refuses.
    progress("check", "")
    if problems := own_problems(config, bool(cluster.source.ssh)):
        raise InvalidError(problems)
    folder = await working_folder(cluster, config)
    if problem := await folder_problem(cluster, config, folder):
        raise InvalidError({"folder": problem})
    made = await cluster.transport.run(Command(["mkdir", "-p", "--", folder]))
    if made.exit_code:
        raise InvalidError({"folder": one_line(decode(made.stderr))})
    await _stage_and_build(cluster, config, folder, progress, on_built)


async def _stage_and_build(
    cluster: Cluster,
    config: LaunchConfig,
    folder: str,
    progress: Progress,
    on_built: OnBuilt | None,
) -> None:
    transport, done = cluster.transport, Transferred()
    if config.stage:
        progress("stage", "")
        base = store.local_folder(config)
        done = await stage(
            transport, base, config.stage, folder, lambda text: progress("stage", text)
        )
        progress("stage", summary(done))
    if config.build.strip():
        progress("build", "")
        script = "\n".join((*setup_lines(config), config.build))
        built = await build(
            transport, script, folder, lambda text: text and progress("build", text)
        )
        report = await locate(transport, cluster.source.ssh or "", built, folder, done.origins)
        if on_built:
            on_built(report)
        if not built.ok:
            raise BuildError(built)


def summary(done: Transferred) -> str:
    size = f" ({format_size(done.size_bytes)})" if done.files else ""
    parts = [f"{plural(done.files, 'file')} copied{size}"]
    if done.unchanged:
        parts.append(f"{done.unchanged:,} unchanged")
    if done.kept:
        parts.append(f"{len(done.kept):,} newer here and left alone: {', '.join(done.kept[:3])}")
    if done.unmatched:
        parts.append(f"nothing matches {', '.join(done.unmatched)}")
    return "; ".join(parts)
