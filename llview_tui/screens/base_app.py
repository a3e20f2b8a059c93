"""What the interface and the debugger on its own share: their looks, and login questions."""

import asyncio
import contextlib
import locale
import os
import signal
import time
from collections.abc import Sequence
from dataclasses import replace

from textual import events
from textual.app import App, SuspendNotSupported
from textual.filter import LineFilter, NoColor
from textual.notifications import Notification, Notify
from textual.theme import Theme

from llview_tui.backends.source import Source
from llview_tui.backends.transports.base import Question
from llview_tui.base.config import Appearance, combine
from llview_tui.base.errors import LlviewError
from llview_tui.base.preferences import Preferences
from llview_tui.base.text import visible
from llview_tui.widgets.ascii import AsciiFilter
from llview_tui.widgets.look import themes

#: Beyond the first, plain news gives way. Only beyond the second do warnings and errors.
_MOST_TOASTS, _MOST_WARNINGS = 3, 8
_LETTERS_READ_A_SECOND = 20


def appearance_for(source: Source, plain: bool, theme: str | None) -> Appearance:
    """From the flags, the settings and the locale. Call it before an application is made."""
    if not os.environ.get("NO_COLOR"):
        os.environ.pop("NO_COLOR", None)  # Empty means unset, but not to Textual.
    look = combine(*source.settings).ui
    plain = plain or look.ascii or locale.getencoding().lower() not in ("utf-8", "utf8")
    return replace(look, ascii=plain, theme=theme or look.theme)


class BaseApp(App[None]):
    TITLE = "llview-tui"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "Input, OptionList, VerticalScroll"
    # Toasts are low, and leave free the line above the hints, where one types.
    # Textual forgets a scrollbar's width when it measures them, and would cut off the last line.
    CSS = """
    Screen { overflow: hidden hidden; }
    Toast { width: 80; max-width: 100%; margin: 0; padding: 0 1; }
    ToastRack { offset-y: -1; scrollbar-size-vertical: 0; padding-right: 2; }
    LaunchForm ToastRack { offset-y: 0; padding: 0 1 0 9; }
    App:nocolor Input > .input--cursor { text-style: reverse; }
    App:nocolor Input > .input--placeholder { text-style: italic; }
    App.few-colours Dialog { background: $background 0%; }
    """
    #: For so long a toast is safe from keys. A warning also has the time to be read.
    GLANCE_SECONDS = 2.0

    def __init__(self, appearance: Appearance) -> None:
        super().__init__()
        self.preferences = Preferences()
        self.animation_level = "none"
        true_colour = self.console.color_system == "truecolor"
        # Among 256 colours, the nearest to a veiled one is often a louder one.
        self.set_class(not true_colour, "few-colours", update=False)
        self._looks = themes(true_colour)
        for theme in self._looks.values():
            self.register_theme(theme)
        chosen = self.preferences.get("theme", "")
        self._start_with(self._looks.get(appearance.theme or chosen) or self._looks["dark"])
        self._own_filters = [*[NoColor()] * self.no_color, *[AsciiFilter()] * appearance.ascii]
        self._warned: set[str] = set()
        self._hint: Notification | None = None

    def _start_with(self, theme: Theme) -> None:
        """Assigning to `theme` would parse all styles and lay out the screen a second time."""
        self.set_reactive(App.theme, theme.name)
        self.stylesheet.set_variables(self.get_css_variables())
        self.update_classes({"-dark-mode": theme.dark, "-light-mode": not theme.dark}, update=False)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._own_filters]

    def action_toggle_theme(self) -> None:
        name = "light" if self.current_theme.dark else "dark"
        self.theme = self._looks[name].name
        try:
            self.preferences.set("theme", name)
        except LlviewError as error:
            self._warn(str(error))

    def action_suspend_process(self) -> None:
        """Textual stops only this process. Under make or a script, the shell would not return."""
        with contextlib.suppress(SuspendNotSupported), self.suspend():
            handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
            os.killpg(0, signal.SIGTSTP)
            signal.signal(signal.SIGTSTP, handler)

    def hint(self, text: str) -> None:
        """A toast about keys. The next key or click ends it, since that may change their sense."""
        # Not sent as a message, which keys that are already queued would overtake.
        self._hint = Notification(text)
        self._notifications.add(self._hint)
        self._refresh_notifications()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.MouseDown) and not event.is_forwarded:
            over = self._were_read() if isinstance(event, events.Key) else []
            over += [one for one in self._notifications if one is self._hint]
            for one in over:
                self._unnotify(one, refresh=False)
            if over:
                self._drop_holders()
                self._refresh_notifications()
        await super().on_event(event)

    def _were_read(self) -> list[Notification]:
        """Warnings that show together are read one after the other."""
        read, seconds = [], self.GLANCE_SECONDS
        for one in self._notifications:
            news = one.severity == "information"
            seconds += 0 if news else len(one.message) / _LETTERS_READ_A_SECOND
            if time.time() - one.raised_at > (self.GLANCE_SECONDS if news else seconds):
                read.append(one)
        return read

    def _on_notify(self, event: Notify) -> None:
        """Runs before Textual's own, and makes room."""
        for old in sorted(self._notifications, key=lambda one: one.severity != "information"):
            most = _MOST_TOASTS if old.severity == "information" else _MOST_WARNINGS
            if len(self._notifications) >= most:
                self._unnotify(old, refresh=False)
        self._drop_holders()

    def _drop_holders(self) -> None:
        """Textual removes a toast that it finds expired, but leaves its holder for ever."""
        kept = tuple(one.identity for one in self._notifications)
        for screen in self.screen_stack:
            for holder in screen.query("ToastHolder"):
                if not (holder.id or "").endswith(kept):
                    holder.remove()

    def _warn(self, warning: str) -> None:
        if warning and warning not in self._warned:
            self._warned.add(warning)
            self.notify(visible(warning), severity="warning", timeout=12, markup=False)

    async def ask(self, question: Question) -> str | None:
        from llview_tui.screens.dialogs import QuestionDialog

        answer: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        dialog = QuestionDialog(question)

        def answered(text: str | None) -> None:
            if not answer.done():
                answer.set_result(text)

        def withdraw() -> None:
            """The server has stopped waiting, so an answer would go nowhere."""
            if dialog.is_active:
                dialog.dismiss(None)

        self.call_later(self.push_screen, dialog, answered)
        try:
            return await answer
        finally:
            self.call_later(withdraw)
