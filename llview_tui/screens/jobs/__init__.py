"""The Jobs tab."""

from llview_tui.screens.jobs.tab import JobsTab

__all__ = ["JobsTab"]
