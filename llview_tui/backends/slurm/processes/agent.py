"""The script that reads /proc on each node, and the parser of what it prints.

A process belongs to the job if its cgroup says so, or its parent belongs, or its environment
says so, or its parent is one of the job's step daemons. No one of these is there on every site.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from llview_tui.model.status import JobStatus
from llview_tui.model.steps import JobProcess

#: Set for the agent and for its srun, so that no look shows itself or another look.
OWN_VARIABLE = "LLVIEW_TUI_AGENT"

# Its arguments: the job's own number, the number in its environment, the most processes to print,
# a random mark that no process's text can imitate, and the place of /proc.
# The shell reads the files, because awk cannot portably read NULs, and some awks die when a
# process does. `tr` then makes each NUL the end of a line, and each newline \037.
_READER = r"""
PATH=/usr/bin:/bin:$PATH LC_ALL=C; export PATH LC_ALL
mark=$4; cd "$5" || exit 0
part() { printf '\000%s %s %s\000' "$mark" "$1" "$2"; }
copy() { while IFS= read -r line || [ -n "$line" ]; do printf '%s\n' "$line"; done <"$1"; }
sample() { read -r now idle <uptime; part "$2" "$1 $now"; copy "$1/stat"; }
{
    part own 0; copy self/cgroup
    mine=
    for pid in [0-9]*; do
        name=; read -r name <"$pid/comm"
        if [ "$name" = slurmstepd ]; then
            part daemon "$pid"; copy "$pid/cmdline"
        elif [ -O "$pid" ]; then
            mine="$mine $pid"
            sample "$pid" before
            part cgroup "$pid"; copy "$pid/cgroup"
            part environ "$pid"; cat "$pid/environ"
            part command "$pid"; cat "$pid/cmdline"
        fi
    done
    sleep 0.5 || sleep 1
    for pid in $mine; do sample "$pid" after; done
} 2>/dev/null | tr '\000\n' '\n\037' | awk -v job="$1" -v leader="$2" -v most="$3" \
    -v mark="$mark" -v hertz="$(getconf CLK_TCK)" -v page="$(getconf PAGESIZE)" '
