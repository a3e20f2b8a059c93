"""Starts the interface."""

import locale
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from llview_tui.base.config import combine, read_user_config
from llview_tui.base.pacing import tune_interpreter
from llview_tui.cli.sources import choose_sources
from llview_tui.monitor.background import BackgroundMonitor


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
    monitors = [BackgroundMonitor(one) for one in (source, *others)]
    if not os.environ.get("NO_COLOR"):
        os.environ.pop("NO_COLOR", None)  # Empty means unset, but not to Textual.
    # Imported only now, while the scheduler is already answering.
    from llview_tui.app import LlviewApp

    look = combine(*source.settings).ui
    plain = plain or look.ascii or locale.getencoding().lower() not in ("utf-8", "utf8")
    look = replace(look, ascii=plain, theme=theme or look.theme)
    app = LlviewApp(monitors, look, me, user.warnings, all_users, db)

    def hang_up(number: int, frame: object) -> None:
        """The terminal may be gone, so nothing more is drawn. Commands under way are ended."""
        app.session.stop()
        os._exit(128 + number)

    signal.signal(signal.SIGHUP, hang_up)
    signal.signal(signal.SIGTERM, lambda number, frame: app.call_later(app.exit))
    try:
        app.run()
    finally:
        app.session.stop()
    sys.exit(app.return_code)
