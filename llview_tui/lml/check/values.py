"""The types of LML's attributes."""

import re
from collections.abc import Callable
from typing import NamedTuple

from llview_tui.lml.reader.attributes import colour, hint, real
from llview_tui.lml.reader.markup import Tag


class Value(NamedTuple):
    #: Is given an element and the name of an attribute that it has.
    holds: Callable[[Tag, str], object]
    #: Completes "which is not ...".
    right: str
    #: Real writers use other values too.
    tolerated: bool = False


def _matching(pattern: str, right: str) -> Value:
    matches = re.compile(pattern).fullmatch
    return Value(lambda tag, name: matches(tag.get(name, "")), right)


def one_of(words: str) -> Value:
    choices = words.split()
    return Value(lambda tag, name: tag.get(name) in choices, "one of " + ", ".join(choices))


def _is_fraction(tag: Tag, name: str) -> bool:
    return (value := real(tag, name)) is not None and 0 <= value <= 1


# XML's ranges of letters, from which NCNames are made.
_LETTERS = (
    r"A-Za-z_\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d\u2070-\u218f"
    r"\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)

TEXT = Value(lambda tag, name: True, "text")
NAME = _matching(
    rf"[{_LETTERS}][{_LETTERS}0-9.\xb7\u0300-\u036f\u203f\u2040-]*",
    "an NCName: a letter or _, then letters, digits, '.', '-' or '_'",
)
WHOLE = Value(lambda tag, name: hint(tag, name) is not None, "a whole number of up to 18 digits")
POSITIVE = Value(hint, "a whole number from 1 up")
NUMBER = Value(lambda tag, name: real(tag, name) is not None, "a finite number")
FRACTION = Value(_is_fraction, "a number from 0 to 1")
FLAG = _matching(r"\s*(true|false|1|0)\s*", "true or false")
COLOUR = Value(colour, "a colour: # and three or six hex digits")
LIST = _matching(
    # `(?!)` never matches. Without it, Python before 3.11.5 would take "3," for a list.
    r"\s*[0-9]{1,18}\s*(?:,\s*[0-9]{1,18}\s*|(?!))*+",
    "a list of ids such as '3,5', without ranges",
)
# The end of the id must show, through a fixed width or through what follows it.
MASK = _matching(
    r"[^%]*%[-+ #]*(?:0[-+ #]*[0-9]+d|1d|d(?=[^0-9]))[^%]*",
    "a mask whose names can be split again: use %02d, %1d, or %d followed by a non-digit",
)
