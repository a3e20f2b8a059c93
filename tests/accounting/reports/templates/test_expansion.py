import pytest

from llview_tui.accounting.loading import add_records
from llview_tui.accounting.reports import templates
from llview_tui.accounting.reports.templates import asking
from llview_tui.base.errors import InputError, QueryError
from tests.accounting.reports.templates.support import (
    BY_RUN,
    COUNT,
    IDS,
    MARCH,
    SPRING,
    cells,
    column,
    document,
    element,
    equals,
    parameter,
    period,
    run,
    said,
    tables,
    texts,
    where,
)
from tests.support.accounting import record

X = parameter("x")


def define(kind, more="", *content, name="x"):
    return element(f'par:ParameterDef name="{name}" type="{kind}" {more}', *content)


def choices(*texts):
    return [element("par:Choice", text) for text in texts]


def test_the_structure_of_a_report(books):
    inner = element("SubSection", "<Title>C</Title><Heading>D</Heading><Comment>no</Comment>")
    section = element("Section", "<Title>B</Title><Text>One\n  line</Text>", inner)
    report = run(books, "<Title>A</Title>", section, "<PreFormatted>\n  a\n    b\n</PreFormatted>")
    assert (report.title, texts(report)) == ("A", ["B", "One line", "C", "D", "a\n  b"])
    assert [one.level for one in report.blocks if hasattr(one, "level")] == [1, 2, 3]


def test_a_template_describes_its_parameters(books):
    content = (
        "<par:PageTitle>Page</par:PageTitle><par:Text>About it.</par:Text>",
        define("String", 'label="Who"', name="a"),
        define("Double", 'value="1.5"', name="b"),
        define("Month", 'optional="true"', name="c"),
        define("Boolean", name="d"),
        define("List", "", *choices("u", "v"), name="e"),
        define("Person", name="f"),
        define("Distinct", 'property="Project"', where(equals("User", "ada")), name="g"),
    )
    template = templates.parse(document(*content), "t")
    assert (template.name, template.title, template.description) == ("t", "Page", "About it.")
    assert [(p.label, p.kind, p.default, p.required) for p in template.parameters[:5]] == [
        *(("Who", "text", "", True), ("b", "number", "1.5", False), ("c", "date", "", False)),
        *(("d", "flag", "", False), ("e", "choice", "", True)),
    ]
    offered = [template.choices(books, one) for one in template.parameters[3:]]
    assert offered == [[], ["u", "v"], ["ada", "bob"], ["art", "physics"]]
    of_bob = books.catalog.parse("user == 'bob'")
    assert [template.choices(books, name, of_bob) for name in "fg"] == [["bob"], []]


@pytest.mark.parametrize(
    ("definition", "given", "message"),
    [
        (define("String"), {"y": "1"}, "no parameter 'y'"),
        (define("String"), {}, "it is required"),
        (define("String", 'length="2"'), {"x": "abc"}, "may have 2 characters"),
        (define("Integer"), {"x": "1.5"}, "not a whole number"),
        (define("Double"), {"x": "nan"}, "write a number"),
        (define("Integer", 'min="1"'), {"x": "0"}, "the least is 1"),
        (define("Date", 'max="2025-01-01"'), {"x": "2026"}, "the most is"),
        (define("Date"), {"x": "soon"}, "Cannot use the date"),
        (define("Boolean"), {"x": "maybe"}, "true or false"),
        (define("Period"), {"x": "2026..2025"}, "ends before it starts"),
        (define("List", "", *choices("u", "v")), {"x": "w"}, "none of u, v"),
        (define("Group"), {"x": "Wall+1"}, "none of id, name"),
        (define("ReadOnly", 'value="a"'), {"x": "b"}, "cannot be changed"),
    ],
)
def test_a_bad_parameter_is_refused_with_a_list_of_all(books, definition, given, message):
    with pytest.raises(QueryError, match=rf"{message}.*Its parameters: x \("):
        run(books, definition, parameters=given)


