"""`doctor`: what was found, what works and what it costs."""

import asyncio
import os
import platform
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar

import click

from llview_tui import __version__
from llview_tui.backends.abilities.history import History
from llview_tui.backends.base import SchedulerBackend
from llview_tui.backends.source import Cluster, Connection, Source
from llview_tui.base import paths
from llview_tui.base.config import read_user_config
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import plural, visible
from llview_tui.cli import terminal
from llview_tui.cli.help import Command
from llview_tui.cli.sources import choose_sources, source_options
from llview_tui.model import hostlist
from llview_tui.model.elements import Machine
from llview_tui.monitor.history.keeper import Keeper, database
from llview_tui.monitor.history.store import Store
from llview_tui.monitor.schedule import Schedule, Scope

T = TypeVar("T")


class Report:
    def __init__(self) -> None:
        self.failures = 0

    def say(self, topic: str, text: object, verdict: str = "ok") -> None:
        self.failures += verdict == "FAIL"
        click.echo(f"{verdict:5} {topic:12} {visible(str(text))}")

    async def check(self, topic: str, work: Awaitable[T], describe: Callable[[T], str]) -> T | None:
        began = time.monotonic()
        try:
            result = await work
        except LlviewError as error:
            self.say(topic, error, "FAIL")
            return None
        self.say(topic, f"{describe(result)} ({time.monotonic() - began:.2f} s)")
        return result


@click.command(cls=Command)
@source_options
def doctor(**options: Any) -> None:
    """Say what was found, what works and what it costs."""
    report = Report()
    report.say("version", f"llview-tui {__version__} on Python {platform.python_version()}")
    user = read_user_config()
    sources = choose_sources(user, **options)
    absent = "" if paths.config_file().exists() else " (absent, so the defaults apply)"
    report.say("config", f"{paths.config_file()}{absent}")
    for warning in user.warnings:
        report.say("config", warning, "warn")
    _check_state_folder(report)
    names = ("TERM", "COLORTERM", "NO_COLOR", "LANG")
    report.say("terminal", " ".join(f"{n}={os.environ[n]}" for n in names if n in os.environ))
    for source in sources:
        asyncio.run(_check_source(report, source))
    if report.failures:
        raise LlviewError(
            f"{plural(report.failures, 'check')} failed", "See the lines marked FAIL."
        )


def _check_state_folder(report: Report) -> None:
    folder = paths.state_folder()
    probe = folder / f"doctor-{os.getpid()}"
    try:
        paths.make_private_folder(folder)
        paths.replace_file(probe, b"written")
        probe.unlink()
    except OSError as error:
        report.say("state", f"{folder}: {error}. Choices will not be remembered.", "warn")
    else:
        report.say("state", folder)


async def _check_source(report: Report, source: Source) -> None:
    connection = Connection(source, terminal.ask)

    def describe(cluster: Cluster) -> str:
        how = connection.transport.description if connection.transport else ""
        return f"{source.ssh or 'this host'} as {cluster.backend.user}, {how}"

    try:
        if cluster := await report.check("connection", connection.open(), describe):
            await _check_cluster(report, cluster)
    finally:
        await connection.close()


async def _check_cluster(report: Report, cluster: Cluster) -> None:
    from llview_tui.backends.lml.backend import LmlBackend
    from llview_tui.backends.lml.published import PublishedBackend

    backend = cluster.backend
    scheduler = backend.scheduler if isinstance(backend, PublishedBackend) else backend
    if isinstance(scheduler, SchedulerBackend):
        report.say("site config", cluster.site_config or "none")
        for program in scheduler.programs:
            path = await scheduler.commands.which(program)
            report.say(program, path or "not found", "ok" if path else "FAIL")
        for program, purpose in scheduler.further_programs.items():
            path = await scheduler.commands.which(program)
            report.say(program, path or f"not found; it is for {purpose}", "ok" if path else "warn")
        if "debug" in cluster.abilities:
            path = await scheduler.commands.which("gdb")
            report.say("gdb", path or "not found here; the debugger needs it on the nodes")
        known = {*scheduler.programs, *scheduler.further_programs, "gdb", "python3", "mpirun"}
        for program in sorted(cluster.config.commands.keys() - known):
            report.say("commands", f"{program} is not a command that is run here", "warn")
    for warning in cluster.warnings:
        report.say("site config", warning, "warn")
    machine = await report.check("cluster", backend.machine(), _described)
    if machine is None:
        return
    if machine.hides_jobs:
        report.say("privacy", "Other users' jobs are hidden; their cores show as in use.", "warn")
    if cluster.config.limits.read_only:
        report.say("read-only", "No job can be launched or controlled.", "warn")
    if "history" in cluster.abilities:
        await _check_history(report, cluster)
    began = time.monotonic()
    jobs = await report.check("jobs", backend.jobs(), lambda got: plural(len(got.items), "row"))
    took = time.monotonic() - began
    if jobs and isinstance(backend, PublishedBackend):
        working = f"{backend.follower.label} has all but my own jobs"
        report.say("published", jobs.problem or working, "FAIL" if jobs.problem else "ok")
    for remark in backend.remarks():
        report.say("file", remark, "warn")
    nodes = await report.check("nodes", backend.nodes(), lambda got: plural(len(got.items), "node"))
    if nodes:
        _check_racks(report, cluster.config.racks, {node.name for node in nodes.items})
    await report.check("queues", backend.queues(), lambda got: plural(len(got.items), "queue"))
    if jobs and backend.live and not isinstance(backend, LmlBackend):
        own = sum(job.user == backend.user for job in jobs.items)
        report.say("polling", _polling(Schedule(cluster.config, 0), took, own))


def _described(machine: Machine) -> str:
    """Grid Engine's version starts with the product's name, which tells its forks apart."""
    system, version = machine.system, machine.version or ""
    product = version if version.lower().startswith(system) else f"{system} {version}"
    return f"{machine.name}, {product.strip()}"


async def _check_history(report: Report, cluster: Cluster) -> None:
    await Keeper(cluster).with_store(Store.asked)
    store = database()
    report.say("history", store.problem or store.path, "warn" if store.problem else "ok")
    if not await cluster.use(History).available():
        report.say("accounting", "There is none: the history has only jobs that were seen.", "warn")


def _check_racks(report: Report, racks: Mapping[str, str], nodes: set[str]) -> None:
    placed: set[str] = set()
    for rack, hosts in racks.items():
        names = hostlist.expand(hosts)
        if absent := [name for name in names if name not in nodes]:
            report.say("racks", f"{rack}: there is no {hostlist.fold(absent)}", "warn")
        if twice := [name for name in names if name in placed]:
            report.say("racks", f"{rack}: an earlier rack has {hostlist.fold(twice)}", "warn")
        placed.update(names)


def _polling(schedule: Schedule, took: float, own_jobs: int) -> str:
    if schedule.paused:
        return "off; r refreshes"
    schedule.succeeded(Scope.CLUSTER, 0, took, changed=True)
    schedule.own_jobs_seen(own_jobs, changed=True)
    mine, cluster = (schedule.interval(scope, 0) for scope in (Scope.MINE, Scope.CLUSTER))
    if schedule.minimum:
        return f"everything every {cluster:.0f} s; the limit is one call in {schedule.minimum:g} s"
    calls = 60 / min(mine, cluster) + 60 / cluster
    return (
        f"my jobs every {mine:.0f} s, everything every {cluster:.0f} s: {calls:.0f} calls a minute"
    )
