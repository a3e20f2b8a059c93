"""Submits exactly once, whatever becomes of the connection, the controller or this process."""

import asyncio
import hashlib
import json
from collections.abc import Callable
from typing import Self

from llview_tui.backends.abilities.launch import InDoubtError, Launcher, RefusedError, Submission
from llview_tui.backends.source import Cluster
from llview_tui.base.errors import LlviewError, LoginError, TransportError
from llview_tui.launch import journal, receipts
from llview_tui.launch.pending import Pending
from llview_tui.launch.receipts import Receipt, Ticket

#: Before each new attempt to reach the host.
PAUSES = (0.0, 1.0, 2.0, 4.0)
#: A controller that has just woken may answer us before it has got to the submission.
SECOND_LOOK_SECONDS = 2.0

_SAFE = "Submitting it again is safe: that first finds out, and never makes a second job."


class Once:
    """A context for one submission. `key` is the journal's."""

    def __init__(
        self,
        cluster: Cluster,
        key: str,
        folder: str,
        submission: Submission,
        tell: Callable[[str], object],
    ) -> None:
        self._cluster, self._key, self._folder = cluster, key, folder
        self._submission, self._tell = submission, tell
        self._launcher = cluster.use(Launcher)
        same = json.dumps([key, folder, list(submission.argv[1:]), submission.script])
        self._fingerprint = hashlib.sha256(same.encode()).hexdigest()[:24]
        self._pending: Pending | None = None

    def __enter__(self) -> Self:
        self._pending = Pending.abandoned(self._fingerprint)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pending:
            self._pending.release()

    async def earlier_job(self) -> str | None:
        """The job that an earlier attempt made without our learning of it."""
        if self._pending is None:
            return None
        self._tell("Finding out what became of the last attempt")
        ticket = self._pending.ticket
        try:
            answer = await self._redeem(ticket, submit=False)
            if answer == "unclaimed" and ticket.place:
                return None  # It keeps its token, in case that attempt is still on its way.
            job_id = await self._outcome(ticket, answer)
        except RefusedError:
            job_id = None
        self._settle()
        return job_id

    async def submit(self, fresh: Ticket) -> str:
        self._pending = self._pending or Pending.create(self._fingerprint, fresh)
        ticket = self._pending.ticket
        answer = await self._redeem(ticket, submit=True)
        if answer == "unclaimed" and ticket.place:
            # The home has filled up since we tried it, so nothing has run.
            self._settle()
            return await self.submit(fresh._replace(place=""))
        try:
            job_id = await self._outcome(ticket, answer)
        except RefusedError:
            self._settle()
            raise
        if job_id is None:
            raise InDoubtError(f"{self._doubt}, and the job is not in the queue so far", _SAFE)
        self._settle()
        return job_id

    def _settle(self) -> None:
        if self._pending:
            self._pending.settle()
            self._pending.release()
        self._pending = None

    async def _redeem(self, ticket: Ticket, submit: bool) -> Receipt | str:
        transport, timeout = self._cluster.transport, self._cluster.config.polling.timeout_seconds
        for pause in (*PAUSES, None):
            try:
                submission = self._submission if submit else None
                return await receipts.redeem(transport, ticket, self._folder, submission, timeout)
            except TransportError as error:
                if pause is None or isinstance(error, LoginError):
                    cause = f"It is not known whether the job was submitted: {error.cause}"
                    raise InDoubtError(cause, _SAFE) from None
                self._tell(f"{error.cause}; asking again")
                # With no receipts, a second attempt would be a second job.
                submit = submit and bool(ticket.place)
                await asyncio.sleep(pause)
        raise AssertionError

    async def _outcome(self, ticket: Ticket, answer: Receipt | str) -> str | None:
        self._doubt = "The submission left no receipt"
        if isinstance(answer, Receipt):
            try:
                job_id, warnings = self._launcher.accepted(*answer)
            except InDoubtError as error:
                self._doubt = f"The scheduler did not answer ({error.cause})"
            else:
                for warning in warnings:
                    self._tell(warning)
                return job_id
        self._tell(f"{self._doubt}; looking for the job")
        if found := await self._search(ticket):
            return found
        await asyncio.sleep(SECOND_LOOK_SECONDS)
        found = await self._search(ticket)
        if found is None and answer == "claimed":
            raise InDoubtError("The submission has not ended, and has made no job so far", _SAFE)
        return found

    async def _search(self, ticket: Ticket) -> str | None:
        known = journal.launched_ids(self._key)
        try:
            return await self._launcher.search(self._submission, ticket.since, known)
        except InDoubtError as error:
            self._settle()
            raise InDoubtError(
                f"It is not known whether the job was submitted: {error.cause}",
                "Look at the history. Submitting it again now makes a new job.",
            ) from None
        except LlviewError:
            cause = f"It is not known whether the job was submitted. {self._doubt}"
            raise InDoubtError(cause, _SAFE) from None
