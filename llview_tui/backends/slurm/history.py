"""Which questions are put to sacct. Each is bounded, by a short window or by ids."""

from collections.abc import Sequence

from llview_tui.backends.abilities.history import History
from llview_tui.backends.common.answers import parsed
from llview_tui.backends.slurm import sacct, values
from llview_tui.backends.slurm.accounts import UTC, keeps_accounts, stamp
from llview_tui.backends.slurm.backend import JOB_NUMBER, SlurmBackend
from llview_tui.model.elements import Job

#: With these, a window selects the runs that ended in it.
_ENDINGS = "BF,CA,CD,DL,F,NF,OOM,PR,RQ,TO"


class SlurmHistory(History):
    def __init__(self, backend: SlurmBackend) -> None:
        self._backend = backend

    async def available(self) -> bool:
        return await keeps_accounts(self._backend)

    async def ended(self, since: float, until: float | None) -> list[Job]:
        backend = self._backend
        argv = [*sacct.new_command(), f"--user={backend.user}", f"--state={_ENDINGS}"]
        argv += [f"--starttime={stamp(since)}", f"--endtime={stamp(until) if until else 'now'}"]
        with sacct.plain_outage():
            answer = await backend.commands.ask_now(argv, backend.env | UTC)
        return await self._as_submitted(parsed("sacct", lambda: sacct.parse(answer.output)))

    async def _as_submitted(self, jobs: list[Job]) -> list[Job]:
        """A window has only a resized run's last record, which names the resize as submission."""
        resized = [job for job in jobs if values.resized_at(job.submitted, job.started)]
        if not resized:
            return jobs
        since = min(job.started or 0 for job in resized) - 1
        runs = await self.runs(sorted({job.family for job in resized}), since)
        whole = {(job.id, job.started): job for job in runs}
        return [whole.get((job.id, job.started), job) for job in jobs]

    async def runs(self, families: Sequence[str], since: float) -> list[Job]:
        numbers = ",".join(filter(JOB_NUMBER.fullmatch, families))
        if not numbers:
            return []
        argv = [*sacct.new_command(), "--allusers", f"--jobs={numbers}"]
        argv.append(f"--starttime={stamp(since)}")
        with sacct.plain_outage():
            answer = await self._backend.ask(f"accounts of {numbers}", argv, **UTC)
        return parsed("sacct", lambda: sacct.parse(answer.output))
