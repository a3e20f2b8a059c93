import codecs
import contextlib
import io
import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llview_tui.accounting.loading import Origin, Tally, load_log
from llview_tui.accounting.ogf.reading import read_records, required_elements
from llview_tui.accounting.options import Options
from llview_tui.accounting.parsers import Log, detect
from llview_tui.accounting.records import Record
from llview_tui.base.errors import ConfigError, InputError
from tests.support.accounting import (
    LONDON,
    at,
    books_in,
    books_in_memory,
    grand_totals,
    load,
    log_of,
    parsed,
    sge_line,
    sums,
)
from tests.support.needs import sample


def usage(number=1, more="", status="completed"):
    identity = f'<RecordIdentity recordId="r{number}"/>'
    identity += f"<JobIdentity><LocalJobId>{number}</LocalJobId></JobIdentity>"
    return f"<UsageRecord>{identity}<Status>{status}</Status>{more}</UsageRecord>\n"


def document(*records):
    return f"<UsageRecords>\n{''.join(records)}</UsageRecords>\n"


def read(content, **options):
    log = log_of(content, zone=LONDON)
    log.options = Options(options)
    return parsed("ogf-ur", log), [(bad.line, bad.why) for bad in log.bad_lines]


def only(more, status="completed", **options):
    (record,), bad = read(usage(1, more, status), **options)
    assert bad == []
    return record


def ids(records):
    return [one.id for one in records]


@pytest.mark.parametrize(
    ("name", "totals"),
    [
        ("valid-eg1", (1, 1, 4, 1)),
        ("valid-eg2", (1, 2748, 87936, 1)),
        ("valid-safe_generated-1", (1, 779, 24928, 1)),
        ("valid-safe_generated-2", (1, 16197, 1036608, 1)),
        ("valid-safe_generated-3", (1, 13109, 838976, 1)),
        ("no-namespace", (1, 1, 4, 1)),
        ("custom-elem", (1, 0, 0, 0)),
        ("made-gridforum-namespace", (2, 90000, 360000, 2)),
        ("made-car", (1, 3600, 7200, 1)),
    ],
)
def test_samples_give_the_totals_of_their_sources(name, totals):
    with books_in_memory() as books:
        assert load(books, sample(f"accounting/ogf-ur/{name}.xml").read_bytes()).bad == 0
        users = {one.user for one in books.records()} - {""}
        assert (*grand_totals(books)[:3], len(users)) == totals


WHOLE = """<u:JobUsageRecord xmlns:u="NAMESPACE" xmlns:ds="http://www.w3.org/2000/09/xmldsig#">
<u:RecordIdentity u:recordId="site:7" u:createTime="2025-03-11T00:00:00Z">
  <ds:KeyInfo><ds:X509Data><ds:X509SubjectName>/CN=host</ds:X509SubjectName></ds:X509Data>
  </ds:KeyInfo></u:RecordIdentity>
<u:JobIdentity><u:GlobalJobId>g7</u:GlobalJobId><u:LocalJobId>7[2].head</u:LocalJobId>
</u:JobIdentity>
<u:UserIdentity><u:LocalUserId> ada </u:LocalUserId><u:LocalGroup>staff</u:LocalGroup>
  <u:GlobalUserName>/CN=Ada</u:GlobalUserName><u:Group>lhcb</u:Group>
  <u:GroupAttribute u:type="FQAN">/lhcb/Role=x</u:GroupAttribute></u:UserIdentity>
<u:JobName><![CDATA[a <UsageRecord> & b]]></u:JobName><u:Charge u:unit="kAU">1.5E1</u:Charge>
<u:Status>Aborted</u:Status><u:ExitStatus>9</u:ExitStatus>
<u:Memory u:type="Physical" u:metric="average" u:storageUnit="MB">1</u:Memory>
<u:Memory u:type="Physical" u:metric="max" u:storageUnit="Mb">16</u:Memory>
<u:Memory u:type="requested" u:storageUnit="GB">2</u:Memory>
<u:TimeDuration u:type="requested">P1D</u:TimeDuration>
<u:TimeInstant u:type="Ctime">2025-03-10T09:00:00.900Z</u:TimeInstant>
<u:ServiceLevel u:type="QOS">high</u:ServiceLevel><u:WallDuration>PT1H0.5S</u:WallDuration>
<u:CpuDuration u:usageType="user">PT1M</u:CpuDuration>
<u:CpuDuration u:usageType="system">PT2S</u:CpuDuration>
<u:NodeCount>2</u:NodeCount><u:Processors>8</u:Processors>
<u:StartTime>2025-03-10T12:00:00+02:00</u:StartTime><u:EndTime>2025-03-10T11:00:00Z</u:EndTime>
<u:MachineName>big.example.org</u:MachineName><u:Queue>long</u:Queue>
<u:ProjectName>p1</u:ProjectName><u:ProjectName>p2</u:ProjectName>
<u:Host>n1</u:Host><u:Host>n2</u:Host><u:Site>HERE</u:Site><x><y>deep</y></x>
<u:Resource u:description="Queue">not the queue</u:Resource>
</u:JobUsageRecord>"""


