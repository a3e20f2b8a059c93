"""Reads attributes. What changes the meaning must be right; what only changes the look need not."""

import math
import re
from collections.abc import Callable

from llview_tui.base.errors import DocumentError
from llview_tui.lml.reader.markup import Tag, line_of, name_of
from llview_tui.model.elements import Rgb

#: Notes something that is wrong with an element, but can be put up with.
Warn = Callable[[Tag, str], None]

_WHOLE = re.compile(r"\s*\+?[0-9]{1,18}\s*")
_COLOUR = re.compile(r"\s*#([0-9a-fA-F]{3}|[0-9a-fA-F]{6})\s*")


def fault(tag: Tag, cause: str) -> DocumentError:
    return DocumentError(f"<{name_of(tag)}> {cause}", line_of(tag))


def whole(tag: Tag, name: str, default: int | None = None) -> int:
    """A whole number from 0 up, which must be there unless it has a default."""
    text = tag.get(name)
    if text is None:
        if default is None:
            raise fault(tag, f"has no {name}")
        return default
    if not _WHOLE.fullmatch(text):
        raise fault(tag, f"has {name}={text[:40]!r}, not a whole number of up to 18 digits")
    return int(text)


def real(tag: Tag, name: str) -> float | None:
    """None if it is missing, or no finite number."""
    try:
        value = float(tag.get(name, ""))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def hint(tag: Tag, name: str) -> int | None:
    """A whole number that can be done without."""
    text = tag.get(name, "")
    return int(text) if _WHOLE.fullmatch(text) else None


def flag(tag: Tag, name: str, default: bool) -> bool:
    return {"true": True, "1": True, "false": False, "0": False}.get(
        tag.get(name, "").strip().lower(), default
    )


def colour(tag: Tag, name: str) -> Rgb | None:
    found = _COLOUR.fullmatch(tag.get(name, ""))
    if not found:
        return None
    digits = found[1] if len(found[1]) == 6 else "".join(2 * digit for digit in found[1])
    red, green, blue = bytes.fromhex(digits)
    return red, green, blue


def ids(tag: Tag, step: int = 1) -> range | list[int] | None:
    """From `list`, or from `min` and `max`. None if it has neither."""
    if (text := tag.get("list")) is not None:
        pieces = [piece for piece in text.split(",") if piece.strip()]
        if wrong := next((piece for piece in pieces if not _WHOLE.fullmatch(piece)), None):
            raise fault(tag, f"has {wrong.strip()[:40]!r} in its list, which takes only ids")
        return list(dict.fromkeys(map(int, pieces)))
    if tag.get("min") is None and tag.get("max") is None:
        return None
    first = whole(tag, "min")
    last = whole(tag, "max", first)
    if last < first:
        raise fault(tag, f"has max={last} below min={first}")
    return range(first, last + 1, step)
