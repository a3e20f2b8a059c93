"""The sources that config.toml names under [clusters]."""

import os
from pathlib import Path

from llview_tui.backends.source import DemoSize, Source
from llview_tui.base.config import Settings
from llview_tui.base.errors import ConfigError
from llview_tui.base.paths import config_file


def profile(settings: Settings, name: str) -> Source:
    profiles = settings.get("clusters", {})
    if name not in profiles:
        known = f"It has: {', '.join(profiles)}." if profiles else f"Add [clusters.{name}] to it."
        raise ConfigError(f"{config_file()} has no cluster {name!r}", known)
    table = profiles[name]

    def path(text: str) -> Path:
        return config_file().parent / os.path.expanduser(text)  # noqa: PTH111 (never raises)

    lml = table.get("lml")
    return Source(
        name=name,
        ssh=table.get("ssh"),
        ssh_config=path(table["ssh_config"]) if "ssh_config" in table else None,
        ssh_client=table.get("ssh_client", "auto"),
        backend=table.get("backend"),
        inputs=tuple(map(path, table.get("input", ()))),
        lml=str(path(lml)) if lml and "ssh" not in table else lml,
        demo=DemoSize() if table.get("demo") else None,
        settings=(settings, table),
    )
