"""What other programs may rely on, a line for each thing.

`python -m tests.public.surface` adds what is new to promised.txt. No line may ever leave it.
"""

import dataclasses
import inspect
import io
import re
from pathlib import Path
from unittest import mock

import click
from aiohttp import web

from llview_tui import api, saleve
from llview_tui.accounting.options import Options
from llview_tui.accounting.parsers import Log, Parser
from llview_tui.accounting.policies import Context, Policy
from llview_tui.accounting.properties import Catalog
from llview_tui.accounting.records import Record
from llview_tui.accounting.server import routes as acct_routes
from llview_tui.accounting.store.batch import Batch
from llview_tui.base.config import SCHEMA
from llview_tui.cli.main import cli
from llview_tui.debugger.sheet import Sheet
from llview_tui.model.values import Value, Values
from llview_tui.saleve.server import routes as saleve_routes
from llview_tui.saleve.server import settings
from llview_tui.widgets.embed import JobTableWidget, NodeMapWidget
from tests.public import accounting
from tests.public.json_keys import json_keys
from tests.public.variables import variables
from tests.support.needs import ROOT

PROMISED = Path(__file__).with_name("promised.txt")
#: By the names that the manual gives them.
CLASSES = {
    **{name: getattr(api, name) for name in ("Cluster", "DebugSession", "Snapshot", "Job")},
    **{one.__name__: one for one in (Value, Values, Sheet, JobTableWidget, NodeMapWidget)},
    "Span": saleve.Span,
}
#: What a plug-in for accounting defines or calls.
PLUGGED = {
    Parser: ("recognises", "parse"),
    Log: ("each", "lines", "reject", "skip"),
    Options: ("get", "finish"),
    Policy: ("__init__", "prepare"),
    Catalog: ("parse",),
    Batch: ("charge",),
}


def commands(command=cli, name="llview-tui"):
    """The options that choose a source are listed once, and as "SOURCE" where they recur."""
    words = {word for one in command.params if isinstance(one, click.Option) for word in one.opts}
    shared = {word for one in cli.get_command(None, "doctor").params for word in one.opts}
    if shared <= words and command is not cli:
        words = words - shared | {"SOURCE"}
    for option in command.params:
        if isinstance(option.type, click.Choice) and (
            command is cli or not shared.intersection(option.opts)
        ):
            words |= {f"{option.opts[0]}={choice}" for choice in option.type.choices}
    yield f"command {name}"
    yield from (f"command {name} {word}" for word in words)
    for inner in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, inner), f"{name} {inner}")


def settings_in(table, name):
    for key, rule in table.items():
        if isinstance(rule, dict):
            yield from settings_in(rule, f"{name}{key}.")
        else:
            yield f"setting {name}{key}"


def served():
    gate = mock.Mock(application=web.Application)
    for name, module in (("acct", acct_routes), ("saleve", saleve_routes)):
        for route in module.Routes(mock.Mock(), gate).application().router.routes():
            if route.method != "HEAD":
                yield f"route {name} {route.method} {route.resource.canonical}"


def parameters(name, function):
    """One that can be given by position is promised with that position."""
    yield f"python {name}"
    for at, one in enumerate(inspect.signature(function).parameters.values()):
        place = "" if one.kind in (one.KEYWORD_ONLY, one.VAR_KEYWORD) else f"{at}:"
        default = "" if one.default is one.empty else f"={one.default!r}"
        if one.name != "self":
            yield f"python {name}({place}{one.name}{default})"


def methods_named(name):
    """Those in the table that the class heads, or else in the row that gives it."""
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("api.md", "saleve/python.md"))
    table = re.search(rf"(?m)^\| `{name}` \| \|\n(?:\|.*\n)+", manual)
    found = table or re.search(rf"(?m)^\| `{name}` \|.*|Gets a `{name}`.*", manual)
    return set(re.findall(r"`(?:await )?(\w+)\(", found[0]))


def python():
    """A method is public if the manual names it for its class. test_api.py holds the attributes."""
    yield from (f"python api.{name}" for name in api.__all__)
    yield from (f"python saleve.{name}" for name in saleve.__all__)
    yield from (f"python Result.{one.name}" for one in dataclasses.fields(saleve.Result))
    yield from parameters("api.connect", api.connect)
    yield from parameters("saleve.run", saleve.run)
    for name, kind in CLASSES.items():
        for method in methods_named(name):
            yield from parameters(f"{name}.{method}", getattr(kind, method))


def plug_in_classes():
    for kind, methods in PLUGGED.items():
        for method in methods:
            yield from parameters(f"{kind.__name__}.{method}", getattr(kind, method))
    log = Log("", io.BytesIO().read)
    yield from (f"python Log.{name}" for name in {"options", "zone", "unfinished"} & {*vars(log)})
    yield from (f"python Parser.{name}" for name in Parser.__annotations__)
    yield from (f"python Context.{name}" for name in Context._fields)
    # Only the id is given by position, so that a field can be added among its like.
    yield from (f"python Record.{name}" for name in Record._fields)


def current():
    return {
        *(*commands(), *json_keys(), *served(), *variables(), *python()),
        *(*settings_in(SCHEMA, "config.toml "), *settings_in(settings.SCHEMA, "server.toml ")),
        *(*accounting.settings(), *accounting.plug_ins(), *plug_in_classes()),
    }


def promised():
    return set(PROMISED.read_text().splitlines())


if __name__ == "__main__":
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(promised() | current())))
