"""Talking to the user from a command: warnings, and the questions of a login."""

import getpass
import signal
import sys
from collections.abc import Iterable

import click

from llview_tui.backends.transports.base import Question
from llview_tui.base.text import visible


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {visible(warning)}", err=True)


def _can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def must_confirm(waived: bool) -> bool:
    """Whether to ask before a change. Where nobody could answer, the call is refused at once."""
    if not (waived or _can_ask()):
        raise click.UsageError("There is no terminal to ask. Add --yes, or --dry-run to look.")
    return not waived


async def ask(question: Question) -> str | None:
    """Blocks the event loop, which keeps several logins' questions apart."""
    if not _can_ask():
        return None
    for line in filter(None, (question.title, *question.details.splitlines())):
        click.echo(visible(line), err=True)
    prompt = visible(question.prompt.strip()) + (" (yes/no) " if question.confirm else " ")
    # asyncio's own handler would only note a Ctrl-C, and leave us waiting at the prompt.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if question.secret:
            return getpass.getpass(prompt)
        click.echo(prompt, nl=False, err=True)
        answer = input()
    except (EOFError, KeyboardInterrupt):
        click.echo(err=True)
        return None
    finally:
        signal.signal(signal.SIGINT, handler)
    if question.confirm:
        return "yes" if answer.strip().lower() in ("y", "yes") else None
    return answer
