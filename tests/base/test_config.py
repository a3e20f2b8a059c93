import pytest

from llview_tui.base.config import combine, parse_config, read_user_config
from llview_tui.base.errors import ConfigError
from tests.support.needs import ROOT


def settings(text):
    return parse_config(text.encode(), "config.toml").settings


def test_the_later_layer_wins_key_by_key():
    site = settings("[polling]\nmine_seconds = 30\ncluster_seconds = 90")
    polling = combine(site, settings("polling.mine_seconds = 20")).polling
    assert (polling.mine_seconds, polling.cluster_seconds) == (20, 90)


@pytest.mark.parametrize(("site", "user"), [(120, 5), (5, 120), (120, 0)])
def test_the_strictest_limit_wins(site, user):
    layers = (settings(f"limits.min_interval_seconds = {n}") for n in (site, user))
    assert combine(*layers).limits.min_interval_seconds == 120


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n[polling\n", "line 2"),
        ("polling.mine_seconds = 'often'", "polling.mine_seconds must be a number"),
        ("polling.mine_seconds = nan", "must be a number"),
        ("polling.mine_seconds = true", "must be a number"),
        ("polling = 3", r"must be a \[section\]"),
        ("ui.theme = ['dark']", '"dark" or "light"'),
        ("clusters.a.input = 'x'", "clusters.a.input must be a list"),
        ("#" * 2_000_000, "larger than 1 MiB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_its_cause(text, message):
    with pytest.raises(ConfigError, match=message):
        settings(text)


def test_an_unknown_key_warns_and_names_the_known_ones():
    read = parse_config(b"polling.mine_second = 5", "config.toml")
    assert combine(read.settings).polling.mine_seconds == 15
    assert "polling.mine_second is not a setting" in read.warnings[0]
    assert "mine_seconds" in read.warnings[0]


def test_the_users_file_may_come_from_windows(home):
    path = home / ".config/llview-tui/config.toml"
    path.parent.mkdir(parents=True)
    path.write_bytes('[ui]\r\ntheme = "light"\r\n'.encode("utf-8-sig"))
    assert combine(read_user_config().settings).ui.theme == "light"


@pytest.mark.parametrize("name", ["config.toml", "site-config.toml"])
def test_the_examples_are_valid(name):
    read = parse_config((ROOT / "examples" / name).read_bytes(), name)
    assert read.settings
    assert not read.warnings
