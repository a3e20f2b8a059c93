"""A node map that follows snapshots."""

from collections.abc import Mapping
from functools import partial

from llview_tui.base.pacing import paced
from llview_tui.lml.cluster_display import ColourBy, cluster_display
from llview_tui.lml.nodedisplay import NodeDisplay
from llview_tui.lml.owners import Shades
from llview_tui.model.fields import node_fields
from llview_tui.model.query import Query
from llview_tui.model.snapshot import Snapshot
from llview_tui.widgets.latest import Latest
from llview_tui.widgets.node_map import NodeMap

#: Below this many jobs, an old snapshot costs less than the wait for a new picture.
_LARGE = 20_000


class LiveMap(NodeMap):
    def __init__(self, cursor: bool, id: str | None = None) -> None:
        super().__init__(id, cursor)
        #: The one that the latest display was made from.
        self.snapshot = Snapshot()
        self._shades = {colour_by: Shades() for colour_by in ColourBy}
        self._builder = Latest(self, self._built)
        self._asked: tuple[Snapshot, ColourBy, str] | None = None

    @property
    def busy(self) -> bool:
        return self._builder.busy or super().busy

    def follow(
        self,
        snapshot: Snapshot,
        racks: Mapping[str, str],
        colour_by: ColourBy = ColourBy.JOB,
        only: str = "",
    ) -> None:
        asked = self._asked
        if asked is None or asked[0] is not snapshot or asked[1:] != (colour_by, only):
            self._asked = (snapshot, colour_by, only)
            self._builder.request(partial(self._build, snapshot, racks, colour_by, only))

    def rest(self) -> None:
        """While hidden, it lets go of a snapshot that newer ones are about to replace."""
        if self._asked and self._asked[0] is self.snapshot and len(self.snapshot.jobs) > _LARGE:
            self._asked, self.snapshot = None, Snapshot()
            self.clear()

    def jobs_in_view(self) -> list[str]:
        """The keys of the jobs whose single cores are drawn."""
        if not (self.picture and self.picture.layout.shows_cores):
            return []
        return [owner for owner in self.picture.focus.usage() if owner in self.snapshot.jobs]

    def unplaced(self) -> bool:
        """Whether some cores are drawn in the right number, but maybe not in the right place."""
        jobs, usages = self.snapshot.jobs, self.picture.usages if self.picture else []
        doubtful = {
            key for key in self.jobs_in_view() if not ((d := jobs[key].detail) and d.names_cores)
        }
        if not doubtful:
            return False
        if self.picture and len(usages) > 1 and not self.picture.layout.blocks[0].part.child_count:
            usages = [self.picture.focus.usage()]
        return any(len(usage) > 1 and not doubtful.isdisjoint(usage) for usage in usages)

    def _build(
        self, snapshot: Snapshot, racks: Mapping[str, str], colour_by: ColourBy, only: str
    ) -> tuple[Snapshot, NodeDisplay]:
        nodes = Query(only, node_fields(snapshot)).select(paced(snapshot.nodes.values()))
        if nodes:
            snapshot.jobs_on(nodes[0])  # Makes the index here, off the interface's thread.
        shades = self._shades[colour_by]
        return snapshot, cluster_display(
            snapshot, racks, colour_by, shades, nodes if only else None
        )

    def _built(self, result: tuple[Snapshot, NodeDisplay]) -> None:
        self.snapshot = result[0]
        self.show(result[1])
