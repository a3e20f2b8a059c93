"""The pages of a PDF, filled from top to bottom. No text passes through reportlab's markup."""

import io

from reportlab.pdfgen.canvas import Canvas

from llview_tui.accounting.reports.formats.fonts import Face, Fonts
from llview_tui.accounting.reports.formats.marks import Anchor, Point, shortened

INK, FAINT, RULE, STRIPE, ACCENT = "#1c2430", "#5d6877", "#dde2ea", "#f3f6fa", "#2b66bd"
#: A4, in points.
UPRIGHT, SIDEWAYS = (595.28, 841.89), (841.89, 595.28)
MARGIN = 44
_FOOT_SIZE = 7.5


class Paper:
    """Places count from the left margin and from the top edge."""

    def __init__(self, size: Point, title: str, fonts: Fonts) -> None:
        self.fonts, self._title, self._height = fonts, title, size[1]
        self.width, self._bottom = size[0] - 2 * MARGIN, size[1] - MARGIN - 10
        #: The height that a whole page has for content.
        self.depth = self._bottom - MARGIN
        self.y: float = MARGIN
        self._file = io.BytesIO()
        self.canvas = Canvas(self._file, size, pageCompression=1, lang="en")
        self.canvas.setTitle(title)
        self.canvas.setAuthor("")
        self.canvas.setSubject("")
        self.canvas.setCreator("llview-tui")

    def at(self, x: float, y: float) -> Point:
        return MARGIN + x, self._height - y

    def need(self, height: float) -> bool:
        """Starts a new page unless this one has that much left. Says whether it did."""
        if self.y + height <= self._bottom or self.y == MARGIN:
            return False
        self._end_page()
        self.y = MARGIN
        return True

    def text(
        self,
        place: Point,
        text: str,
        size: float,
        face: Face = "regular",
        colour: str = INK,
        anchor: Anchor = "start",
    ) -> None:
        """The place is at half the text's height."""
        if not text:
            return
        x, y = place
        if anchor != "start":
            x -= self.fonts.width(text, size, face) / (2 if anchor == "middle" else 1)
        line = self.canvas.beginText(*self.at(x, y + size * 0.35))
        line.setFillColor(colour)
        for font, run in self.fonts.runs(text, face):
            line.setFont(font, size)
            line.textOut(run)
        self.canvas.drawText(line)

    def rule(self, start: Point, end: Point, colour: str, weight: float = 0.5) -> None:
        self.canvas.setStrokeColor(colour)
        self.canvas.setLineWidth(weight)
        self.canvas.line(*self.at(*start), *self.at(*end))

    def shade(self, width: float, height: float) -> None:
        self.canvas.setFillColor(STRIPE)
        self.canvas.rect(*self.at(0, self.y + height), width, height, stroke=0, fill=1)

    def _end_page(self) -> None:
        y, end = self._height - MARGIN + 12, self.width - 22
        self.rule((0, y - 10), (self.width, y - 10), RULE)
        title = shortened(self._title, end - 80, lambda text: self.fonts.width(text, _FOOT_SIZE))
        self.text((0, y), title, _FOOT_SIZE, colour=FAINT)
        page = f"Page {self.canvas.getPageNumber()} of "
        self.text((end, y), page, _FOOT_SIZE, colour=FAINT, anchor="end")
        # The number of pages is filled in once it is known.
        self.canvas.doForm("pages")
        self.canvas.showPage()

    def finished(self) -> bytes:
        count = self.canvas.getPageNumber()
        self._end_page()
        self.canvas.beginForm("pages")
        place = self.width - 22, self._height - MARGIN + 12
        self.text(place, str(count), _FOOT_SIZE, colour=FAINT)
        self.canvas.endForm()
        self.canvas.save()
        return self._file.getvalue()
