"""The options by which `submit` and `resubmit` change a configuration."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import click

from llview_tui.cli.options import F, attribute_options, repeated, with_options
from llview_tui.cli.sources import source_options
from llview_tui.launch import store
from llview_tui.model.launch import LaunchConfig

#: The attributes that have a flag of their own.
_FLAGS = {
    "name": ("NAME", "What the job is called."),
    "queue": ("NAME", "Where it waits and runs."),
    "account": ("NAME", "Who is charged."),
    "nodes": ("N", "How many nodes."),
    "tasks": ("N", "How many processes in all."),
    "cpus_per_task": ("N", "CPUs for each task."),
    "memory": ("SIZE", "Such as 4G; `configs --attributes` says of what."),
    "gpus": ("N", "How many GPUs in all."),
    "time_limit": ("TIME", "Such as 90m, 2h or 1-12:00:00."),
    "array": ("TASKS", "Such as 1-100 or 1-100%4."),
}


_CHANGES = (
    *attribute_options(_FLAGS),
    repeated("--set", "values", "NAME=VALUE", "Any that `configs --attributes` lists."),
    repeated("--module", "modules", "NAME", "Load this module."),
    repeated("--env", "environment", "NAME=VALUE", "Set this variable."),
    click.option("--folder", metavar="PATH", help="The working folder, on the cluster."),
    repeated("--stage", "stage", "PATTERN", "Copy these files there first."),
    click.option("--build", metavar="COMMAND", help="Run this there; submit only if it works."),
    repeated("--fetch", "fetch", "PATTERN", "The results that `fetch` brings back."),
    click.option("--save", metavar="NAME", help="Also save the configuration."),
    click.option("--dry-run", is_flag=True, help="Print the script, and change nothing."),
    click.option("--interactive", is_flag=True, help="Run it, or else a shell, in this terminal."),
)


def change_options(command: F) -> F:
    return with_options(command, *_CHANGES, source_options)


class Changes:
    """Takes its own from a command's options, which leaves those of the source."""

    def __init__(self, options: dict[str, Any]) -> None:
        flags = {name: options.pop(name) for name in _FLAGS}
        self.values = options.pop("values") | {n: v for n, v in flags.items() if v is not None}
        self._lists = {name: options.pop(name) for name in ("modules", "stage", "fetch")}
        self._texts = {name: options.pop(name) for name in ("folder", "build")}
        self._environment = options.pop("environment")
        self.save, self.dry_run = options.pop("save"), options.pop("dry_run")
        self.interactive = options.pop("interactive")
        if self.save is not None:
            store.saved_file(self.save)

    def apply(self, config: LaunchConfig, arguments: Sequence[str]) -> LaunchConfig:
        changes: dict[str, Any] = {n: text for n, text in self._texts.items() if text is not None}
        for name, added in self._lists.items():
            changes[name] = tuple(dict.fromkeys((*getattr(config, name), *added)))
        changes["environment"] = {**config.environment, **self._environment}
        changes["arguments"] = tuple(arguments) or config.arguments
        return replace(config, **changes).with_values(self.values)
