"""The installed `llview-tui` command, run as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

PROGRAM = Path(sys.executable).with_name("llview-tui")


def llview(*arguments, env=None, **options):
    done = subprocess.run(
        [PROGRAM, *arguments],
        env=os.environ | (env or {}),
        text=True,
        timeout=60,
        **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        | options,
    )
    assert "Traceback" not in done.stderr
    return done


def rows(*arguments, env=None):
    """What a listing command that must succeed prints as JSON."""
    done = llview(*arguments, "--format", "json", env=env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def by(key, records):
    found = {record[key]: record for record in records}
    assert len(found) == len(records), f"a {key} appears twice"
    return found


def failure(*arguments, env=None):
    """The one line with which a command fails."""
    done = llview(*arguments, env=env)
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    return line


def over_ssh(lab, host="lab", client="asyncssh"):
    return ("--ssh", host, "--ssh-config", lab.ssh_config, "--ssh-client", client)


def write_user_config(home, text):
    path = home / ".config" / "llview-tui" / "config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
