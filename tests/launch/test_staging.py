import asyncio
import contextlib
import os
import random
import shutil
import stat
import time
import tracemalloc
from pathlib import Path

import pytest

from llview_tui.backends.transports import remote
from llview_tui.backends.transports.base import Command
from llview_tui.backends.transports.files import Entry, LocalFiles
from llview_tui.backends.transports.local import LocalTransport
from llview_tui.base.errors import LlviewError, TransportError
from llview_tui.launch.staging import Transferred, fetch, stage
from tests.support.relay import Relay
from tests.support.sshd import SshServer
from tests.support.transports import CLIENTS, WAYS, reach

THEN = 1_700_000_000
NAMES = ["a b", 'it\'s "x"', "$(touch x)`id`", "*", "[a]", "new\nline", "-rf", "caf\udce9", "\\é"]


@pytest.fixture(params=WAYS)
async def transport(request, ssh_lab):
    async with reach(request.param, ssh_lab.ssh_config) as transport:
        yield transport


@pytest.fixture
def base(tmp_path):
    (tmp_path / "base").mkdir()
    return tmp_path / "base"


def quiet(line):
    assert line.isprintable()


def put(folder, files, modified=THEN):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(os.fsencode(content))
        os.utime(folder / name, (modified, modified))


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): os.fsdecode(path.read_bytes()) for path in files}


async def test_names_modes_and_times_survive_both_ways(transport, base, job_folder, tmp_path):
    files = {f"{name}/{name}": name for name in NAMES} | {"run.sh": "true", ".secret": ""}
    put(base, files)
    (base / "run.sh").chmod(0o755)
    (base / ".secret").chmod(0o600)
    (base / "empty").mkdir()
    there, back = job_folder / "new $(x)" / "caf\udce9", tmp_path / "back"
    size = sum(len(os.fsencode(text)) for text in files.values())
    patterns = [*NAMES, "run.sh", ".secret", "empty"]

    assert await stage(transport, base, patterns, str(there), quiet) == Transferred(11, size)
    assert await fetch(transport, str(there), patterns, back, quiet) == Transferred(11, size)
    for copy in (there, back):
        assert tree(copy) == files
        assert {(copy / name).stat().st_mtime for name in files} == {THEN}
        assert (copy / "run.sh").stat().st_mode & 0o100
        assert not (copy / ".secret").stat().st_mode & 0o177
        assert (copy / "empty").is_dir()

    put(base, {"run.sh": "exit"}, THEN + 1)
    (base / ".secret").chmod(0o700)
    assert await stage(transport, base, ["."], str(there), quiet) == Transferred(2, 4, 9)
    assert await fetch(transport, str(there), ["."], back, quiet) == Transferred(2, 4, 9)


async def test_patterns(transport, job_folder, tmp_path):
    names = ["a.c", ".b.c", "[a].c", "src/c.c", "src/d.h", "src/deep/e.c", "../up/f"]
    put(job_folder / "run", dict.fromkeys(names, ""))
    cases = {
        "*.c": {"a.c", "[a].c"},
        "[a].c": {"[a].c"},
        "[ab].c": {"a.c"},
        ".*": {".b.c"},
        "*/?.c": {"src/c.c"},
        "**/[ae].c": {"a.c", "src/deep/e.c"},
        "./src/deep/": {"src/deep/e.c"},
        "src/*/": {"src/deep/e.c"},
        "../up": {"up/f"},
        "src/../../up/*": {"f"},
        f"{job_folder}/run/src/*.h": {"d.h"},
        "a.c/*": set(),
        "": set(),
    }
    for number, (pattern, expected) in enumerate(cases.items()):
        back = tmp_path / str(number)
        done = await fetch(transport, f"{job_folder}/run", [pattern], back, quiet)
        assert (set(tree(back)), done.unmatched) == (expected, [pattern] * (not expected))


async def test_a_pattern_may_start_at_home(base, home, job_folder):
    put(home, {"data/in.txt": "1"})
    await stage(LocalTransport(), base, ["~/data/*.txt", "~/data"], str(job_folder), quiet)
    assert tree(job_folder) == {"in.txt": "1", "data/in.txt": "1"}


