"""A debug session on the whole screen: what its keys do."""

import re
from collections.abc import Callable, Mapping, Sequence

from llview_tui.base.errors import LlviewError
from llview_tui.model.folding import named
from llview_tui.model.output import search_pattern
from llview_tui.model.values import Kind
from llview_tui.screens.debug import desk, hints
from llview_tui.screens.debug.array import ArrayScreen
from llview_tui.screens.debug.session_screen import SessionScreen
from llview_tui.screens.tab import Hints
from llview_tui.widgets.text_pane import TextPane

_WITHOUT_SESSION = ("leave", "escape", "enter", "help", "palette", "everywhere", "reload")


class DebugScreen(SessionScreen):
    BINDINGS = [binding for bindings in hints.KEYS.values() for binding in bindings]

    def hints(self) -> Hints:
        last = [("?", "help"), ("q", "back" if self._desk.zoomed else self._last_word)]
        if self._holder.session and not self._holder.released:
            return [*hints.of(self._seen), ("^p", "commands"), *last]
        return [*[("r", "try again")] * bool(self.failure), *last]

    def help_sections(self) -> Mapping[str, Sequence[tuple[str, str]]]:
        return {**hints.described(), "Moving": super().help_sections()["Moving"]}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        possible = action in _WITHOUT_SESSION or self._desk.display
        return possible and super().check_action(action, parameters)

    def go_back(self) -> None:
        body, variables = self._desk.body, self._seen.variables.list
        if self.notice.text or self._notes.size.height:
            self._say("")
        elif isinstance(body, TextPane) and body.pattern:
            body.pattern = None
            body.redraw()
        elif body is variables and variables.filter:
            self._filter("")
        elif body is self._seen.tree and self._seen.tree.unfolded:
            self._seen.tree.fold_all()
        elif self._desk.zoomed:
            self._desk.zoom(False)
        else:
            super().go_back()

    # Panes

    def action_pane(self, index: int) -> None:
        self._desk.enter(desk.TITLES[index])

    def action_next_pane(self, step: int) -> None:
        self.action_pane((desk.TITLES.index(self._desk.front) + step) % len(desk.TITLES))

    def action_zoom(self) -> None:
        self._desk.zoom(not self._desk.zoomed)
        self.renew_hints()

    def action_leave(self) -> None:
        if self._desk.zoomed:
            self.action_zoom()
        else:
            self.leave()

    def leave(self) -> None:
        """Also while a pane is enlarged."""
        super().action_leave()

    def action_rows(self, rows: int) -> None:
        self._desk.body.action_move(rows)

    def action_pages(self, pages: int) -> None:
        self._desk.body.action_page(pages)

    def action_sideways(self, steps: int) -> None:
        self._desk.body.sideways(steps)

    def action_reload(self) -> None:
        if self._desk.display:
            self._seen.sources.forget()
            self._seen.reload()
        else:
            self.try_again()

    def go_in(self) -> None:
        seen, front = self._seen, self._desk.front
        if not self._desk.display:
            return
        if front == desk.RANKS and seen.ranks.ranks:
            seen.look_at(seen.ranks.ranks)
        elif front == desk.STACKS and not seen.tree.unfold():
            self._desk.enter(desk.VARIABLES)
        elif front == desk.VARIABLES:
            self._open_variable()
        elif front == desk.BREAKPOINTS and (one := seen.breakpoints.item):
            for place in [place for place in one.places if place.file][:1]:
                seen.sources.show(place.file or "", place.line or 1)
                self._desk.uncover(desk.SOURCE)
        elif front == desk.THREADS and seen.threads.item and seen.threads_of is not None:
            self._steering.use_thread(seen.threads.item.number, seen.threads_of)

    def action_remove(self) -> None:
        seen, front, row = self._seen, self._desk.front, self._seen.variables.list.row
        if front == desk.BREAKPOINTS and seen.breakpoints.item:
            self._steering.remove_breakpoint(seen.breakpoints.item.number)
        elif front == desk.SOURCE:
            for one in seen.breakpoints_at(seen.sources.path, seen.sources.view.line):
                self._steering.remove_breakpoint(one.number)
        elif front == desk.RANKS and seen.ranks.set_name:
            self._steering.forget_set(seen.ranks.set_name)
        elif front == desk.VARIABLES and row and row.watched:
            watches = seen.variables.watches
            seen.variables.watches = tuple(one for one in watches if one != row.values.expression)
            seen.fill()

    # Running, sets and breakpoints

    def action_move(self, how: str) -> None:
        self._steering.move(how)

    def action_interrupt(self) -> None:
        self._steering.interrupt()

    def action_detach(self) -> None:
        self._steering.detach()

    def action_ask_set(self) -> None:
        self._ask("set", "Set", "0-3,7   all -0   stopped   a set's name", self._steering.choose)

    def action_all_ranks(self) -> None:
        self._steering.choose("all")

    def action_take_set(self) -> None:
        seen, row = self._seen, self._seen.tree.row
        ranks = seen.ranks.ranks if self._desk.front == desk.RANKS else row.ranks if row else None
        if self._desk.front == desk.VARIABLES and (variable := seen.variables.list.row):
            ranks = variable.odd_ranks
        if ranks:
            self._steering.choose(ranks)

    def action_name_set(self) -> None:
        self._ask(
            "name", f"Name for {named(self._seen.chosen)}", "workers", self._steering.name_set
        )

    def action_toggle_breakpoint(self) -> None:
        if self._seen.sources.view.listing and self._desk.shows(desk.SOURCE):
            self._steering.toggle_breakpoint(self._seen.sources.view.line)
        else:
            self.action_ask_breakpoint()

    def action_ask_breakpoint(self) -> None:
        line = self._seen.sources.view.line

        def accept(text: str) -> None:
            self._steering.add_breakpoint(f"{line} {text}" if re.match(r"if\b", text) else text)

        self._ask(
            "break", "Break at", "solve   io.f90:88 if n > 3   if n > 3 (at the cursor)", accept
        )

    def _ask(self, kind: str, title: str, example: str, accept: Callable[[str], object]) -> None:
        text = self._steering.refused.pop(kind, "")
        self.prompt(title, example, lambda typed: typed and accept(typed), text)

    # Source and stacks

    def action_climb(self, inwards: bool) -> None:
        self._seen.tree.climb(inwards)

    def action_to_frame(self) -> None:
        self._seen.follow_cursor()

    def action_toggle_full(self) -> None:
        self._seen.full = not self._seen.full
        self._seen.reload()

    def action_search(self) -> None:
        def accept(text: str) -> None:
            pane = self._text_pane()
            pane.pattern = search_pattern(text) if text else pane.pattern
            self.action_find(1, including=bool(text))

        if self._desk.front == desk.VARIABLES:
            self.prompt("/", "part of a name", self._filter, self._seen.variables.list.filter)
        else:
            self.prompt("/", "text to find", accept)

    def action_find(self, step: int, including: bool = False) -> None:
        pane = self._text_pane()
        self.notice.show("No match." if pane.pattern and not pane.find(step, including) else "")
        pane.redraw()

    def _text_pane(self) -> TextPane:
        if self._desk.front == desk.OUTPUT:
            return self._seen.output
        self._desk.enter(desk.SOURCE)
        return self._seen.sources.view

    def action_go_to_line(self) -> None:
        def accept(text: str) -> None:
            if re.fullmatch("[0-9]{1,18}", text):
                self._desk.enter(desk.SOURCE)
                self._seen.sources.view.reveal(max(0, min(int(text), len(view.lines)) - 1))
            elif text:
                self.notice.show("A line is one number.")

        view = self._seen.sources.view
        self.prompt("Line", f"1 to {len(view.lines):,}", accept)

    def action_open_file(self) -> None:
        def accept(text: str) -> None:
            def refused(error: LlviewError) -> None:
                self._steering.refused["file"] = text
                self.notice.show(str(error))

            found = re.fullmatch("(.+):([0-9]{1,9})", text)
            name, line = (found[1], max(1, int(found[2]))) if found else (text, 1)
            self._desk.enter(desk.SOURCE)
            self._seen.sources.open(self._seen.resolve(name), line, refused)

        self._ask("file", "Open", "io.f90   ../lib/mesh.c:120   a whole path", accept)

    # Variables

    def action_watch(self) -> None:
        def accept(text: str) -> None:
            variables.watches = tuple(dict.fromkeys((*variables.watches, text)))
            variables.list.wanted = text
            self._desk.enter(desk.VARIABLES)

        variables = self._seen.variables
        self._ask("watch", "Watch", "n * dt   grid%u(1,:)   *p@100", accept)

    def action_toggle_globals(self) -> None:
        self._seen.variables.globals = not self._seen.variables.globals
        self._desk.uncover(desk.VARIABLES)

    def action_toggle_whole_set(self) -> None:
        self._seen.whole_set = not self._seen.whole_set
        self._desk.uncover(desk.VARIABLES)

    def _filter(self, text: str) -> None:
        self._seen.variables.list.filter = text
        self._seen.variables.list.lay_out()

    def _open_variable(self) -> None:
        variables = self._seen.variables
        row, scope = variables.list.row, variables.scope
        if row and scope and row.kind is Kind.ARRAY and not row.more and row.rank is not None:
            # A type of C has its bounds in brackets.
            fortran = not any("[" in group.value.type for group in row.values.groups[:1])
            expression = row.values.expression
            self.app.push_screen(ArrayScreen(self._holder, expression, scope, row.rank, fortran))
        else:
            variables.toggle()
