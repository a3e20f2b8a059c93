"""The Queues tab."""

from llview_tui.screens.queues.tab import QueuesTab

__all__ = ["QueuesTab"]
