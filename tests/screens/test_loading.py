import subprocess
import sys

import pytest

CODE = """
import sys
from llview_tui.screens.loading import import_textual
import_textual()
print("textual.app" in sys.modules, "textual.widgets._tree" in sys.modules)
from textual.command import CommandPalette
print(CommandPalette.__name__)
"""


def test_textual_loads_without_its_palette_which_can_still_be_imported():
    output = subprocess.check_output([sys.executable, "-c", CODE], text=True)
    assert output.split() == ["True", "False", "CommandPalette"]


@pytest.mark.parametrize(("given", "found"), [({}, "500 None"), ({"TEXTUAL_FPS": "20"}, "20 20")])
def test_frames_are_short_unless_the_user_has_chosen_and_no_job_inherits_that(given, found):
    code = f"{CODE}import os, textual.screen as s\n"
    code += "print(round(1 / s.UPDATE_PERIOD), os.getenv('TEXTUAL_FPS'))"
    output = subprocess.check_output([sys.executable, "-c", code], text=True, env=given)
    assert output.splitlines()[-1] == found