@pytest.mark.parametrize(
    "namespace",
    [
        "http://schema.ogf.org/urf/2003/09/urf",
        "http://www.gridforum.org/2003/ur-wg",
        "http://eu-emi.eu/namespaces/2012/11/computerecord",
        "",
    ],
)
def test_every_field_in_every_dialect(namespace):
    text = WHOLE.replace("NAMESPACE", namespace)
    (record,), _ = read(text if namespace else text.replace("u:", ""))
    assert record._replace(extra=None) == Record(
        *("7_2", "big.example.org", "ada", "staff", "p1", "", "", "long", "high", "EXIT"),
        *("Aborted", "/CN=Ada", "lhcb", "/lhcb/Role=x", "a <UsageRecord> & b", "n1,n2"),
        *(at("2025-03-10 09:00"), at("2025-03-10 10:00"), at("2025-03-10 11:00"), 3600.5),
        *(8, 0, 62, 2, 2 << 30, 2 << 20, 86400, 9, 15),
    )
    assert json.loads(record.extra) == {
        **{"recordId": "site:7", "createTime": "2025-03-11T00:00:00Z", "GlobalJobId": "g7"},
        **{"RecordIdentity/X509SubjectName": "/CN=host", "LocalJobId": "7[2].head"},
        **{"Charge@unit": "kAU", "Memory[Physical]": "1", "Memory[Physical]@metric": "average"},
        **{"Memory[Physical]@storageUnit": "MB", "CpuDuration[user]": "PT1M"},
        **{"CpuDuration[system]": "PT2S", "ProjectName#2": "p2", "Site": "HERE", "x/y": "deep"},
        "Queue#2": "not the queue",
    }


def test_extras_work_in_expressions():
    with books_in_memory() as books:
        load(books, document(*(usage(n, f"<Site>{s}</Site>") for n, s in enumerate("aab"))))
        assert sums(books, "cpus", by='extra("Site")') == {"a": 2, "b": 1}


@pytest.mark.parametrize(
    ("more", "field", "value"),
    [
        ("<WallDuration>P0Y0M1DT1H1M1.25S</WallDuration>", "wall_seconds", 90061.25),
        ("<WallDuration>P1W</WallDuration>", "wall_seconds", 604800),
        ("<WallDuration>75</WallDuration>", "wall_seconds", 75),
        ("<EndTime>2025-07-01T12:00:00</EndTime>", "ended", at("2025-07-01 11:00")),
        ("<EndTime>2025-12-31T24:00:00Z</EndTime>", "ended", at("2026-01-01 00:00")),
        ("<StartTime>1970-01-01T00:00:00Z</StartTime>", "started", None),
        ("<Processors/>", "cpus", 1),
        ("<Memory>12</Memory>", "peak_memory_bytes", None),
        ('<Memory storageUnit="KB">lots</Memory>', "peak_memory_bytes", None),
    ],
)
def test_values(more, field, value):
    assert getattr(only(more), field) == value


def test_a_status_may_be_an_exit_code_and_a_running_job_is_skipped():
    assert [(r.status, r.exit_code) for r in (only("", "0"), only("", "271"), only("", "odd"))] == [
        *(("DONE", 0), ("EXIT", 271), ("UNKNOWN", None))
    ]
    with books_in_memory() as books:
        assert load(books, usage(status="started")).skipped == {"unfinished job": 1}


def test_tasks_that_are_numbered_after_a_dot_stay_apart():
    assert ids(read(document(usage("12.1"), usage("12.2"), usage("13.head")))[0]) == [
        *("12.1", "12.2", "13")
    ]


