"""Imports Textual without its command palette, and with short frames.

`textual.app` always imports that palette, and with it trees, selects and inputs, which is a
twentieth of our start. We have a palette of our own, and Textual's is switched off.
"""

import os
import sys
from importlib import import_module
from types import ModuleType

_PALETTE = "textual.command"
#: What Textual's other modules take from it. They use these only once the palette is opened.
_TAKEN = (
    *("CommandListItem", "CommandPalette", "DiscoveryHit", "Hit", "Hits"),
    *("Provider", "SimpleProvider"),
)
#: At Textual's 60 frames a second, a key that follows any other change waits up to 33 ms to be
#: drawn. Frames are made only when something has changed, so more of them cost nothing at rest.
_FRAMES = 500


def import_textual() -> None:
    """Only for our own program: no app in this process can open Textual's palette afterwards."""
    if _PALETTE not in sys.modules:
        _shorten_frames()
        _import_without_palette()


def _shorten_frames() -> None:
    """Not through Textual's variable, which the monitors' commands would inherit."""
    if "TEXTUAL_FPS" not in os.environ:
        vars(import_module("textual.constants"))["MAX_FPS"] = _FRAMES


def _import_without_palette() -> None:
    stand_in = sys.modules[_PALETTE] = ModuleType(_PALETTE)
    vars(stand_in).update(dict.fromkeys(_TAKEN, object))
    try:
        import_module("textual.app")
    except ImportError:
        pass  # A later Textual takes more. The usual import will then load all of it.
    finally:
        del sys.modules[_PALETTE]
