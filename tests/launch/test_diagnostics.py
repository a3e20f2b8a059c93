import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.launch.diagnostics import MAX_PROBLEMS, Diagnostics, Problem


def problems(*lines):
    diagnostics = Diagnostics("/work")
    for line in lines:
        diagnostics.read(line)
    return diagnostics.problems


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("./a.c:1:9: fatal error: 'x.h' file not found", "a.c:1:9: error: 'x.h' file not found"),
        ("/usr/include/x.h:7: warning: old", "/usr/include/x.h:7: warning: old"),
        ("a.s:3: Error: no such instruction", "a.s:3: error: no such instruction"),
        ("a.f:3:5: Warning: Unused", "a.f:3:5: warning: Unused"),
        ("ld.lld: error: undefined symbol: f", "error: undefined symbol: f"),
        (
            "a.o:a.c:(.text+0x5): undefined reference to `f'",
            "a.c: error: undefined reference to `f'",
        ),
        ("a.f90(4): error #6404: No type.   [X]", "a.f90:4: error: No type.   [X]"),
        ("a.c(2): catastrophic error: cannot open", "a.c:2: error: cannot open"),
        ("a.cu(8): warning #177-D: unused", "a.cu:8: warning: unused"),
        ("ifort: command line warning #10006: ignoring", "warning: ignoring"),
        ('"a.c", line 3.5: 1506-045 (S) Undeclared y.', "a.c:3:5: error: Undeclared y."),
        ('"a.f", line 2.1: 1513-041 (W) Odd.', "a.f:2:1: warning: Odd."),
        ('"a.c", line 6: error: expected a ";"', 'a.c:6: error: expected a ";"'),
        ("NVFORTRAN-S-0038-Undeclared (a.f90: 4)", "a.f90:4: error: Undeclared"),
        ('"a.c", line 3.5: 1506-412 (I) Noted.', None),
        ("a.c:1:1: note: error: declared here", None),
        ("a.c(1): remark #981: unordered", None),
        ("make: *** [Makefile:2: a] Error 1", None),
        ("gcc -Werror -c error.c", None),
        ("Error: a test prints this", None),
        ("12:30:45: warning: a log prints this", None),
    ],
)
def test_single_lines(line, expected):
    assert [str(each) for each in problems(line)] == [expected] * bool(expected)


def test_files_are_named_from_the_folder_that_make_is_in():
    found = problems(
        "make[1]: Entering directory '/work/lib'",
        "make[2]: Entering directory `/work/lib/io'",
        "../a.h:1: error: x",
        "make[2]: Leaving directory `/work/lib/io'",
        "b.c:1: error: x",
        "make[1]: Leaving directory '/work/lib'",
        "c.c:1: error: x",
        "c.c:1: error: x",
    )
    assert [each.file for each in found] == ["lib/a.h", "lib/b.c", "c.c"]


def test_warnings_do_not_crowd_out_the_error():
    found = problems(*(f"a.c:{n}: warning: w" for n in range(1, 2000)), "a.c:1: error: e")
    assert (len(found), found[-1].message) == (MAX_PROBLEMS + 1, "e")


@given(
    st.builds(
        Problem,
        st.from_regex(r"[a-z][a-z $'()-]{0,9}\.c", fullmatch=True),
        st.integers(1, 10**6),
        st.none() | st.integers(1, 999),
        st.sampled_from(["error", "warning"]),
        st.from_regex(r"[a-z][ -~]{0,30}[a-z]", fullmatch=True),
    )
)
def test_a_problem_reads_back_as_it_prints(problem):
    assert problems(str(problem)) == [problem]


PIECES = ["a.c", ":", "3", " ", "error", "Error", "(", ")", '"', "ld", "make", "***", "\x1b", "²"]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join)))
def test_any_output_gives_printable_problems(lines):
    assert all(str(each).isprintable() for each in problems(*lines))
