"""The lab of tests/lab, as tests and benchmarks use it."""

import os
import shlex
import subprocess
from pathlib import Path

from tests.support.waiting import wait_for

SCRIPT = Path(__file__).parents[1] / "lab" / "lab"


class Lab:
    """The lab under LAB_DIR. Commands get its environment and none of the caller's."""

    def __init__(self):
        words = shlex.split(subprocess.check_output([SCRIPT, "env"], text=True))
        self.variables = dict(word.split("=", 1) for word in words if "=" in word)
        self.folder = Path(self.variables["LAB_DIR"])
        self.ssh_config = self.folder / "ssh" / "config"

    def why_unusable(self, part):
        if os.geteuid() != 0:
            return "the lab needs root, to act as its users"
        if subprocess.run([SCRIPT, "status", part], capture_output=True).returncode:
            return f"the lab's {part} is down; start it with: tests/lab/lab up {part}"
        return None

    def run(self, *argv, user=None, check=True):
        done = subprocess.run(
            argv,
            env={"PATH": "/usr/bin:/bin:/usr/sbin", **self.variables},
            user=user,
            group=user,
            cwd=f"/home/{user}" if user else "/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=120,
        )
        assert not (check and done.returncode), done.stderr
        return done.stdout.decode(errors="replace")

    def submit(self, *options, user="labuser", script="sleep 3000"):
        argv = ["sbatch", "--parsable", "-o", "/dev/null", *options, "--wrap", script]
        return self.run(*argv, user=user).strip()

    def states(self, job):
        return self.run("squeue", "-h", "-t", "all", "-j", job, "-o", "%T").split()

    def wait_for_state(self, job, state, count=1):
        wait_for(lambda: self.states(job).count(state) >= count, timeout=60)

    def cancel_all(self):
        for partition in ("batch", "gpu"):
            self.run("scancel", "--quiet", f"--partition={partition}", check=False)
        wait_for(lambda: not self.run("squeue", "-ah", "-o", "%i"), timeout=120)
