"""The Nodes tab: the map, its legend, and the facts about the selected block."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical

from llview_tui.base.text import visible
from llview_tui.lml.cluster_display import NODE, ColourBy
from llview_tui.lml.expander import Element, Part
from llview_tui.model import hostlist
from llview_tui.model.elements import Node
from llview_tui.model.fields import Fields, node_fields
from llview_tui.monitor.state import State
from llview_tui.screens.session import Selection, Session
from llview_tui.screens.tab import Tab
from llview_tui.widgets.bars import Rule
from llview_tui.widgets.live_map import LiveMap
from llview_tui.widgets.map_panels import BlockFacts, Legend, node_names
from llview_tui.widgets.node_map import NodeMap

_SIDEBAR_FROM_WIDTH = 140


class NodesTab(Tab):
    DEFAULT_CSS = """
    NodesTab #body { height: 1fr; layout: vertical; }
    NodesTab LiveMap { height: 1fr; width: 1fr; }
    NodesTab #beside { height: 4; }
    NodesTab BlockFacts { height: 3; }
    NodesTab Legend { height: 1; dock: top; }
    NodesTab #beside Rule { display: none; }
    NodesTab.wide #body { layout: horizontal; }
    NodesTab.wide #beside { height: 1fr; width: 42; }
    NodesTab.wide #beside Rule { display: block; }
    NodesTab.wide BlockFacts { height: 2fr; }
    NodesTab.wide Legend { height: 3fr; dock: none; }
    NodesTab.low #beside { display: none; }
    """
    BINDINGS = [
        Binding("c", "colour_next(1)", "Colour by job, user, queue, state or load", priority=True),
        Binding("C", "colour_next(-1)", "The previous colouring", priority=True),
        Binding("J", "show_jobs", "List the block's jobs", priority=True),
        Binding("f", "find", "Go to a rack or node by its name", priority=True),
    ]
    COMMANDS = [
        *((f"Colour by {one}", f"colour_by('{one}')") for one in ColourBy),
        *(("Zoom in on the map", "zoom_in"), ("Zoom out of the map", "zoom_out")),
    ]
    STANDALONE = ("colour_next",)
    FILTER_EXAMPLE = "gpus>0 status:down queue:batch user:ada"
    HINTS = [
        *(("enter", "zoom in"), ("esc", "out"), ("c", "colour"), ("/", "filter")),
        *(("f", "find"), ("J", "its jobs"), ("r", "refresh"), ("^p", "commands")),
    ]

    def __init__(self, session: Session) -> None:
        self.map = LiveMap(cursor=True)
        super().__init__(session, self.map)
        stored = session.preferences.get("nodes.colour_by", "")
        self.colour_by = next((one for one in ColourBy if one == stored), ColourBy.JOB)
        self._rule, self._facts, self._legend = Rule(), BlockFacts(), Legend()
        self._lighting = True

    def compose(self) -> ComposeResult:
        self._arrange_panes()
        yield self._rule
        beside = Vertical(self._facts, Rule("Legend"), self._legend, id="beside")
        yield Container(self.map, beside, id="body")

    def fields(self) -> Fields:
        return node_fields(self.state.snapshot)

    def update(self, state: State) -> None:
        self.state = state
        if not self.display:
            self.map.rest()
            return
        nothing_matches = ("No node matches the filter", "Esc clears it.") if self.filter else ()
        self.map.set_messages(*(self.no_nodes_messages() or nothing_matches))
        self.map.follow(state.snapshot, state.config.racks, self.colour_by, self.filter)
        if selection := self._selection():
            self.map.light_up(selection.keys, dim_others=selection.chosen)
        else:
            self.map.light_up(frozenset())
        self._show_rule()

    def shown(self) -> None:
        self._lighting, selection = True, self.session.selection
        if selection and selection.chosen and selection.keys:
            self.map.light_up(selection.keys)
            self.map.seek_lit_once()

    def filter_changed(self) -> None:
        self.update(self.state)

    def action_zoom_in(self) -> None:
        self.map.action_zoom_in()

    def action_zoom_out(self) -> None:
        self.map.action_zoom_out()

    def go_in(self) -> None:
        if not self.map.action_zoom_in():
            self.action_show_jobs()

    def go_back(self) -> bool:
        if self.map.action_zoom_out():
            return True
        if not self.filter:
            self._lighting = False
            self.update(self.state)
        return False

    def action_colour_by(self, name: str) -> None:
        self._colour(ColourBy(name))

    def action_colour_next(self, step: int) -> None:
        choices = list(ColourBy)
        self._colour(choices[(choices.index(self.colour_by) + step) % len(choices)])

    def action_find(self) -> None:
        from llview_tui.screens.find import ask_for_element

        ask_for_element(self.map, "a rack or node")

    def action_show_jobs(self) -> None:
        if block := self.map.block:
            part, node = block.part, self._node(block.part)
            leaf = part if isinstance(part, Element) and not part.child_count else None
            if job := self.map.snapshot.jobs.get(leaf.owner if leaf else ""):
                self.post_message(self.JobsWanted(f"id:{job.id}"))
            elif node and not self.map.snapshot.jobs_on(node):
                self.notify(f"No listed job runs on {visible(node.name)}.", markup=False)
            else:
                names = node.name if node else hostlist.fold(node_names(part))
                self.post_message(self.JobsWanted(f"node:{names}"))

    def on_resize(self) -> None:
        self._arrange_panes()

    def on_node_map_changed(self, event: NodeMap.Changed) -> None:
        picture, snapshot = self.map.picture, self.map.snapshot
        part = self.map.block.part if self.map.block else None
        node = self._node(part) if part else None
        self._facts.show(snapshot, part, node)
        self._legend.show(
            picture.legend if picture and part else (), picture.total if picture else 1
        )
        self._light_panels()
        self._show_rule()
        in_view = self.map.jobs_in_view()
        close_up = [job.key for job in snapshot.jobs_on(node)] if node and in_view else []
        if self.display:
            self.session.monitor.look_at(close_up, in_view, event.moved)

    def _light_panels(self) -> None:
        picture, selection = self.map.picture, self._selection()
        keys = selection.keys if selection and self.map.look.textured else frozenset()
        lit: set[object] = set()
        if picture and keys:
            here = [key for key in keys if key in picture.owners]
            lit = {*here, *map(picture.display.group_of, here)}
        for panel in (self._facts, self._legend):
            panel.match_map(lit, bool(lit and selection and selection.chosen))

    def _selection(self) -> Selection | None:
        return self.session.selection if self._lighting else None

    def _node(self, part: Part) -> Node | None:
        """The node that the part is, or is in."""
        around = self.map.picture.focus if self.map.picture else part
        for one in (part, around):
            if isinstance(one, Element) and one.scheme.tag == NODE:
                return self.map.snapshot.nodes.get(one.name)
        return None

    def _colour(self, colour_by: ColourBy) -> None:
        self.colour_by = colour_by
        self.update(self.state)
        self.session.remember("nodes.colour_by", colour_by.value)

    def _arrange_panes(self) -> None:
        self.set_class(self.app.size.width >= _SIDEBAR_FROM_WIDTH, "wide")
        self.set_class(self.app.size.height < 12, "low")

    def _show_rule(self) -> None:
        notes, selection = [f"colour by {self.colour_by}"], self._selection()
        if selection and selection.keys and self.colour_by not in (ColourBy.STATE, ColourBy.LOAD):
            notes.insert(0, f"job {selection.job.label} is lit" + " (esc)" * (not self.map.trail))
        if self.map.unplaced():
            notes.insert(0, "positions approximate")
        self._rule.show(" › ".join([self.state.name or "Nodes", *self.map.trail]), ", ".join(notes))