def test_a_filter_in_a_definition_limits_its_values(books):
    definition = define("Project", "", where(equals("User", "ada")))
    assert said(books, definition, X, parameters={"x": "art"}) == "art"
    with pytest.raises(QueryError, match="Choices: art, physics"):
        run(books, definition, parameters={"x": "other"})


def test_parameters_fill_in_values_numbers_dates_and_properties(books):
    def result(kind, value, *content):
        return said(books, define(kind, 'optional="true"'), *content, parameters={"x": value})

    assert result("String", "bob", SPRING, where(equals("User", X)), IDS) == "2, 4"
    assert result("String", "", SPRING, where(equals("User", X)), COUNT) == "4"
    assert result("Integer", "-2", MARCH, f"<ato:Sum>CPUs * {X}</ato:Sum>") == "-14"
    assert result("Date", "2025-03-15", period('<par:ParameterRef name="x"/>'), IDS) == "3, 4"
    assert result("Group", "queue", MARCH, element("ato:Property", X)) == "batch, gpu"
    assert result("Plot", "cpus", MARCH, element("ato:Sum", X)) == "7"
    end = '<par:Parameter name="x" format="PeriodEnd"/>'
    assert result("Period", "2025-02..2025-03", X, element("Text", IDS, " to ", end)) == (
        "1, 2, 3 to 2025-04-01"
    )


@pytest.mark.parametrize(
    "text", ["${User}", "<ato:Count/>", "&amp; ]]>", 'a" = "a', "' OR 1=1 --", "Wall", "{0} %s"]
)
def test_values_stay_text(books, text):
    add_records(books, [record(9, name=text)], "test")
    content = (
        *(define("String"), MARCH, where(equals("JobName", X))),
        element("fmt:Format", "${JobID} ${JobName} ", X),
        element("ato:Sum", f"JobName = {X}"),
    )
    assert said(books, *content, parameters={"x": text}) == f"9 {text} {text}|1"
    with pytest.raises(InputError, match="only a parameter of type List, Group or Plot"):
        run(books, define("String"), element("ato:Sum", X), parameters={"x": text})


@pytest.mark.parametrize(
    ("value", "text"), [("", "unset no undefined"), ("b", "set B defined is-b")]
)
def test_conditions_on_a_parameter(books, value, text):
    options = (element("par:Option", Target=one, Content=f" {one.upper()}") for one in "ab")
    content = (
        element('par:IfSet name="x"', Content="set", Fallback="unset"),
        element('par:IfNotSet name="x"', Content=" no"),
        element("par:Optional", '<par:Value name="x"/>', *options),
        element('par:IfDef required="x"', " defined"),
        element('par:IfNDef required="x"', " undefined"),
        element('par:If expr="x" value="b"', " is-b"),
    )
    assert (
        said(books, define("String", 'optional="true"'), *content, parameters={"x": value}) == text
    )


def test_a_flag_can_switch_a_filter_on(books):
    failed = element('par:IfSet name="x"', Content=where(equals("Status", "EXIT")))
    content = define("Boolean"), MARCH, failed, IDS
    assert (said(books, *content), said(books, *content, parameters={"x": "yes"})) == (
        "1, 2, 3",
        "3",
    )


def test_repeat_goes_through_the_splits_of_a_period(books):
    body = parameter("m") + element("Text", parameter("m"), ": ", COUNT)
    content = (
        define("Period", 'value="2024"'),
        element('par:Repeat name="x" var="m" split="Period"', body),
    )
    assert texts(run(books, *content, parameters={"x": "2025"}))[1:4] == [
        *("February 2025: 0", "March 2025: 3", "April 2025: 1")
    ]
    assert said(books, *content, first="2025-03-30", last="2025-04-01") == (
        "2025-03-30: 0|2025-03-31: 0|2025-04-01: 1"
    )


