"""Files to the cluster before a job, and its results back."""

import os
from collections.abc import Sequence
from pathlib import Path

from llview_tui.backends.transports.base import Transport
from llview_tui.backends.transports.files import LocalFiles
from llview_tui.base.text import visible
from llview_tui.launch.copying import Copy, Fetch, Progress, Transferred
from llview_tui.launch.selection import (
    Selection,
    TransferError,
)

__all__ = ["Transferred", "fetch", "stage"]


async def stage(
    transport: Transport, base: Path, patterns: Sequence[str], folder: str, progress: Progress
) -> Transferred:
    """Copy files, folders and globs to a folder on the cluster, which is created."""
    _check_folder(folder)
    here = LocalFiles()
    async with transport.files() as there:
        avoid = await here.real_path(folder) if isinstance(there, LocalFiles) else None
        selection = Selection(here, str(base.absolute()), str(Path.home()), avoid)
        await selection.add(patterns)
        if selection.unmatched:
            names = ", ".join(f"'{visible(pattern)}'" for pattern in selection.unmatched)
            raise TransferError(f"Nothing matches {names} in {visible(str(base))}")
        return await Copy(here, there, folder, progress).run(selection.items)


async def fetch(
    transport: Transport, folder: str, patterns: Sequence[str], base: Path, progress: Progress
) -> Transferred:
    """Copy files, folders and globs from a folder on the cluster to `base`, and nowhere else."""
    _check_folder(folder)
    home = (await transport.host()).env.get("HOME") or folder
    target = os.path.realpath(base)
    async with transport.files() as there:
        selection = Selection(
            there, folder, home, target if isinstance(there, LocalFiles) else None
        )
        await selection.add(patterns)
        done = Transferred()
        if selection.items:
            done = await Fetch(there, LocalFiles(), target, progress).run(selection.items)
    done.unmatched = selection.unmatched
    return done


def _check_folder(folder: str) -> None:
    if not folder.startswith("/") or "\0" in folder:
        raise TransferError(f"'{visible(folder)}' is not an absolute path on the cluster")
