"""Launching a job again."""

from dataclasses import replace

from llview_tui.backends.abilities.launch import Launcher, Recalled
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import InputError, LlviewError
from llview_tui.launch import journal
from llview_tui.launch.pipeline import carry_out, make_plan
from llview_tui.launch.places import with_text
from llview_tui.model.elements import Job
from llview_tui.model.idset import IdSet
from llview_tui.model.launch import LaunchConfig

#: The parts of a recalled configuration whose doubts are only to be told.
NOTES = ("script", "environment")


async def recall(cluster: Cluster, job: Job) -> Recalled:
    """The configuration that launched it, or else one made from what the scheduler keeps."""
    launcher = cluster.use(Launcher)
    entry = await journal.entry_of(cluster, job)
    if entry is None:
        return await launcher.recall(job)
    # Over another route, a relative folder would start somewhere else.
    config = replace(entry.config, folder=entry.config.folder and entry.folder)
    try:
        text = (await with_text(cluster, config)).commands
    except InputError:
        config = replace(config, script="", commands=entry.text)
        return Recalled(config.with_values({"name": entry.job_name}), {})
    notes = {}
    if config.script and text != entry.text:
        notes["script"] = (
            f"{config.script} has changed since job {job.family}, and is taken as it is now"
        )
    if as_whole_array(launcher, config) != config:
        notes["environment"] = (
            f"Job {job.family} was part of a larger array, which its variables describe"
        )
    return Recalled(config, notes)


def with_tasks(launcher: Launcher, config: LaunchConfig, tasks: IdSet, array: str) -> LaunchConfig:
    """`array` is what was asked for before, whose limit on tasks at a time is kept.

    Scripts split their work by the array's size, so the tasks are told of that array still.
    """
    _, mark, throttle = array.partition("%")
    whole = launcher.array_variables(array)
    if whole != launcher.array_variables(str(tasks)):
        # A part of a part already has those of the first array.
        config = replace(config, environment={**whole, **config.environment})
    return config.with_values({"array": f"{tasks}{mark}{throttle}"})


def as_whole_array(launcher: Launcher, config: LaunchConfig) -> LaunchConfig:
    """Without the variables that `with_tasks` gave it."""
    names = launcher.array_variables("0")
    kept = {name: text for name, text in config.environment.items() if name not in names}
    return replace(config, environment=kept)


async def resubmit(cluster: Cluster, job: Job, tasks: IdSet | None = None) -> str:
    """The same script and request, with no staging or build. Returns the new job's id.

    Only its dependency is left out, as the scheduler has forgotten those jobs too.
    """
    launcher = cluster.use(Launcher)
    if tasks is not None and not (tasks and job.array):
        raise LlviewError(f"Job {job.label} has no such tasks")
    if entry := await journal.entry_of(cluster, job):
        config = launcher.absorb(replace(entry.config, commands=entry.text))
        config = replace(config, script="", folder=config.folder and entry.folder)
    else:
        config, doubts = await launcher.recall(job)
        if doubts:
            remedy = f"Use `llview-tui resubmit {job.family}`, which can be told what is missing."
            raise LlviewError(". ".join(doubts.values()), remedy)
    config = config.with_values({"dependency": ""})
    if tasks is not None:
        config = with_tasks(launcher, config, tasks, config.values.get("array", ""))
    plan = await make_plan(cluster, replace(config, stage=(), build=""))
    return await carry_out(
        cluster, replace(plan, folder=entry.folder) if entry else plan, remembered=config
    )
