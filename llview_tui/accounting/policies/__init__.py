"""One plug-in for each thing that a site may want done with its records."""

from llview_tui.accounting.plugins import Plugins
from llview_tui.accounting.policies.base import Context, Policy

__all__ = ["POLICIES", "Context", "Policy"]

POLICIES = Plugins(
    "policy",
    "llview_tui.policies",
    {
        name: f"{__name__}.{name}:{name.capitalize()}"
        for name in ("classify", "derive", "link", "charge", "aggregate")
    },
)
