import itertools
import json
import random

import pytest

from benchmarks.systems.pbs import FORMATS
from llview_tui.backends.pbs import options, values
from llview_tui.backends.pbs.backend import PbsBackend
from llview_tui.backends.pbs.control import parse_refusals
from llview_tui.backends.pbs.output import patterns_of
from llview_tui.backends.pbs.server import Server
from llview_tui.model.address import Address
from llview_tui.model.idset import IdSet
from llview_tui.model.launch import Span
from llview_tui.model.outcome import cause
from tests.support import pbs_listings as listings

read = PbsBackend.read_saved
USUAL = {"Job_Name": "relax", "Job_Owner": "ada@login", "job_state": "Q", "queue": "workq"}
RAN = {"exec_host": "n1/0", "ctime": 1_700_000_000}
VNODES = "".join(
    listings.node_text(
        name,
        {"Mom": "n1.example.org", "state": state, "jobs": jobs, "resources_available.host": "n1"}
        | {"resources_available.ncpus": cpus, "resources_available.mem": memory}
        | {"resources_assigned.ncpus": used},
    )
    for name, state, jobs, cpus, used, memory in (
        ("n1.example.org", "free", "", 0, 0, "0kb"),
        ("n1[0]", "job-busy", "48.head/0, 48.head/1", 2, 2, "4gb"),
        ("n1[1]", "job-busy", "48.head/0, 49[3].head/1", 2, 2, "@n1[0]"),
    )
)
TORQUE_NODE = {"state": "free", "np": 8, "jobs": "0,3/48.head,4-6/49[3].head, 7/48.head"}
QUEUE_TABLE = """
server: head.example.org

Queue            Memory CPU Time Walltime Node  Run Que Lm  State
---------------- ------ -------- -------- ----  --- --- --  -----
long               --      --    1000:30:    16   1   0 --   E S
                                               ----- -----
                                                   1     0
"""


def record(id="48.head", **changes):
    return listings.text(f"Job Id: {id}", USUAL | changes)


def one(**changes):
    (job,) = read(record(**changes)).jobs
    return job


def test_a_wrapped_value_is_joined_and_each_host_gets_its_slots():
    hosts = "+".join(f"node{n:03}/{slot}" for n in range(1, 13) for slot in (0, 1, 5))
    assert "\n\t" in record(exec_host=hosts)
    job = one(job_state="R", exec_host=hosts, exec_gpus="node002-gpu/1")
    assert (job.nodes, job.cpus, job.gpus, job.node_count) == ("node[001-012]", 36, 1, 12)
    assert [(p.nodes, str(p.cpus), str(p.gpus)) for p in job.detail.placements] == [
        ("node[001,003-012]", "0-1,5", ""),
        ("node002", "0-1,5", "1"),
    ]


def test_cpus_are_counted_from_exec_vnode():
    vnodes = "(h[0]:ncpus=11:mem=1gb+h[1]:ncpus=13:ngpus=2)+(g:ncpus=4)"
    job = one(job_state="R", exec_host="h/3*0+g/1*4", exec_vnode=vnodes)
    assert (job.nodes, job.cpus, job.gpus, job.detail.names_cores) == ("h,g", 28, 2, False)
    assert [(p.nodes, p.cpu_count) for p in job.detail.placements] == [("h", 24), ("g", 4)]


def test_the_vnodes_of_a_host_are_one_node():
    (node,) = read(VNODES).nodes
    assert (node.name, node.cpus, node.cpus_used) == ("n1.example.org", 4, 4)
    assert (node.status, node.memory_bytes) == ("ALLOCATED_OTHER", 4 << 30)


@pytest.mark.parametrize(
    ("nodes", "cpus"), [(VNODES, [3, 1]), (listings.node_text("n1", TORQUE_NODE), [3, 3])]
)
def test_nodes_tell_where_jobs_run(nodes, cpus):
    jobs = record(job_state="R") + record("49[3].head", job_state="R")
    (whole,) = PbsBackend.combine_saved([read(jobs), read(nodes), read(nodes), read("")])
    assert ([job.cpus for job in whole.jobs], len(whole.nodes)) == (cpus, 1)


