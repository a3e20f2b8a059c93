import asyncio

import pytest

from llview_tui.backends.transports.base import Question
from llview_tui.screens.dialogs import HelpDialog
from tests.support.elements import job
from tests.support.tui import running, scripted


async def test_a_password_that_is_corrected_over_a_slow_link_arrives_as_meant():
    async with running(scripted([job(1)])) as user:
        await user.sees("job1")
        answer = asyncio.create_task(user.app.ask(Question("Log in", "Password:", secret=True)))
        await user.sees("Password:")
        user.type_ahead(*"zz", "ctrl+u", *"secx", "backspace", *"ret", "enter")
        assert await asyncio.wait_for(answer, 10) == "secret"


@pytest.mark.parametrize("size", [(20, 5), (40, 10), (80, 24)])
async def test_what_is_typed_shows_below_details_of_any_length(size):
    async with running(scripted([job(1)]), size) as user:
        question = Question("Log in", "Code:", details="A long banner. " * 200)
        answer = asyncio.create_task(user.app.ask(question))
        await user.sees("Code:")
        await user.press(*"4711")
        await user.sees("Code:", "4711")
        await user.press("enter")
        assert await asyncio.wait_for(answer, 10) == "4711"


@pytest.mark.parametrize(
    ("lengths", "left"), [((2, 3, 4, 12), "ABC"), ((12, 4, 3, 2), "A"), ((5, 5, 5, 5), "AB")]
)
async def test_the_helps_two_columns_are_as_even_as_its_sections_allow(lengths, left):
    sections = {
        f"Part {name}": [("k", "A key")] * length
        for name, length in zip("ABCD", lengths, strict=True)
    }
    async with running(scripted([job(1)]), (200, 60)) as user:
        await user.app.push_screen(HelpDialog(sections))
        await user.sees("Part D")
        titles = zip("ABCD", user.app.screen.query(".title"), strict=True)
        assert "".join(name for name, title in titles if title.region.x < 60) == left
