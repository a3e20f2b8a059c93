"""A command as a POSIX script, and its result picked out of all that a session prints."""

import asyncio
import os
import shlex
from collections.abc import Mapping

from llview_tui.backends.transports.base import Command, Result
from llview_tui.base.text import SHELL_NAME, decode, one_line

#: The only thing that the user's own shell parses. It means the same in bash, tcsh and fish.
REMOTE_COMMAND = "/bin/sh -s"
#: What `timeout` exits with after its TERM, and after its KILL.
TIMED_OUT = (124, 137)

# Fits one argument even where printf is not built in, after escapes have made it five times longer.
_STDIN_PIECE = 24_000
# A process left in the background may hold a session open long after its command has ended.
_LINGER_SECONDS = 0.5
# sshd sends no signal to a session without a terminal when its connection ends.
_TETHERED = """exec 4<&0
(
{}
) </dev/null 4<&- &
asker=$!
(read -r _ <&4; kill $asker) >/dev/null 2>&1 &
watcher=$!
wait $asker"""


def quote(word: str) -> str:
    if "\0" in word:
        raise ValueError("embedded null byte")
    return shlex.quote(word)


def _feed(stdin: bytes) -> str:
    """Shell code that prints the bytes. They cannot follow the script, as sh reads ahead."""
    pieces = (stdin[start : start + _STDIN_PIECE] for start in range(0, len(stdin), _STDIN_PIECE))
    escaped = (piece.replace(b"\\", b"\\\\").replace(b"\0", b"\\0000") for piece in pieces)
    return "".join(f"printf %b {quote(os.fsdecode(piece))}\n" for piece in escaped) or ":\n"


def launch(argv: list[str], env: Mapping[str, str | None]) -> str:
    """Shell code that becomes the program. Built-ins set the variables, so ps never shows them."""
    lines, unusual = [], []
    for name, value in env.items():
        if SHELL_NAME.fullmatch(name):
            change = f"unset {name}" if value is None else f"export {name}={quote(value)}"
            # Without "command", a read-only variable such as bash's UID would end the shell.
            lines.append(f"command {change} 2>/dev/null")
        elif value is not None:
            # Exported bash functions, of which job scripts need `module`.
            unusual.append(f"{name}={value}")
    if unusual:
        argv = ["/usr/bin/env", "--", *unusual, *argv]
    return "\n".join([*lines, "exec " + " ".join(map(quote, argv))])


class Exchange:
    """One session: the script to send, and a place for what comes back."""

    def __init__(self, command: Command, timeout_program: str | None = None) -> None:
        token = os.urandom(12).hex()
        self._begin = f"<{token}>".encode()
        self._end = f"</{token}>".encode()
        self._stdout = bytearray()
        self._stderr = bytearray()
        self._ended: set[str] = set()
        #: Set when there is nothing more to wait for.
        self.over = asyncio.Event()

        argv = list(command.argv)
        if timeout_program:
            argv[:0] = [timeout_program, "-k", "1", f"{max(command.timeout, 0.001):.3f}"]
        #: Whether the session's input must stay open after the script. Its end ends the command.
        self.tethered = command.only_asks
        launching = launch(argv, command.env)
        if self.tethered:
            running, last = _TETHERED.format(launching), "kill -9 $watcher; wait $watcher"
        else:
            running, last = f"{{\n{_feed(command.stdin)}}} 2>/dev/null | (\n{launching}\n)", ":"
        # The braces make sh read to the end first, so that it never runs a script that was cut.
        self.script = os.fsencode(
            f"{{\nprintf '<%s>' {token}; printf '<%s>' {token} >&2\n{running}\n"
            f"printf '%03d</%s>' $? {token}; printf '</%s>' {token} >&2\n"
            f"{{ {last}; }} 2>/dev/null\nexit 0\n}}\n"
        )

    def add_stdout(self, data: bytes) -> None:
        self._add("stdout", self._stdout, data)

    def add_stderr(self, data: bytes) -> None:
        self._add("stderr", self._stderr, data)

    def _add(self, name: str, stream: bytearray, data: bytes) -> None:
        start = max(0, len(stream) - len(self._end))
        stream += data
        if name not in self._ended and stream.find(self._end, start) >= 0:
            self._ended.add(name)
            if self.complete:
                asyncio.get_running_loop().call_later(_LINGER_SECONDS, self.over.set)

    @property
    def started(self) -> bool:
        return self._begin in self._stdout or self._begin in self._stderr

    @property
    def complete(self) -> bool:
        return len(self._ended) == 2

    def result(self) -> Result:
        """What the command itself printed. Only for an exchange that is complete.

        A ValueError if its marks are garbled.
        """
        end = self._stdout.rindex(self._end)
        return Result(
            int(self._stdout[end - 3 : end]),
            self._after_begin(self._stdout, end - 3),
            self._after_begin(self._stderr, self._stderr.rindex(self._end)),
        )

    def _after_begin(self, stream: bytearray, end: int) -> bytes:
        with memoryview(stream) as view:
            return bytes(view[stream.index(self._begin) + len(self._begin) : end])

    def last_words(self) -> str:
        """What was printed in place of running the script, which usually says why."""
        return one_line(decode(bytes((self._stderr.strip() or self._stdout)[-280:])))