def test_for_and_distinct_go_through_the_values_that_have_jobs(books, questions):
    about = element('par:IfDef required="Institute"', " of ${Institute}")
    text = element("Text", X, element('par:FormatParameter name="x"', about))
    order = element('fil:OrderBy descending="true"', Property="Project")
    assert said(
        books, SPRING, element('par:For source="Project" var="x"', order, Content=text)
    ) == ("physics of North|other|art of South")
    assert len(questions) == 1
    institute = '<Text><par:Parameter name="x" format="expression:Institute"/></Text>'
    of_bob = element('par:For source="Project" var="x"', equals("User", "bob"), Content=institute)
    assert said(books, MARCH, of_bob) == "North"
    each = element("Div", where(equals("User", X)), X, " ", COUNT)
    assert said(books, MARCH, element('par:Distinct expr="User" var="x"', each)) == "ada 2|bob 1"


def test_format_repeats_its_body_for_each_job(books):
    body = (
        "${JobID} ${Wall/3600} ${StartedTimestamp}",
        element('fmt:IfDef required="JobName"', " ${JobName}"),
        element('fmt:IfNDef required="CPUTime"', " untimed"),
        element('fmt:If property="CPUs" value="4"', " big"),
    )
    assert texts(run(books, MARCH, element("fmt:Format", *body))) == [
        *("1 1 2025-03-01 10:00:00 first", "2 2 2025-03-10 23:00:00 big"),
        "3 0.5 2025-03-20 08:00:00 untimed",
    ]
    settings = element("fmt:Limit", Start=2, Count=5), element("fmt:TimeBounds", **BY_RUN)
    rows = element("fmt:Format", *settings, "<tr><td>${JobID}</td></tr>")
    assert cells(run(books, MARCH, element("table", rows)).blocks[0])[1:] == [["3"], ["4"]]


def test_if_records(books):
    some, none = (
        element("ato:IfRecords", where(equals("User", one)), one) for one in ("bob", "eve")
    )
    assert said(books, MARCH, some, none) == "bob"


def test_the_restriction_holds_for_every_kind_of_question(books):
    anything = where(element("fil:Producer", "test"), element("fil:TimeBounds", AllTimes=""))
    loops = element("fmt:Format", "${User}"), element('par:For source="User" var="x"', Content=X)
    listing = element("tab:Table", column("Column", "User"))
    pie = element("cha:PieTimeChart", Plot="Wall", GroupBy="User", EndProp="Started")
    content = SPRING, anything, *loops, " ", COUNT, listing, pie
    report = run(books, *content, restriction=books.catalog.parse("user == 'ada'"))
    assert texts(report) == ["ada", "ada", "ada 2"]
    assert [[row[0] for row in cells(one)[1:]] for one in tables(report)] == [["ada"] * 2, ["ada"]]


@pytest.mark.parametrize(
    ("limit", "most", "body"),
    [
        ("expanded elements", 50, '<par:Repeat name="x" var="e"/>'),
        ("questions", 20, parameter("d") + COUNT),
        ("characters", 5000, "word " * 100),
        ("rows", 20, "<fmt:Format/>"),
        ("groups", 1, IDS),
        ("cells", 20, element("tab:Table", column("Column", "User"))),
    ],
)
def test_expansion_is_limited(books, monkeypatch, limit, most, body):
    monkeypatch.setitem(asking.LIMITS, limit, most)
    content = define("Period", 'value="2025-03"'), X, element('par:Repeat name="x" var="d"', body)
    with pytest.raises(InputError, match=f"line 1: .*more than {most:,} {limit}"):
        run(books, *content)


def test_the_time_to_expand_is_limited(books, monkeypatch):
    monkeypatch.setattr(asking, "MOST_SECONDS", -1)
    with pytest.raises(InputError, match="seconds to lay out"):
        run(books, COUNT)
