import shutil
from dataclasses import replace
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from llview_tui.base.config import Retention
from llview_tui.base.database import Database
from llview_tui.model.elements import JobDetail, JobFiles, Usage
from llview_tui.monitor.history.schema import MIGRATIONS
from llview_tui.monitor.history.store import Store
from tests.support.elements import job, task

DAY = 86_400
FILES = JobFiles("/work/ada", "/work/ada/%x.out", "/work/ada/err")
#: What format-1.sqlite holds.
SAMPLES = [
    job(
        *(1, "EXIT"),
        **{"name": "yy[/data]\n'; DROP TABLE jobs", "state": "TIMEOUT", "queues": ("a", "b")},
        **{"account": "physics", "qos": "normal", "gpus": 2, "memory_bytes": 1 << 40},
        **{"nodes": "n[1-2]", "time_limit_seconds": 60, "exit_code": 143, "restarts": 1},
        **{"submitted": 100, "started": 200, "ended": 300, "reason": "OutOfMemory"},
        detail=JobDetail(usage=Usage(90, 45.5, 782 << 20)),
    ),
    task(9, "7,10-13", "EXIT", state="CANCELLED", submitted=100, ended=400),
    job(11, "UNKNOWN", het_id="11"),
]


def on(path, work, identity="lab", user="ada"):
    database = Database(path, MIGRATIONS)
    result = database.run(lambda connection: work(Store.of(connection, identity, user)))
    assert database.problem is None
    return result


def everything(store):
    return store.ended(None, None)


def test_the_first_format_opens_whole(tmp_path):
    path = Path(shutil.copy(Path(__file__).with_name("format-1.sqlite"), tmp_path))
    assert on(path, everything) == SAMPLES
    assert on(path, lambda store: (store.files(SAMPLES[0]), store.asked())) == (FILES, (50, 500))
    assert on(path, lambda store: store.reruns(SAMPLES)) == {"9_[7,10-13]": "12"}


def test_clusters_and_users_stay_apart(tmp_path):
    on(tmp_path / "h", lambda store: store.save(SAMPLES, 500))
    assert on(tmp_path / "h", everything) == SAMPLES
    assert (
        on(tmp_path / "h", everything, "other") == on(tmp_path / "h", everything, user="bob") == []
    )


def test_neither_an_old_listing_nor_a_poorer_one_overwrites_what_is_known(tmp_path):
    def work(store):
        store.save([job(1, "DONE", ended=5), job(2, "DONE", detail=JobDetail(usage=Usage(7)))], 20)
        store.save([job(1, "RUNNING")], 10)
        store.save([job(2, "DONE")], 30)
        return [(one.status, one.usage) for one in everything(store)]

    assert on(tmp_path / "h", work) == [("DONE", None), ("DONE", Usage(7))]


def test_the_queues_exit_code_mends_one_that_the_accounting_had_cut(tmp_path):
    def work(store):
        used = JobDetail(usage=Usage(7))
        store.save([job(n, "EXIT", exit_code=11, detail=used) for n in (1, 2)], 10)
        store.save([job(1, "EXIT", exit_code=139), job(2, "EXIT", exit_code=143)], 20)
        return [(one.exit_code, one.usage) for one in everything(store)]

    assert on(tmp_path / "h", work) == [(139, Usage(7)), (11, Usage(7))]


def test_a_range_loses_the_tasks_that_left_it_whenever_they_end(tmp_path):
    def work(store):
        rows = [task(9, "1-12", "EXIT", ended=900), task(9, "5", "DONE", ended=200)]
        rows += [task(9, "6", "RUNNING"), task(8, "7", "DONE", ended=200)]
        store.save([replace(one, submitted=100) for one in rows], 1000)
        store.save([task(9, "8", "DONE", submitted=1, ended=2)], 1000)
        return [[one.id for one in jobs] for jobs in (store.ended(800, None), store.family("9"))]

    assert on(tmp_path / "h", work) == [["9_[1-4,7-12]"], ["9_[1-4,7-12]", "9_5", "9_8"]]


@given(ages=st.sets(st.integers(0, 30)), days=st.integers(1, 30), most=st.integers(1, 30))
def test_retention_keeps_the_newest_and_all_that_is_unfinished(tmp_path_factory, ages, days, most):
    now = 100 * DAY
    jobs = [job(age, "DONE", ended=now - age * DAY - 60) for age in ages] + [job(99, "PENDING")]

    def work(store):
        store.save(jobs, 0)
        store.save_files({one.id: FILES for one in jobs}, jobs)
        store.prune(Retention(days, most), now)
        with_files = {int(one.id) for one in jobs if store.files(one)}
        return {int(one.id) for one in everything(store)}, store.unfinished_runs(now), with_files

    kept = set(sorted(age for age in ages if age < days)[:most])
    assert on(tmp_path_factory.mktemp("h") / "h", work) == (kept, {"99"}, kept | {99})


def test_pruning_spares_the_files_of_a_launch_that_no_poll_has_seen(tmp_path):
    def work(store):
        store.save([job(1, "DONE", ended=DAY)], 0)
        store.note_launch("2", FILES)
        store.prune(Retention(30, 30), 100 * DAY)
        return store.files(job(2, "DONE", submitted=5))

    assert on(tmp_path / "h", work) == FILES
