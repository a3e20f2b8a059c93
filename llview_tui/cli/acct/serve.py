"""`acct serve`, `acct add-user` and `acct upload`."""

import asyncio
from pathlib import Path

import click

from llview_tui.accounting.books import Location, open_books, own_store
from llview_tui.accounting.server.protocol import Right
from llview_tui.base.errors import LlviewError
from llview_tui.base.paths import make_private_folder
from llview_tui.cli import serving, terminal
from llview_tui.cli.acct.options import store_options
from llview_tui.cli.acct.upload import upload
from llview_tui.cli.help import Command
from llview_tui.cli.options import FILE
from llview_tui.web import credentials
from llview_tui.web.passwords import Hash
from llview_tui.web.users import User, UsersFile, check_name

__all__ = ["add_user", "serve", "upload"]

_users_option = click.option(
    "--users", type=FILE, metavar="FILE", help="Default: the store's name with .users added."
)


def _users_file(location: Location, path: Path | None) -> UsersFile:
    return UsersFile(path or Path(f"{location.path or own_store()}.users"))


@click.command(cls=Command)
@serving.listening_options(8086)
@click.option(
    "--templates", "folders", type=FILE, multiple=True, metavar="DIR", help="Offer those there too."
)
@click.option(
    "--query-timeout",
    type=click.IntRange(1, 3600),
    default=60,
    metavar="SECONDS",
    help="How long a query may take. Default: 60.",
)
@_users_option
@store_options
def serve(
    location: Location,
    listening: serving.Listening,
    folders: tuple[Path, ...],
    query_timeout: int,
    users: Path | None,
) -> None:
    """Take uploads, answer queries, and show reports on a web page."""
    from llview_tui.accounting.server import routes
    from llview_tui.accounting.server.site import Site
    from llview_tui.web.gate import Gate
    from llview_tui.web.limits import Limits
    from llview_tui.web.login import Login

    context = listening.tls_context()
    site, file = Site(location, folders, query_timeout), _users_file(location, users)
    with listening.listen(context) as listener:
        if not (listed := file.read()):
            raise LlviewError(f"{file.path} has no users", "Add one with `acct add-user NAME`.")
        # A server that only reads needs no right to write to its store.
        with open_books(
            location, any(Right.UPLOAD in one.rights for one in listed.values())
        ) as books:
            terminal.warn(books.warnings())
        gate = Gate(Login(file, "llview-tui accounting"), Limits(), routes.explain)
        application = routes.Routes(site, gate).application()
        asyncio.run(serving.serve(application, gate, listener, context))


@click.command("add-user", cls=Command)
@click.argument("name", required=False)
@click.option("--upload", "uploads", is_flag=True, help="May send records.")
@click.option("--read", is_flag=True, help="May read all records.")
@click.option("--read-own", is_flag=True, help="May read the records of NAME. The default.")
@click.option("--keep-password", is_flag=True, help="Change only the rights.")
@click.option("--remove", is_flag=True, help="Take the user away.")
@click.option("--list", "listing", is_flag=True, help="Show the users and their rights.")
@_users_option
@store_options
def add_user(
    location: Location,
    name: str | None,
    uploads: bool,
    read: bool,
    read_own: bool,
    keep_password: bool,
    remove: bool,
    listing: bool,
    users: Path | None,
) -> None:
    """Add or change a user of the server. The password is asked for, or is standard input."""
    file = _users_file(location, users)
    flags = {Right.UPLOAD: uploads, Right.READ: read, Right.READ_OWN: read_own}
    rights = frozenset(right.value for right, given in flags.items() if given)
    if listing == (name is not None):
        raise click.UsageError("Give either a NAME or --list.")
    if remove + listing + bool(rights or keep_password) > 1:
        raise click.UsageError("--remove and --list take no other change.")
    if name is None:
        for user in file.read().values():
            click.echo(_described(user))
        return
    check_name(name)
    password = None if remove or keep_password else Hash.of(credentials.new_password(name))
    if not (users or location.path):
        make_private_folder(file.path.parent)
    with file.editing() as listed:
        old = listed.pop(name, None)
        if not (password := password or (old.password if old else None)):
            raise LlviewError(f"{file.path} has no user {name}")
        if not remove:
            usual = old.rights if old else frozenset([Right.READ_OWN.value])
            listed[name] = User(name, password, rights or usual)
    done = "Changed" if old else "Added"
    click.echo(f"Removed {name}." if remove else f"{done} {_described(listed[name])}.")


def _described(user: User) -> str:
    return f"{user.name}: {', '.join(sorted(user.rights))}"
