"""A program on a channel: how it is started, and how its output is told from the shell's."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import PurePosixPath

from llview_tui.backends.transports.channel import STDERR, STDOUT, Channel, Terminal
from llview_tui.backends.transports.script import launch, quote
from llview_tui.base.errors import CommandTimeoutError, LlviewError, TransportError
from llview_tui.base.text import decode, one_line, visible

START_SECONDS = 30.0
# Standard input ends when we close the channel or lose it, however we die.
# The whole session is signalled, as `timeout` and others make process groups of their own.
_WATCHER = """
exec 4<&0 </dev/null
end() { pkill -"$1" -s $$ || kill -s "$1" 0; }
(trap '' TERM HUP; read -r _ <&4; end TERM; sleep 2; end KILL) >/dev/null 3>&- &
watcher=$!; exec 4<&-
"""

#: Opens a channel on which a shell runs the line.
Opener = Callable[[str, Terminal | None], Awaitable[Channel]]
Sink = Callable[[bytes], Awaitable[object]]


class _Stream:
    """One stream, read from mark to mark. A mark is a word between two RS characters."""

    def __init__(self, channel: Channel, number: int, token: str) -> None:
        self._channel = channel
        self._number = number
        self._lead = f"\x1e{token}:".encode()
        self._mark = re.compile(self._lead + rb"(\w+)\x1e")
        self._held = b""
        #: The end of what no sink took, which usually says why a session failed.
        self.noise = b""

    async def until_mark(self, sink: Sink | None = None) -> str | None:
        """The mark's word, or None if the stream ends first."""
        while not (mark := self._mark.search(self._held)):
            start = self._held.rfind(b"\x1e")
            unsure = start >= 0 and self._lead.startswith(self._held[start:][: len(self._lead)])
            await self._pass(start if unsure else len(self._held), sink)
            if not (data := await self._channel.read(self._number)):
                await self._pass(len(self._held), sink)
                return None
            self._held += data
        await self._pass(mark.start(), sink)
        self._held = self._held[len(mark[0]) :]
        return mark[1].decode()

    async def _pass(self, size: int, sink: Sink | None) -> None:
        data, self._held = self._held[:size], self._held[size:]
        if not sink:
            self.noise = (self.noise + data)[-280:]
        elif data:
            await sink(data)


class Session:
    """The script cannot be an argument, which the user's shell would parse and ps would show.
    So a fixed line asks for it, and nothing else is sent until the script has answered.
    """

    def __init__(
        self,
        argv: Sequence[str],
        env: Mapping[str, str | None],
        folder: str | None,
        terminal: Terminal | None = None,
        *,
        unattended: bool = False,
    ) -> None:
        """An unattended program has no input and one output, and ends with the channel."""
        self._program = visible(PurePosixPath(argv[0]).name)
        self._folder = folder
        self._terminal = terminal
        self._unattended = unattended
        self._token = os.urandom(8).hex()
        self._script = os.fsencode(self._write_script(launch(list(argv), env)))
        #: The process group, once the program has been started.
        self.group: int | None = None
        self.status: int | None = None

    def _write_script(self, launching: str) -> str:
        lines = [f"mark() {{ printf '\\036{self._token}:%s\\036' \"$1\"; }}"]
        if self._folder is not None:
            path = self._folder if self._folder.startswith("/") else f"./{self._folder}"
            lines.append(f"cd {quote(path)} 2>/dev/null || {{ mark nowhere; exit; }}")
        # The shell's own remarks, such as "Killed", are not the program's output.
        lines += ["trap : INT QUIT", f"exec 3>&{1 if self._unattended else 2} 2>/dev/null"]
        before, after = "mark 0 >&3", "mark 0 >&3"
        if self._terminal:
            # A late Ctrl-C would discard the last mark.
            before, after = 'stty "$modes"', "stty -isig"
        elif self._unattended:
            before, after = _WATCHER, "kill -9 $watcher"
        lines += [before, "mark $$", f"(\nexec 2>&3 3>&-\n{launching}\n)", "status=$?"]
        lines += ["trap '' INT QUIT TTOU", after, "mark $status"]
        # The braces keep a script that was cut from running.
        return "{\n" + "\n".join(lines) + "\n}"

    def _line(self) -> str:
        """Without backslashes, newlines and "!", so that it means the same in tcsh and fish."""
        raw = "modes=$(stty -g); stty raw -echo -iexten; " if self._terminal else ""
        ready = f'printf "\x1e{self._token}:ready${{modes:+_raw}}\x1e"'
        return f"exec /bin/sh -c '{raw}{ready}; eval \"$(head -c {len(self._script)})\"'"

    async def start(self, open_channel: Opener, errors_to: Sink | None = None) -> None:
        """After a success, the caller must call `close`."""
        try:
            async with asyncio.timeout(START_SECONDS):
                self.channel = await open_channel(self._line(), self._terminal)
                self._output = _Stream(self.channel, STDOUT, self._token)
                self._errors = _Stream(self.channel, STDERR, self._token)
                self._reading_errors = asyncio.create_task(self._read_errors(errors_to))
                try:
                    await self._hand_over()
                except BaseException:
                    await self.close()
                    raise
        except TimeoutError:
            raise CommandTimeoutError(
                f"{self._program} did not start within {START_SECONDS:g} s"
            ) from None

    async def _hand_over(self) -> None:
        if word := await self._output.until_mark():
            if self._terminal and word != "ready_raw":
                raise LlviewError("The host does not allow a terminal")
            await self.channel.write(self._script)
            word = await self._output.until_mark()
        if not word:
            raise await self._cut_short()
        if not word.isdecimal():
            raise LlviewError(
                f"Cannot enter the folder {visible(self._folder or '')}",
                "Check that it exists and that you may use it.",
            )
        self.group = int(word)

    async def _read_errors(self, sink: Sink | None) -> None:
        if await self._errors.until_mark():
            await self._errors.until_mark(sink)

    async def finish(self, sink: Sink) -> int:
        """Pass on the program's output, and return its exit status."""
        if not (word := await self._output.until_mark(sink)):
            raise await self._cut_short()
        self.status = int(word)
        if not (self._terminal or self._unattended):
            await self._reading_errors
        return self.status

    async def _cut_short(self) -> TransportError:
        await asyncio.wait([self._reading_errors], timeout=2)
        complaint = one_line(decode(self._errors.noise.strip() or self._output.noise))
        await self.channel.check(complaint)
        if self.group:
            return TransportError(f"The session ended before {self._program} did")
        return TransportError(
            f"Cannot start {self._program}: {complaint or 'the session ended at once'}"
        )

    async def close(self) -> None:
        self._reading_errors.cancel()
        await self.channel.close()
        await asyncio.gather(self._reading_errors, return_exceptions=True)
