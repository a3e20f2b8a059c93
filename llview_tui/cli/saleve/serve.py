"""`saleve serve` and `saleve add-user`."""

import asyncio
import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from llview_tui.base.config import combine, read_user_config
from llview_tui.base.errors import LlviewError, NotOfferedError
from llview_tui.base.paths import make_private_folder, state_folder
from llview_tui.cli import serving
from llview_tui.cli.help import Command
from llview_tui.cli.options import FILE
from llview_tui.cli.saleve.options import local_option, source_of, take_wishes, wish_options
from llview_tui.saleve import protocol
from llview_tui.web import credentials
from llview_tui.web.passwords import Hash
from llview_tui.web.users import User, UsersFile, check_name

#: For a large upload on a slow line.
_TRANSFER_SECONDS = 3600

_state_option = click.option(
    "--state", type=FILE, metavar="DIR", help="Default: saleve-server in the state folder."
)


def _state(given: Path | None) -> Path:
    return (given or state_folder() / "saleve-server").absolute()


def _users(state: Path) -> UsersFile:
    return UsersFile(state / "users.json")


@contextlib.contextmanager
def _alone_in(state: Path) -> Iterator[None]:
    with (state / "lock").open("ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise LlviewError(f"Another server uses {state}") from None
        yield


@click.command(cls=Command)
@serving.listening_options(protocol.PORT)
@_state_option
@click.option("--config", type=FILE, metavar="FILE", help="Default: server.toml in that folder.")
@wish_options
@local_option
def serve(
    listening: serving.Listening, state: Path | None, config: Path | None, **options: Any
) -> None:
    """Run tasks for others. Whoever has a password can run any code as this account."""
    wishes, source, state = take_wishes(options), source_of(options), _state(state)
    if combine(*source.settings).limits.read_only:
        raise NotOfferedError("Read-only mode runs no Saleve server")
    if source.demo or source.inputs or source.lml:
        raise click.UsageError("A server needs a real cluster, or --local.")
    context = listening.tls_context()
    from llview_tui.saleve.server import routes
    from llview_tui.saleve.server.places import Places
    from llview_tui.saleve.server.service import Service
    from llview_tui.saleve.server.settings import read_settings
    from llview_tui.saleve.server.store import Store
    from llview_tui.web.gate import Gate
    from llview_tui.web.limits import Limits
    from llview_tui.web.login import Login

    credentials.drop_password(protocol.VARIABLES)
    settings = read_settings(config or state / "server.toml", required=config is not None)
    places = Places(settings, state, source, wishes, read_user_config().settings)
    if not _users(state).read():
        raise LlviewError(f"{state} has no users", "Add one with `saleve add-user NAME`.")
    limits = Limits(
        body_bytes=settings.upload_bytes,
        if_larger="upload_limit in the server's settings raises that.",
        transfer_seconds=_TRANSFER_SECONDS,
    )
    gate = Gate(Login(_users(state), "Saleve"), limits, routes.explain)
    with (
        _alone_in(state),
        listening.listen(context) as listener,
        contextlib.closing(Store(state / "tasks.sqlite")) as store,
    ):
        service = Service(store, places, settings, state)

        async def run() -> None:
            async with service.running():
                application = routes.Routes(service, gate).application()
                await serving.serve(application, gate, listener, context)

        asyncio.run(run())


@click.command("add-user", cls=Command)
@click.argument("name", required=False)
@click.option("--remove", is_flag=True, help="Take the user away. Their tasks stay.")
@click.option("--list", "listing", is_flag=True, help="Show the users.")
@_state_option
def add_user(name: str | None, remove: bool, listing: bool, state: Path | None) -> None:
    """Add a user, who can then run any code as the server's account.

    The password is asked for, or is standard input. For a user who exists, it is changed.
    """
    file = _users(_state(state))
    if listing == (name is not None) or (listing and remove):
        raise click.UsageError("Give either a NAME or --list.")
    if name is None:
        click.echo("".join(f"{one}\n" for one in file.read()), nl=False)
        return
    check_name(name)
    password = None if remove else Hash.of(credentials.new_password(name))
    make_private_folder(file.path.parent)
    with file.editing() as users:
        old = users.pop(name, None)
        if password:
            users[name] = User(name, password, frozenset())
        elif not old:
            raise LlviewError(f"{file.path} has no user {name}")
    click.echo(f"{'Removed' if remove else 'Changed' if old else 'Added'} {name}.")
