"""Other people's text, made harmless: it never reaches a terminal as a control sequence."""

import codecs
import re

# Controls, lone surrogates, line separators, and the marks that reorder or hide text.
_INVISIBLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)
_SHORT_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\x1b": "\\e"}
_DIGITS = re.compile("([0-9]+)")
#: What a shell takes as a variable's name.
SHELL_NAME = re.compile("[A-Za-z_][A-Za-z0-9_]*")


def _as_latin1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("latin-1"), error.end


#: The name of a codec error handler that reads stray bytes as Latin-1.
LENIENT = "llview-latin1"
codecs.register_error(LENIENT, _as_latin1)


def decode(data: bytes) -> str:
    """Read UTF-8. Stray bytes were typed on a Latin-1 terminal, so 0xE9 becomes an e-acute."""
    return data.decode("utf-8", LENIENT)


def decode_file(data: bytes) -> str:
    """A text file as any system's editor or shell saves it."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        text = decode(data.removeprefix(codecs.BOM_UTF8))
    return text.replace("\r\n", "\n")


def _escape(match: re.Match[str]) -> str:
    character = match[0]
    return _SHORT_ESCAPES.get(character) or character.encode("unicode_escape").decode()


def visible(text: str) -> str:
    """The text on one line, with its control characters spelled out."""
    return text if text.isprintable() else _INVISIBLE.sub(_escape, text)


def one_line(message: str, limit: int = 300) -> str:
    """A program's message of any length, as one short printable line."""
    lines = dict.fromkeys(" ".join(line.split()) for line in message.splitlines())
    joined = visible("; ".join(filter(None, lines)))
    return joined if len(joined) <= limit else joined[: limit - 3] + "..."


def natural_key(text: str) -> str:
    """A sort key that ignores case and puts node9 before node10."""
    parts = _DIGITS.split(text.casefold())
    parts[1::2] = [digits.zfill(12) for digits in parts[1::2]]
    return "".join(parts)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