@pytest.mark.parametrize(
    ("declared", "encoding", "name"),
    [
        ("ISO-8859-2", "iso8859-2", "Łukasz"),
        ("Shift_JIS", "shift_jis", "計算"),
        ("UTF-8", "latin-1", "José"),
        *(("UTF-8", wide, "Иван") for wide in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
    ],
)
def test_any_encoding(declared, encoding, name):
    text = (
        f'<?xml version="1.0" encoding="{declared}"?>\r\n{usage(1, f"<JobName>{name}</JobName>")}'
    )
    assert detect(log_of(text.encode(encoding))) == "ogf-ur"
    assert read(text.encode(encoding))[0][0].name == name


@pytest.mark.parametrize("encoding", ["nonsense", "rot13", "unicode_escape"])
def test_an_unknown_encoding_is_named(encoding):
    with pytest.raises(InputError, match=encoding):
        read(f'<?xml version="1.0" encoding="{encoding}"?>{usage()}')


def test_entities_are_refused_and_no_other_file_is_read(tmp_path):
    (dtd := tmp_path / "other.dtd").write_text('<!ENTITY e "secret">')
    named = usage(1, "<JobName>&e;</JobName>")
    for declaration in ('"text"', f'SYSTEM "{dtd.as_uri()}"'):
        with pytest.raises(InputError, match="line 2: it declares entities"):
            read(f"\n<!DOCTYPE UsageRecord [<!ENTITY e {declaration}>]>{named}")
    records, bad = read(f'<!DOCTYPE UsageRecords SYSTEM "{dtd}">{document(named, usage(2))}')
    assert (ids(records), bad) == (["2"], [(2, "malformed XML: undefined entity")])


BAD = [
    (usage(2, "<WallDuration>P1M</WallDuration>"), "WallDuration is 'P1M'"),
    (usage(2, "<EndTime>today</EndTime>"), "EndTime is 'today'"),
    (usage(2, "<Processors>-1</Processors>"), "cpus = -1"),
    (usage(2, "<Charge>NaN</Charge>"), "charge = nan"),
    (usage(2, '<Resource description="llview:gpus">"a"</Resource>'), "llview:gpus"),
    (usage(2, '<Resource description="llview:wall_seconds">null</Resource>'), "llview:wall"),
    (usage(2, '<Resource description="llview:status">ok</Resource>'), "llview:status"),
    (usage(2, '<Resource description="llview:name">"\\ud800"</Resource>'), "surrogate"),
    (usage(2, status=""), "it lacks Status"),
    (usage(2, "<JobName>R&D</JobName>"), "malformed"),
    (usage(2, "<JobName>\x01</JobName>"), "malformed"),
    (usage(2, "<JobName>"), "mismatched tag"),
    (usage(2).replace("</UsageRecord>", ""), "malformed"),
    (usage(2).replace("<UsageRecord>", "<UsageRecord a=>"), "malformed"),
]


@pytest.mark.parametrize(("bad", "why"), BAD)
@pytest.mark.parametrize("place", range(3))
def test_a_bad_record_is_rejected_with_its_line_and_the_rest_loads(bad, why, place):
    good = [usage(1), usage(3)]
    records, rejected = read(document(*good[:place], bad, *good[place:]))
    assert ids(records) == ["1", "3"]
    assert [(line, why in text) for line, text in rejected] == [(place + 2, True)]


def test_lines_are_counted_far_into_a_file():
    bad = [usage(1, "&"), "\n" * 300_000, usage(2, "<Charge>x</Charge>"), usage(3, "&")]
    assert [line for line, _ in read(document(*bad))[1]] == [2, 300_003, 300_004]


def test_joined_files_blank_lines_and_titles():
    declared = '<?xml version="1.0"?>\n'
    parts = ["\n", declared, document(usage(1)), "\ufeff", declared, usage(2), usage(3)]
    records, bad = read("".join([*parts, declared, document(usage(4))]))
    assert (ids(records), bad) == (["1", "2", "3", "4"], [])
    records, bad = read(f"Usage in March\n{declared}{usage(1)}")
    assert (ids(records), [line for line, _ in bad]) == (["1"], [1])


def test_a_file_cut_anywhere_loads_its_whole_records_and_then_fails():
    whole = document(usage(1), usage(2, "<JobName>é</JobName>")).encode().rstrip()
    for length in range(len("<UsageRecords>"), len(whole)):
        found = []
        with pytest.raises(InputError, match="cut short"):
            found.extend(read_records(log_of(whole[:length]), recover=True))
        assert len(found) == whole[:length].count(b"</UsageRecord>")
    with books_in_memory() as books:
        with pytest.raises(InputError, match=r"test\.log, line 3"):
            load_log(books, log_of(whole[:-30]), Origin(), tally := Tally())
        assert tally.added == 1


def test_records_are_found_in_a_soap_body_which_must_be_well_formed():
    body = f"<s:Envelope><s:Body>\n{usage(1)}{usage(2, '<Charge>x</Charge>')}</s:Body></s:Envelope>"
    found = [(r.record_id, r.line, bool(r.record), r.problem) for r in read_records(log_of(body))]
    assert found == [("r1", 2, True, ""), ("r2", 3, False, "Charge is 'x', not a number")]
    for malformed in ("", "text", body.replace("x<", "&<"), body + body, body[:-3]):
        with pytest.raises(InputError):
            list(read_records(log_of(malformed)))


def test_a_tag_in_a_jobs_name_does_not_make_another_log_xml():
    assert detect(log_of(sge_line(1, f4="<UsageRecord>"))) == "sge"


def test_depth_is_limited():
    with pytest.raises(InputError, match="nested deeper"):
        read(usage(1, "<a>" * 5000 + "</a>" * 5000))


PIECES = [
    *(usage(1), usage(2), "<UsageRecords>", "</UsageRecords>", "<UsageRecord>", "</UsageRecord>"),
    *("<", ">", "&", "</a>", "<a>", "<!--", "-->", "<![CDATA[", "]]>", '<?xml version="1.0"?>'),
    *("\n", "\r\n", "\0", "é", '"', "<!DOCTYPE a>", codecs.BOM_UTF8.decode()),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=12), st.integers(1, 40))
