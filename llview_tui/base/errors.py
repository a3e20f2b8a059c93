"""Failures that a user can act on. Anything else that is raised is a bug."""


class LlviewError(Exception):
    """A failure with its cause and, where one is known, what to do about it."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause.rstrip('.')}. {self.remedy}" if self.remedy else self.cause


class ConfigError(LlviewError):
    """A configuration file cannot be used."""


class QueryError(LlviewError):
    """A filter cannot be understood."""


class InputError(LlviewError):
    """A file that the user named cannot be read."""


class DocumentError(LlviewError):
    """An LML document cannot be read. Whoever knows the file's name adds it, with `of_file`."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line

    def of_file(self, name: str) -> "InputError":
        return InputError(f"{name}{f', {at_line(self.line)}' if self.line else ''}: {self.cause}")


#: libxml2 keeps an element's line in 16 bits. Beyond that, it may know no better than this.
LAST_COUNTED_LINE = 65_535


def at_line(line: int) -> str:
    return f"line {line}" + " or later" * (line == LAST_COUNTED_LINE)


class SchedulerError(LlviewError):
    """The batch system refused, or answered with something other than what was asked for."""


class NoSchedulerError(SchedulerError):
    """The host has no batch system that we know."""


class RepeatedError(SchedulerError):
    """An earlier call's failure, which stands until the site allows the next call."""

    #: When that call was made.
    taken = 0.0


class NoSuchJobError(LlviewError):
    """Neither the scheduler nor our history knows the id."""


class NotOfferedError(LlviewError):
    """The source cannot do that, or read-only mode forbids it."""


class StoreError(LlviewError):
    """One of our databases cannot be read or written."""


class TransportError(LlviewError):
    """The host cannot be reached. Trying again later is harmless."""


class CommandTimeoutError(TransportError):
    """A command did not end in time."""


class LoginError(TransportError):
    """The login was refused or abandoned. Only the user may start another attempt."""
