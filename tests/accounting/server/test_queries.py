import base64
import contextlib
import json
import sqlite3

import pytest
from lxml import etree

from llview_tui.accounting.reports import templates
from tests.support.accounting import books_in
from tests.support.accounting_server import HOSTILE, TEMPLATE, serving, store_of

MARCH = "from=2025-03&to=2025-03"


def order(server, body, user="boss"):
    body = body if isinstance(body, str) else json.dumps(body)
    return server.curl("/v1/report", "-H", "Content-Type: application/json", user=user, body=body)


def own(template):
    return {"template_base64": base64.b64encode(template.encode()).decode(), "format": "csv"}


def hours(reply, key):
    return {row[key]: row["core_seconds"] / 3600 for row in reply.json()}


def job_ids(reply):
    return [one.text for one in etree.fromstring(reply.body).iter("{*}LocalJobId")]


def test_totals_by_query_string_and_by_json(filled):
    reply = filled.curl("/v1/report?by=project&from=&top=", user="boss")
    assert hours(reply, "project") == {"physics": 8, "chemistry": 8, HOSTILE: 1}
    reply = order(filled, {"by": ["month"], "filter": "user:bob", "timezone": "Europe/London"})
    assert hours(reply, "month") == {"2025-03": 6, "2025-04": 8}


@pytest.mark.parametrize(
    ("form", "mime", "start"),
    [("csv", "text/csv", b"user,"), ("pdf", "application/pdf", b"%PDF"), ("xml", "xml", b"<?xml")],
)
def test_a_report_comes_as_a_file(filled, form, mime, start):
    reply = filled.curl(f"/v1/report?by=user&format={form}", user="boss")
    assert mime in reply.headers["Content-Type"]
    assert reply.headers.get_filename() == f"usage.{form}"
    assert reply.body.startswith(start)


def test_records_come_a_page_at_a_time(filled):
    first = filled.curl("/v1/records?limit=3", user="boss")
    rest = filled.curl("/v1/records?limit=3&offset=3", user="boss")
    assert (job_ids(first), first.headers["Llview-More"]) == (["1", "2", "4"], "true")
    assert (job_ids(rest), rest.headers["Llview-More"]) == (["3"], "false")
    assert job_ids(filled.curl("/v1/records?filter=user:bob&to=2025-03-20", user="boss")) == ["2"]


def test_a_template_by_name_or_in_the_request(filled):
    listed = {one["name"]: one for one in filled.curl("/v1/templates", user="ada").json()}
    assert listed["large"]["parameters"] == [
        {"name": "least", "label": "Least CPUs", "kind": "number", "default": "", "required": True}
    ]
    named = filled.curl(f"/v1/report?template=large&p.least=3&format=csv&{MARCH}", user="boss")
    assert b"bob,11" in named.body
    assert b"ada" not in named.body
    dates = {"from": "2025-03", "to": "2025-03"}
    assert order(filled, own(TEMPLATE) | dates | {"parameters": {"least": "3"}}).body == named.body


def test_own_records_are_all_that_some_can_see(filled):
    assert hours(filled.curl("/v1/report?by=user", user="ada"), "user") == {"ada": 2}
    assert filled.curl("/v1/report?jobs=1&filter=-user:ada", user="ada").json() == []
    assert job_ids(filled.curl("/v1/records", user="ada")) == ["1"]
    for template in filled.curl("/v1/templates", user="ada").json():
        asked = f"template={template['name']}&{MARCH}" + "&p.least=1" * (
            template["name"] == "large"
        )
        for path in ("/v1/report", "/v1/page"):
            reply = filled.curl(f"{path}?{asked}", user="ada")
            assert reply.status == 200
            assert not any(word in reply.body for word in (b"bob", b"chemistry"))
    mine = own(TEMPLATE) | {"from": "2025", "parameters": {"least": "1"}}
    assert b"ada,2" in (body := order(filled, mine, "ada").body)
    assert b"bob" not in body


