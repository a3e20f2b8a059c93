"""The Accounting tab."""

from llview_tui.screens.accounting.tab import AccountingTab

__all__ = ["AccountingTab"]
