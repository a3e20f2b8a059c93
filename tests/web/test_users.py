from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from llview_tui.base.errors import ConfigError, LlviewError
from llview_tui.web.passwords import Hash
from llview_tui.web.users import User, UsersFile, check_name
from tests.support.servers import add_users, password_of

SAMPLE = Path(__file__).with_name("format-1.json").read_text()


def private(path, text):
    path.write_text(text)
    path.chmod(0o600)
    return UsersFile(path)


def test_format_1_opens(tmp_path):
    """Its hash is the start of a test vector in RFC 7914."""
    ada = private(tmp_path / "users", SAMPLE).read()["ada"]
    assert ada.rights == {"read", "upload"}
    assert ada.password.matches("pleaseletmein")
    assert not ada.password.matches("pleaseletmeout")


def test_the_file_is_private_and_holds_no_password(users):
    assert users.stat().st_mode & 0o777 == 0o600
    assert "ssword" not in users.read_text()
    assert UsersFile(users).read()["ada"].password.matches(password_of("ada"))


def test_one_password_has_many_hashes_and_spellings():
    assert Hash.of("caf\u00e9").digest != Hash.of("caf\u00e9").digest
    assert Hash.of("caf\u00e9").matches("cafe\u0301")


def test_a_file_that_others_can_read_is_refused(users):
    users.chmod(0o640)
    with pytest.raises(ConfigError, match="mode 600"):
        UsersFile(users).read()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a users file"),
        ("[]", "not a users file"),
        ('{"format": 1}', "lacks 'users'"),
        ('{"format": 2}', "newer format"),
        (SAMPLE.replace("16384", "1073741824"), "scrypt"),
        (SAMPLE.replace('"hash": "', '"hash": "", "was": "'), "scrypt"),
    ],
)
def test_a_damaged_file_is_explained_and_not_written_over(tmp_path, text, cause):
    private(tmp_path / "users", text)
    with pytest.raises(ConfigError, match=cause):
        add_users(tmp_path / "users", eve=[])
    assert (tmp_path / "users").read_text() == text


def test_edits_at_once_are_all_kept(tmp_path):
    def add(number):
        with UsersFile(tmp_path / "users").editing() as users:
            users[f"u{number}"] = User(f"u{number}", Hash.unmatchable(), frozenset())

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(40)))
    assert len(UsersFile(tmp_path / "users").read()) == 40


@pytest.mark.parametrize("name", ["", "a:b", "..", "a/b", "a b", "a\n", "-a", "a" * 65])
def test_a_bad_name_is_refused(name):
    with pytest.raises(LlviewError, match="no name"):
        check_name(name)