@pytest.mark.parametrize(
    ("patterns", "complaint"),
    [
        (["*.f90", "gone"], r"Nothing matches '\*.f90', 'gone'"),
        (["../x/a"], "would both become a"),
        (["/"], "whole file system"),
    ],
)
async def test_a_bad_list_sends_nothing(base, tmp_path, patterns, complaint):
    put(base, {"a": "1", "../x/a": "2"})
    with pytest.raises(LlviewError, match=complaint):
        await stage(LocalTransport(), base, ["a", *patterns], str(tmp_path / "run"), quiet)
    assert not (tmp_path / "run").exists()


async def test_links_are_followed_and_odd_files_refused(transport, job_folder, base):
    put(job_folder, {"data/in": "1", "loop/x/y": ""})
    links = {"folder": "data", "file": "data/in", "loop/x/up": "..", "dangling": "nowhere"}
    for name, target in links.items():
        (job_folder / name).symlink_to(target)
    os.mkfifo(job_folder / "pipe")
    for name, complaint in {"loop": "circle", "dangling": "nowhere", "pipe": "neither"}.items():
        with pytest.raises(LlviewError, match=f"{name}.*{complaint}"):
            await fetch(transport, str(job_folder), ["file", name], base, quiet)
    assert not tree(base)
    await fetch(transport, str(job_folder), ["folder", "file"], base, quiet)
    assert tree(base) == {"folder/in": "1", "file": "1"}
    assert not any(path.is_symlink() for path in base.iterdir())


async def test_fetch_keeps_newer_files_and_stays_in_its_base(transport, job_folder, base, tmp_path):
    put(job_folder, {"edited": "theirs", "stale": "theirs", "link": "theirs", "out/x": "theirs"})
    put(base, {"edited": "mine"}, THEN + 5)
    put(base, {"stale": "mine", "../outside/y": "mine"}, THEN - 5)
    (base / "link").symlink_to("../outside/y")
    (base / "out").symlink_to("../outside")
    done = await fetch(transport, str(job_folder), ["edited", "stale", "link"], base, quiet)
    assert (done.files, done.kept) == (2, ["edited"])
    assert [(base / name).read_text() for name in ("edited", "stale")] == ["mine", "theirs"]
    with pytest.raises(LlviewError, match="leads out of"):
        await fetch(transport, str(job_folder), ["out"], base, quiet)
    assert tree(tmp_path / "outside") == {"y": "mine"}


@pytest.mark.parametrize("name", ["../x", "/x", ".."])
async def test_a_listing_with_a_path_for_a_name_is_refused(base, job_folder, monkeypatch, name):
    async def entries(self, folder):
        return {name: Entry(stat.S_IFREG | 0o644, 0, THEN)}

    monkeypatch.setattr(LocalFiles, "entries", entries)
    with pytest.raises(LlviewError, match="which is no name"):
        await fetch(LocalTransport(), str(job_folder), ["."], base, quiet)


async def test_nothing_is_copied_onto_or_into_itself(transport, job_folder):
    put(job_folder, {"a": "1"})
    inode = (job_folder / "a").stat().st_ino
    done = await stage(transport, job_folder, ["a"], str(job_folder), quiet)
    assert (done, (job_folder / "a").stat().st_ino) == (Transferred(unchanged=1), inode)
    for _ in range(2):
        await stage(LocalTransport(), job_folder, ["."], f"{job_folder}/run", quiet)
    assert tree(job_folder) == {"a": "1", "run/a": "1"}


async def test_an_edit_right_after_staging_is_noticed(transport, base, job_folder):
    for text in "12":
        (base / "a").write_text(text)
        await stage(transport, base, ["a"], str(job_folder), quiet)
    assert tree(job_folder) == {"a": "2"}


async def test_a_large_file_takes_little_memory(transport, base, job_folder, tmp_path):
    data = random.Random(1).randbytes(1_000_003) * 64
    put(base, {"large": data})
    tracemalloc.start()
    try:
        await stage(transport, base, ["large"], str(job_folder), quiet)
        await fetch(transport, str(job_folder), ["large"], tmp_path, quiet)
        assert tracemalloc.get_traced_memory()[1] < len(data) / 2
    finally:
        tracemalloc.stop()
    assert (tmp_path / "large").read_bytes() == data


