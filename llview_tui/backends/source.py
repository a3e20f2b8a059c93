"""From the user's choice of a source to a working backend."""

import asyncio
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from llview_tui.backends import registry
from llview_tui.backends.abilities import CHANGING, A
from llview_tui.backends.base import Backend
from llview_tui.backends.commands import Commands
from llview_tui.backends.transports.base import Ask, Host, Transport, ask_nobody
from llview_tui.backends.transports.local import LocalTransport
from llview_tui.base import paths
from llview_tui.base.config import SITE_SCHEMA, Config, ConfigFile, Settings, combine, parse_config
from llview_tui.base.errors import ConfigError, NoSchedulerError, NotOfferedError
from llview_tui.model import hostlist

#: The backend for a machine with no batch system. It is never detected.
DIRECT = "direct"
#: A simulation can be asked as often as is pleasant to watch.
_DEMO_SETTINGS: Settings = {
    "polling": {"mine_seconds": 3, "cluster_seconds": 3},
    "notices": {"bell": False, "command": ""},
}


@dataclass(frozen=True)
class DemoSize:
    nodes: int = 192
    #: None gives a full machine and a queue to match.
    jobs: int | None = None


@dataclass(frozen=True)
class Source:
    """Where a cluster's state comes from. With no field set, it is this host's batch system."""

    #: The name of the profile in config.toml, which then stands for the cluster's own name.
    name: str | None = None
    ssh: str | None = None
    ssh_config: Path | None = None
    ssh_client: str = "auto"
    backend: str | None = None
    inputs: tuple[Path, ...] = ()
    #: An LML file or a folder of them, on the SSH host if there is one. "-" is standard input.
    lml: str | None = None
    #: In such a folder, the time to show instead of the latest.
    at: float | None = None
    #: Standard input, if it had to be read before the terminal could take its place.
    piped: bytes | None = field(default=None, repr=False)
    demo: DemoSize | None = None
    #: The user's file, its profile and the flags, weakest first. The site's go before them.
    settings: tuple[Settings, ...] = field(default=(), compare=False)

    @property
    def label(self) -> str:
        """What to call it until the cluster has told its name."""
        return self.name or self.ssh or ("demo" if self.demo else "")

    def this_host(self) -> "Source":
        """The user's file and the flags hold there; of the profile between them, only limits.

        Another host's limits do not, but whoever made its profile read-only counts on that.
        """
        limits = combine(*self.settings).limits
        kept = {"read_only": limits.read_only} if self.ssh else asdict(limits)
        return Source(settings=(*self.settings[:1], *self.settings[1:][-1:], {"limits": kept}))


@dataclass(frozen=True)
class Cluster:
    """An opened source."""

    backend: Backend
    config: Config
    #: The site's configuration file, if it has one.
    site_config: str | None = None
    warnings: tuple[str, ...] = ()
    source: Source = Source()
    transport: Transport = field(default_factory=LocalTransport)

    @property
    def abilities(self) -> frozenset[str]:
        """The names of those that may be used, and of the actions that may be taken."""
        offered = frozenset(self.backend.abilities)
        if self.config.limits.read_only:
            return offered - CHANGING
        return offered | self.backend.actions | self.backend.terminals

    def use(self, ability: type[A]) -> A:
        """The one way to an ability, so that read-only mode cannot be forgotten."""
        self.allow(ability)
        return self.backend.use(ability)

    def allow(self, ability: type[A]) -> None:
        """For work of that kind that needs no backend."""
        if ability.name in CHANGING and self.config.limits.read_only:
            where = f" on {self.source.name}" if self.source.name else ""
            raise NotOfferedError(
                f"Read-only mode does not {ability.purpose}{where}",
                "It is set by --read-only, or by read_only under [limits], perhaps the site's.",
            )

    async def name(self) -> str:
        return self.source.name or (await self.backend.machine()).name


class Account(NamedTuple):
    """The host of a source, and the settings that hold there. It needs no batch system."""

    transport: Transport
    host: Host
    config: Config
    site_config: str | None
    warnings: tuple[str, ...]