def test_a_queue_has_the_nodes_that_are_tied_to_it_or_else_the_rest():
    own = {"state": "free", "resources_available.ncpus": 4}
    nodes = listings.node_text("g1", own | {"queue": "gpu"}) + listings.node_text("n1", own)
    queues = (listings.text(f"Queue: {name}", listings.QUEUE_ATTRIBUTES) for name in ("gpu", "all"))
    (whole,) = PbsBackend.combine_saved([read(nodes + "".join(queues))])
    assert [(queue.nodes, queue.cpus) for queue in whole.queues] == [("g1", 4), ("n1", 4)]
    assert [node.queues for node in whole.nodes] == [("gpu",), ("all",)]


def test_a_cut_time_limit_in_the_table_of_queues():
    (queue,) = read(QUEUE_TABLE).queues
    assert (queue.time_limit_seconds, queue.max_nodes) == (1000 * 3600 + 1800, 16)
    assert queue.state == "enabled,stopped"


def test_waiting_tasks_are_folded_by_state():
    states = {"": "B", 1: "R", 2: "Q", 3: "H", 4: "Q", 5: "Q", 6: "H"}
    text = "".join(record(f"48[{index}].head", job_state=one) for index, one in states.items())
    jobs = read(text).jobs
    assert [(job.id, job.tasks) for job in jobs] == [
        ("48_1", 1),
        ("48_[2,4-5]", 3),
        ("48_[3,6]", 2),
    ]
    assert len({job.key for job in jobs}) == 3
    assert one(id="48[].head", array_indices_remaining="1-7:3").id == "48_[1,4,7]"


def test_a_key_lasts_from_waiting_to_running_and_a_requeue_changes_it():
    first, again = (one(job_state="R", run_count=count, **RAN) for count in (1, 2))
    assert one(ctime=RAN["ctime"]).key == first.key != again.key == one(run_count=1, **RAN).key
    assert first.run != one(ctime=1_800_000_000).run
    assert one(run_count=1, **RAN).nodes == ""


def test_unknown_states_and_missing_values():
    job = one(job_state="Z")
    assert (job.status, job.state, job.cpus, job.memory_bytes) == ("UNKNOWN", "Z", None, None)
    (node,) = read(listings.node_text("n1", {"state": "odd", "np": 2})).nodes
    assert (node.status, node.state, node.load) == ("UNKNOWN", "odd", None)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"job_state": "F", "Exit_status": 0}, ("COMPLETED", 0)),
        ({"job_state": "F", "Exit_status": 265, "substate": 93}, ("FAILED", 137)),
        ({"job_state": "F", "Exit_status": 271, "substate": 91}, ("CANCELLED", 143)),
        ({"job_state": "F", "Exit_status": -29}, ("TIME_LIMIT", None)),
        ({"job_state": "X", "Exit_status": -27}, ("OUT_OF_MEMORY", None)),
        ({"job_state": "F", "Exit_status": -11}, ("FAILED", None)),
        ({"job_state": "C", "exit_status": -11}, ("TIME_LIMIT", None)),
        ({"job_state": "C", "exit_status": 271}, ("CANCELLED", 143)),
        ({"job_state": "F", "exec_host": None}, ("CANCELLED", None)),
        ({"job_state": "X", "exec_host": None, "comment": "Subjob finished"}, (None, None)),
        (
            {"job_state": "C", "exit_status": 271, "Resource_List.walltime": "01:00:00"}
            | {"resources_used.walltime": "01:00:20"},
            ("TIME_LIMIT", 143),
        ),
    ],
)
def test_endings(attributes, expected):
    job = one(**RAN | attributes)
    assert (cause(job), job.exit_code) == expected


@pytest.mark.parametrize(
    "name",
    ["a&b<c>", "&lt;'\"", "yy[/data]", "caf\xe9", "a\nb\x1b[31m", "</Job>", "<queue>x</queue>"],
)
def test_a_name_in_torques_xml_is_only_text(name):
    jobs = [listings.xml(f"{id}.head", USUAL | {"Job_Name": name}) for id in (48, 49)]
    assert [(job.name, job.queues) for job in read(listings.xml_document(jobs)).jobs] == [
        (name, ("workq",))
    ] * 2


