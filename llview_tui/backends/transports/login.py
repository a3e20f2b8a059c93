"""One attempt to log in: its clock, its questions, and which secrets may be sent."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from llview_tui.backends.transports.base import Ask, Question
from llview_tui.backends.transports.refusals import bad_host_key, refused
from llview_tui.base.errors import LoginError, TransportError

CONNECT_SECONDS = 20
# Long enough to touch a security key, or to approve a push message on a phone.
_AUTHENTICATE_SECONDS = 90

# Whatever else a server asks for, "One-time password" and "Password + OTP" included, is a code.
_PASSWORD = re.compile(r"(\S+'s )?password( for \S+)?:?", re.IGNORECASE)


@dataclass
class Secrets:
    """What outlives a login, in memory only, so that a lost connection can come back unasked."""

    #: Passwords that worked, by position on the route and account.
    passwords: dict[tuple[int, str], str] = field(default_factory=dict)
    #: Where a password failed the second time: the site's "Password:" may be a one-time code.
    single_use: set[tuple[int, str]] = field(default_factory=set)
    passphrases: dict[str, str] = field(default_factory=dict)


@dataclass
class _Hop:
    """The part of a login that concerns one host."""

    index: int
    account: str = ""
    interactive: bool = False
    replayed: bool = False
    passwords: list[str] = field(default_factory=list)
    key_files: set[str] = field(default_factory=set)

    @property
    def key(self) -> tuple[int, str]:
        return self.index, self.account


class Login:
    """A client reports its progress here, jump hosts first, and gets its answers from here."""

    def __init__(self, name: str, ask: Ask, secrets: Secrets) -> None:
        self._name = name
        self._ask_user = ask
        self._secrets = secrets
        self._hop = _Hop(0)
        self._asked = False
        self._clock: asyncio.Timeout | None = None
        self._asking = False

    @property
    def harmless_to_repeat(self) -> bool:
        """Whether another try neither bothers the user nor can count against the account."""
        return not (self._asked or self._hop.interactive)

    @contextlib.asynccontextmanager
    async def attempt(self) -> AsyncIterator[None]:
        """Limit the time, and turn any failure that is not harmless to repeat into LoginError."""
        try:
            async with asyncio.timeout(CONNECT_SECONDS) as self._clock:
                yield
        except LoginError:
            if self._hop.replayed and not self._asked:
                self._secrets.single_use.add(self._hop.key)
            raise
        except TimeoutError:
            raise self._failure(TransportError(f"{self._name} did not answer in time")) from None
        except TransportError as error:
            raise self._failure(error) from None
        finally:
            self._clock = None

    def _failure(self, error: TransportError) -> TransportError:
        if self.harmless_to_repeat:
            return error
        return LoginError(f"The login was not completed: {error.cause}", error.remedy)

    def _allow(self, seconds: float) -> None:
        """Restart the clock. It stands still while the user is being asked."""
        if self._clock and not self._clock.expired():
            deadline = asyncio.get_running_loop().time() + seconds
            self._clock.reschedule(None if self._asking else deadline)

    def connecting(self, seconds: float | None) -> None:
        self._allow(seconds or CONNECT_SECONDS)

    def authenticating(self) -> None:
        self._allow(_AUTHENTICATE_SECONDS)

    def interacting(self) -> None:
        """The server has begun a dialogue, which may ring the user's phone without any prompt."""
        self._hop.interactive = True

    def accepted(self) -> None:
        """The current host has let us in."""
        hop, self._hop = self._hop, _Hop(self._hop.index + 1)
        # Of two answers to "Password:", one was wrong or was a code.
        if len(hop.passwords) == 1 and hop.account and hop.key not in self._secrets.single_use:
            self._secrets.passwords[hop.key] = hop.passwords[0]

    async def _ask(self, question: Question) -> str | None:
        self._asked = self._asking = True
        self.authenticating()
        try:
            return await self._ask_user(question)
        finally:
            self._asking = False
            self.authenticating()

    async def confirm_host_key(self, host: str, details: str) -> None:
        question = Question(f"Unknown host {host}", "Trust this host?", details, confirm=True)
        if await self._ask(question) != "yes":
            raise bad_host_key(
                host, "is not known and was not accepted", "Log in from a terminal to check it."
            )

    async def passphrase(self, key_file: str, *, remember: bool = True) -> str | None:
        """Being asked twice for one host means that the first answer was wrong."""
        again = key_file in self._hop.key_files
        self._hop.key_files.add(key_file)
        if remember and not again and key_file in self._secrets.passphrases:
            return self._secrets.passphrases[key_file]
        self._secrets.passphrases.pop(key_file, None)
        details = "That passphrase was wrong." if again else ""
        prompt = f"Passphrase for {key_file}:"
        answer = await self._ask(Question("Unlock your SSH key", prompt, details, secret=True))
        if answer and remember:
            self._secrets.passphrases[key_file] = answer
        return answer

    async def password(self, account: str, details: str = "") -> str:
        """For the password method, to which ssh falls back after a password has been refused."""
        if self._hop.passwords:
            raise refused(account)
        return await self.answer(account, "Password:", details)

    async def answer(
        self, account: str, prompt: str, details: str = "", *, secret: bool = True
    ) -> str:
        """Answer a server's prompt. `account` is empty if it is not certain who is asking."""
        hop = self._hop
        hop.account, hop.interactive = account, True
        who = account or self._name
        is_password = bool(_PASSWORD.fullmatch(prompt.strip()))
        if is_password and hop.replayed:
            raise refused(who)
        # Taken out, so that it is only ever sent again after it has worked again.
        if is_password and hop.key in self._secrets.passwords:
            hop.replayed = True
            hop.passwords.append(self._secrets.passwords.pop(hop.key))
            return hop.passwords[-1]

        answer = await self._ask(Question(f"Log in as {who}", prompt.strip(), details, secret))
        if answer is None:
            raise LoginError(
                f"The login as {who} needs a password or code, and none was given",
                "Answer in a terminal, or set up a key or a ControlMaster.",
            )
        if is_password:
            if answer in hop.passwords:
                raise refused(who)
            hop.passwords.append(answer)
        return answer
