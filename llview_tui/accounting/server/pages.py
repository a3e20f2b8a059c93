"""The web page. It has no script, and loads nothing."""

import base64
import hashlib
from dataclasses import replace
from http import HTTPStatus
from importlib.resources import files
from urllib.parse import urlencode

from llview_tui.accounting.reports import formats
from llview_tui.accounting.reports.adhoc import Request
from llview_tui.accounting.reports.document import Block, Paragraph, Report, Table
from llview_tui.accounting.reports.formats import html
from llview_tui.accounting.server import forms
from llview_tui.accounting.server.forms import Markup, tag
from llview_tui.accounting.server.protocol import PAGE, REPORT, Order
from llview_tui.accounting.server.site import Reader
from llview_tui.web.limits import Refusal
from llview_tui.web.users import User

_STYLE = html.STYLE + files(__package__).joinpath("page.css").read_text(encoding="utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
POLICY = (
    f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
_MOST_ROWS = 2000
_ADHOC = "Your own question"
_FIRST_QUESTION = Order(Request(by=("month", "project")))


def _address(path: str, order: Order, **more: str) -> str:
    return f"{path}?{urlencode([*order.to_query(), *more.items()])}"


def _of_template(name: str) -> str:
    return _address(PAGE, Order(Request(), template=name))


def _whole(title: str, user: User | None, own_only: bool, *content: Markup) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title} · Accounting"),
        tag("style", Markup(_STYLE)),
    )
    logo = tag("span", *[tag("i")] * 4, class_="logo")
    who = user.name + " · your own records" * own_only if user else ""
    bar = tag(
        "header",
        tag("a", logo, tag("b", "llview"), "Accounting", href="/"),
        tag("span", who),
        class_="bar",
    )
    body = tag("body", bar, tag("div", *content, class_="columns"), class_="site")
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n"


def _with_menu(
    title: str, user: User, reader: Reader, current: str | None, *content: Markup
) -> str:
    def link(text: str, address: str, name: str | None) -> Markup:
        return tag("a", text, href=address, aria_current=name == current and "page")

    menu = tag(
        "nav",
        link("All reports", "/", None),
        link(_ADHOC, _address(PAGE, _FIRST_QUESTION), ""),
        tag("span", "Templates"),
        *(link(one.title, _of_template(name), name) for name, one in reader.templates.items()),
    )
    notices = (tag("p", one, class_="notice") for one in reader.books.warnings())
    return _whole(title, user, bool(reader.restriction), menu, tag("main", *notices, *content))


def front(user: User, reader: Reader) -> str:
    cards = (
        tag(
            "a",
            tag("b", one.title),
            tag("span", one.description),
            href=_of_template(name),
            class_="card",
        )
        for name, one in reader.templates.items()
    )
    empty = not reader.books.database.extent()
    return _with_menu(
        *("Reports", user, reader, None),
        *[tag("p", "There are no records yet. `acct upload` sends some.", class_="notice")] * empty,
        tag("h1", "Reports"),
        tag("div", *cards, class_="cards"),
        tag("h2", _ADHOC),
        forms.adhoc(reader, _FIRST_QUESTION),
    )


def is_incomplete(reader: Reader, order: Order) -> bool:
    """Its form has yet to be filled in."""
    wanted = reader.template(order.template).parameters if order.template else ()
    return not order.request.parameters and any(one.required for one in wanted)


def report(user: User, reader: Reader, order: Order, made: Report | Refusal | None) -> str:
    if order.template:
        template = reader.template(order.template)
        title, about = template.title, template.description
        form = forms.of_template(reader, template, order)
    else:
        title, about = _ADHOC, "Group the jobs by any of their properties, or by time."
        form = forms.adhoc(reader, order)
    if isinstance(made, Report):
        body = Markup(html.body(_shortened(made)))
        result = tag("section", _downloads(order), body, class_="result")
    elif made:
        result = tag("p", str(made), class_="notice wrong", role="alert")
    else:
        result = tag("p", "Fill in the form to see the report.", class_="waiting")
    heading = tag("h1", title), tag("p", about, class_="about")
    return _with_menu(title, user, reader, order.template, *heading, form, result)


def _downloads(order: Order) -> Markup:
    names = (name for name in formats.FORMATS if name != "table")
    links = (tag("a", name.upper(), href=_address(REPORT, order, format=name)) for name in names)
    return tag("div", tag("span", "Download"), *links, class_="downloads")


def _shortened(made: Report) -> Report:
    blocks: list[Block] = []
    for block in made.blocks:
        if isinstance(block, Table) and len(block.rows) > _MOST_ROWS:
            note = f"The first {_MOST_ROWS:,} of {len(block.rows):,} rows. A download has them all."
            blocks += (Paragraph(note), replace(block, rows=block.rows[:_MOST_ROWS]))
        else:
            blocks.append(block)
    return replace(made, blocks=blocks)


def failure(user: User | None, refusal: Refusal) -> str:
    title = HTTPStatus(refusal.status).phrase.capitalize()
    notice = tag("p", str(refusal), class_="notice wrong", role="alert")
    back = tag("p", tag("a", "Back to the reports", href="/"))
    return _whole(title, user, False, tag("main", tag("h1", title), notice, back))