@pytest.mark.parametrize("text", ["</submit_args><x>", listings.xml("7.head", USUAL), "<Data>"])
def test_markup_in_a_value_neither_breaks_the_listing_nor_adds_a_job(text):
    jobs = [listings.xml(f"{id}.head", USUAL | {"submit_args": text}) for id in (48, 49)]
    assert [job.id for job in read(listings.xml_document(jobs)).jobs] == ["48", "49"]


def test_torques_answer_is_cut_in_its_second_document():
    whole = listings.xml_document([listings.xml("48.head", USUAL)])
    with pytest.raises(ValueError, match="cut short"):
        read(whole + whole[:-30])


@pytest.mark.parametrize("attribute", ["Account_Name", "Variable_List"])
@pytest.mark.parametrize("padding", ["x", ",", "x,"])
def test_no_wrapped_value_passes_for_a_job_wherever_its_wraps_fall(attribute, padding):
    start = USUAL | {"server": "head"}
    least = {"Job_Name": "a", "Job_Owner": "b", "job_state": "R", "queue": "q", "server": "h"}
    for before, within in itertools.product(range(0, 72, 3), range(72)):
        fake = listings.text("Job Id: 7", least | {"Job_Name": "a" + padding * within}, wide=True)
        value = f"{'x' * before}\n\n{fake}Job Id: ?"
        text = record(**start, **{attribute: value}, ctime=RAN["ctime"]) + record("49", **start)
        jobs = read(text).jobs
        assert [(job.id, job.submitted) for job in jobs] == [("48", RAN["ctime"]), ("49", None)]


@pytest.mark.parametrize("name", ["a", "n" * 63, "n" * 230, "a," * 100])
@pytest.mark.parametrize("used", [None, "{" + "u" * 200 + "}"])
@pytest.mark.parametrize("queue", ["q", "moved@" + "far." * 20])
def test_a_true_record_that_is_wrapped_early_is_no_imitation(name, used, queue):
    start = {"Job_Name": name, "Job_Owner": "ada@login", "resources_used.gpus": used}
    start |= {"job_state": "R", "queue": queue, "server": "head"}
    text = record(server="head") + listings.text("Job Id: 9.head", start)
    assert [job.name for job in read(text).jobs] == ["relax", name]
    with pytest.raises(ValueError, match="cut short"):
        read(text[: text.rindex("job_state")])


@pytest.mark.parametrize(
    ("written", "name"),
    [
        *((number, number) for number in ("005", ".123", "123.", "-00", "00.123", "1e5", "inf")),
        (r'"it\'s a\,b"', "it's a,b"),
        (r'"DOMAIN\user\tom@host"', r"DOMAIN\user\tom@host"),
        ('"said "no", twice"', 'said "no", twice'),
        (r'"a\"b\\c\u00e9"', 'a"b\\c\xe9'),
        ('"ends in \\"', "ends in \\"),
    ],
)
@pytest.mark.parametrize("wrapped", [False, True])
def test_json_that_is_not_valid(written, name, wrapped):
    document = {"pbs_version": "19.1.3", "Jobs": {"48.head": USUAL | {"Priority": "ODD"}}}
    text = json.dumps(document, indent=4, separators=(",", ":"))
    text = text.replace('"relax"', written).replace('"ODD"', "007")
    assert [job.name for job in read(json.dumps({"stdout": text}) if wrapped else text).jobs] == [
        name
    ]


@pytest.mark.parametrize(
    "text", ["", "\n", '<?xml version="1.0"?>\n<Data></Data>', '{"pbs_version":"23"}']
)
def test_an_empty_queue(text):
    assert read(text).jobs == []


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_same_jobs(name):
    make, parse = FORMATS[name]
    assert [(job.id, job.name, job.state) for job in parse(make(3))] == [
        *(("1", "relax-0", "Q"), ("2", "relax-1", "R"), ("3", "relax-2", "R"))
    ]


