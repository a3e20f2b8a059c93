"""Lists the keys that are bound, for the help dialog and the command palette."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen

_NAMES = {
    **{"slash": "/", "question_mark": "?", "plus": "+", "minus": "-", "equals_sign": "="},
    **{"escape": "esc", "up": "↑", "down": "↓", "left": "←", "right": "→"},
    **{"left_square_bracket": "[", "right_square_bracket": "]"},
    **{"left_curly_bracket": "{", "right_curly_bracket": "}"},
    **{"colon": ":", "full_stop": "."},
    **{"less_than_sign": "<", "greater_than_sign": ">", "exclamation_mark": "!"},
}
#: Nobody looks for these actions in a screen's palette.
_OBVIOUS = ("palette", "back", "rows", "pages")
_GENERAL = ("everywhere", "help")
FILTER_HELP = [
    ("relax", "Text anywhere in a row"),
    ("user:ada,bob", "A field's value; a comma means or"),
    ("-status:pending", "A minus negates"),
    ("cpus>64 memory<=4G", "Compare numbers, sizes, durations and times"),
    ('name:"my run"', "Quotes keep spaces; * matches anything"),
]


class Command(NamedTuple):
    """A row of the palette."""

    title: str
    #: Blank for none.
    key: str
    run: Callable[[], object]
    #: The title of its tab, unless that is the one that shows.
    tab: str = ""


def own_bindings(kind: type[DOMNode]) -> Iterator[Binding]:
    """Those that we declare, without Textual's."""
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("llview_tui."):
            yield from vars(base).get("BINDINGS", ())


def key_names(binding: Binding) -> list[str]:
    return [_NAMES.get(key, key) for key in binding.key.split(",")]


def commands_of(screen: Screen[None]) -> list[Command]:
    """For the palette of a screen that covers the tabs: its own keys first."""
    bindings = sorted(own_bindings(type(screen)), key=lambda one: one.action.startswith(_GENERAL))
    commands = [
        Command(one.description, key_names(one)[0], partial(screen.run_action, one.action))
        for one in bindings
        if one.description
        and (action := one.action.partition("(")[0]) not in _OBVIOUS
        and screen.check_action(action, ())
    ]
    return [*commands, Command("Quit", "ctrl+c", partial(screen.app.run_action, "quit"))]


def describe_keys(
    *kinds: type[DOMNode], only: Callable[[Binding], bool] = bool
) -> list[tuple[str, str]]:
    bindings = (binding for kind in kinds for binding in own_bindings(kind) if only(binding))
    return [("  ".join(key_names(binding)), binding.description) for binding in bindings]


def hinted_first(
    entries: Sequence[tuple[str, str]], hints: Sequence[tuple[str, str]]
) -> list[tuple[str, str]]:
    """The hints name the most needed keys, which belong on the help's first page."""
    places = {key: place for place, (key, _) in enumerate(hints)}
    ranks, rank = {}, len(places)
    for entry in entries:
        key = entry[0].split()[0]
        # A shifted key stays behind the one declared before it: S behind s, H and U behind x.
        shifted = key.isupper() or key.startswith("shift+")
        ranks[entry] = rank = places.get(key, rank if shifted else len(places))
    return sorted(entries, key=ranks.__getitem__)
