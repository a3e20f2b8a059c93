import re

from llview_tui.backends.source import DemoSize, Source
from llview_tui.model.actions import Action
from llview_tui.screens import elsewhere
from llview_tui.screens.palette import matching
from tests.support.elements import job
from tests.support.tui import running, scripted
from tests.support.waiting import until


async def test_the_word_of_a_hint_finds_its_command_first():
    backend = scripted([job(1)])
    backend.abilities = dict.fromkeys(("history", "output", "control", "cancel", "launch"), "")
    async with running(backend) as user:
        await user.sees("job1")
        commands = list(user.app.commands())
    keys = {"hist": "h", "log": "l", "submit": "n", "CANCEL": "x", "theme": "t", "tab queues": "3"}
    assert {text: matching(commands, text)[0].key for text in keys} == keys


async def test_keys_that_are_typed_ahead_reach_it_and_not_the_table():
    async with running(Source(demo=DemoSize(48))) as user:
        await user.sees("relax")
        user.type_ahead("ctrl+p", *"queues", "enter")
        await user.sees("all queues")


async def test_a_correction_that_is_typed_ahead_keeps_its_place():
    async with running(scripted([job(1)])) as user:
        await user.sees("job1")
        user.type_ahead("ctrl+p", *"zz", "ctrl+u", *"thx", "backspace", *"eme", "enter")
        await until(lambda: not user.app.current_theme.dark)


async def test_a_second_enter_runs_nothing_again():
    async with running(scripted([job(1)])) as user:
        await user.sees("job1")
        user.type_ahead("ctrl+p", *"theme", "enter", "enter")
        await until(lambda: not user.app.current_theme.dark)
        await user.pilot.pause()
        assert (len(user.app.screen_stack), user.app.current_theme.dark) == (1, False)


async def test_it_says_when_nothing_matches_and_then_runs_nothing():
    async with running(scripted([job(1)])) as user:
        await user.sees("job1")
        await user.press("ctrl+p")
        user.type_ahead(*"zzz", "down", "enter")
        await user.sees("No command has these words")
        await user.press("escape")
        await user.misses("No command")
        await user.press("ctrl+p", "down", "up")
        user.type_ahead(*"sort", "down", "down", "enter")
        await user.sees("Id▲")


async def test_it_finds_the_commands_of_other_tabs():
    async with running(Source(demo=DemoSize(8))) as user:
        await user.sees("relax")
        user.type_ahead("ctrl+p", *"sweep")
        await user.sees("Start a sweep")
        assert re.search("5 n +Start a sweep +Saleve", user.text())
        await user.press("enter")
        await user.sees("New sweep")
        await user.press("escape", "ctrl+p")
        user.type_ahead(*"colour", "enter")
        await user.sees("colour by user")
        user.type_ahead("ctrl+p", *"timeline", "enter")
        await until(lambda: user.app.tab is user.app.queues)


async def test_from_another_tab_it_acts_on_no_selection():
    async with running(Source(demo=DemoSize(8))) as user:
        await user.sees("relax")
        user.type_ahead("ctrl+p", *"kill", "enter")
        await user.sees("Press x: Kill the task", "calibrate")
        assert len(user.app.screen_stack) == 1
        await user.press("1")
        assert not user.app._notifications
        await user.misses("Press x")


def test_every_tabs_commands_and_standalone_actions_exist():
    for kind in elsewhere._KINDS.values():
        actions = [*kind.STANDALONE, *(action.partition("(")[0] for _, action in kind.COMMANDS)]
        assert actions and all(hasattr(kind, f"action_{one}") for one in actions)


async def test_other_tabs_lead_to_the_actions_that_have_no_key():
    backend = scripted([job(1)])
    backend.abilities, backend.actions = {"control": ""}, frozenset({"requeue"})
    async with running(backend) as user:
        await user.sees("job1")
        await user.press("2", "ctrl+p", *"requeue", "enter")
        await user.sees("Press a: Requeue", "job1")
        assert len(user.app.screen_stack) == 1


async def test_an_action_is_listed_only_for_jobs_that_it_fits():
    backend = scripted([job(1), job(2, "DONE")])
    backend.abilities = {"control": ""}
    backend.actions = frozenset({"cancel", "hold", "suspend", "resume", "requeue"})

    def listed():
        return {re.split(":| the job", one.title)[0].lower() for one in user.app.commands()} & {
            *Action
        }

    async with running(backend) as user:
        await user.sees("job1", "job2")
        assert listed() == {"cancel", "suspend", "requeue"}
        await user.press("G")
        assert listed() == {"requeue"}
        await user.press("g", "v")
        assert (user.app.jobs.job.id, listed()) == ("2", {"cancel", "suspend", "requeue"})


async def test_it_finds_zoom_and_in_an_enlarged_pane_quit():
    async with running(scripted([job(1)])) as user:
        await user.sees("job1")
        await user.press("enter")
        await user.sees("q back")
        assert [one.key for one in matching(list(user.app.commands()), "quit")] == ["ctrl+c"]
        await user.press("ctrl+p", *"zoom")
        await user.sees("Zoom in: a shorter period")


async def test_q_goes_back_from_the_timeline():
    async with running(Source(demo=DemoSize(8))) as user:
        await user.sees("relax")
        await user.press("ctrl+p", *"show timel", "enter")
        await user.sees("q back")
        await user.press("q")
        await user.sees("q quit", "all queues")


async def test_the_log_has_a_palette_of_its_own():
    async with running(scripted([job(1)])) as user:
        await user.sees("job1")
        user.app.jobs.action_log()
        await until(lambda: len(user.app.screen_stack) == 2)
        await user.press("ctrl+p", *"back")
        await user.sees("Go back")
        await user.press("enter")
        await until(lambda: len(user.app.screen_stack) == 1)


async def test_the_names_of_other_tabs_form_a_column_at_any_width():
    async with running(Source(demo=DemoSize(8))) as user:
        await user.sees("relax")
        await user.press("ctrl+p", *"reverse")
        for width in (80, 40):
            await user.pilot.resize_terminal(width, 24)
            await user.sees("Queues   │", "Accounting   │", "Saleve   │")


async def test_a_tall_terminal_shows_all_of_the_logs_commands():
    async with running(scripted([job(1)]), (200, 60)) as user:
        await user.sees("job1")
        user.app.jobs.action_log()
        await until(lambda: len(user.app.screen_stack) == 2)
        await user.press("ctrl+p")
        await user.sees("The start of the file", "Quit")
