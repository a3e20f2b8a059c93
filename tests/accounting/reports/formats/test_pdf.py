"""PDFs as poppler reads them."""

import re
import subprocess

import pytest
from lxml import html

from llview_tui.accounting.reports.document import Chart, Column, Heading, Paragraph, Report, Table
from llview_tui.accounting.reports.formats import fonts, render
from llview_tui.base.plot import Plot, Series, Shape
from tests.support.needs import program


def poppler(name, report, *options):
    data = render(report, "pdf")
    done = subprocess.run([program(name), *options], input=data, capture_output=True, check=True)
    assert done.stderr == b""
    return done.stdout.decode()


def pages(report):
    return poppler("pdftotext", report, "-layout", "-", "-").split("\f")[:-1]


def full_of(words):
    plot = Plot(Shape.BARS, [words], [Series("", [1])])
    table = Table([Column("a", words)], [[words]], [words])
    return Report(words, [Heading(words), Paragraph(words), table, Chart(plot, None)])


@pytest.mark.parametrize("words", ["Łukasz Иван Ωμέγα", "<b>&amp;</i> (a\\b", '<img src="x"/>'])
def test_text_shows_as_it_was_typed(words):
    (page,) = pages(full_of(words))
    # The seven places of `full_of`, and the foot of the page.
    assert page.count(words) == 8


def test_a_glyph_that_no_font_has_is_spelled_out_and_explained(monkeypatch):
    monkeypatch.setattr(fonts, "FOLDERS", ())
    (page,) = pages(full_of("é中\x1b😀"))
    assert page.count("é[U+4E2D]\\e[U+1F600]") == 8 and "no font here" in page


def test_a_long_table_repeats_its_headings_on_numbered_pages():
    rows = [[f"row{n}"] for n in range(200)]
    found = pages(Report("Title", [Table([Column("a", "Heading")], rows, ["Total"])]))
    assert len(found) > 2
    for number, page in enumerate(found, 1):
        assert "Heading" in page and re.search(rf"Page {number} of +{len(found)}\b", page)
    assert re.findall(r"row\d+|Total", "".join(found)) == [*(row[0] for row in rows), "Total"]


@pytest.mark.parametrize("count", [2, 8, 14, 365])
def test_a_wide_table_keeps_every_figure_on_the_paper(count):
    figures = [str(10**6 + n) for n in range(count)]
    columns = [Column("n", "Name"), *(Column("", "2025-01", numeric=True) for _ in figures)]
    report = Report("", [Table(columns, [["long " * 2000, *figures]])])
    document = html.fromstring(poppler("pdftotext", report, "-bbox", "-", "-").encode())
    words = document.xpath("//word")
    assert sorted(one.text for one in words if re.fullmatch(r"\d{7}", one.text)) == figures
    for word in words:
        assert float(word.get("xmax")) < float(word.getparent().get("width")) - 40
        assert float(word.get("ymax")) < float(word.getparent().get("height")) - 20


@pytest.mark.parametrize("shape", Shape)
def test_charts_are_vectors(shape):
    plot = Plot(shape, [f"day{n}" for n in range(365)], [Series("all", range(365, 0, -1))])
    report = Report("", [Chart(plot, None)])
    drawing = poppler("pdftocairo", report, "-svg", "-l", "1", "-", "-")
    # The first colour of the palette, #3d7dd8.
    assert re.search(r"rgb\(23\.9\d*%, ?49\.0\d*%, ?84\.7\d*%\)", drawing)
    assert "<image" not in drawing and "day0" in pages(report)[0]


def test_an_empty_report_is_one_page():
    assert len(pages(Report("", [Table([], []), Table([Column("a", "")], [])]))) == 1
