"""Finds backends by name, loading only the one that is asked for."""

from collections.abc import Iterator
from importlib import import_module

from llview_tui.backends.base import SchedulerBackend
from llview_tui.base.errors import LlviewError

#: Reading entry points takes longer than a poll, so ours are known without it.
_BUILT_IN = {"slurm": "llview_tui.backends.slurm.backend:SlurmBackend"}


def _targets() -> Iterator[tuple[str, str]]:
    yield from _BUILT_IN.items()
    from importlib.metadata import entry_points

    for entry in entry_points(group="llview_tui.backends"):
        if entry.name not in _BUILT_IN:
            yield entry.name, entry.value


def _load(target: str) -> type[SchedulerBackend]:
    module, _, name = target.partition(":")
    backend: type[SchedulerBackend] = getattr(import_module(module), name)
    return backend


def backend_names() -> list[str]:
    return [name for name, _ in _targets()]


def all_backends() -> Iterator[type[SchedulerBackend]]:
    return (_load(target) for _, target in _targets())


def backend_named(wanted: str) -> type[SchedulerBackend]:
    for name, target in _targets():
        if name == wanted:
            return _load(target)
    raise LlviewError(
        f"There is no backend {wanted!r}", f"Choose from: {', '.join(backend_names())}."
    )
