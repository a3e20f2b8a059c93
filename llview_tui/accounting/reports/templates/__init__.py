"""Reports in Grid-SAFE's XML language.

A file is read into nodes (tree) and checked (grammar). A run expands the nodes into parts, each
with the jobs that it is about (expansion), and turns those into a report's blocks (layout).
"""

from llview_tui.accounting.reports.templates.parameters import Parameter
from llview_tui.accounting.reports.templates.template import Template, available, find, parse

__all__ = ["Parameter", "Template", "available", "find", "parse"]
