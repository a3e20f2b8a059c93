"""`acct serve`, `acct add-user` and `acct upload`."""

import asyncio
import importlib.util
import logging
from pathlib import Path

import click

from llview_tui.accounting.books import Location, open_books, own_store
from llview_tui.accounting.server.protocol import Right
from llview_tui.base.errors import LlviewError
from llview_tui.base.paths import make_private_folder
from llview_tui.cli import terminal
from llview_tui.cli.acct.options import FILE, store_options
from llview_tui.cli.acct.upload import upload
from llview_tui.web import credentials
from llview_tui.web.passwords import Hash
from llview_tui.web.users import User, UsersFile, check_name

__all__ = ["add_user", "serve", "upload"]

_users_option = click.option(
    "--users", type=FILE, metavar="FILE", help="Default: the store's name, plus .users"
)


def _users_file(location: Location, path: Path | None) -> UsersFile:
    return UsersFile(path or Path(f"{location.path or own_store()}.users"))


@click.command()
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Any but loopback needs TLS.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8086,
    metavar="N",
    help="Default: 8086. 0 picks a free one.",
)
@click.option("--cert", type=FILE, metavar="FILE", help="For TLS: the certificate chain, in PEM.")
@click.option("--key", type=FILE, metavar="FILE", help="Its key, unless that file holds it.")
@click.option(
    "--templates", "folders", type=FILE, multiple=True, metavar="DIR", help="Offer those there too."
)
@click.option(
    "--time-limit",
    type=click.IntRange(1, 3600),
    default=60,
    metavar="SECONDS",
    help="Of a query. Default: 60.",
)
@_users_option
@store_options
def serve(
    location: Location,
    host: str,
    port: int,
    cert: Path | None,
    key: Path | None,
    folders: tuple[Path, ...],
    time_limit: int,
    users: Path | None,
) -> None:
    """Take uploads, answer queries, and show reports on a web page."""
    if key and not cert:
        raise click.UsageError("--key goes with --cert.")
    if not importlib.util.find_spec("aiohttp"):
        raise LlviewError("The server needs aiohttp", "Install llview-tui with its extra [server].")
    from llview_tui.accounting.server import routes
    from llview_tui.accounting.server.site import Site
    from llview_tui.web import serving, tls
    from llview_tui.web.gate import Gate, log
    from llview_tui.web.limits import Limits
    from llview_tui.web.login import Login

    context = tls.server_context(cert, key) if cert else None
    site, file = Site(location, folders, time_limit), _users_file(location, users)
    with serving.listen(host, port, context is not None) as listener:
        if not (listed := file.read()):
            raise LlviewError(f"{file.path} has no users", "Add one with `acct add-user NAME`.")
        # A server that only reads needs no right to write to its store.
        with open_books(
            location, any(Right.UPLOAD in one.rights for one in listed.values())
        ) as books:
            terminal.warn(books.warnings())
        logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
        log.setLevel(logging.INFO)
        gate = Gate(Login(file, "llview-tui accounting"), Limits(), routes.explain)
        application = routes.Routes(site, gate).application()
        asyncio.run(serving.serve(application, gate, listener, context, _announce))


def _announce(url: str) -> None:
    click.echo(f"Listening on {url}")


@click.command("add-user")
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
