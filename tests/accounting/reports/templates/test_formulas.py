import pytest

from llview_tui.base.errors import InputError
from tests.accounting.reports.templates.support import (
    COUNT,
    MARCH,
    SPRING,
    element,
    equals,
    parameter,
    period,
    said,
    where,
)


def of_second_job(books, expression):
    value = element("ato:Property", expression.replace("<", "&lt;"))
    return said(books, MARCH, where(equals("JobID", "2")), value)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("batch:Time / 3600.0 - 2 * -(1 + 0.5)", "11"),
        ("10 - 4 - 3 + 12 / 4 / 2", "4.5"),
        ("@NAME(table:Project[Institute])", "North"),
        ("Project[Name]", "physics"),
        ("Person", "bob"),
        ("CompletedTimestamp - StartedTimestamp", "7200000"),
        ("WallDuration * CPUs", "28800000"),
        ("@FLOOR(Wall / 7000) + @CEILING(0.2) * 10 + @INT(-2.7) * 100", "-189"),
        ("@GREATEST(CPUs, 9, 2) * @LEAST(CPUs, 9)", "36"),
        ("@GREATEST(StartedTimestamp, SubmittedTimestamp)", "2025-03-10 23:00:00"),
        ("@DATE(@MILLIS(StartedTimestamp) + 1000)", "2025-03-10 23:00:01"),
        ("@DURATION(SubmittedTimestamp, StartedTimestamp)", "2h"),
        ("@DURATION_SECONDS(@DURATION_CAST(@LONG_CAST(5000.5)))", "5"),
        ("@STRING(@DOUBLE_CAST(CPUs))", "4"),
        ("{Memory, JobCount}", "1"),
        ('(Queue = "gpu") + (Wall <= 10) + (CPUs != 3)', "2"),
    ],
)
def test_expressions(books, expression, value):
    assert of_second_job(books, expression) == value


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("Colour", "no property 'Colour'"),
        ("@LOCATE(Queue, Queue)", "'@LOCATE' is not supported"),
        ("Project[Wall]", "Wall does not follow"),
        ("Queue + 1", "works on numbers"),
        ("@FLOOR(1, 2)", "takes 1 values"),
        ("(Wall", "ends too soon"),
        ("Wall; 1", "';' is out of place"),
        ("(" * 500, "may have 200"),
    ],
)
def test_bad_expressions(books, expression, message):
    with pytest.raises(InputError, match=f"line 1: <ato:Property>: Cannot use .*{message}"):
        of_second_job(books, expression)


def number(value):
    return element("ato:Number", str(value))


def atom(name, expression="Wall"):
    return element(f"ato:{name}", expression)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (COUNT, "3"),
        (element("ato:Count", where(equals("Queue", "gpu"))), "1"),
        (atom("Sum"), "12,600"),
        (atom("Average"), "4,200"),
        (atom("Median"), "3,600"),
        (atom("Minimum"), "1,800"),
        (atom("Maximum", "CompletedTimestamp"), "2025-03-20 08:30:00"),
        (atom("Distinct", "UserName"), "2"),
        (element("ato:Add", COUNT, number(1), number(0.5)), "4.5"),
        (element("ato:Sub", COUNT, number(5)), "-2"),
        (element("ato:Mul", COUNT, COUNT, COUNT), "27"),
        (element("ato:Div", number(2), COUNT), "0.667"),
        (element("ato:Div", COUNT, number(0)), "n/a"),
        (element("ato:Div", "<ato:PeriodDuration/>", number(86_400_000)), "31"),
        (element('ato:Percentage max_fraction="1"', number(1), COUNT), "33.3%"),
        (element('ato:Atom min_fraction="2" min_integer="3"', SPRING, COUNT), "004.00"),
        (element('ato:Atom format="Duration"', atom("Sum")), "3h30m"),
        (element("ato:AtomValue", atom("Sum")), "12600"),
        (element('ato:Define name="n"', SPRING, COUNT) + parameter("n"), "4"),
        (element("Div", period("2020"), atom("Sum"), " ", atom("Average")), "0 n/a"),
    ],
)
def test_atoms(books, content, text):
    assert said(books, MARCH, content) == text


FIELDS = "".join(f"${{{n}}}" for n in range(2500))
OF_USER = element('par:FormatParameter name="u"', FIELDS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (atom("Sum", "(" * 199), "nested too deeply"),
        (atom("Sum", "{" * 199), "nested too deeply"),
        (where(equals("User", "ada")) * 1500 + COUNT, "nested too deeply"),
        (element("fmt:Format", FIELDS), "100 different values"),
        (element('par:Distinct expr="User" var="u"', OF_USER), "100 different values"),
    ],
    ids=["brackets", "braces", "filters", "format", "distinct"],
)
def test_what_is_too_deep_or_too_wide_is_named_with_its_line(books, content, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        said(books, MARCH, content)
