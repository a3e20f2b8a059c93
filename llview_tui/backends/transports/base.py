"""What every transport offers."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Command:
    """A program and its arguments. No shell ever interprets them."""

    argv: Sequence[str]
    #: Changes to the host's environment; None removes a variable.
    env: Mapping[str, str | None] = field(default_factory=dict)
    stdin: bytes = b""
    timeout: float = 30.0


@dataclass(frozen=True)
class Result:
    """All that a command printed. A program that is missing gives 127, as in a shell."""

    exit_code: int
    stdout: bytes
    stderr: bytes


@dataclass(frozen=True)
class Host:
    """The account in which commands run."""

    name: str
    user: str
    #: What the user has after logging in, the PATH of a login shell included.
    env: Mapping[str, str]


@dataclass(frozen=True)
class Question:
    """Something that a login needs from the user. Every part is plain, untrusted text."""

    title: str
    prompt: str
    details: str = ""
    #: Do not show the answer as it is typed.
    secret: bool = False
    #: A yes-or-no question, to which "yes" is the only answer that agrees.
    confirm: bool = False


#: Puts a question to the user. None means that they declined, or that nobody is there.
Ask = Callable[[Question], Awaitable[str | None]]


async def ask_nobody(question: Question) -> str | None:
    return None


class Transport(ABC):
    """Runs commands on one host. Every method connects, or reconnects, when it has to.

    Methods raise TransportError when the host cannot be reached, CommandTimeoutError when a
    command runs too long, and LoginError when the login fails. They never return partial output.
    """

    #: How the host is reached, in words for the user: "local", "asyncssh", "system ssh (why)".
    description: str

    @abstractmethod
    async def host(self) -> Host:
        """Who and where we are."""

    @abstractmethod
    async def run(self, command: Command) -> Result:
        """Run the command to its end, in the environment of `host()`."""

    @abstractmethod
    async def which(self, program: str) -> str | None:
        """The path of a program, given by name or by path, if it can be run."""

    @abstractmethod
    async def read_file(self, path: str) -> bytes | None:
        """A small file's content; None if there is no such file, OSError if it is unreadable."""

    async def connect(self) -> None:  # noqa: B027
        """Log in now if that is needed, so that the next command starts at once."""

    def allow_login(self) -> None:  # noqa: B027
        """The user asks to try again. After a LoginError no login is attempted until then."""

    async def close(self) -> None:  # noqa: B027
        """Log out, leaving no process behind."""
