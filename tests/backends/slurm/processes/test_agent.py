"""The agent on a made-up /proc, for what the lab lacks: cgroups, and other shells and awks."""

import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llview_tui.backends.slurm.processes import agent, steps

GROUPS = {
    "cgroup 1": "9:cpu:/\n4:freezer:/slurm/uid_5/job_{}/step_{}\n",
    "cgroup 2": "0::/system.slice/slurmstepd.scope/job_{}/step_{}/user/task_0\n",
}


class Proc:
    def __init__(self, folder, own_group="0::/\n"):
        self.folder = folder / "proc"
        (self.folder / "self").mkdir(parents=True)
        (self.folder / "self" / "cgroup").write_text(own_group)
        (self.folder / "uptime").write_text("100.00 1.00\n")

    def add(self, pid, parent=1, group="0::/\n", name="app", command="app\0-x\0", **env):
        files = {
            "comm": f"{name}\n",
            "stat": f"{pid} ({name}) S {parent} {'0 ' * 9}150 50 {'0 ' * 6}77 0 3000000 0\n",
            "cgroup": group,
            "cmdline": command,
            "environ": "".join(f"{key}={value}\0" for key, value in env.items()),
        }
        (self.folder / str(pid)).mkdir()
        for file, text in files.items():
            (self.folder / str(pid) / file).write_text(text)

    def look(self, job="48", leader="48", shell="sh", script=agent.SCRIPT):
        argv = [shell, "-c", script, "agent", job, leader, "100", "xmark", self.folder]
        env = {"SLURMD_NODENAME": "n1"}
        done = subprocess.run(argv, env=env, capture_output=True, text=True, check=True)
        assert not done.stderr
        return {one.pid: one for one in agent.parse_report(done.stdout, "k", {}).processes}


@pytest.mark.parametrize(
    ("kind", "shell", "awk"), [("cgroup 1", "dash", "mawk"), ("cgroup 2", "bash", "gawk --posix")]
)
def test_the_cgroup_decides_where_there_is_one(tmp_path, kind, shell, awk):
    group = GROUPS[kind].format
    proc = Proc(tmp_path, group(48, 9))
    proc.add(10, group=group(48, "extern"), command="")
    proc.add(11, group=group(48, 0), SLURM_PROCID=3, NOTE="x\nPMIX_RANK=9")
    proc.add(12, group=group(480, 0), SLURM_JOB_ID=48, SLURMD_NODENAME="n1")
    proc.add(13, group=group(48, 8), LLVIEW_TUI_AGENT=1)
    proc.add(14, parent=13, group=group(48, 8))
    proc.add(15)
    awk = awk if shutil.which(awk.split()[0]) else "awk"
    found = proc.look(
        shell=shutil.which(shell) or "sh", script=agent.SCRIPT.replace("| awk", f"| {awk}")
    )
    assert {pid: (one.step, one.rank, one.command) for pid, one in found.items()} == {
        10: ("extern", None, "[app]"),
        11: ("0", 3, "app -x"),
    }
    assert (found[11].cpu_seconds, found[11].memory_bytes > 1 << 33) == (2, True)


def test_components_on_one_node_stay_apart_and_torchrun_has_its_own_ranks(tmp_path):
    proc, env = Proc(tmp_path), {"SLURM_JOB_ID": 47, "SLURMD_NODENAME": "n1", "SLURM_PROCID": 0}
    for pid, job in ((10, 47), (20, 48)):
        proc.add(pid, name="slurmstepd", command=f"slurmstepd: [{job}.0]\0")
        proc.add(pid + 1, parent=pid, RANK=8, **env)
        proc.add(pid + 2, parent=pid + 1, RANK=5, TORCHELASTIC_RUN_ID="a", **env)
    assert {pid: one.rank for pid, one in proc.look(leader="47").items()} == {21: None, 22: 5}


WORDS = (
    "process",
    "node",
    "n1",
    "0",
    "5",
    "-",
    "R",
    "1.0",
    "²",
    " ",
    "\n",
    "|",
    "\x1f",
    "\x1ex1\n",
)


@given(
    st.lists(st.sampled_from((*WORDS, "cpu=", "mem=", "48.0", "00:", ",")), max_size=30).map(
        "".join
    )
)
def test_no_text_breaks_a_parser(text):
    agent.parse_report(text, "k", {})
    name = text.replace("\x1ex1\n", "")
    listing = "ID\x1fNAME\x1ex1\n48\x1f48.0\x1fRUNNING\x1fn1\x1f2\x1f1:05\x1f" + name + "\x1ex1\n"
    (step,) = steps.with_usage(steps.parse_steps(listing, "48"), f"48.0|{text}")
    assert (step.name, step.elapsed_seconds) == (name, 65)
