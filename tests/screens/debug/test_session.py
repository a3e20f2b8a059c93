"""The debug screen, on real programs under real gdb."""

import asyncio
import contextlib
import math
import os
import signal

import pytest

from benchmarks.harness import PROGRAM
from benchmarks.terminal import Terminal
from llview_tui.backends.source import Source
from llview_tui.debugger import opening
from llview_tui.debugger.targets import Pids, Program
from llview_tui.monitor.background import BackgroundMonitor
from llview_tui.screens.debug.app import DebugApp
from tests.support.debugging import Running, build, is_gone, line_of, tracer_of
from tests.support.tui import User
from tests.support.waiting import until

pytestmark = pytest.mark.slow


@contextlib.asynccontextmanager
async def debugger(target, size=(80, 24)):
    app = DebugApp(BackgroundMonitor(Source(backend="direct")), lambda _: asyncio.sleep(0, target))
    app.GLANCE_SECONDS = math.inf
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            yield User(app, pilot)
    finally:
        app.stop()


async def enter(user, key, text):
    await user.press(key, *text, "enter")


@pytest.fixture
def tickers(tmp_path):
    path = build("ticker.c", tmp_path, "-g", "-pthread")
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(contextlib.closing(Running(path, name))) for name in "ab"]


def pids(tickers):
    return Pids(tuple(one.pid for one in tickers))


async def test_an_attached_program_is_held_stepped_by_sets_and_let_go(tickers):
    tick = line_of("ticker.c", "tick")
    async with debugger(pids(tickers), (160, 44)) as user:
        await user.sees("JOB PAUSED", "2 stopped", "ticker.c", "static void tick")
        await enter(user, "B", f"ticker.c:{tick} if count > 0")
        await user.sees("If gdb is then killed")
        await user.press("enter", "5")
        await user.sees("No breakpoints")

        await enter(user, "B", f"{tick} if count > 0")
        await user.sees("If gdb is then killed")
        await user.press("y")
        await user.sees(f"tick ticker.c:{tick}  ranks 0-1  if count > 0")
        await user.press("c")
        await user.sees(f"0-1  stopped  tick ticker.c:{tick}  breakpoint 1", "← 0-1", "nowhere")

        await enter(user, "w", "*name")
        await user.sees("0: 97", "1: 98", "min 97  max 98  mean 97.5")
        await enter(user, "e", "7")
        await user.sees("The session has no rank 7")
        await user.press("e", "backspace", "1", "enter")
        await enter(user, "m", "second")
        user.type_ahead("n", "n")
        await user.sees("set second 1", f"1  stopped  tick ticker.c:{tick + 2}", "← 0", "← 1")

        await user.press("6")
        await user.sees("pause at ticker.c")
        await user.press("j", "enter")
        await user.sees("patience")
        await user.press("5", "x")
        await user.sees("No breakpoints")
        await user.press("a", "c")
        await user.sees("2 running", "i interrupts them")
        assert "HELD" not in user.text()
        await user.press("i")
        await user.sees("JOB PAUSED")
        await user.press("q")
        await until(lambda: user.app.return_code is not None)
        assert not any(tracer_of(one.pid) for one in tickers)
    for one in tickers:
        one.assert_runs_free()


async def test_fortran_records_unfold_and_arrays_open_as_sheets(tmp_path):
    target = Program((str(build("shapes.f90", tmp_path)),), folder=str(tmp_path))
    async with debugger(target) as user:
        await user.sees("1 stopped", "shapes.f90", "allocate")
        await enter(user, "slash", "! ready")
        await user.press("b", "c")
        await user.sees("breakpoint 1", f"● {line_of('shapes.f90', 'ready')} ▸")
        await user.press("4")
        await user.sees("▸ first")
        await user.press("enter")
        await user.sees("▾ first", "▸ at")
        await user.press("v")
        await enter(user, "slash", "field")
        await user.sees("grid::field")
        await user.press("enter")
        await user.sees("(-2,0) = -20000.0")
        await enter(user, "colon", "2001,0")
        await user.sees("has the bounds (-2:2000,0:1500)")
        await enter(user, "colon", "100,700")
        await user.sees("(100,700) = 1000700.0")

        user.type_ahead("ctrl+p", *"quit", "enter")
        await user.sees("The program has not ended")
        await user.press("n")
        await user.misses("The program has not ended")
        await user.press("q", "z", "ctrl+c")
        await user.sees("The program has not ended")
        await user.press("y")
        await until(lambda: user.app.return_code is not None)


async def test_once_the_program_has_ended_the_footer_offers_only_what_still_works(tmp_path):
    (tmp_path / "exit").touch()
    path = build("ticker.c", tmp_path, "-g", "-pthread")
    async with debugger(Program((str(path),), folder=str(tmp_path)), (120, 30)) as user:
        await user.sees("1 stopped", "b break", "w watch")
        await enter(user, "B", "told")
        await user.sees("Breakpoint 1 in told")
        assert not user.app.screen.query("Toast")
        await user.press("5", "x", "2")
        await user.sees("No breakpoints")
        await user.press("c")
        await user.sees("exit code 13", "No rank is left")
        assert (
            user.line("? help").split("?")[0].strip() == "/ search  tab pane  z zoom  ^p commands"
        )


async def test_a_failure_to_attach_is_said_and_can_be_tried_again(tickers):
    tickers[0].close()
    async with debugger(pids(tickers[:1])) as user:
        await user.sees("Cannot debug process", "r tries again")
        first = user.app.failure
        await user.press("c", "b", "4", "r")
        await until(lambda: user.app.failure not in (None, first))
        await user.press("q")
        await until(lambda: user.app.return_code is not None)


async def test_cancelling_while_it_opens_lets_the_program_go(tickers, monkeypatch):
    async def never_answers(link, command, *arguments, ask=opening.Link.ask, **details):
        answer = await ask(link, command, *arguments, **details)
        return await asyncio.Event().wait() if command == "attach" else answer

    monkeypatch.setattr(opening.Link, "ask", never_answers)
    async with debugger(pids(tickers)) as user:
        gdb = await until(lambda: tracer_of(tickers[1].pid))
        await user.sees("esc cancels")
        await user.press("escape")
        await until(lambda: user.app.return_code is not None)
        assert not any(tracer_of(one.pid) for one in tickers)
    await until(lambda: is_gone(gdb))


def test_a_hang_up_closes_the_session_before_the_program_ends(tickers):
    argv = [PROGRAM, "debug", "--ascii", *(f"--pid={one.pid}" for one in tickers)]
    env = {**os.environ, "TERM": "xterm-256color", "NO_COLOR": "1"}
    with contextlib.closing(Terminal(argv, env, (80, 24))) as terminal:
        assert terminal.wait(
            lambda: terminal.shows("JOB PAUSED") and terminal.shows("- [2 Source]"), 60
        )
        terminal.process.send_signal(signal.SIGHUP)
        assert terminal.process.wait(30) == 128 + signal.SIGHUP
        assert not any(tracer_of(one.pid) for one in tickers)


async def test_q_goes_back_from_a_zoomed_pane(tickers):
    async with debugger(pids(tickers)) as user:
        await user.sees("2 stopped")
        await user.press("z")
        await user.sees("q back")
        await user.press("q")
        await user.sees("q quit", "2 stopped", "1 Ranks")