@pytest.mark.parametrize("path", ["/", "/v1/page", "/v1/report", "/v1/records", "/v1/templates"])
def test_an_uploader_reads_nothing(filled, path):
    assert filled.curl(path, user="collector").status == 403


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("report?by=colour", "no property 'colour'"),
        ("report?form=csv", "no key 'form'"),
        ("report?format=doc", "no format 'doc'"),
        ("report?top=-1", "whole number"),
        ("report?jobs=perhaps", "true or false"),
        ("report?to=2025&to=2026", "twice"),
        ("report?timezone=../x", "no time zone"),
        ("report?template=large", "required"),
        ("report?template_base64=!", "Base64"),
        ("records?limit=10001", "from 1 to 10,000"),
        ("records?filter=cpus>many", "many"),
    ],
)
def test_a_wrong_query_is_explained(filled, path, cause):
    reply = filled.curl(f"/v1/{path}", user="boss")
    assert reply.status == 400
    assert cause in reply.json()["error"]


@pytest.mark.parametrize(
    "body",
    [
        "",
        "[]",
        "[" * 9999,
        {"by": "user"},
        {"by": [1]},
        {"filter": "\ud800"},
        {"top": True},
        {"parameters": {"a": 1}},
        {"terminal": {"width": 10**9}},
        {"terminal": {"a": 1}},
        own("<a"),
    ],
    ids=lambda body: str(body)[:30],
)
def test_a_wrong_body_is_explained(filled, body):
    assert order(filled, body).status == 400


def test_no_file_of_the_servers_can_be_named(filled):
    path = store_of(filled).with_name("templates") / "large.xml"
    assert filled.curl(f"/v1/report?template={path}&p.least=1", user="boss").status == 404
    including = TEMPLATE.replace("<Title>", f'<par:Include file="{path}"/><Title>')
    assert order(filled, own(including) | {"parameters": {"least": "1"}}).status == 400


def test_the_servers_own_trouble_names_no_path(empty):
    store_of(empty).write_bytes(b"damaged" * 1000)
    for path in ("/", "/v1/report", "/v1/records"):
        reply = empty.curl(path, user="boss")
        assert reply.status == 500
        assert b"acct.db" not in reply.body
    assert "acct.db" in empty.log.read_text()


def test_a_locked_store_holds_up_neither_an_answer_nor_the_exit(tmp_path):
    with books_in(tmp_path):
        pass
    with (
        serving(tmp_path, "--query-timeout", "1") as server,
        contextlib.closing(sqlite3.connect(store_of(server))) as other,
    ):
        other.execute("BEGIN EXCLUSIVE")
        reply = server.curl("/v1/report", user="boss")
        assert (reply.status, reply.json()["error"]) == (504, "That was stopped after 1 s")
        assert server.curl("/v1/templates", user="boss").status == 200
        server.process.terminate()
        assert server.process.wait(30) == 0


def test_a_broken_template_is_named_and_the_rest_are_served(tmp_path):
    (folder := tmp_path / "templates").mkdir()
    broken = {
        "cut.xml": TEMPLATE[:300],
        "site.xml": TEMPLATE.replace("Title", "Banner"),
        "lonely.xml": TEMPLATE.replace("<Title>", '<par:Include file="gone.xml"/><Title>'),
        "caf\udce9.xml": TEMPLATE,
    }
    for name, text in (broken | {"large.xml": TEMPLATE}).items():
        (folder / name).write_text(text)
    with serving(tmp_path, "--templates", folder) as server:
        listed = {one["name"]: one for one in server.curl("/v1/templates", user="ada").json()}
        assert listed.keys() == {"large", *templates.available()}
        assert listed["site"]["title"] == templates.find("site").title
        assert server.curl("/", user="ada").status == 200
    warnings = [line for line in server.log.read_text().splitlines() if "is left out" in line]
    assert len(warnings) == len(broken)
    for name in ("cut.xml", "site.xml", "lonely.xml", "caf"):
        assert any(f"{folder}/{name}" in line for line in warnings)
