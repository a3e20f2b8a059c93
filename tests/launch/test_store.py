from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llview_tui.base.errors import ConfigError
from llview_tui.launch import store
from llview_tui.model.launch import LaunchConfig
from tests.support.needs import ROOT

TEXT = st.text(st.sampled_from("a \"'\\\r\n\t\x1b#é=[]"), max_size=12)
WORDS = st.lists(TEXT, max_size=3).map(tuple)


@settings(max_examples=50)
@given(TEXT, WORDS, st.dictionaries(TEXT, TEXT, max_size=3), TEXT.filter(bool))
def test_what_is_saved_loads_the_same(commands, arguments, environment, name):
    config = LaunchConfig(
        commands=commands, arguments=arguments, environment=environment, values={"name": name}
    )
    store.save(config, "my run", overwrite=True)
    assert store.load("my run") == replace(config, name="my run")


def test_saving_overwrites_only_when_told(home, monkeypatch):
    monkeypatch.chdir(home)
    store.save(LaunchConfig(script="first.sh"), "run")
    with pytest.raises(store.NameTakenError):
        store.save(LaunchConfig(script="second.sh"), "run")
    monkeypatch.chdir("/")
    assert store.load("run") == LaunchConfig(name="run", script="first.sh", local_folder=str(home))
    store.delete("run")
    assert store.saved_names() == []


@pytest.mark.parametrize("name", ["", "../up", ".hidden", "a\nb", "x.toml", "-x"])
def test_a_name_cannot_be_a_path(name):
    with pytest.raises(ConfigError, match="cannot be the name"):
        store.save(LaunchConfig(), name)


def test_a_projects_file_reads_alike_from_any_editor(tmp_path):
    text = (ROOT / "examples" / "launch.toml").read_text()
    (tmp_path / "a.toml").write_text(text)
    (tmp_path / "b.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    config = store.load(tmp_path / "a.toml")
    assert config == store.load(f"{tmp_path}/b.toml")
    assert (config.local_folder, config.values["tasks"]) == (str(tmp_path), "32")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("commands = 'x'", "format = 1"),
        ("format = 2", "later llview-tui"),
        ("format = 1\ncommands = ", "line 2|end of document"),
        ("format = 1\ncomands = 'x'", "comands is not a key"),
        ("format = 1\nstage = 'x'", "stage must be a list"),
        ("format = 1\n[attributes]\ntime_limit = 01:00:00", "time_limit must be text in quotes"),
        ("format = 1\n[attributes]\nbuild = 'make'", r"build must come before \[attributes\]"),
        ("format = 1\n[environment]\nA = true", "environment.A must be text"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, complaint):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(ConfigError, match=rf"a\.toml: .*({complaint})"):
        store.load(tmp_path / "a.toml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('format = "1"', "without quotes"),
        ("format =\xa01", "line 1.*NO-BREAK SPACE"),
        ("format = 1\ncommands = \u201cmake\u201d", "line 2.*LEFT DOUBLE QUOTATION MARK"),
    ],
)
def test_what_only_looks_right_is_named(tmp_path, monkeypatch, text, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "RUN.TOML").write_text(text)
    with pytest.raises(ConfigError, match=cause):
        store.load("RUN.TOML")
