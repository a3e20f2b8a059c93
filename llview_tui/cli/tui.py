"""Starts the interface."""

import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from llview_tui.base.config import read_user_config
from llview_tui.base.pacing import tune_interpreter
from llview_tui.base.piecemeal import free_in_background
from llview_tui.cli.sources import choose_sources
from llview_tui.monitor.background import BackgroundMonitor, stop_all
from llview_tui.screens.lifetime import run_to_the_end, starting
from llview_tui.screens.loading import import_textual


def _take_standard_input() -> bytes:
    """Reads the document, and puts the keyboard where the pipe was."""
    from llview_tui.backends.lml.files import read_standard_input

    piped = read_standard_input()
    # Not /dev/tty, which some systems cannot poll. A terminal is open for reading as well.
    os.dup2(sys.stdout.fileno(), sys.stdin.fileno())
    return piped


def run_interface(
    me: bool,
    all_users: bool,
    no_poll: bool,
    plain: bool,
    theme: str | None,
    db: Path | None,
    **options: Any,
) -> None:
    user = read_user_config()
    source, *others = choose_sources(user, {"enabled": False} if no_poll else {}, **options)
    if db and source.lml:
        raise click.UsageError("--db goes with a cluster or with none, not with an LML file.")
    if source.lml == "-" and sys.stdout.isatty():
        source = replace(source, piped=_take_standard_input())
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.UsageError("The interface needs a terminal. In a script, use: llview-tui jobs")
    tune_interpreter()
    free_in_background()
    monitors = [BackgroundMonitor(one) for one in (source, *others)]
    with starting(partial(stop_all, monitors)):
        # Imported only now, while the scheduler is already answering.
        import_textual()
        from llview_tui.app import LlviewApp
        from llview_tui.screens.base_app import appearance_for

        look = appearance_for(source, plain, theme)
        app = LlviewApp(monitors, look, me, user.warnings, all_users, db)
    run_to_the_end(app, app.session.stop)
    sys.exit(app.return_code)
