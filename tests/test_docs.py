"""The manual names everything that a user can type."""

import re

import click
import pytest

from llview_tui.app import LlviewApp
from llview_tui.base.config import SCHEMA
from llview_tui.cli.main import cli
from llview_tui.model.fields import job_fields, node_fields, queue_fields
from llview_tui.model.snapshot import Snapshot
from llview_tui.screens import keys
from llview_tui.screens.document.map_pane import MapPane
from llview_tui.screens.document.tab import DocumentTab
from llview_tui.screens.document.table_pane import TablePane
from llview_tui.screens.jobs import JobsTab
from llview_tui.screens.nodes import NodesTab
from llview_tui.widgets.chart_view import ChartView
from llview_tui.widgets.node_map import NodeMap
from llview_tui.widgets.sheet import Sheet
from llview_tui.widgets.table_view import TableView
from llview_tui.widgets.usage_view import UsageView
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


def test_every_command_option_and_field_is_documented():
    fields = [*job_fields(0), *node_fields(Snapshot()), *queue_fields(Snapshot())]
    words = [*cli.commands, *flags(cli, *cli.commands.values()), *(one.json_key for one in fields)]
    assert not absent(words, "commands.md")
    lml = cli.commands["lml"].commands
    words = set(lml) | set(flags(*lml.values())) - set(flags(cli))
    assert not absent(absent(words, "lml.md"), "publishing.md")


def test_every_setting_is_documented():
    def names(table):
        for key, rule in table.items():
            yield from names(rule) if isinstance(rule, dict) else [key]

    assert absent(names(SCHEMA), "configuration.md") == {"*"}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
