"""The completion scripts, in the real shells."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import program

# zsh completes only in its line editor, so functions of ours print what it would be offered.
ASKING = {
    "bash": """
        eval "$(llview-tui completion bash)"
        COMP_WORDS=(llview-tui que) COMP_CWORD=1
        _llview_tui_completion llview-tui
        echo "${COMPREPLY[@]}"
    """,
    "zsh": """
        compdef() { : }
        _describe() { print -l -- "${(@P)${@[3]}}" }
        eval "$(llview-tui completion zsh)"
        words=(llview-tui que) CURRENT=2
        _llview_tui_completion
    """,
    "fish": "llview-tui completion fish | source; complete --do-complete 'llview-tui que'",
}


@pytest.mark.parametrize("shell", ASKING)
def test_a_command_is_completed(shell):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        [program(shell), "-c", ASKING[shell]],
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith("queues"), done.stderr
