"""A Saleve server among the tab's places, and logging in to it by dialogs."""

import getpass
import os
from dataclasses import replace

from llview_tui.backends.transports.base import Ask, Question
from llview_tui.base.errors import ConfigError, LoginError
from llview_tui.model.tasks import Task
from llview_tui.monitor.background import BackgroundMonitor
from llview_tui.saleve.places.base import Place
from llview_tui.saleve.places.server import ServerPlace, unwaited
from llview_tui.saleve.protocol import VARIABLES
from llview_tui.screens.saleve.sites import Site
from llview_tui.web.client import Client
from llview_tui.web.credentials import Credentials, drop_password, without_asking


class ServerSite(Site):
    def __init__(
        self,
        monitor: BackgroundMonitor,
        url: str,
        read_only: bool,
        ask: Ask,
        given: Credentials | None,
    ) -> None:
        """`given` are those of the environment."""
        super().__init__(monitor, url.rpartition("@")[2].rstrip("/"), read_only)
        self._url, self._ask, self._given = url, ask, given
        self._name = os.environ.get(f"{VARIABLES}_USER") or getpass.getuser()
        self._was_refused = False
        #: A dialog may follow what the user has just done, and must not come out of the blue.
        self._may_ask = True

    def refused(self, error: LoginError) -> None:
        super().refused(error)
        self.place, self._was_refused = None, True

    def try_again(self) -> None:
        super().try_again()
        self._may_ask = True

    def as_shown(self, task: Task) -> Task:
        """Its own word for where a task runs would not tell that from one of ours."""
        return replace(task, where=f"server: {task.where or self.label}")

    async def open(self) -> Place:
        may_ask, self._may_ask = self._may_ask, False
        try:
            client = Client(self._url, VARIABLES)
        except ValueError as error:
            raise ConfigError(f"That is no server's URL: {error}") from None
        known = None if self._was_refused else self._given or without_asking(client.host, VARIABLES)
        if known is None:
            # Nobody should type a password for a server that it cannot be sent to.
            await unwaited(client.check_safety)
            known = await self._typed() if may_ask else None
        if known is None:
            raise LoginError("It needs a name and a password")
        client.log_in(known)
        return ServerPlace(client, self.read_only)

    async def _typed(self) -> Credentials | None:
        title, usual = f"Log in to {self.label}", self._name
        name = await self._ask(Question(title, f"Your name there, or Enter for {usual}:"))
        if name is None:
            return None
        name = self._name = name.strip() or usual
        password = await self._ask(Question(title, f"Password for {name}:", secret=True))
        return Credentials(name, password) if password else None


def take_password() -> Credentials | None:
    """Those that the environment gives, which then no longer holds the password."""
    given = without_asking("", VARIABLES) if os.environ.get(f"{VARIABLES}_PASSWORD") else None
    drop_password(VARIABLES)
    return given
