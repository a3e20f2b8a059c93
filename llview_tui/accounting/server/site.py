"""What one server offers, and to whom."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from zoneinfo import ZoneInfo

from llview_tui.accounting.books import Books, Location
from llview_tui.accounting.expressions import Expression, call
from llview_tui.accounting.reports import adhoc, templates
from llview_tui.accounting.reports.document import Report
from llview_tui.accounting.reports.templates import Template
from llview_tui.accounting.server.protocol import Order, Right
from llview_tui.accounting.server.work import Workers
from llview_tui.base.errors import ConfigError, InputError, LlviewError, StoreError
from llview_tui.base.text import visible
from llview_tui.web.gate import log
from llview_tui.web.limits import Refusal
from llview_tui.web.users import User

T = TypeVar("T")

_QUERIES_AT_ONCE, _UPLOADS_AT_ONCE = 8, 4
_UPLOAD_SECONDS = 300


@dataclass(frozen=True)
class Reader:
    """The store as one user may see it. It belongs to a worker thread."""

    books: Books
    restriction: Expression | None
    templates: Mapping[str, Template]

    def template(self, name: str) -> Template:
        """A name is never taken for a path."""
        if name not in self.templates:
            known = f"The server has: {', '.join(self.templates)}."
            raise Refusal(404, f"There is no template {name[:100]!r}", known)
        return self.templates[name]

    def report(self, order: Order) -> Report:
        if order.template_data is not None:
            template = templates.parse(order.template_data, order.template[:100] or "template")
        elif order.template:
            template = self.template(order.template)
        else:
            return adhoc.report(self.books, order.request, self.restriction)
        return template.run(self.books, order.request, self.restriction)


class Site:
    def __init__(self, location: Location, folders: Sequence[Path], seconds: float) -> None:
        """`seconds` is the time limit of a query."""
        self._location, self.templates = location, templates.available(folders, _left_out)
        self._readers = Workers(_QUERIES_AT_ONCE, seconds)
        self._writers = Workers(_UPLOADS_AT_ONCE, _UPLOAD_SECONDS, write=True)
        names = {str(spell(one)) for one in folders for spell in (os.path.abspath, Path.resolve)}
        self._folders = [re.compile(re.escape(name + "/")) for name in names]

    async def read(self, user: User, zone: ZoneInfo | None, work: Callable[[Reader], T]) -> T:
        require(user, Right.READ, Right.READ_OWN)

        def restricted(books: Books) -> T:
            own = call("=", books.catalog["user"].expression, user.name)
            return work(Reader(books, None if Right.READ in user.rights else own, self.templates))

        location = self._location._replace(zone=zone or self._location.zone)
        return await self._run(self._readers, user, location, restricted)

    async def write(self, user: User, work: Callable[[Books], T]) -> T:
        require(user, Right.UPLOAD)
        return await self._run(self._writers, user, self._location, work)

    async def settings(self, user: User, work: Callable[[Books], T]) -> T:
        """For what an uploader may know."""
        require(user, Right.UPLOAD)
        return await self._run(self._readers, user, self._location, work)

    async def _run(
        self, workers: Workers, user: User, location: Location, work: Callable[[Books], T]
    ) -> T:
        try:
            return await workers.run(user.name, location, work)
        except LlviewError as error:
            raise self.refusal(error) from None

    def refusal(self, error: LlviewError) -> Refusal:
        """A failure that is the server's own is raised again: only its log may name paths."""
        if isinstance(error, StoreError | ConfigError):
            raise error
        if isinstance(error, Refusal):
            return error
        cause = error.cause
        for folder in self._folders:
            cause = folder.sub("", cause)
        return Refusal(400, cause, error.remedy)


def _left_out(template: Path, error: InputError) -> None:
    log.warning("%s", visible(f"Warning: {template} is left out: {error}"))


def require(user: User, *any_of: Right) -> None:
    if user.rights.isdisjoint(any_of):
        remedy = "The server's administrator gives it with `acct add-user`."
        raise Refusal(403, f"{user.name} has no right to {any_of[0]}", remedy)
