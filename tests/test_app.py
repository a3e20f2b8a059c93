import random
import subprocess
import sys

import pytest

from llview_tui.backends.source import DemoSize, Source
from llview_tui.base.config import Appearance
from llview_tui.base.preferences import Preferences
from tests.support.elements import job
from tests.support.lml import TOUR
from tests.support.tui import running, scripted

DEMO = Source(demo=DemoSize(48))


async def test_the_demo_is_labelled_on_every_tab():
    async with running(DEMO) as user:
        await user.sees("demo (simulated)", "relax")
        await user.press("2")
        await user.sees("demo (simulated)", "colour by job")


async def test_without_a_batch_system_it_says_so_and_offers_the_demo(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    async with running(Source()) as user:
        await user.sees("No batch system was found", "over SSH")
        await user.press("down", "enter")
        await user.sees("demo (simulated)", "relax")


async def test_p_switches_polling_off_and_on():
    backend = scripted([job(1)])
    async with running(backend) as user:
        await user.sees("job1")
        await user.press("p")
        await user.sees("off,")
        backend.job_list = [job(1), job(2)]
        await user.press("p")
        await user.sees("job2")


async def test_help_and_the_palette_list_and_run_the_keys():
    async with running(DEMO, (100, 60)) as user:
        await user.sees("relax")
        await user.press("?")
        await user.sees("Copy the job's id", "Refresh now", "user:ada,bob")
        await user.press("2", "escape", "ctrl+p", *"sort by memory")
        await user.sees("Sort by Memory")
        await user.press("enter")
        await user.sees("Memory▲")


async def test_the_theme_is_remembered():
    async with running(DEMO) as user:
        await user.press("t")
    assert Preferences().get("theme", "") == "light"
    async with running(DEMO) as user:
        assert not user.app.current_theme.dark


async def test_ascii_mode_covers_tabs_and_dialogs():
    async with running(DEMO, (160, 40), appearance=Appearance(ascii=True)) as user:
        for key, sign in (("1", "relax"), ("2", "Legend"), ("enter", "demo > "), ("?", "Zoom in")):
            await user.press(key)
            await user.sees(sign)
            assert user.text().isascii()


async def test_no_color_leaves_no_colour(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with running(DEMO, (160, 40)) as user:
        await user.sees("relax", "r01")
        styles = [segment.style for strip in user.strips() for segment in strip if segment.style]
        colours = [colour for style in styles for colour in (style.color, style.bgcolor)]
        assert all(colour is None or colour.is_default for colour in colours)


@pytest.mark.parametrize("seed", range(3))
async def test_random_keys_and_sizes_never_crash_it(seed):
    rng = random.Random(seed)
    keys = [
        *"12jkhlgGsSmocCdyJprt/?+-a:>",
        *["enter", "escape", "space", "left", "right", "pagedown"],
    ]
    async with running(DEMO) as user:
        for _ in range(8):
            await user.pilot.resize_terminal(*rng.choice([(20, 5), (80, 24), (200, 60), (3, 2)]))
            await user.press(*rng.choices(keys, k=8))
        await user.pilot.resize_terminal(80, 24)
        await user.press("escape", "escape", "escape", "1")
        await user.sees("demo (simulated)")
        assert user.app.is_running


def test_the_command_line_loads_no_heavy_library():
    code = "import sys, llview_tui.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"textual", "asyncssh", "rich", "lxml"}.intersection(loaded)


async def test_a_host_typed_at_the_welcome_can_be_corrected(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    async with running(Source()) as user:
        await user.sees("No batch system was found")
        await user.press("enter", *"-x", "enter")
        await user.misses("No batch system was found")
        await user.sees("Which cluster?", "-x")
        await user.press("ctrl+c")
        assert user.app.return_code == 0


async def test_without_a_scheduler_an_lml_file_can_be_opened(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(TOUR.parent)
    async with running(Source()) as user:
        await user.sees("Open an LML file")
        await user.press("j", "j", "enter", *"absent", "enter")
        await user.sees("Which cluster?", "Cannot read absent")
        await user.press("j", "j", "enter", *TOUR.name, "enter")
        await user.sees("1 Table", "ocean")