@pytest.mark.parametrize("client", CLIENTS)
async def test_refusals_name_the_file(client, ssh_lab, base, job_folder):
    put(base, {"a": "1", "b/c": "2"})
    put(job_folder, {"locked/secret": "", "b": "", "a/x": ""})
    (job_folder / "locked/secret").chmod(0o600)
    async with reach(client, ssh_lab.ssh_config) as transport:
        for pattern, folder, complaint in [
            ("a", f"{job_folder}/locked", "write .*locked/a: Permission denied"),
            ("a", f"{job_folder}/locked/new", "create .*locked/new: Permission denied"),
            ("a", str(job_folder), "a: it exists, and is not a file"),
            ("b", str(job_folder), "b: a file has that name"),
            ("a", "relative", "not an absolute path"),
        ]:
            with pytest.raises(LlviewError, match=complaint):
                await stage(transport, base, [pattern], folder, quiet)
        with pytest.raises(LlviewError, match=r"read .*secret: Permission denied"):
            await fetch(transport, str(job_folder), ["locked"], base, quiet)


@pytest.mark.parametrize("client", CLIENTS)
async def test_a_cut_leaves_no_half_file(client, ssh_lab, base, job_folder, tmp_path, monkeypatch):
    put(base, {"large": "old"}, THEN - 1)
    put(tmp_path / "new", {"large": "x" * 6_000_000})
    with Relay(ssh_lab, tmp_path) as relay:
        async with reach(client, relay.config) as transport:
            await stage(transport, base, ["large"], str(job_folder), quiet)
            relay.cut_after_sending(1_000_000)
            with pytest.raises(TransportError, match="was lost"):
                await stage(transport, tmp_path / "new", ["large"], str(job_folder), quiet)
            assert (job_folder / "large").read_text() == "old"
            with pytest.raises(TransportError):
                await stage(transport, base, ["large"], str(job_folder), quiet)

            relay.restore()
            monkeypatch.setattr("llview_tui.launch.copying.ABANDONED_SECONDS", -1)
            await stage(transport, tmp_path / "new", ["large"], str(job_folder), quiet)
            assert tree(job_folder) == tree(tmp_path / "new")

            relay.cut_before_reply(lambda: relay.received > 1_000_000)
            with pytest.raises(TransportError, match="was lost"):
                await fetch(transport, str(job_folder), ["large"], base, quiet)
            assert tree(base) == {"large": "old"}


async def test_cancelling_leaves_no_half_file(transport, base, job_folder):
    with (base / "large").open("wb") as file:
        file.truncate(1 << 30)
    staging = asyncio.create_task(stage(transport, base, ["large"], str(job_folder), quiet))
    deadline = time.monotonic() + 30
    while not any(path.stat().st_size for path in job_folder.iterdir()):
        assert time.monotonic() < deadline
        await asyncio.sleep(0.001)
    staging.cancel()
    with pytest.raises(asyncio.CancelledError):
        await staging
    assert not tree(job_folder)


@contextlib.asynccontextmanager
async def served(client, folder, **options):
    with SshServer(**options) as server:
        async with reach(client, server.write_config(folder / "config"), "cluster") as transport:
            yield server, transport


def sftp_server():
    return shutil.which("sftp-server", path="/usr/lib/openssh:/usr/libexec/openssh:/usr/libexec")


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    ("subsystem", "complaint"),
    [
        (None, "SFTP does not work"),
        ("sftp /bin/false", "SFTP does not work"),
        (f"sftp /bin/echo Welcome; {sftp_server()}", "must print nothing"),
        (f"sftp /usr/bin/env --ignore-signal=XFSZ prlimit --fsize=1000 {sftp_server()}", "full"),
    ],
    ids=["none", "broken", "banner", "full"],
)
async def test_a_server_that_cannot_take_files(client, base, tmp_path, subsystem, complaint):
    put(base, {"a": "x" * 1_000_000})
    async with served(client, tmp_path, Subsystem=subsystem) as (server, transport):
        with pytest.raises(LlviewError, match=complaint):
            await stage(transport, base, ["a"], str(server.home), quiet)
        assert not tree(Path(server.home))
        assert (await transport.run(Command(["true"]))).exit_code == 0
        assert server.logins() == 1


@pytest.mark.parametrize("client", CLIENTS)
async def test_the_session_limit(client, base, tmp_path, monkeypatch):
    put(base, {"a": "1"})
    options = {"Subsystem": "sftp internal-sftp", "MaxSessions": 1}
    async with served(client, tmp_path, **options) as (server, transport):
        async with transport.files():
            with monkeypatch.context() as patch, pytest.raises(LlviewError, match="no further"):
                patch.setattr(remote, "SESSION_WAIT_SECONDS", 0.1)
                await stage(transport, base, ["a"], str(server.home), quiet)
        assert (await stage(transport, base, ["a"], str(server.home), quiet)).files == 1
