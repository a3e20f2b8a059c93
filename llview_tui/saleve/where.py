"""The words for where a task runs."""

from collections.abc import Mapping
from dataclasses import replace

from llview_tui.model.tasks import Task
from llview_tui.saleve.rounds import CORES, Spec

_ON_CORES = "cores of "


def where_of(spec: Spec) -> str:
    return _ON_CORES + spec.site if spec.runner == CORES else spec.site


def is_on_cores(task: Task) -> bool:
    return task.where.startswith(_ON_CORES)


def with_profile_name(task: Task, names: Mapping[str, str]) -> Task:
    """A task records the scheduler's name for its cluster. By that, `names` has a profile's."""
    return replace(task, where=names[task.where]) if task.where in names else task
