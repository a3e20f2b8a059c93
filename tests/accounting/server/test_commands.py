import gzip
import json
import os
import pty
import subprocess
import sys

import pytest

from llview_tui.accounting.books import Location, open_books
from llview_tui.accounting.server import protocol
from llview_tui.cli.acct import serve
from llview_tui.web.users import UsersFile
from tests.support.accounting import books_in, record, sge_line
from tests.support.accounting_server import RECORDS, TEMPLATE, client, store_of
from tests.support.command import PROGRAM, failure, llview, rows
from tests.support.needs import ROOT
from tests.support.servers import password_of, running

pytestmark = pytest.mark.slow


def add_user(*arguments, password=""):
    return llview("acct", "add-user", *arguments, stdin=None, input=password)


def on_terminal(*arguments, answers=(), env=None):
    """All that the command shows. Each answer is typed once its prompt has appeared."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "70"} | (env or {})
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    shown, waiting = b"", list(answers)
    with subprocess.Popen(
        [PROGRAM, *arguments], env=environment, start_new_session=True, **streams
    ):
        os.close(theirs)
        try:
            while more := os.read(ours, 65536):
                shown += more
                if waiting and waiting[0][0].encode() in shown:
                    os.write(ours, f"{waiting.pop(0)[1]}\n".encode())
        except OSError:
            pass
    os.close(ours)
    return shown.decode()


def test_users_are_added_changed_and_removed(home):
    file = UsersFile(home / ".local/state/llview-tui/accounting.sqlite.users")
    assert add_user("ada", password="one\r\n").stdout == "Added ada: read-own.\n"
    assert add_user("bob", "--read", "--upload", password="two").returncode == 0
    assert add_user("bob", password="three").stdout == "Changed bob: read, upload.\n"
    assert add_user("ada", "--upload", "--keep-password").returncode == 0
    assert add_user("--list").stdout == "ada: upload\nbob: read, upload\n"
    assert file.read()["ada"].password.matches("one")
    assert file.read()["bob"].password.matches("three")
    assert add_user("bob", "--remove").returncode == 0
    assert "no user bob" in add_user("bob", "--remove").stderr
    assert "empty" in add_user("eve", password="\n").stderr
    assert add_user("ada", "--remove", "--read").returncode == 2
    assert list(file.read()) == ["ada"]


def test_from_nothing_to_a_report_with_typed_passwords(tmp_path):
    assert "add-user" in failure("acct", "serve", "--port", "0")
    answers = [("New password", "sesame"), ("Once more", "sesame")]
    shown = on_terminal("acct", "add-user", "ada", "--upload", "--read", answers=answers)
    with running([PROGRAM, "acct", "serve", "--port", "0"], tmp_path) as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert "LLVIEW_TUI_PASSWORD" in failure("acct", "report", "--url", server.url)
        (log := tmp_path / "accounting").write_text(sge_line(1))
        answers = [("Name at", "ada"), ("Password for ada", "sesame")]
        shown += on_terminal("acct", "upload", log, "--url", server.url, answers=answers)
    assert "1 record stored." in shown
    assert "sesame" not in shown
    assert rows("acct", "report") == [{"jobs": 1, "wall_seconds": 100, "core_seconds": 200}]


def test_the_server_says_what_to_install():
    code = "import sys; sys.modules['aiohttp'] = None; from llview_tui.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "acct", "serve"], capture_output=True)
    assert b"[server]" in done.stderr


def test_an_upload_stores_what_a_load_would(empty, tmp_path):
    log = tmp_path / "accounting.gz"
    lines = [*map(sge_line, range(1, 5101)), "damaged:line\n", sge_line(7)]
    log.write_bytes(gzip.compress("".join(lines).encode()))
    done = client(empty, "collector", "upload", log)
    assert (done.returncode, done.stdout) == (0, "5,100 records stored, 1 duplicate, 1 bad line.\n")
    assert "line 5101" in done.stderr
    assert rows("acct", "report", "--db", store_of(empty), "--by", "source,machine") == [
        {"source": "sge", "machine": "sge"}
        | {"jobs": 5100, "wall_seconds": 510_000, "core_seconds": 1_020_000}
    ]
    assert llview("acct", "load", log, "--db", store_of(empty)).stdout.startswith("0 records added")


def test_an_upload_rounds_bytes_as_a_load_does(empty, tmp_path):
    sizes = ("2047.4", "2048.5", f"{2**52 + 1}.000000")
    log = tmp_path / "accounting"
    log.write_text("".join(sge_line(n, f42=size) for n, size in enumerate(sizes, 1)))
    assert client(empty, "collector", "upload", log).returncode == 0
    with open_books(Location(store_of(empty))) as books:
        assert [job.peak_memory_bytes for job in books.records()] == [2047, 2049, 2**52 + 1]


def test_a_half_written_line_yields_to_the_whole_one(empty, tmp_path):
    log = tmp_path / "accounting"
    for text in (sge_line(1, slots=1).rstrip(), sge_line(1, slots=16)):
        log.write_text(text)
        assert client(empty, "collector", "upload", log).returncode == 0
    assert rows("acct", "report", "--db", store_of(empty))[0]["core_seconds"] == 1600


def test_a_middleware_log_and_an_unreadable_file(empty, tmp_path):
    (batch := tmp_path / "accounting").write_text(sge_line(48))
    (grid := tmp_path / "blah.log").write_text(
        '"timestamp=2025-03-10 09:46:38" "userDN=/O=Grid/CN=Ada" "userFQAN=/atlas/Role=NULL"'
        ' "ceID=ce.example:8443/q" "jobID=CREAM1" "lrmsID=48" "localUser=500"\n'
    )
    (letter := tmp_path / "letter").write_text("Dear Ada\n")
    done = client(empty, "collector", "upload", grid, letter, batch)
    assert (done.returncode, done.stdout) == (1, "2 records stored.\n")
    assert "letter is in no format" in done.stderr
    assert rows("acct", "report", "--db", store_of(empty), "--by", "vo")[0]["vo"] == "atlas"


def test_the_local_store_is_sent_and_what_is_not_taken_is_named(empty, tmp_path):
    (tmp_path / "local").mkdir()
    with books_in(tmp_path / "local", [*RECORDS, record(5, user="bob", project="")]):
        pass
    which = ("--db", tmp_path / "local/acct.db", "--filter", "user:bob", "--to", "2025-03-20")
    done = client(empty, "collector", "upload", *which, "--source", "grid", "--format", "json")
    (counts,) = json.loads(done.stdout)
    assert done.returncode == 1
    assert counts == {
        **{"stored": 1, "duplicate": 0, "invalid": 1, "refused": 0},
        **{"bad": 0, "skipped": {}, "unreadable": 0},
    }
    assert "job 5" in done.stderr
    assert "ProjectName" in done.stderr
    (row,) = rows("acct", "report", "--db", store_of(empty), "--by", "id,machine")
    assert (row["id"], row["machine"], row["core_seconds"]) == ("2", "test", 6 * 3600)


def test_pieces_stay_below_the_servers_limit(empty, tmp_path):
    (tmp_path / "local").mkdir()
    with books_in(tmp_path / "local", [record(n, name="x" * 9000) for n in range(2000)]):
        pass
    done = client(empty, "collector", "upload", "--db", tmp_path / "local/acct.db")
    assert done.stdout == "2,000 records stored.\n"
    (row,) = rows("acct", "report", "--db", store_of(empty), "--by", "source")
    assert (row["source"], row["jobs"]) == ("test", 2000)


def test_a_client_without_the_right_is_told(filled):
    assert "no right to upload" in client(filled, "boss", "upload").stderr
    assert "password is wrong" in client(filled, "nobody", "report").stderr
    assert llview("acct", "report", "--url", "https://ada:x@127.0.0.1").returncode == 2


@pytest.mark.parametrize(
    "asked",
    [
        "--by project --by month --show mean_wait_seconds --top 2 --pro-rata",
        "--jobs --filter user:bob --timezone Asia/Tokyo --format csv",
        "project -p project=physics -p period=2025-03 --format json",
        "mine.xml -p least=2 --from 2025 --format html",
        "--by colour",
    ],
)
def test_a_remote_report_is_the_local_one(filled, tmp_path, asked):
    (tmp_path / "mine.xml").write_text(TEMPLATE)
    local = llview("acct", "report", *asked.split(), "--db", store_of(filled), cwd=tmp_path)
    remote = client(filled, "boss", "report", *asked.split(), cwd=tmp_path)
    assert local.returncode == ("colour" in asked)
    assert (remote.returncode, remote.stdout, remote.stderr) == (
        local.returncode,
        local.stdout,
        local.stderr,
    )


def test_it_is_the_same_on_a_terminal_and_by_netrc(filled, home):
    (home / ".netrc").write_text(f'machine 127.0.0.1 login boss password "{password_of("boss")}"')
    (home / ".netrc").chmod(0o600)
    asked = ("acct", "report", "--by", "project")
    local = on_terminal(*asked, "--db", store_of(filled))
    assert "\x1b[" in local
    assert on_terminal(*asked, "--url", filled.url, "--ca-file", filled.ca_file) == local


def test_the_manual_names_every_option_and_route():
    words = (ROOT / "docs/accounting/server.md").read_text().replace("`", " ").split()
    commands = (serve.serve, serve.add_user, serve.upload)
    flags = {one.opts[0] for command in commands for one in command.params} - {"name", "files"}
    routes = {one for one in vars(protocol).values() if str(one).startswith("/v1")}
    assert (flags | routes) - set(words) == {"--config", "--timezone"}