class Connection:
    """A source and its transport, which outlives failed attempts to open the source."""

    def __init__(self, source: Source, ask: Ask = ask_nobody) -> None:
        self.source = source
        self.transport: Transport | None = None
        self._ask = ask
        self._cluster: Cluster | None = None
        self._opening = asyncio.Lock()

    async def open(self) -> Cluster:
        async with self._opening:
            self._cluster = self._cluster or await self._open()
            return self._cluster

    async def account(self) -> Account:
        async with self._opening:
            return await self._account()

    async def _open(self) -> Cluster:
        source = self.source
        if source.demo or source.inputs:
            return self._open_offline(await (await self._transport()).host())
        transport, host, config, site_config, warnings = await self._account()
        backend = await self._open_backend(Commands(transport, host, config), config)
        return Cluster(backend, config, site_config, warnings, source, transport)

    async def _transport(self) -> Transport:
        self.transport = self.transport or await self._choose_transport()
        return self.transport

    async def _account(self) -> Account:
        transport = await self._transport()
        host = await transport.host()
        path = host.env.get(paths.SITE_CONFIG_VARIABLE) or paths.SITE_CONFIG
        site = await _read_site_config(transport, path)
        config = _checked(combine(site.settings if site else {}, *self.source.settings))
        return Account(
            transport, host, config, path if site else None, site.warnings if site else ()
        )

    def allow_login(self) -> None:
        if self.transport:
            self.transport.allow_login()

    async def close(self) -> None:
        if self.transport:
            await self.transport.close()

    async def _choose_transport(self) -> Transport:
        source = self.source
        if source.ssh is None:
            return LocalTransport()
        from llview_tui.backends.transports.choose import open_ssh

        return await open_ssh(
            source.ssh, config_file=source.ssh_config, ask=self._ask, client=source.ssh_client
        )

    def _open_offline(self, host: Host) -> Cluster:
        source = self.source
        if source.demo:
            from llview_tui.backends.demo.backend import DemoBackend

            config = combine(*source.settings, _DEMO_SETTINGS)
            config = replace(config, limits=replace(config.limits, min_interval_seconds=0))
            demo = DemoBackend(source.demo.nodes, source.demo.jobs)
            return Cluster(demo, _checked(config), source=source)
        from llview_tui.backends.saved import SavedBackend

        names = [source.backend] if source.backend else _batch_systems()
        readers = list(map(registry.backend_named, names))
        backend = SavedBackend(source.inputs, readers, host.user)
        return Cluster(backend, _checked(combine(*source.settings)), source=source)

    async def _open_backend(self, commands: Commands, config: Config) -> Backend:
        source = self.source
        if source.lml is None and not config.published.in_use:
            return await self._find_scheduler(commands)
        from llview_tui.backends.lml.backend import LmlBackend
        from llview_tui.backends.lml.files import Files, LocalFiles, RemoteFiles
        from llview_tui.backends.lml.follower import Follower
        from llview_tui.backends.lml.published import PublishedBackend

        files: Files = LocalFiles(source.piped)
        if source.ssh:
            files = RemoteFiles(commands.transport, source.ssh, config.polling.timeout_seconds)
        if source.lml is not None:
            return LmlBackend(Follower(files, source.lml), commands.host.user, source.at)
        scheduler = await self._find_scheduler(commands)
        return PublishedBackend(scheduler, Follower(files, config.published.file))

    async def _find_scheduler(self, commands: Commands) -> Backend:
        if self.source.backend:
            return registry.backend_named(self.source.backend)(commands)
        for backend in registry.all_backends(commands.host.env):
            if await backend.detect(commands):
                return backend(commands)
        for program, path in commands.paths.items():
            if not await commands.which(program):
                raise ConfigError(
                    f"{path} cannot be run on {commands.host.name}",
                    f"Correct {program} under [commands] in config.toml.",
                )
        raise NoSchedulerError(
            f"No batch system was found on {commands.host.name} "
            f"(looked for {', '.join(_batch_systems())})",
            f"Load its module, use --ssh HOST, --backend {DIRECT} or --lml FILE, or try --demo.",
        )


def _batch_systems() -> list[str]:
    return [name for name in registry.backend_names() if name != DIRECT]


async def _read_site_config(transport: Transport, path: str) -> ConfigFile | None:
    try:
        data = await transport.read_file(path)
    except OSError as error:
        # It may hold limits, so going on without it could break the site's rules.
        raise ConfigError(
            f"Cannot read the site's configuration {path}: {error.strerror or error}",
            "Tell the cluster's administrators.",
        ) from None
    return None if data is None else parse_config(data, path, SITE_SCHEMA)


def _checked(config: Config) -> Config:
    for rack, hosts in config.racks.items():
        try:
            hostlist.expand(hosts)
        except ValueError as error:
            raise ConfigError(f"racks.{rack} in config.toml: {error}") from None
    return config
