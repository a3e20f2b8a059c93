"""Commands on this host."""

import asyncio
import contextlib
import io
import os
import pwd
import shutil
import signal
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from llview_tui.backends.transports.base import Command, Host, Result, Transport
from llview_tui.base.errors import CommandTimeoutError, TransportError
from llview_tui.base.pacing import make_way

if TYPE_CHECKING:
    from llview_tui.backends.transports.channel import Channel, Terminal
    from llview_tui.backends.transports.files import Files
    from llview_tui.backends.transports.session import Session, Sink


def _user_name() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())


class LocalTransport(Transport):
    description = "local"

    async def host(self) -> Host:
        return Host(os.uname().nodename, _user_name(), os.environ)

    async def run(self, command: Command) -> Result:
        program = command.argv[0]
        env = {**os.environ, **command.env}
        try:
            process = await asyncio.create_subprocess_exec(
                *command.argv,
                env={name: value for name, value in env.items() if value is not None},
                stdin=asyncio.subprocess.PIPE if command.stdin else asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                limit=1 << 20,
                # Its own group, so that a time-out also ends what a site's wrapper has started.
                start_new_session=True,
            )
        except (FileNotFoundError, PermissionError) as error:
            code = 127 if isinstance(error, FileNotFoundError) else 126
            return Result(code, b"", os.fsencode(f"{program}: {error.strerror}"))
        except OSError as error:
            raise TransportError(f"Cannot start {program}: {error.strerror}") from error
        try:
            async with asyncio.timeout(command.timeout):
                stdout, stderr = await _communicate(process, command.stdin)
                exit_code = await process.wait()
        except TimeoutError:
            await _kill(process)
            raise CommandTimeoutError(
                f"{Path(program).name} did not answer within {command.timeout:g} s"
            ) from None
        except asyncio.CancelledError:
            await _kill(process)
            raise
        return Result(exit_code, stdout, stderr)

    async def which(self, program: str) -> str | None:
        return shutil.which(program)

    async def read_file(self, path: str) -> bytes | None:
        try:
            return Path(path).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    @contextlib.asynccontextmanager
    async def files(self) -> "AsyncIterator[Files]":
        from llview_tui.backends.transports.files import LocalFiles

        yield LocalFiles()

    async def _session_env(self) -> Mapping[str, str | None]:
        # dash drops exported bash functions.
        return {name: value for name, value in os.environ.items() if not name.isidentifier()}

    async def _start(self, session: "Session", errors_to: "Sink | None" = None) -> None:
        await session.start(_open_channel, errors_to)


async def _open_channel(line: str, terminal: "Terminal | None") -> "Channel":
    from llview_tui.backends.transports.channel import ProcessChannel

    channel = ProcessChannel()
    await channel.start(["/bin/sh", "-c", line], terminal)
    return channel


async def _communicate(process: asyncio.subprocess.Process, stdin: bytes) -> tuple[bytes, bytes]:
    """asyncio's own `communicate` ends up with the output in memory twice."""

    async def read(stream: asyncio.StreamReader | None) -> bytes:
        output = io.BytesIO()
        while stream and (block := await stream.read(1 << 20)):
            output.write(block)
            make_way()
        return output.getvalue()

    if process.stdin:
        process.stdin.write(stdin)
        process.stdin.close()
    return await asyncio.gather(read(process.stdout), read(process.stderr))


async def _kill(process: asyncio.subprocess.Process) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    # A process that is stuck on a dead file server ignores even SIGKILL.
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(process.communicate(), 2)
