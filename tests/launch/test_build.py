import asyncio
import contextlib

import psutil
import pytest

from llview_tui.backends.transports.local import LocalTransport
from llview_tui.base.errors import CommandTimeoutError, LlviewError, TransportError
from llview_tui.launch.build import KEPT, build
from tests.support.needs import program
from tests.support.relay import Relay
from tests.support.sshd import SshServer
from tests.support.transports import CLIENTS, WAYS, reach
from tests.support.waiting import until

# With `set -m`, as under `timeout`, a process has a group of its own.
SLEEPERS = """sleep 600 & echo $!; set -m; (trap '' TERM; exec sleep 600) & echo $!
    echo $$; wait"""


@pytest.fixture(params=WAYS)
async def transport(request, ssh_lab):
    async with reach(request.param, ssh_lab.ssh_config) as transport:
        yield transport


def running(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


def places(built):
    return [(each.file, each.line, each.severity) for each in built.problems]


async def test_lines_arrive_merged_as_they_come(transport, job_folder):
    folder = job_folder / "it's $(a) b"
    folder.mkdir()
    lines = []

    def on_line(line):
        lines.append(line)
        (folder / "seen").touch()

    script = r"""pwd; until [[ -e seen ]]; do sleep 0.01; done; cat
        echo two >&2; printf '10%%\r\e[31mcaf\xe9\e[m\a\r\nlast'; sleep 5 & exit 3"""
    async with asyncio.timeout(4.9):
        built = await build(transport, script, str(folder), on_line)
    assert lines == [str(folder), "two", "café\\x07", "last"]
    assert (built.exit_code, built.ok, built.output.splitlines()) == (3, False, lines)
    with pytest.raises(LlviewError, match=r"Cannot enter the folder .*/gone"):
        await build(transport, "true", f"{folder}/gone", print)


async def test_the_first_failure_ends_the_build(tmp_path):
    built = await build(LocalTransport(), "true\nno-such-cc\necho on", str(tmp_path), print)
    assert built.exit_code == 127
    assert built.output == "build: line 2: no-such-cc: command not found\n"


async def test_a_flood_is_bounded(transport, job_folder):
    script = "seq 200000; echo 'a.c:1:2: error: x'; head -c 9000000 /dev/zero; seq 200000"
    built = await build(transport, script, str(job_folder), lambda line: None)
    assert len(built.output) < 2.1 * KEPT
    assert built.output.startswith("1\n2\n") and built.output.endswith("\n200000\n")
    assert "lines left out]" in built.output
    assert [str(each) for each in built.problems] == ["a.c:1:2: error: x"]


async def test_cancelling_ends_every_process(transport, job_folder):
    pids = []
    building = asyncio.create_task(build(transport, SLEEPERS, str(job_folder), pids.append))
    await until(lambda: len(pids) == 3)
    assert all(map(running, pids))
    building.cancel()
    with pytest.raises(asyncio.CancelledError):
        await building
    await until(lambda: not any(map(running, pids)))
    with pytest.raises(CommandTimeoutError, match=r"stopped after 0\.2 s"):
        await build(transport, "sleep 600", str(job_folder), print, timeout=0.2)


@pytest.mark.parametrize("client", CLIENTS)
async def test_a_lost_connection_ends_the_build(client, ssh_lab, tmp_path):
    pids = []
    with Relay(ssh_lab, tmp_path) as relay:
        async with reach(client, relay.config) as transport:
            script = "timeout 600 sh -c 'echo $$; exec sleep 600'"
            building = asyncio.create_task(build(transport, script, "/", pids.append))
            await until(lambda: pids)
            relay.cut()
            with pytest.raises(TransportError, match="was lost"):
                await building
    await until(lambda: not running(pids[0]))


@pytest.mark.parametrize("shell", ["bash", "tcsh"])
async def test_module_works_and_banners_are_dropped(shell, tmp_path):
    function = 'module() { echo "loaded $1"; }\n'
    with SshServer(shell=shell) as server:
        (server.home / "init").mkdir()
        for name, text in {
            ".bashrc": "echo Welcome\n",
            ".bash_profile": function + "export -f module\n",
            ".cshrc": "echo Welcome\n",
            ".login": "setenv MODULESHOME ~\n",
            "init/sh": function,
        }.items():
            (server.home / name).write_text(text)
        async with reach("asyncssh", server.write_config(tmp_path / "c"), "cluster") as transport:
            assert (await build(transport, "module gcc", "/", print)).output == "loaded gcc\n"


async def test_a_local_module_function_is_handed_on(monkeypatch):
    monkeypatch.setenv("BASH_FUNC_module%%", '() { echo "loaded $1"; }')
    assert (await build(LocalTransport(), "module gcc", "/", print)).output == "loaded gcc\n"


async def test_gcc_under_make_in_a_linked_folder(transport, job_folder):
    program("gcc"), program("make")
    source = job_folder / "real" / "my src"
    source.mkdir(parents=True)
    (job_folder / "link").symlink_to("real")
    (source / "a.c").write_text(
        'int main(void) {\n  int idle;\n  return "x.c:9:9: error: " + y;\n}'
    )
    (source / "Makefile").write_text("a:\n\tgcc -Wall -fdiagnostics-color=always a.c\n")
    built = await build(transport, "make -C 'my src'", f"{job_folder}/link", print)
    assert places(built) == [("my src/a.c", 3, "error"), ("my src/a.c", 2, "warning")]
    assert str(built.problems[0]).startswith("my src/a.c:3:31: error: ")


async def test_gfortran(tmp_path):
    program("gfortran")
    lines = ["program p", "implicit none", "integer :: idle", "x = 1", "end"]
    (tmp_path / "a.f90").write_text("\n".join(lines))
    (tmp_path / "b.f90").write_text("\n".join(lines).replace("x = 1", ""))
    (tmp_path / "c.f90").write_text("program p\nuse absent\nend\n")
    (tmp_path / "d.f90").write_text("program p\n10 continue\n\n\n\n\n10 continue\nend\n")
    built = await build(LocalTransport(), "gfortran -Wall -c ?.f90", str(tmp_path), print)
    assert [place for place in places(built) if place[0] != "d.f90"] == [
        ("a.f90", 4, "error"),
        ("b.f90", 3, "warning"),
        ("c.f90", 2, "error"),
    ]
    assert ("d.f90", 2, "error") in places(built)
    assert "has no IMPLICIT type" in built.problems[0].message


@pytest.mark.parametrize(
    ("command", "file", "line", "words"),
    [
        ("gcc -g a.c", "a.c", 2, "undefined reference to `f'"),
        ("gcc a.c", "a.c", None, "undefined reference to `f'"),
        ("gcc a.c -labsent", "", None, "cannot find -labsent"),
        ("gcc -g f.c f.c a.c", "f.c", 1, "multiple definition of `f'"),
        ("gcc f.c", "", None, "undefined reference to `main'"),
        ("gcc --absent a.c", "", None, "unrecognized command-line option"),
        ("make absent", "", None, "No rule to make target"),
        ("make -f a.c", "a.c", 1, "missing separator"),
    ],
)
async def test_the_linker_the_driver_and_make(tmp_path, command, file, line, words):
    program("gcc"), program("make")
    (tmp_path / "a.c").write_text("int f(void);\nint main(void) { return f(); }\n")
    (tmp_path / "f.c").write_text("int f(void) { return 0; }\n")
    (problem,) = (await build(LocalTransport(), command, str(tmp_path), print)).problems
    assert (problem.file, problem.line, problem.severity) == (file, line, "error")
    assert words in problem.message
