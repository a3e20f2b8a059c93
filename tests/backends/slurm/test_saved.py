"""`--input`, with our own captures. What they hold is what fixtures/slurm/capture.py submits."""

import contextlib
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.backends.slurm.backend import SlurmBackend
from llview_tui.backends.slurm.squeue import SqueueParser
from llview_tui.model.fields import job_fields, node_fields, queue_fields
from llview_tui.model.snapshot import Snapshot, by_key
from tests.support.command import by, failure, llview, rows
from tests.support.slurm import placed

FIXTURES = Path(__file__).parents[2] / "fixtures" / "slurm"
WAITING = f"4_[{','.join(map(str, range(4, 101, 3)))}]"
JOBS = {
    "1": ("two words", "labuser", "RUNNING", 20, 0, "node[01-02]", 1, 26 * 3600, None),
    "2": ("x Comment=y", "labuser", "RUNNING", 1, 3, "gpu02", 1, 1800, None),
    "3": ("failed", "labuser", "FAILED", 1, 0, "node03", 1, 3600, 3),
    "4_1": ("sweep", "labuser2", "RUNNING", 1, 0, "node03", 1, 3600, None),
    WAITING: ("sweep", "labuser2", "PENDING", 1, 0, "", 33, 3600, None),
    "5+0": ("het", "labuser", "PENDING", 2, 0, "", 1, 3600, None),
    "5+1": ("het", "labuser", "PENDING", 3, 0, "", 1, 3600, None),
}
read = SlurmBackend.read_saved


def captures(*patterns):
    found = (path for pattern in patterns for path in FIXTURES.glob(f"*/{pattern}"))
    return pytest.mark.parametrize(
        "path", sorted(found), ids=lambda path: f"{path.parent.name}/{path.name}"
    )


def facts(jobs):
    keys = ("name", "user", "state", "cpus", "gpus", "nodes", "tasks", "time_limit_seconds")
    return {job.id: (*(getattr(job, key) for key in keys), job.exit_code) for job in jobs}


@captures("jobs*")
def test_saved_jobs_are_those_that_were_submitted(path):
    assert facts(read(path.read_text()).jobs) == JOBS


@captures("squeue.txt")
def test_our_squeue_format_gives_the_jobs_that_were_submitted(path):
    parser = SqueueParser()
    jobs = parser.parse(path.read_bytes())
    assert facts(jobs) == JOBS
    assert all(a is b for a, b in zip(jobs, parser.parse(path.read_bytes()), strict=True))
    # Details are matched with jobs by their keys.
    assert by_key(jobs).keys() == by_key(read(path.with_name("jobs.json").read_text()).jobs).keys()


@captures("jobs*.txt", "../24.11/jobs.json")
def test_saved_jobs_tell_their_cores_and_gpus(path):
    held = {job.id: placed(job.detail) for job in read(path.read_text()).jobs}
    assert held["1"]["node01"] == (list(range(16)), [])
    assert len(held["1"]["node02"][0]) == 4
    assert held["2"]["gpu02"][1] == [0, 1, 2]


@captures("nodes*")
def test_saved_nodes(path):
    nodes = by_key(read(path.read_text()).nodes)
    assert [node.cpus for node in nodes.values()] == [16] * 8
    assert sum(node.cpus_used for node in nodes.values()) == 22
    assert (nodes["node06"].status, nodes["node06"].reason) == ("UNAVAILABLE", "bad DIMM, slot=4")
    # Without --details, and with no accounting of GPUs, scontrol does not say how many are in use.
    used = None if path.name == "nodes.txt" else 3
    assert (nodes["gpu02"].gpus, nodes["gpu02"].gpus_used) == (4, used)


@captures("partitions*")
def test_saved_partitions(path):
    assert [
        (q.name, q.nodes, q.cpus, q.time_limit_seconds) for q in read(path.read_text()).queues
    ] == [
        ("batch", "node[01-06]", 96, 48 * 3600),
        ("gpu", "gpu[01-02]", 32, 12 * 3600),
    ]


def test_several_files_make_one_cluster():
    names = ("jobs.txt", "nodes.json", "partitions-oneliner.txt")
    source = [f"--input={FIXTURES / '24.11' / name}" for name in names]
    assert [job["id"] for job in rows("jobs", *source)] == list(JOBS)
    assert by("name", rows("nodes", *source))["node03"]["jobs"] == ["4_1"]
    batch = by("name", rows("queues", *source))["batch"]
    assert (batch["cpus_used"], batch["running"], batch["pending"]) == (21, 2, 35)


def test_what_the_files_do_not_hold_is_said_and_left_blank():
    source = f"--input={FIXTURES / '24.11' / 'partitions.txt'}"
    assert llview("jobs", source).stderr == "Warning: The --input files hold no jobs.\n"
    batch = rows("queues", source)[0]
    assert [batch[key] for key in ("cpus_used", "running", "pending")] == [None] * 3


@pytest.mark.parametrize("form", ["", "-oneliner"])
@given(order=st.permutations(["jobs", "nodes", "partitions"]))
def test_one_file_may_hold_the_output_of_several_commands(form, order):
    texts = {what: (FIXTURES / "22.05" / f"{what}{form}.txt").read_text() for what in order}
    whole = read("".join(texts.values()))
    assert whole.jobs == read(texts["jobs"]).jobs
    assert whole.nodes == read(texts["nodes"]).nodes
    assert whole.queues == read(texts["partitions"]).queues


RESAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "padded": lambda text: text.replace("\n", "   \n").encode(),
    "with prompts": lambda text: f"$ scontrol show job\n{text}$ ".encode(),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_file_reads_the_same_however_it_was_saved(form, tmp_path):
    original, copy = FIXTURES / "24.11" / "jobs.txt", tmp_path / "jobs.txt"
    copy.write_bytes(RESAVED[form](original.read_text()))
    assert rows("jobs", "--input", copy) == rows("jobs", "--input", original)


@pytest.mark.parametrize("form", ["jobs.txt", "jobs-oneliner.txt"])
def test_a_new_key_after_the_name_is_not_part_of_it(form):
    gap = " " if "oneliner" in form else "\n   "
    text = (FIXTURES / "24.11" / form).read_text()
    assert facts(read(text.replace(f"{gap}UserId=", f"{gap}SLUID=s01{gap}UserId=")).jobs) == JOBS


def test_a_name_may_have_several_lines_and_imitate_keys():
    name = "a UserId=root(0) GroupId=root(0) JobState=FAILED\nb"
    text = (FIXTURES / "24.11" / "jobs.txt").read_text().replace("two words", name)
    assert facts(read(text).jobs)["1"] == (name, *JOBS["1"][1:])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "it is empty"),
        (b"JOBID PARTITION NAME\n1 batch x\n", "Give the output of `scontrol show`"),
        (bytes(range(256)), "Give the output of `scontrol show`"),
        (b'{"jobs": [', "broken at line 1"),
        (b'{"jobs": []}\n{"nodes": []}', "its own --input"),
        (b'{"sinfo": []}', "scontrol --json show nodes"),
        (b'{"jobs": [], "errors": [{"error": "Unable to query"}]}', "Unable to query"),
        (
            b"JobId=1 JobName=a\nJobId=2 JobName=b\n UserId=a(1) GroupId=a(1) ",
            "job 1 has no UserId",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_file_is_refused_with_the_cause(content, said, tmp_path):
    (tmp_path / "saved").write_bytes(content)
    assert said in failure("jobs", "--input", tmp_path / "saved")


def test_a_file_that_cannot_be_opened_is_named(tmp_path):
    assert failure("jobs", "--input", tmp_path) == f"Error: Cannot read {tmp_path}: Is a directory"


@captures("jobs.txt", "jobs.json")
def test_an_array_that_slurm_cut_short_is_refused_with_the_remedy(path):
    with pytest.raises(ValueError, match="SLURM_BITSTR_LEN=0"):
        read(path.read_text().replace("4-100:3%1", "4,7,1..."))


def solid(saved):
    """All but what comes last in a record and may be absent, so that its loss cannot be seen."""
    return {
        *((j.key, j.id, j.name, j.state, j.cpus, j.nodes, j.memory_bytes) for j in saved.jobs),
        *((n.name, n.state, n.cpus, n.cpus_used, n.gpus, n.gpus_used) for n in saved.nodes),
        *saved.queues,
    }


@captures("jobs*", "nodes*", "partitions*")
@given(data=st.data())
def test_a_file_that_is_cut_gives_whole_records_or_is_refused(path, data):
    text = path.read_text()
    cut = text[: data.draw(st.integers(0, len(text)))]
    with contextlib.suppress(ValueError):
        assert solid(read(cut)) <= solid(read(text))


@captures("squeue.txt")
def test_squeue_output_that_is_cut_never_gives_a_changed_job(path):
    output = path.read_bytes()
    whole = SqueueParser().parse(output)
    for length in range(len(output)):
        with contextlib.suppress(ValueError):
            jobs = SqueueParser().parse(output[:length])
            assert jobs == whole[: len(jobs)]


def check_printable(text):
    """Whatever was accepted must print, in every field."""
    try:
        saved = read(text)
    except ValueError:
        return
    snapshot = Snapshot(jobs=by_key(saved.jobs), nodes=by_key(saved.nodes))
    kinds = (job_fields(saved.taken or 0), node_fields(snapshot), queue_fields(snapshot))
    for fields, elements in zip(kinds, (saved.jobs, saved.nodes, saved.queues), strict=True):
        for element in elements:
            printed = [[f.json_value(element), str(f.of(element))] for f in fields]
            assert json.loads(json.dumps(printed, allow_nan=False)) == printed


ODD_TEXTS = [
    "",
    "-1",
    "1e999",
    "9" * 400,
    "²",
    "[",
    "a[2-1]",
    "1-",
    "0001-01-01",
    "9999-12-31T23:59:59",
]


@captures("jobs.txt", "nodes.txt", "partitions.txt")
def test_any_value_in_a_text_may_be_damaged_without_a_crash(path):
    record = path.read_text().partition("\n\n")[0]
    for word in record.split():
        for odd in ODD_TEXTS:
            check_printable(record.replace(word, f"{word.partition('=')[0]}={odd}", 1))


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@captures("*.json")
@given(data=st.data())
def test_any_value_in_json_may_be_damaged_without_a_crash(path, data):
    document = json.loads(path.read_text())
    document[path.stem] = document[path.stem][:1]
    odd = st.sampled_from([*ODD_TEXTS, None, True, -1, 10**400, 0.5, [], [[]], {}, {"set": 1}])
    for holder, key in data.draw(st.lists(st.sampled_from(list(places(document))), max_size=4)):
        holder[key] = json.loads(json.dumps(data.draw(odd)))
    check_printable(json.dumps(document))
