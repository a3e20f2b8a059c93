import sys
from pathlib import Path

import pytest

from tests.support.servers import add_users, certificate, running

ECHO = [sys.executable, Path(__file__).with_name("echo.py")]


@pytest.fixture
def users(tmp_path):
    add_users(tmp_path / "users", ada=["read"], bob=[])
    return tmp_path / "users"


@pytest.fixture
def plain(users, tmp_path):
    with running([*ECHO, users], tmp_path) as server:
        yield server


@pytest.fixture
def secure(users, tmp_path):
    cert, key = certificate(tmp_path)
    with running([*ECHO, users, cert, key], tmp_path, cert) as server:
        yield server
