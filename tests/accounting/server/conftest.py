import contextlib

import pytest

from tests.support.accounting import books_in
from tests.support.accounting_server import RECORDS, SETTINGS, TEMPLATE, serving


@contextlib.contextmanager
def site(folder, records=()):
    with books_in(folder, records, SETTINGS):
        pass
    (folder / "templates").mkdir()
    (folder / "templates" / "large.xml").write_text(TEMPLATE)
    with serving(folder, "--templates", folder / "templates") as server:
        yield server


@pytest.fixture(scope="package")
def filled(tmp_path_factory):
    """It has RECORDS, and is only read."""
    with site(tmp_path_factory.mktemp("filled"), RECORDS) as server:
        yield server


@pytest.fixture
def empty(tmp_path):
    with site(tmp_path) as server:
        yield server
