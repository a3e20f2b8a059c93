import pytest

from tests.accounting.reports.templates.support import CONFIG, INSTITUTES, JOBS
from tests.support.accounting import books_in


@pytest.fixture
def books(tmp_path):
    (tmp_path / "p.csv").write_text(INSTITUTES)
    with books_in(tmp_path, JOBS, CONFIG) as opened:
        yield opened


@pytest.fixture
def questions(books, monkeypatch):
    """Those that are put to the books."""
    asked, answer = [], books.totals
    monkeypatch.setattr(books, "totals", lambda one: asked.append(one) or answer(one))
    return asked
