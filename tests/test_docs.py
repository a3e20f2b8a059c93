"""The manual names everything that a user can type."""

import re

import click
import pytest

from llview_tui.accounting.loading import add_records
from llview_tui.accounting.metrics import NAMED
from llview_tui.accounting.parsers import PARSERS
from llview_tui.accounting.policies import POLICIES
from llview_tui.accounting.properties import STORED
from llview_tui.app import LlviewApp
from llview_tui.base.config import SCHEMA
from llview_tui.cli.main import cli
from llview_tui.model.actions import Action
from llview_tui.model.fields import node_fields, queue_fields
from llview_tui.model.outcome import history_fields
from llview_tui.model.snapshot import Snapshot
from llview_tui.screens import keys
from llview_tui.screens.accounting.tab import AccountingTab
from llview_tui.screens.document.map_pane import MapPane
from llview_tui.screens.document.tab import DocumentTab
from llview_tui.screens.document.table_pane import TablePane
from llview_tui.screens.jobs import JobsTab
from llview_tui.screens.launch.form import LaunchForm
from llview_tui.screens.nodes import NodesTab
from llview_tui.screens.output import OutputScreen
from llview_tui.screens.queues import QueuesTab
from llview_tui.widgets.chart_view import ChartView
from llview_tui.widgets.forecast_view import ForecastView
from llview_tui.widgets.node_map import NodeMap
from llview_tui.widgets.sheet import Sheet
from llview_tui.widgets.table_view import TableView
from llview_tui.widgets.usage_view import UsageView
from tests.support.accounting import books_in, record, sums
from tests.support.needs import ROOT


def absent(words, page):
    quoted = " ".join(re.findall("`([^`\n]+)`", (ROOT / "docs" / page).read_text()))
    return set(words) - set(quoted.split())


def key_names(*kinds):
    bindings = (one for kind in kinds for one in keys.own_bindings(kind))
    return [name for one in bindings for name in keys.key_names(one)]


def flags(*commands):
    options = [option for one in commands for option in one.params]
    return [option.opts[0] for option in options if isinstance(option, click.Option)]


def test_every_key_is_documented():
    names = key_names(LlviewApp, JobsTab, NodesTab, TableView, NodeMap)
    assert not absent(absent(names, "interface.md"), "publishing.md")
    assert not absent(
        key_names(DocumentTab, TablePane, MapPane, Sheet, UsageView, ChartView), "lml.md"
    )
    assert not absent(key_names(QueuesTab, ForecastView), "queues.md")
    assert not absent(key_names(OutputScreen), "output.md")
    assert not absent(key_names(LaunchForm), "launch.md")
    assert not absent(key_names(AccountingTab), "accounting/screen.md")


#: The page that has a command's own options.
PAGES = {
    **dict.fromkeys(("history", "wait"), "history.md"),
    **dict.fromkeys(("why", "ps"), "understanding.md"),
    **dict.fromkeys(("submit", "resubmit", "shell", "fetch", "configs"), "launch.md"),
    **dict.fromkeys(Action, "control.md"),
    "log": "output.md",
    "acct": "accounting.md",
}


def test_every_command_option_and_field_is_documented():
    commands = {name: cli.get_command(None, name) for name in cli.list_commands(None)}
    assert not absent([*commands, *flags(cli)], "commands.md")
    for name, command in commands.items():
        assert command.help
        assert not absent(absent(flags(command), "commands.md"), PAGES.get(name, "commands.md"))
    lml = commands["lml"].commands
    words = set(lml) | set(flags(*lml.values())) - set(flags(cli))
    assert not absent(absent(words, "lml.md"), "publishing.md")
    for fields, page in (
        (node_fields(Snapshot()), "commands.md"),
        (history_fields(0), "history.md"),
        (queue_fields(Snapshot()), "queues.md"),
    ):
        assert not absent(absent((one.json_key for one in fields), "commands.md"), page)


def test_accounting_is_documented():
    group = cli.get_command(None, "acct")
    commands = {name: group.get_command(None, name) for name in group.list_commands(None)}
    words = {*commands, *flags(*commands.values()), *PARSERS.names(), *POLICIES.names()}
    words |= {*NAMED, *(one.name for one in STORED)}
    for page in ("accounting.md", "commands.md", *(ROOT / "docs").glob("accounting/*.md")):
        words = absent(words, page)
    assert not words


def test_the_example_of_accounting_toml_works(tmp_path):
    (example,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/accounting.md").read_text(), re.S)
    (tmp_path / "projects.csv").write_text("project,discount\nphysics,0.5\n")
    with books_in(tmp_path, config=example) as books:
        add_records(books, [record(1, queue="gpu", cpus=4)], "eddie")
        assert (sums(books, "charge"), sums(books, "held")) == ({"ada": 6}, {"ada": 4 * 3600})


def test_every_setting_is_documented():
    def names(table):
        for key, rule in table.items():
            yield from names(rule) if isinstance(rule, dict) else [key]

    assert absent(names(SCHEMA), "configuration.md") == {"*"}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/**/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
