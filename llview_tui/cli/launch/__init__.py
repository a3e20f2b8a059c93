"""The commands that launch jobs, and those that go with them."""

from llview_tui.cli.launch.jobs import fetch, shell
from llview_tui.cli.launch.listing import configs
from llview_tui.cli.launch.submitting import resubmit, submit

__all__ = ["configs", "fetch", "resubmit", "shell", "submit"]
