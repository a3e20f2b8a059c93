from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llview_tui.base.errors import QueryError
from llview_tui.model.fields import job_fields, node_fields
from llview_tui.model.query import Query
from tests.support.elements import job, node, snapshot

NOON = int(datetime(2026, 12, 24, 12).timestamp())
JOBS = [
    job(1, name="relax", cpus=128, nodes="n[01-04]", memory_bytes=8 << 30, submitted=NOON),
    job(2, "PENDING", name="my run", user="adam", cpus=64, queues=("batch", "gpu")),
    job("3_7", name="yy[/data]", user="bob", nodes="n04", time_limit_seconds=7200),
    job("3_[8-20]", "PENDING", name="yy[/data]", user="bob", cpus=None, submitted=NOON + 86400),
]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("", "1 2 3_7 3_[8-20]"),
        ("RELAX", "1"),
        ("relax,adam", "1 2"),
        ("yy[/data]", "3_7 3_[8-20]"),
        ("user:ada", "1"),
        ("user:ada*", "1 2"),
        ("user:ada,BOB -status:pending", "1 3_7"),
        ("user!=bob status:pend", "2"),
        ("cpus>64", "1"),
        ("cpus>=64 cpus<128", "2"),
        ("cpus<2", "3_7"),
        ("time_limit_seconds:7200", "3_7"),
        ("memory_bytes:8589934592 memory>0", "1"),
        ("time_limit_seconds>7199.6 time_limit<7200.4s", "3_7"),
        ('name:"my run"', "2"),
        ('name:"my r', "2"),
        ("name=my", ""),
        ("partition:gpu", "2"),
        ("node:n04", "1 3_7"),
        ("node:n[02,09]", "1"),
        ("memory>4G", "1"),
        ("time_limit_seconds>=2h", "3_7"),
        ("submitted:2026-12-24", "1"),
        ("submitted<=2026-12-24", "1"),
        ("submitted>2026-12-24", "3_[8-20]"),
        ("id:3", "3_7 3_[8-20]"),
        ("id:3_9", "3_[8-20]"),
        ("id:3_[1,7]", "3_7"),
        ("3_9", "3_[8-20]"),
        ("-status:failed id:1", "1"),
        ("id>2", "3_7 3_[8-20]"),
        ("-h2o:opt id:1", "1"),
        ("user: -", "1 2 3_7 3_[8-20]"),
    ],
)
def test_filters(text, ids):
    assert [one.id for one in Query(text, job_fields(0)).select(JOBS)] == ids.split()


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("usr:ada", "Known fields: id, name, user"),
        ("cpus>many", "write a number"),
        ("status:sleeping", "running, suspended, pending"),
        ("nodes>4", "write node_count>4"),
        ("submitted>24/12", "2026-12-24"),
        ("memory>" + "9" * 400, "write a size"),
        ("elapsed>" + "9" * 400 + "h", "write a duration"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_term_says_what_to_write(text, advice):
    with pytest.raises(QueryError, match=advice):
        Query(text, job_fields(0))


@pytest.mark.parametrize("text", ["memory>4000", "mem:4000", "time_limit>30"])
def test_a_bare_number_is_not_taken_for_a_unit_that_a_scheduler_would_not_mean(text):
    with pytest.raises(QueryError, match="such as"):
        Query(text, job_fields(0))


def test_nodes_are_filtered_by_the_same_language():
    nodes = [node("n04", state="MIXED+DRAIN"), node("n09", gpus=4)]
    fields = node_fields(snapshot(JOBS, nodes))
    assert Query("state:drain user:bob", fields).select(nodes) == nodes[:1]
    assert Query("gpus>0", fields).select(nodes) == nodes[1:]


@pytest.mark.parametrize("text", ["queues:gpu", "queue:gpu", "partition:gpu", "users:bob"])
def test_a_nodes_queues_and_users_are_lists_of_which_one_must_match(text):
    nodes = [node("n04", queues=("batch", "gpu")), node("n99", queues=("batch",))]
    fields = node_fields(snapshot(JOBS, nodes))
    assert Query(text, fields).select(nodes) == nodes[:1]
    printed = {one.json_key: one.json_value(nodes[0]) for one in fields}
    assert (printed["queues"], printed["users"][-1]) == (["batch", "gpu"], "bob")


pieces = [field.name for field in job_fields(0)] + list(':<>=!-,"*[]_ 019hG') + ["today", "²"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(pieces), max_size=7).map("".join))
def test_whatever_is_typed_selects_or_is_refused_cleanly(text):
    try:
        query = Query(text, job_fields(0))
    except QueryError as error:
        assert error.cause
    else:
        assert all(one in JOBS for one in query.select(JOBS))


@pytest.mark.parametrize(
    ("word", "ids"),
    [("cancelled", "2"), ("canc", "2"), ("failed", "1"), ("exit", "1 2"), ("c", "3")],
)
def test_a_cancelled_job_has_not_failed(word, ids):
    ended = [job(1, "EXIT", state="FAILED"), job(2, "EXIT", state="CANCELLED"), job(3, "DONE")]
    assert [one.id for one in Query(f"status:{word}", job_fields(0)).select(ended)] == ids.split()
