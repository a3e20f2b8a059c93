from llview_tui.model.outcome import as_vanished
from llview_tui.monitor.notices import Watcher, run_command
from tests.support.elements import job, task

RAN = {"started": 10, "nodes": "n1"}


def told(*listings):
    """For each listing after the first, its notices."""
    watcher = Watcher()
    notices = [[(one.event, one.text) for one in watcher.see(jobs)] for jobs in listings]
    assert notices[0] == []
    return notices[1:]


def named(number, status="RUNNING", **fields):
    return job(number, status, name="relax", **fields)


def test_a_job_starts_once_and_ends_once():
    done = named(1, "DONE", state="COMPLETED", **RAN)
    listings = [named(1, "PENDING")], [named(1, **RAN)], [named(1, "SUSPENDED", **RAN)]
    assert told(*listings, [named(1, **RAN)], [done], [done], []) == [
        [("start", "Job 1 (relax) has started on n1")],
        *([], [], [("end", "Job 1 (relax) has completed")], [], []),
    ]


def test_each_ending_has_its_words():
    endings = [
        named(1, "EXIT", state="TIMEOUT", exit_code=143, **RAN),
        named(2, "EXIT", state="FAILED", exit_code=3, **RAN),
        named(3, "EXIT", state="CANCELLED"),
        as_vanished(named(4, **RAN)),
    ]
    assert told([], endings) == [
        [
            ("fail", "Job 1 (relax) has failed: time limit"),
            ("fail", "Job 2 (relax) has failed, exit code 3"),
            ("end", "Job 3 (relax) was cancelled"),
            ("end", "Job 4 (relax) has left the queue, and how it ended is not known"),
        ]
    ]


def test_an_array_tells_its_start_its_first_failure_and_its_end():
    def tasks(ids, status, **fields):
        return task(9, ids, status, name="sweep", **fields)

    failed = [tasks(n, "EXIT", state="FAILED", exit_code=1, **RAN) for n in "12"]
    assert told(
        [tasks("1-3", "PENDING")],
        [tasks("1", "RUNNING", **RAN), tasks("2-3", "PENDING")],
        [failed[0], tasks("2-3", "PENDING")],
        [tasks("2-3", "PENDING")],
        [failed[1], tasks("3", "RUNNING", **RAN)],
        [tasks("3", "DONE", **RAN)],
    ) == [
        [("start", "Array 9 (sweep) has started")],
        [("fail", "Array 9 (sweep) goes on, but task 9_1 has failed, exit code 1")],
        *([], [], [("fail", "Array 9 (sweep) has ended: 2 tasks failed")]),
    ]


def test_a_flood_is_one_notice():
    (notices,) = told([], [named(number, **RAN) for number in range(1, 501)])
    assert notices == [("start", "500 jobs have started: 1, 2, 3, 4, 5, ...")]


def test_at_the_start_only_what_an_earlier_instance_missed_is_told():
    old, missed = (named(n, "DONE", state="COMPLETED", **RAN) for n in (1, 2))
    (notice,) = Watcher().see([old, missed, named(3, **RAN)], [missed, named(3)])
    assert (notice.jobs, notice.late) == ((missed,), True)


async def test_the_command_gets_texts_as_variables_and_its_failure_is_told(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    watcher, name = Watcher(), "$(touch pwned); 'a' \"b\""
    watcher.see([])
    (notice,) = watcher.see([job(7, "EXIT", name=name, state="TIMEOUT", **RAN)])
    command = 'printf "%s\\n" "$LLVIEW_EVENT" "$LLVIEW_JOB_ID" "$LLVIEW_JOB_NAME" $LLVIEW_CAUSE >o'
    assert await run_command(command, notice, "lab") == ""
    assert (tmp_path / "o").read_text().splitlines() == ["fail", "7", name, "TIME_LIMIT"]
    assert not (tmp_path / "pwned").exists()
    assert "failed: no mail" in await run_command("echo no mail >&2; exit 1", notice, "lab")


def test_the_tasks_that_a_rerun_leaves_finished_are_no_new_start():
    done = task(9, "1", "DONE", name="sweep", **RAN)
    failed = task(9, "2", "EXIT", name="sweep", state="FAILED", exit_code=1, **RAN)
    waiting = task(9, "2", "PENDING", name="sweep")
    running = task(9, "2", "RUNNING", name="sweep", **RAN)
    assert told([done, failed], [done, waiting], [done, waiting], [done, running]) == [
        *([], []),
        [("start", "Array 9 (sweep) has started")],
    ]
