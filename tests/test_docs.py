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
from llview_tui.screens.jobs import JobsTab
from llview_tui.screens.nodes import NodesTab
from llview_tui.widgets.node_map import NodeMap
from llview_tui.widgets.table_view import TableView
from tests.support.needs import ROOT


def absent(words, page):
    quoted = " ".join(re.findall("`([^`\n]+)`", (ROOT / "docs" / page).read_text()))
    return set(words) - set(quoted.split())


def test_every_key_is_documented():
    kinds = (LlviewApp, JobsTab, NodesTab, TableView, NodeMap)
    names = [
        name for kind in kinds for one in keys.own_bindings(kind) for name in keys.key_names(one)
    ]
    assert not absent(names, "interface.md")


def test_every_command_option_and_field_is_documented():
    options = [p for one in (cli, *cli.commands.values()) for p in one.params]
    flags = [option.opts[0] for option in options if isinstance(option, click.Option)]
    fields = [*job_fields(0), *node_fields(Snapshot()), *queue_fields(Snapshot())]
    assert not absent([*cli.commands, *flags, *(field.json_key for field in fields)], "commands.md")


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
