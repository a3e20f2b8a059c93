"""The cluster's side of submitting exactly once.

A token is claimed by making a folder of its name. Whoever makes it runs the submission, out of
reach of a hang-up, and leaves a receipt there. Anyone else with that token only reads the receipt.
"""

import os
import re
from typing import NamedTuple

from llview_tui.backends.abilities.launch import Submission
from llview_tui.backends.common.answers import epoch, reading, unexpected
from llview_tui.backends.transports.base import Command, Transport
from llview_tui.base.errors import LlviewError
from llview_tui.base.text import SHELL_NAME, decode, one_line

KEEP_DAYS = 14

# Arguments: the job's folder, then those of its output.
_PREPARE = f"""
mkdir -p -- "$1" && cd -- "$1" || exit
shift; for folder; do mkdir -p -- "$folder" 2>/dev/null; done
umask 077
usable() {{
    mkdir -p -- "$1" && [ -O "$1" ] && [ ! -L "$1" ] && mkdir -- "$1/trial.$$" || return
    echo trial >"$1/trial.$$/file"; written=$?
    rm -rf -- "$1/trial.$$"
    return $written
}}
case $XDG_STATE_HOME in /*) state=$XDG_STATE_HOME ;; *) state=$HOME/.local/state ;; esac
place=$state/llview-tui/receipts host=
if ! usable "$place" 2>/dev/null; then
    place=${{TMPDIR:-/tmp}}/llview-tui-receipts-$(id -u) host=$(uname -n)
    usable "$place" 2>/dev/null || place=
fi
[ -z "$place" ] ||
    find "$place/." ! -name . -prune -type d -mtime +{KEEP_DAYS} -exec rm -rf {{}} + 2>/dev/null
printf '%s\\0' "$(date +%s)" "$host" "$place"
"""
# The variables have names that none of the user's has, as those go on to the job.
# Arguments: the claim, its host, whether to submit, seconds to wait, the folder, the command.
_SUBMIT = """
trap '' HUP PIPE
llview_claim=$1 llview_wait=$4
[ -z "$2" ] || [ "$2" = "$(uname -n)" ] || { echo elsewhere; exit; }
if [ -n "$3" ]; then
    llview_script=$(cat)
    case $llview_script in *"$3") llview_script=${llview_script%"$3"} ;; *) exit 1 ;; esac
    cd -- "$5" || exit
    if [ -z "$llview_claim" ] || mkdir -- "$llview_claim" 2>/dev/null; then
        shift 5
        llview_said=$(printf %s "$llview_script" | "$@" 2>&1)
        llview_said=$(printf '%s\\n%s' $? "$llview_said")
        [ -z "$llview_claim" ] || { printf %s "$llview_said" >"$llview_claim/part" &&
            mv -- "$llview_claim/part" "$llview_claim/receipt"; } 2>/dev/null
        printf %s "$llview_said"; exit 0
    fi
fi
[ -d "$llview_claim" ] || { echo unclaimed; exit; }
until cat -- "$llview_claim/receipt" 2>/dev/null; do
    [ $((llview_wait -= 1)) -ge 0 ] || { echo claimed; exit; }
    sleep 1
done
"""
# In a session of its own, it outlives our time-out too.
_DETACHED = 'if command -v setsid >/dev/null; then setsid "$@"; else "$@"; fi; exit $?'


class Ticket(NamedTuple):
    token: str
    #: The folder of the receipts; blank if none can be written.
    place: str
    #: The only host that sees that folder; blank if all do.
    host: str
    #: By the cluster's clock.
    since: int


class Receipt(NamedTuple):
    exit_code: int
    output: str


async def new_ticket(transport: Transport, folder: str, submission: Submission) -> Ticket:
    """Also makes the job's folders, and prunes old receipts."""
    argv = ["/bin/sh", "-c", _PREPARE, "sh", folder, *submission.folders]
    result = await transport.run(Command(argv, {"LC_ALL": "C"}))
    if result.exit_code:
        reason = one_line(decode(result.stderr).partition("\n")[0].rpartition(": ")[2])
        raise LlviewError(f"Cannot make or enter the folder {folder}: {reason}")
    with reading("sh"):
        if result.stdout.count(b"\0") != 3:
            raise unexpected(result.stdout)
        since, host, place, _ = map(os.fsdecode, result.stdout.split(b"\0"))
        return Ticket(os.urandom(12).hex(), place, host, epoch(since))


async def redeem(
    transport: Transport, ticket: Ticket, folder: str, submission: Submission | None, timeout: float
) -> Receipt | str:
    """Submits unless the token has been claimed; without a submission it only looks.

    Where there is no receipt, the answer is "unclaimed", "claimed" or "elsewhere".
    """
    claim = f"{ticket.place}/{ticket.token}" if ticket.place else ""
    # A script that does not end with the token was cut short.
    end = ticket.token if submission else ""
    argv = ["/bin/sh", "-c", _DETACHED, "sh", "/bin/sh", "-c", _SUBMIT, "sh"]
    argv += [claim, ticket.host, end, str(int(timeout / 2)), folder]
    command = Command(argv, timeout=timeout)
    if submission:
        # dash drops exported bash functions, of which a job needs `module`.
        env = (await transport.host()).env
        odd = [f"{name}={env[name]}" for name in env if not SHELL_NAME.fullmatch(name)]
        argv += ["/usr/bin/env", "--", *odd, *submission.argv]
        command = Command(argv, submission.env, os.fsencode(submission.script + end), timeout)
    result = await transport.run(command)
    first, _, output = decode(result.stdout).partition("\n")
    if re.fullmatch("[0-9]{1,3}", first):
        return Receipt(int(first), output)
    # After any other failure, such as a killed shell, we must take it that it may have run.
    return first if first in ("unclaimed", "elsewhere") else "claimed"
