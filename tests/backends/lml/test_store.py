import gzip
import stat

import pytest

from llview_tui.backends.lml import store
from llview_tui.backends.lml.store import Retention, Store
from llview_tui.base.errors import LlviewError
from llview_tui.lml import limits

NOON = 1_798_200_000  # 2026-12-25 12:00 UTC


def test_the_old_file_is_whole_until_the_new_one_is(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_LINES_AT_ONCE", 1)
    (path := tmp_path / "out" / "a.xml").parent.mkdir()
    path.write_text("old")

    def lines():
        for line in ("n", "e", "w"):
            assert path.read_text() == "old"
            yield line

    Store(str(path), 0o640, None).save(lines(), NOON, NOON)
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o640)
    assert list(path.parent.iterdir()) == [path]


def test_an_export_that_could_not_be_read_does_not_replace_the_last(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TAGS", 2)
    (path := tmp_path / "a.xml").write_text("old")
    with pytest.raises(LlviewError, match="given up"):
        Store(str(path), 0o600, None).save(["<a/>"] * 3, NOON, NOON)
    assert (path.read_text(), list(tmp_path.glob(".a*"))) == ("old", [])


def test_a_link_stays_a_link(tmp_path):
    (link := tmp_path / "link.xml.gz").symlink_to("real")
    Store(str(link), 0o600, None).save(["new"], NOON, NOON)
    assert link.is_symlink()
    assert gzip.decompress((tmp_path / "real").read_bytes()) == b"new"


@pytest.mark.parametrize(
    ("retention", "minutes"),
    [(None, [0, 1, 2, 3]), (Retention(frames=2), [2, 3]), (Retention(seconds=150), [1, 2, 3])],
)
def test_a_recording_removes_only_its_own_old_files(tmp_path, retention, minutes):
    recording = Store(f"{tmp_path}/past/", 0o640, retention)
    for minute in range(4):
        recording.save(["x"], NOON + 60 * minute, NOON + 60 * minute)
        (tmp_path / "past" / "llview-1999.xml.gz").touch()
    names = [f"llview-2026-12-25T12-0{minute}-00Z.xml.gz" for minute in minutes]
    assert sorted(path.name for path in recording.path.iterdir()) == ["llview-1999.xml.gz", *names]
    assert stat.S_IMODE(recording.path.stat().st_mode) == 0o750
