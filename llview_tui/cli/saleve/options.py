"""The options that say where tasks are, and how new ones run."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import click

from llview_tui.backends.source import Connection, Source
from llview_tui.base.config import combine
from llview_tui.base.errors import LlviewError
from llview_tui.cli import terminal
from llview_tui.cli.options import F, attribute_options, repeated, with_options
from llview_tui.cli.remote import client_of, server_options
from llview_tui.cli.sources import names_a_source, source_options
from llview_tui.cli.targets import connections, sources_of
from llview_tui.model.tasks import Task
from llview_tui.saleve import protocol
from llview_tui.saleve.places.base import Place
from llview_tui.saleve.places.home import home_of
from llview_tui.saleve.rounds import CLUSTER, CORES, RESOURCES, Wishes
from llview_tui.saleve.where import is_on_cores, with_profile_name
from llview_tui.web.credentials import drop_password

if TYPE_CHECKING:
    from llview_tui.web.client import Client

T = TypeVar("T")

_RESOURCES = {
    "queue": ("NAME", "Where the jobs wait and run."),
    "account": ("NAME", "Who is charged."),
    "cpus_per_task": ("N", "CPUs for one instance."),
    "memory": ("SIZE", "For one instance, such as 4G."),
    "gpus": ("N", "GPUs for one instance."),
    "time_limit": ("TIME", "The most that one instance takes, such as 30s or 2h."),
}
NUMBER = click.IntRange(0, 10**15)
_COUNT = click.IntRange(1, 100_000)


def local_option(command: F) -> F:
    option = click.option("--local", is_flag=True, help="This host's cores, not a batch system.")
    return option(source_options(command))


def place_options(command: F) -> F:
    return server_options(local_option(command), "That of a `saleve serve`.")


def wish_options(command: F) -> F:
    return with_options(
        command,
        click.option("--processes", "-j", type=_COUNT, metavar="N", help="How many run at once."),
        click.option("--pack", type=_COUNT, metavar="N", help="Instances in one array task."),
        *attribute_options(_RESOURCES),
        repeated("--set", "values", "NAME=VALUE", "Another launch attribute."),
        repeated("--module", "modules", "NAME", "Load this module."),
    )


def take_wishes(options: dict[str, Any]) -> Wishes:
    """Takes those of `wish_options` away."""
    values = options.pop("values")
    for name in values.keys() - set(RESOURCES):
        raise click.BadParameter(f"{name!r} is none of {', '.join(RESOURCES)}", param_hint="--set")
    values |= {name: text for name in _RESOURCES if (text := options.pop(name))}
    modules = options.pop("modules")
    if options["local"] and (values or modules):
        # So that a cluster's command line can be tried here as it is.
        names = [*values, *["module"] * bool(modules)]
        terminal.warn(f"{name} does not apply to this host's cores." for name in names)
        values, modules = {}, ()
    runner = CORES if options["local"] else CLUSTER if values or modules else ""
    processes, pack = options.pop("processes") or 0, options.pop("pack") or 0
    return Wishes(runner=runner, processes=processes, pack=pack, values=values, modules=modules)


def source_of(options: dict[str, Any]) -> Source:
    """`options` are those of `local_option`."""
    rest = {name: value for name, value in options.items() if name != "local"}
    if options["local"] and names_a_source(options):
        raise click.UsageError("--local goes with no other source.")
    source, *others = sources_of(rest)
    if others:
        raise click.UsageError("This command works on one cluster at a time.")
    return source.this_host() if options["local"] else source


class Where:
    """What `place_options` have named."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.url, ca_file = options.pop("url"), options.pop("ca_file")
        account = options.pop("server_account")
        if self.url is not None and (options["local"] or names_a_source(options)):
            raise click.UsageError("--url goes with no other source.")
        self.source = source_of(options)
        client = client_of(self.url, protocol.VARIABLES, ca_file, account)
        self._server = self._log_in(client) if client else None
        self._connection: Connection | None = None
        #: The options with which to come back to the same place.
        self.again = _again(
            {**options, "url": self.url, "ca_file": ca_file, "server_account": account}
        )

    def _log_in(self, client: "Client") -> Place:
        from llview_tui.saleve.places.server import ServerPlace

        client.log_in()
        return ServerPlace(client, combine(*self.source.settings).limits.read_only)

    @contextlib.asynccontextmanager
    async def opened(self, wishes: Wishes | None = None) -> AsyncIterator[Place]:
        drop_password(protocol.VARIABLES)
        if self._server:
            yield self._server
        elif self.source.demo:
            from llview_tui.saleve.places.demo import DemoPlace

            yield DemoPlace()
        else:
            async with connections([replace(self.source, lml=None)]) as (connection,):
                terminal.warn((await connection.account()).warnings)
                self._connection = connection
                yield await home_of(connection, wishes)

    async def as_shown(self, tasks: Sequence[Task], surely: bool = False) -> Sequence[Task]:
        """With the profile's name for their cluster.

        While the scheduler is down they keep the recorded name, or with `surely` this raises.
        """
        name, connection = self.source.name, self._connection
        if not (name and connection) or all(map(is_on_cores, tasks)):
            return tasks
        try:
            recorded = (await (await connection.open()).backend.machine()).name
        except LlviewError as error:
            if not surely:
                return tasks
            cause = f"It cannot be told which tasks are on {name}: {error.cause}"
            raise LlviewError(cause, "Give the tasks' ids instead of a filter.") from None
        return [with_profile_name(task, {recorded: name}) for task in tasks]

    def run(self, work: Callable[[Place], Coroutine[Any, Any, T]]) -> T:
        async def on_place() -> T:
            async with self.opened() as place:
                return await work(place)

        return asyncio.run(on_place())


def _again(options: dict[str, Any]) -> list[str]:
    words = ["--local"] * options["local"]
    for name, flag in (("ssh", "--ssh"), ("clusters", "--cluster")):
        words += [word for value in options[name] for word in (flag, value)]
    for name in ("ssh_config", "ssh_client", "backend", "url", "ca_file", "server_account"):
        words += [f"--{name.replace('_', '-')}", str(options[name])] if options[name] else []
    return words