def test_any_damage_ends_in_order_and_blocks_do_not_matter(pieces, size):
    data = ("<UsageRecords>" + "".join(pieces)).encode()

    def records(blocks):
        log, found = log_of(data), []
        log.blocks = lambda: iter(blocks)
        with contextlib.suppress(InputError):
            found.extend(one for one in read_records(log, recover=True) if one.record)
        return found

    assert records([data[n : n + size] for n in range(0, len(data), size)]) == records([data])


def test_memory_is_flat():
    def peak(count):
        one = usage(1, f"<JobName>{'x' * 2000}</JobName>")
        log = Log("big", io.BytesIO(document(one * count).encode()).read)
        tracemalloc.start()
        assert sum(1 for _ in read_records(log)) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(3000) < 1.2 * peak(500)


def test_required_fields_elements_and_extensions():
    options = {"required": ["user", "Site", "EndTime"]}
    assert read(usage(1, "<Site>a</Site>"), **options) == ([], [(1, "it lacks user, EndTime")])
    assert required_elements(Options(options)) == ["LocalUserId", "Site", "EndTime"]
    assert required_elements(Options()) == ["RecordIdentity", "Status"]
    bare = "<UsageRecord><LocalJobId>5</LocalJobId></UsageRecord>"
    assert read(bare, required=[]) == ([Record("5", cpus=1)], [])


def test_mappings_and_extensions_from_the_settings(tmp_path):
    config = """
        [sources.grid.parser]
        fields = { Site = "machine", cards = "gpus", Queue = "" }
        values = { user = { grid001 = "ada" }, status = { ok = "completed" } }
        extensions = ["Queue", "Level[*]"]
    """
    more = '<LocalUserId>grid001</LocalUserId><Site>A</Site><Queue>q</Queue><Level type="x">1'
    more += '</Level><MachineName>b</MachineName><Resource description="cards">4</Resource>'
    with books_in(tmp_path, config=config) as books:
        load(books, usage(1, more, "ok"), source="grid")
        (one,) = books.records()
    assert (one.machine, one.user, one.queue, one.gpus, one.status) == ("A", "ada", "", 4, "DONE")
    assert json.loads(one.extra) == {"Queue": "q", "Level[x]": "1"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"requierd": []}, "requierd is not a setting"),
        ({"fields": {"Site": "place"}}, "fields.Site names no field"),
        ({"values": {"cpus": {}}}, "values.cpus is no field of text"),
        ({"values": {"user": {"a": 1}}}, "values.user.a must be text"),
    ],
)
def test_a_wrong_option_is_named(options, words):
    with pytest.raises(ConfigError, match=words):
        read(usage(), **options)


@pytest.mark.parametrize("before", ["", "<Queue>q</Queue>"])
@pytest.mark.parametrize(("attribute", "text"), [("storageUnit", "MB"), ("metric", "max")])
def test_an_attribute_of_memory_may_also_fill_a_field(before, attribute, text):
    memory = '<Memory storageUnit="MB" metric="max">2</Memory>'
    job = only(before + memory, fields={f"Memory@{attribute}": "queue"})
    assert (job.queue, job.peak_memory_bytes) == (text, 2 << 20)
