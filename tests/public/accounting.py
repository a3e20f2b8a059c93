"""What accounting.toml takes. It has no schema, so this notes what its readers ask for."""

import contextlib
import io
from pathlib import Path
from unittest import mock

from llview_tui.accounting.ogf.writing import write_records
from llview_tui.accounting.options import Options
from llview_tui.accounting.parsers import PARSERS, Log, parser_named
from llview_tui.accounting.policies import POLICIES
from llview_tui.accounting.settings import Files, Settings
from llview_tui.base.errors import InputError

FILES = {
    "accounting.toml": """
        policies = [
          { use = "classify", by = "project", table = "projects.csv" },
          { use = "derive", name = "twice", value = "2 * cpus" },
          { use = "link" },
          { use = "charge", amount = "cpus" },
          { use = "aggregate" },
        ]
        sources."*" = {}
        allocations = [{ project = "physics", amount = 1 }]
    """,
    "projects.csv": "project,school\nphysics,science\n",
}


def settings():
    with mock.patch.object(Options, "finish", autospec=True) as finish:
        read = Settings(Files(Path("/dev/null/accounting.toml"), FILES), None, None)
        write_records([], io.BytesIO(), read.export)
        for name in PARSERS.names():
            log = Log(name, io.BytesIO().read)
            log.options = Options({}, f"sources.*.parser({name}).")
            with contextlib.suppress(InputError):
                list(parser_named(name).parse(log))
    for (table,), _ in finish.call_args_list:
        keys, where = set(table._asked), table.where.rpartition(": ")[2].replace("[1]", "")
        if "use" in keys:
            where = f"policies({table.get('use', str)})."
        yield from (f"setting accounting.toml {where}{key}" for key in keys)


def plug_ins():
    for plugins in (PARSERS, POLICIES):
        yield from (f"plug-in {plugins._group} {name}" for name in plugins.names())
