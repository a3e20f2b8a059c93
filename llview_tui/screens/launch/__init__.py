"""Launching from the interface. Each function returns at once; its work goes on in a worker."""

from llview_tui.screens.launch.actions import (
    fetch_if_configured,
    fetch_results,
    new_job,
    open_shell,
    resubmit_job,
)

__all__ = ["fetch_if_configured", "fetch_results", "new_job", "open_shell", "resubmit_job"]