"""
_SIFTER = r"""
function cluster(text,    n, words) {
    n = split(text, words, ":")
    return n > 3 ? words[1] ":" words[n - 2] : ""
}
function step_of(pid) {
    if (!(pid in steps)) { steps[pid] = ""; steps[pid] = decide(pid) }
    return steps[pid]
}
# A step, "-" for an unknown one, "agent", "other" for another job, or "" for none.
function decide(pid,    up, at, rest, theirs, ours) {
    if (!(pid in parent)) return ""
    up = parent[pid]
    if ((pid, "LLVIEW_TUI_AGENT") in env || step_of(up) == "agent") return "agent"
    if (group != "" && (at = index(groups[pid], group))) {
        rest = substr(groups[pid], at + length(group))
        sub(/[^a-z0-9].*/, "", rest)
        return rest
    }
    if (group != "" && groups[pid] ~ /\/step_/) return "other"
    if (step_of(up) != "") return step_of(up)
    if (up in daemon_job && daemon_job[up] != job) return "other"
    if (env[pid, "SLURMD_NODENAME"] == "")
        return (up in daemon_job && daemons[job, daemon_step[up]] == 1) ? daemon_step[up] : ""
    if (env[pid, "SLURMD_NODENAME"] != node) return (up in daemon_job) ? "other" : ""
    theirs = cluster(env[pid, "SLURM_WORKING_CLUSTER"])
    ours = cluster(ENVIRON["SLURM_WORKING_CLUSTER"])
    if (theirs != "" && ours != "" && theirs != ours) return "other"
    if (up in daemon_job) return daemon_step[up]
    if (env[pid, "SLURM_JOB_ID"] != job && env[pid, "SLURM_JOB_ID"] != leader) return ""
    rest = env[pid, "SLURM_STEP_ID"]
    if (rest == "4294967290") return "interactive"
    return rest == "" ? "batch" : rest ~ /^[0-9]+$/ && length(rest) < 10 ? rest : "-"
}
function rank(pid,    i) {
    for (i = ((pid, "TORCHELASTIC_RUN_ID") in env) ? 1 : 2; i in ranks; i++)
        if (env[pid, ranks[i]] ~ /^[0-9]+$/ && length(env[pid, ranks[i]]) < 10)
            return i " " env[pid, ranks[i]]
    return "0 0"
}
BEGIN {
    node = ENVIRON["SLURMD_NODENAME"]
    split("RANK OMPI_COMM_WORLD_RANK PMIX_RANK PMI_RANK SLURM_PROCID", ranks, " ")
    if (hertz + 0 == 0) hertz = 100
    if (page + 0 == 0) page = 4096
}
$1 == mark && NF > 2 { kind = $2; pid = $3; now = $4; next }
kind == "own" && match($0, /:\/[^\037]*\/step_/) { group = substr($0, RSTART, RLENGTH) }
kind == "daemon" && match($0, /\[[0-9]+\.[a-z0-9]+/) {
    split(substr($0, RSTART + 1, RLENGTH - 1), words, ".")
    daemon_job[pid] = words[1]; daemon_step[pid] = words[2]; daemons[words[1], words[2]]++
}
kind == "cgroup" { groups[pid] = groups[pid] $0 }
kind == "environ" && /^(SLURM|PMI|OMPI_COMM|RANK=|TORCHELASTIC_RUN|LLVIEW_TUI)/ {
    at = index($0, "=")
    env[pid, substr($0, 1, at - 1)] = substr($0, at + 1, 200)
}
kind == "command" && length(command[pid]) < 400 {
    command[pid] = command[pid] " " substr($0, 1, 400)
}
(kind == "before" || kind == "after") && match($0, /.*\) /) {
    if (split(substr($0, RLENGTH + 1), stat, " ") < 22) next
    used = (stat[12] + stat[13]) / hertz
    if (kind == "before") {
        born[pid] = stat[20]; seconds[pid] = used; then[pid] = now
    } else if (pid in born && born[pid] == stat[20]) {
        at = index($0, "(")
        name[pid] = substr($0, at + 1, RLENGTH - at - 2)
        parent[pid] = stat[2]; order[++count] = pid
        passed = now - then[pid]
        share = passed > 0 ? sprintf("%.1f", 100 * (used - seconds[pid]) / passed) : "-"
        facts[pid] = sprintf("%s %s %.2f %.0f", stat[1], share, used, stat[22] * page)
    }
}
END {
    for (i = 1; i <= count; i++) {
        pid = order[i]; step = step_of(pid)
        if (step ~ /^(agent|other)?$/ || ++found > most + 0) continue
        text = command[pid] ~ /[^ ]/ ? substr(command[pid], 2, 400) : "[" name[pid] "]"
        print "process", node, step, pid, parent[pid], rank(pid), facts[pid], text
    }
    print "node", node, found + 0
}
"""
SCRIPT = f"{_READER}{_SIFTER}'\nexit 0\n"

_PROCESS = re.compile(
    r"(?m)^process (\S+) (\S+) ([0-9]{1,9}) ([0-9]{1,9}) ([0-5]) ([0-9]{1,9}) (\S) "
    r"(-|[0-9]{1,9}\.[0-9]) ([0-9]{1,15}\.[0-9]+) ([0-9]{1,18}) (.*)$"
)
_NODE = re.compile(r"(?m)^node (\S+) ([0-9]{1,9})$")
#: The last of the agent's sources of a rank. Every script and launcher has it too.
_TASK_NUMBER = 5
_STATES = {
    "R": ("running", JobStatus.RUNNING),
    "S": ("sleeping", JobStatus.RUNNING),
    "I": ("sleeping", JobStatus.RUNNING),
    "D": ("disk wait", JobStatus.RUNNING),
    "T": ("stopped", JobStatus.SUSPENDED),
    "t": ("traced", JobStatus.SUSPENDED),
    "Z": ("zombie", JobStatus.UNKNOWN),
}


class Report(NamedTuple):
    processes: list[JobProcess]
    #: For each node that answered, how many processes it found, printed or not.
    found: dict[str, int]


def parse_report(text: str, job_key: str, places: Mapping[str, Collection[str]]) -> Report:
    """`places` has the nodes of the known steps, which matters where nodes share a host."""
    found = {node: int(count) for node, count in _NODE.findall(text)}
    lines = [
        line
        for line in _PROCESS.findall(text)
        if line[0] in found and line[0] in places.get(line[1], (line[0],))
    ]
    # In each step the best source counts, so that a launcher's task number is not taken for a rank.
    sources = defaultdict[str, int](lambda: _TASK_NUMBER)
    for _, step, _, _, source, *_ in lines:
        sources[step] = min(sources[step], int(source) or _TASK_NUMBER)
    processes = []
    for node, step, pid, parent, source, rank, letter, percent, seconds, size, command in lines:
        ranked = int(source) == sources[step] and (step.isdecimal() or sources[step] < _TASK_NUMBER)
        state, status = _STATES.get(letter, (letter, JobStatus.UNKNOWN))
        processes.append(
            JobProcess(
                job_key=job_key,
                node=node,
                step=None if step == "-" else step,
                pid=int(pid),
                parent_pid=int(parent),
                rank=int(rank) if ranked else None,
                status=status,
                state=state,
                cpu_percent=None if percent == "-" else float(percent),
                cpu_seconds=float(seconds),
                memory_bytes=int(size),
                command=command.replace("\x1f", "\n").rstrip(" "),
            )
        )
    return Report(processes, found)
