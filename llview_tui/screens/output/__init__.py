"""A job's output: below the table, or on a screen of its own."""

from llview_tui.screens.output.pane import OutputPane
from llview_tui.screens.output.screen import OutputScreen

__all__ = ["OutputPane", "OutputScreen"]
