import pytest

from llview_tui.backends.lml.store import Store
from llview_tui.backends.source import Connection, Source
from llview_tui.monitor.document import DocumentMonitor
from llview_tui.monitor.replay import Replay
from tests.support.elements import job, snapshot
from tests.support.lml import TAKEN, written
from tests.support.scripted import Clock


class Watched:
    def __init__(self, path, **source):
        self.clock = Clock()
        self.monitor = DocumentMonitor(Connection(Source(lml=str(path), **source)), self.clock)

    async def after(self, seconds=60):
        """The ids that show then."""
        self.clock.now += seconds
        while not await self.monitor.step():
            pass
        return [one.id for one in self.monitor.state.snapshot.jobs.values()]

    async def steered(self, move):
        self.monitor.steer(move)
        return await self.after(0)


def record(folder, *minutes):
    """At minute N, job N is the only one."""
    for minute in minutes:
        taken = TAKEN + 60 * minute
        content = written(snapshot([job(minute, user="root")]), taken=taken).decode()
        Store(f"{folder}/", 0o600, None).save([content], taken, taken)


async def test_the_last_good_version_stays_until_there_is_a_new_one(tmp_path):
    path = tmp_path / "a.xml"
    watched = Watched(path)
    assert await watched.after() == []
    assert "No such file" in str(watched.monitor.state.problem)
    path.write_bytes(written(snapshot([job(1)])))
    assert await watched.after() == ["1"]
    for damage, cause in (
        (lambda: path.write_text("<lgui>\n<a"), "line 2"),
        (path.unlink, "No such"),
    ):
        damage()
        assert await watched.after() == ["1"]
        assert cause in str(watched.monitor.state.problem)
    path.write_bytes(written(snapshot([job(2)])))
    assert (await watched.after(), watched.monitor.state.problem) == (["2"], None)


async def test_a_file_is_not_read_again_while_unchanged_or_paused(tmp_path):
    (path := tmp_path / "a.xml").write_bytes(written(snapshot([job(1)])))
    watched = Watched(path)
    await watched.after()
    state = watched.monitor.state
    await watched.after()
    assert watched.monitor.state is state
    watched.monitor.set_paused(True)
    path.write_bytes(written(snapshot([job(22)])))
    assert await watched.after() == ["1"]
    watched.monitor.refresh()
    assert await watched.after(0) == ["22"]


async def test_a_recording_is_followed_only_from_its_end(tmp_path):
    record(tmp_path / "r", 1, 2)
    watched = Watched(tmp_path / "r")
    assert await watched.after() == ["2"]
    record(tmp_path / "r", 3)
    assert await watched.after() == ["3"]
    assert await watched.steered(lambda replay: replay.stepped(-1)) == ["2"]
    record(tmp_path / "r", 4)
    min((tmp_path / "r").iterdir()).unlink()
    assert await watched.after() == ["2"]
    assert (watched.monitor.state.replay.index, len(watched.monitor.state.replay.frames)) == (0, 3)


async def test_playing_goes_from_the_start_to_the_end_past_a_damaged_file(tmp_path):
    record(tmp_path / "r", 1, 2, 3, 4)
    sorted((tmp_path / "r").iterdir())[1].write_text("damaged")
    watched = Watched(tmp_path / "r")
    await watched.after()
    assert await watched.steered(Replay.toggled) == ["1"]
    assert await watched.after(0.4) == ["1"]
    assert [await watched.after(0.5) for _ in range(4)] == [["1"], ["3"], ["4"], ["4"]]
    assert not watched.monitor.state.replay.playing


@pytest.mark.parametrize(("minute", "shown"), [(2.5, ["2"]), (3, ["3"]), (99, ["3"]), (0, [])])
async def test_a_time_picks_the_last_file_up_to_it(tmp_path, minute, shown):
    record(tmp_path / "r", 1, 2, 3)
    watched = Watched(tmp_path / "r", at=TAKEN + 60 * minute)
    assert await watched.after() == shown
    assert shown or "begins at" in str(watched.monitor.state.problem)


async def test_a_file_is_overdue_only_if_it_was_when_we_looked(tmp_path):
    path = tmp_path / "a.xml"
    watched = Watched(path)
    watched.clock.now = TAKEN
    path.write_bytes(written(snapshot(), interval=60))
    await watched.after(200)
    assert not watched.monitor.state.overdue
    await watched.after(20)
    assert "but is 3m old" in watched.monitor.state.overdue
