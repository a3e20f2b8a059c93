"""Bringing in what is new: from a batch system's accounting, or from a log on the cluster."""

from llview_tui.accounting.sync.scheduler import can_sync, sync

__all__ = ["can_sync", "sync"]