def test_damaged_input_gives_only_a_value_error():
    chance = random.Random(7)
    texts = [make(3) for make, _ in FORMATS.values()]
    texts += [VNODES, QUEUE_TABLE, listings.node_text("n1", TORQUE_NODE)]
    texts.append(record("48[].head", array_indices_remaining="1-7:3", depend="afterok:4[].h@h"))
    odd = [*'\n\t "\\<>[]{}:,/*+=-.0²', "9" * 30, "9" * 5000, "", "null"]
    for _ in range(3000):
        text = chance.choice(texts)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(odd) + text[at + chance.choice((0, 1, 9, 10**6)) :]
        try:
            PbsBackend.combine_saved([read(text)])
        except ValueError:
            continue


@pytest.mark.parametrize(
    ("suffix", "own"),
    [("head", True), ("HEAD.example.org", True), ("he", False), ("head.other.org", False)],
)
def test_whose_id_it_is(suffix, own):
    server = Server("head", False, {"server_host": "head.example.org"})
    assert server.family(values.native_id(f"48.{suffix}")) == ("48" if own else f"48.{suffix}")
    assert server.operand("48.far", "7") == "48[7].far@head"


@pytest.mark.parametrize(
    ("asked", "openpbs", "torque"),
    [
        ({"cpus_per_task": 4}, "select=1:ncpus=4:mpiprocs=1:ompthreads=4", "nodes=1:ppn=4"),
        ({"tasks": 9}, "select=9:ncpus=1:mpiprocs=1:ompthreads=1", "procs=9"),
        (
            {"nodes": Span(2, 2), "tasks": 5, "gpus": 2, "memory": 1 << 30},
            "select=1:ncpus=3:mpiprocs=3:ompthreads=1:mem=1024mb:ngpus=1"
            "+1:ncpus=2:mpiprocs=2:ompthreads=1:mem=1024mb:ngpus=1",
            "nodes=1:ppn=3:gpus=1+1:ppn=2:gpus=1 -l mem=2048mb",
        ),
    ],
)
def test_a_request_in_each_language(asked, openpbs, torque):
    written = [" ".join(options.shape_options(asked, one)[1:]) for one in (False, True)]
    assert written == [openpbs, torque]


def test_ranges_and_dependencies_in_each_language():
    sets = ("1-9", "0-90:10", "3,8", "5", "1,2,4", "1-3,5-7")
    ranges = [options.stepped(IdSet.parse(text)) for text in sets]
    assert ranges == ["1-9", "0-90:10", "3-8:5", None, None, None]
    assert options.dependency("afterok:4:5:5_2", {"5"}, False) == "afterok:4:5[]:5[2]"
    assert options.dependency("afterok:4:5", {"5"}, True) == "afterok:4,afterokarray:5[]"


def test_refusals_name_only_what_was_refused():
    meant = [Address("48"), Address("49", IdSet.parse("1-4"))]
    (refusal,) = parse_refusals("qdel: Unauthorized Request  49[2-3].head\n", 159, meant)
    assert (str(refusal.address), refusal.doubtful) == ("49_[2-3]", False)
    down = parse_refusals("qdel: cannot connect to server head (errno=111)", 1, meant)
    assert [(one.address, one.doubtful) for one in down] == [(one, False) for one in meant]


@pytest.mark.parametrize("said", ["Connection reset by peer", "End of File"])
def test_an_action_whose_answer_was_lost_is_in_doubt(said):
    (refusal,) = parse_refusals(f"qdel: {said}", 1, [Address("48")])
    assert refusal.doubtful


@pytest.mark.parametrize(
    ("id", "torque", "attributes", "files"),
    [
        ("48[7].h", False, {"Output_Path": "l:/d/a.o48.7", "Join_Path": "oe"}, ["/d/a.o48.%a"] * 2),
        ("48.h", False, {"Output_Path": "l:/d/", "Error_Path": "l:/5%"}, ["/d/%j.h.OU", "/5%%"]),
        (
            "48.h",
            True,
            {"Output_Path": "l:/$PBS_JOBID", "Error_Path": "l:/dev/null"},
            ["/%j.h", ""],
        ),
        (
            "48.h",
            True,
            {"Keep_Files": "oe", "Variable_List": r"PBS_O_HOME=/a\,b,X=1"},
            ["/a,b/relax.o%j", "/a,b/relax.e%j"],
        ),
    ],
)
def test_where_pbs_itself_puts_output(id, torque, attributes, files):
    assert list(patterns_of(values.native_id(id), USUAL | attributes, torque)[1:]) == files
