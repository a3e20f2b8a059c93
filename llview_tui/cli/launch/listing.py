"""`configs`."""

import asyncio
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click

from llview_tui.backends.abilities.launch import Launcher
from llview_tui.base import output
from llview_tui.base.errors import LlviewError
from llview_tui.cli import terminal
from llview_tui.cli.help import Command
from llview_tui.cli.options import format_option
from llview_tui.cli.sources import source_options
from llview_tui.cli.targets import one_cluster
from llview_tui.launch import store
from llview_tui.launch.places import available_modules


@click.command(cls=Command)
@click.option("--attributes", is_flag=True, help="Instead, what the cluster lets a job ask for.")
@format_option
@source_options
def configs(attributes: bool, form: str, **options: Any) -> None:
    """List the saved launch configurations."""
    if attributes:
        keys = ("name", "type", "default", "choices", "description")
        _print(keys, asyncio.run(_attributes(options)), form)
        return
    rows = []
    for name in store.saved_names():
        try:
            config = store.load(name)
        except LlviewError as error:
            terminal.warn([str(error)])
            continue
        row = {"name": name, "runs": config.gist(), "folder": config.folder or None}
        rows.append(row | {"file": str(store.saved_file(name))})
    _print(("name", "runs", "folder", "file"), rows, form)


async def _attributes(options: dict[str, Any]) -> list[dict[str, Any]]:
    async with one_cluster(options) as cluster:
        offer = await cluster.use(Launcher).offer()
        modules = await available_modules(cluster)
    terminal.warn(offer.remarks)
    defaults = offer.implied({})
    rows: list[dict[str, Any]] = [
        {
            "name": one.name,
            "type": one.type.name,
            "default": defaults.get(one.name),
            "choices": list(offer.choices(one.name, {})),
            "description": one.description,
        }
        for one in offer.definitions
    ]
    row = {"name": "modules", "type": "words", "default": None, "choices": modules}
    return rows + [row | {"description": "What --module can load"}] * bool(modules)


def _print(keys: Sequence[str], rows: Sequence[Mapping[str, Any]], form: str) -> None:
    if form == "json":
        output.write_json(rows, sys.stdout)
    elif form == "csv":
        output.write_csv(keys, rows, sys.stdout)
    else:
        cells = ([row[key] or "" for key in keys] for row in rows)
        texts = ([" ".join(one) if isinstance(one, list) else one for one in row] for row in cells)
        output.write_table([key.capitalize() for key in keys], texts, (), sys.stdout)
