"""What a policy is, and how a source's policies are chained."""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from llview_tui.accounting.options import Options
from llview_tui.accounting.properties import Catalog
from llview_tui.accounting.store.batch import Batch


class Context(NamedTuple):
    #: The policy's own table in accounting.toml.
    options: Options
    #: It has what earlier policies of the chain have added, and takes more.
    catalog: Catalog
    #: The text of a file, by its path from accounting.toml. The store keeps a copy.
    read: Callable[[str], str]


class Policy:
    """It is made whenever a store is opened. Its methods run within the load's transaction."""

    #: Describes what it does to stored jobs. If that changes, the user is told to rebuild.
    effect = ""
    #: It keeps the store's sums, so that reports may use them.
    aggregates = False

    def __init__(self, context: Context) -> None:
        """Reads its options, and adds its properties to the catalog."""

    def prepare(self, batch: Batch) -> None:
        """May change the jobs before they are stored. It sees them again on a rebuild."""

    def stored(self, batch: Batch) -> None:
        """Hears of jobs in their final form."""

    def removed(self, batch: Batch) -> None:
        """Hears of stored jobs that are about to be replaced."""


class Chain:
    def __init__(self, policies: Sequence[Policy], catalog: Catalog) -> None:
        self._policies, self.catalog = policies, catalog
        self.aggregates = any(one.aggregates for one in policies)
        effects = repr([one.effect for one in policies if one.effect])
        self.digest = hashlib.sha256(effects.encode()).hexdigest()[:16]

    def prepare(self, batch: Batch) -> None:
        for policy in self._policies:
            policy.prepare(batch)

    def stored(self, batch: Batch) -> None:
        for policy in self._policies:
            policy.stored(batch)

    def removed(self, batch: Batch) -> None:
        for policy in self._policies:
            policy.removed(batch)
