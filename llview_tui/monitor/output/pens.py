"""The escape codes that choose colours: reading them, and writing them anew."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from llview_tui.model.output import PLAIN, Ink, Pen

_SWITCHES = {1: "bold", 2: "dim", 3: "italic", 4: "underline", 7: "reverse"}
_CHANGES: dict[int, dict[str, Any]] = {
    0: PLAIN._asdict(),
    **{code: {name: True} for code, name in _SWITCHES.items()},
    **{code + 20: {name: False} for code, name in _SWITCHES.items()},
    22: {"bold": False, "dim": False},
    **{30 + n % 8 + 60 * (n > 7): {"colour": n} for n in range(16)},
    **{40 + n % 8 + 60 * (n > 7): {"background": n} for n in range(16)},
    39: {"colour": None},
    49: {"background": None},
}
_EXTENDED = {38: "colour", 48: "background", 58: ""}


def number(text: str) -> int:
    return int(text[:9]) if text.isdecimal() else 0


@lru_cache(1024)
def changed(pen: Pen, parameters: str) -> Pen:
    """After `ESC [ parameters m`."""
    parts = iter(parameters.split(";"))
    for part in parts:
        code, *own = map(number, part.split(":"))
        change = _CHANGES.get(24 if (code, own) == (4, [0]) else code, {})
        if code in _EXTENDED:
            # The form with colons may name a colour space, before the three values.
            ink = _ink(iter([own[0], *own[1:][-3:]]) if own else map(number, parts))
            change = {_EXTENDED[code]: ink} if _EXTENDED[code] else {}
        pen = pen._replace(**change)
    return pen


def _ink(numbers: Iterator[int]) -> Ink:
    kind = next(numbers, 0)
    values = [min(255, one) for one in islice(numbers, {5: 1, 2: 3}.get(kind, 0))]
    if len(values) == 3:
        return values[0], values[1], values[2]
    return values[0] if values and kind == 5 else None


@lru_cache(1024)
def code_for(pen: Pen) -> str:
    codes = [str(code) for code, name in _SWITCHES.items() if getattr(pen, name)]
    for base, ink in ((30, pen.colour), (40, pen.background)):
        if isinstance(ink, tuple):
            codes.append("{};2;{};{};{}".format(base + 8, *ink))
        elif ink is not None:
            codes.append(f"{base + 8};5;{ink}" if ink > 15 else f"{base + ink % 8 + ink // 8 * 60}")
    return f"\x1b[{';'.join(codes)}m"
