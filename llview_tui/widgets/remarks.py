"""Sentences that take room only while there are any."""

from collections.abc import Sequence

from llview_tui.widgets.lines import Line, Lines, wrap

#: Its text and its tone.
Remark = tuple[str, str]


class Sentences(Lines):
    """It is as high as they are, and takes no room without any."""

    DEFAULT_CSS = "Sentences { height: auto; max-height: 33%; }"

    def __init__(self) -> None:
        super().__init__()
        self._sentences: Sequence[Remark] = ()

    def say(self, sentences: Sequence[Remark]) -> None:
        if sentences != self._sentences:
            self._sentences = sentences
            self.redraw()
            self.refresh(layout=True)

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return len(self.draw(width, 0))

    def draw(self, width: int, height: int) -> Sequence[Line]:
        return [
            [self.span(" ▌", tone or "accent"), self.span(line, tone, bold=tone in ("", "warn"))]
            for text, tone in self._sentences
            for line in wrap(text, width - 3, 3)
        ]


class Remarks(Lines):
    """For a parent that shares out its rows itself, and so needs the height at once."""

    DEFAULT_CSS = "Remarks { height: 0; }"

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[Remark] = []

    def show(self, remarks: Sequence[Remark], width: int, most_each: int = 2) -> int:
        """Returns the height that it now has."""
        lines = [
            (part, tone) for text, tone in remarks for part in wrap(text, width - 3, most_each)
        ]
        if lines != self._lines:
            self._lines = lines
            self.styles.height = len(lines)
            self.redraw()
        return len(lines)

    def draw(self, width: int, height: int) -> Sequence[Line]:
        return [
            [self.span(" ▌", tone or "accent"), self.span(text, tone)] for text, tone in self._lines
        ]
