"""Launch configurations as TOML: the saved ones, and a project's own."""

import os
import re
import shlex
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from llview_tui.base import paths
from llview_tui.base.errors import ConfigError
from llview_tui.base.text import decode_file, natural_key
from llview_tui.model.launch import LaunchConfig

FORMAT = 1

_TEXTS = ("commands", "script", "folder", "build", "local_folder")
_LISTS = ("arguments", "modules", "stage", "fetch")
#: By key, the field of LaunchConfig.
_TABLES = {"attributes": "values", "environment": "environment"}
_NAME = re.compile(r"\w[\w .+=@-]{0,79}")
_MOST_BYTES = 4 << 20


class NameTakenError(ConfigError):
    """Saving would overwrite a configuration."""


def saved_folder() -> Path:
    return paths.config_file().with_name("launch")


def saved_names() -> list[str]:
    try:
        names = [file.stem for file in saved_folder().iterdir() if file.suffix == ".toml"]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise ConfigError(f"Cannot read {saved_folder()}: {error.strerror}") from None
    return sorted(filter(_NAME.fullmatch, names), key=natural_key)


def saved_file(name: str) -> Path:
    if not _NAME.fullmatch(name) or name.lower().endswith((".toml", " ")):
        raise ConfigError(
            f"{name!r} cannot be the name of a configuration",
            "Use letters, digits, spaces and . - _, without .toml.",
        )
    return saved_folder() / f"{name}.toml"


def load(name: str | os.PathLike[str]) -> LaunchConfig:
    """A saved one; or a project's file, if it is a Path, has a slash or ends in .toml."""
    if not isinstance(name, str) or "/" in name or name.lower().endswith(".toml"):
        file = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (never raises)
        config = _read(file)
        base = file.parent / os.path.expanduser(config.local_folder)  # noqa: PTH111
        return replace(config, local_folder=str(base))
    file = saved_file(name)
    if name not in (names := saved_names()):
        known = f"There are: {', '.join(names)}." if names else "Give a file's path, or save one."
        raise ConfigError(f"There is no saved configuration {name!r}", known)
    return replace(_read(file), name=name)


def _read(file: Path) -> LaunchConfig:
    try:
        with file.open("rb") as stream:
            data = stream.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise ValueError("it is larger than 4 MiB, so it is not a configuration")
        return from_table(_parsed(decode_file(data)))
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{file}: {error}") from None


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line ([0-9]+), column ([0-9]+)", str(error))
        found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
        if found.isascii():
            raise
        # Pasted from a page, it may look just like a space or a quote.
        raise ValueError(f"{error}: there is a {unicodedata.name(found, ascii(found))}") from None


def as_saved(config: LaunchConfig, name: str) -> LaunchConfig:
    """One that names files must find the same ones from any folder."""
    if config.script or config.stage or config.fetch or config.local_folder:
        config = replace(config, local_folder=str(local_folder(config)))
    return replace(config, name=name)


def save(config: LaunchConfig, name: str, overwrite: bool = False) -> LaunchConfig:
    """Returns it as it will load. Raises NameTakenError unless the name is free or `overwrite`."""
    file = saved_file(name)
    config = as_saved(config, name)
    try:
        # A text of several lines would lose its carriage returns.
        plain = tomli_w.dumps(to_table(config))
        data = tomli_w.dumps(to_table(config), multiline_strings="\\r" not in plain).encode()
        paths.make_private_folder(file.parent)
        if not overwrite:
            file.touch(0o600, exist_ok=False)
        try:
            paths.replace_file(file.resolve(), data)
        except OSError:
            if not overwrite:
                file.unlink()
            raise
    except FileExistsError:
        raise NameTakenError(f"There is already a configuration {name!r}") from None
    except OSError as error:
        raise ConfigError(f"Cannot save {file}: {error.strerror or error}") from None
    except UnicodeError:
        raise ConfigError(f"Cannot save {file}: some of its text is not UTF-8") from None
    return config


def delete(name: str) -> None:
    try:
        saved_file(name).unlink(missing_ok=True)
    except OSError as error:
        raise ConfigError(f"Cannot delete {saved_file(name)}: {error.strerror}") from None


def local_folder(config: LaunchConfig) -> Path:
    try:
        return Path(os.path.expanduser(config.local_folder)).absolute()  # noqa: PTH111
    except FileNotFoundError:
        raise ConfigError("The current folder no longer exists") from None


def to_table(config: LaunchConfig) -> dict[str, Any]:
    table: dict[str, Any] = {key: getattr(config, key) for key in (*_TEXTS, *_LISTS)}
    table |= {key: dict(getattr(config, name)) for key, name in _TABLES.items()}
    return {"format": FORMAT} | {key: value for key, value in table.items() if value}


def from_table(table: Mapping[str, Any]) -> LaunchConfig:
    """A ValueError names the key that is wrong."""
    version = table.get("format")
    if version == str(FORMAT):
        raise ValueError("write format = 1 without quotes")
    if type(version) is not int or version != FORMAT:
        later = type(version) is int and version > FORMAT
        raise ValueError("it is for a later llview-tui" if later else "start it with format = 1")
    fields: dict[str, Any] = {}
    for key, value in table.items():
        if key in _TEXTS:
            if not isinstance(value, str):
                raise ValueError(f"{key} must be text in quotes, not {value!r}")
            fields[key] = value
        elif key in _LISTS:
            if not isinstance(value, list):
                raise ValueError(f'{key} must be a list such as ["a", "b"], not {value!r}')
            fields[key] = tuple(_text(f"each of {key}", one) for one in value)
        elif key in _TABLES:
            if not isinstance(value, dict):
                raise ValueError(f"{key} must be a [section], not {value!r}")
            fields[_TABLES[key]] = _section(key, value)
        elif key != "format":
            known = ", ".join((*_TEXTS, *_LISTS, *(f"[{name}]" for name in _TABLES)))
            raise ValueError(f"{key} is not a key (known here: {known})")
    return LaunchConfig(**fields)


def _section(key: str, table: Mapping[str, Any]) -> dict[str, str]:
    for name, value in table.items():
        # TOML puts every later line into the section, which is easily overlooked.
        if name in _LISTS and isinstance(value, list):
            raise ValueError(f"{name} must come before [{key}]")
    if key == "environment":
        return {name: _text(f"{key}.{name}", value) for name, value in table.items()}
    if misplaced := table.keys() & _TEXTS:
        raise ValueError(f"{min(misplaced)} must come before [{key}]")
    texts = {name: value_text(f"{key}.{name}", value) for name, value in table.items()}
    return {name: text for name, text in texts.items() if text}


def value_text(name: str, value: object) -> str:
    """An attribute's value as it would be typed, from text, a whole number, a Path or a list."""
    if isinstance(value, list | tuple):
        return shlex.join(_text(name, one) for one in value)
    return _text(name, value)


def _text(name: str, value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if not isinstance(value, str) and type(value) is not int:
        raise ValueError(f"{name} must be text in quotes or a whole number, not {value}")
    return str(value)
