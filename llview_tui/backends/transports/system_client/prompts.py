"""ssh's prompts, relayed to the user. ssh never gets the terminal: the interface owns it."""

import asyncio
import os
import re
import shlex
import socket
import sys
from pathlib import Path

from llview_tui.backends.transports.login import Login
from llview_tui.backends.transports.system_client import askpass
from llview_tui.backends.transports.system_client.log import Log
from llview_tui.base.text import decode

_LABELLED = re.compile(r"\((\S+@\S+)\) (.*)", re.DOTALL)
_PASSWORD = re.compile(r"(\S+@\S+)'s password: ")
_PASSPHRASE = re.compile(r"Enter passphrase for (?:key )?'(.*)': ")
_HOST_KEY = re.compile(r"(.*)\nAre you sure you want to continue connecting \(yes/no.*", re.DOTALL)
_HOST_NAME = re.compile(r"authenticity of host '([^ ']+)")


def write_askpass(folder: Path) -> Path:
    """When this program fails ssh sends an empty password, so it ends ssh instead of failing."""
    helper = shlex.join([sys.executable, "-IS", askpass.__file__, str(folder / "ask")])
    program = folder / "askpass"
    program.write_bytes(
        os.fsencode(
            # "none" marks a notice, such as "Confirm user presence", that takes no answer.
            f'#!/bin/sh\n[ "$SSH_ASKPASS_PROMPT" = none ] || {helper} "$1" || kill 0\n'
        )
    )
    program.chmod(0o700)
    return program


def askpass_env(folder: Path) -> dict[str, str]:
    return {
        **os.environ,
        "SSH_ASKPASS": str(folder / "askpass"),
        "SSH_ASKPASS_REQUIRE": "force",
        # Before 8.4, ssh uses SSH_ASKPASS only where there seems to be a display.
        "DISPLAY": os.environ.get("DISPLAY") or "none",
    }


class Relay:
    """Listens for the askpass program, for the length of one login."""

    def __init__(self, folder: Path, login: Login, log: Log, *, labels_prompts: bool) -> None:
        self._login = login
        self._log = log
        # An older ssh shows a server's prompt bare, so a server could pose as ssh or a jump host.
        self._labels_prompts = labels_prompts
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.setblocking(False)
        self._listener.bind(str(folder / "ask"))
        self._listener.listen()

    async def serve(self) -> None:
        """Ends only by raising: LoginError if a prompt is not to be answered."""
        loop = asyncio.get_running_loop()
        while True:
            asker, _ = await loop.sock_accept(self._listener)
            with asker:
                prompt = b""
                while data := await loop.sock_recv(asker, 4096):
                    prompt += data
                answer = await self._answer(decode(prompt))
                await loop.sock_sendall(asker, os.fsencode(answer) + b"\n")

    def close(self) -> None:
        self._listener.close()

    async def _answer(self, prompt: str) -> str:
        login, trusted = self._login, self._labels_prompts
        self._log.follow(login)
        if match := _LABELLED.fullmatch(prompt):
            return await login.answer(match[1] if trusted else "", match[2], self._log.news())
        if match := _PASSWORD.fullmatch(prompt):
            return await login.password(match[1], self._log.news())
        if match := _PASSPHRASE.fullmatch(prompt):
            # An empty passphrase makes ssh pass over the key; the server never sees it.
            return await login.passphrase(match[1], remember=trusted) or ""
        if match := _HOST_KEY.fullmatch(prompt):
            host = _HOST_NAME.search(prompt)
            await login.confirm_host_key(host[1] if host else self._log.host, match[1])
            return "yes"
        return await login.answer("", prompt, self._log.news())
