import subprocess

import pytest

from llview_tui.base.errors import LoginError
from tests.support.needs import program
from tests.support.sshd import make_key, run
from tests.support.waiting import wait_for


@pytest.fixture
def agent(serve, monkeypatch):
    """A server, and an agent whose socket is in the server's short folder."""
    server = serve()
    socket = server.folder / "agent"
    argv = [program("ssh-agent"), "-D", "-a", socket]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(socket.exists)
            monkeypatch.setenv("SSH_AUTH_SOCK", str(socket))
            run("ssh-add", server.key)
            yield server
        finally:
            process.kill()


async def test_the_agent_logs_in_and_is_not_forwarded(agent, connect, user, tmp_path):
    transport = await connect(agent, IdentityFile=tmp_path / "missing", ForwardAgent="yes")
    assert "SSH_AUTH_SOCK" not in (await transport.host()).env

    run("ssh-keygen", "-p", "-N", "sesame", "-f", agent.key)
    await (await connect(agent, IdentitiesOnly="yes")).host()
    assert not user.questions


async def test_the_agent_is_left_out_when_the_configuration_says_so(agent, connect, tmp_path):
    for option in ({"IdentitiesOnly": "yes"}, {"IdentityAgent": "none"}):
        transport = await connect(agent, IdentityFile=tmp_path / "missing", **option)
        with pytest.raises(LoginError, match=f"login as {agent.user}@127.0.0.1 was refused"):
            await transport.host()


async def test_only_the_key_that_the_server_wants_is_unlocked(serve, connect, user, tmp_path):
    server = serve()
    unwanted, wanted, broken = tmp_path / "unwanted", tmp_path / "wanted", tmp_path / "broken"
    quick = ("-t", "ed25519", "-a", "1")
    make_key(unwanted, *quick, passphrase="other")
    server.authorized_keys.write_text(make_key(wanted, *quick, passphrase="sesame"))
    broken.write_text("not a key")
    user.script = ["sesame"]
    transport = await connect(server, IdentityFile=[tmp_path / "missing", broken, unwanted, wanted])
    await transport.host()
    (question,) = user.questions
    assert question.secret
    assert question.prompt.startswith(f"Passphrase for {str(wanted)[:100]}")


async def test_an_old_encrypted_rsa_key_with_no_public_file_works(serve, connect, user, tmp_path):
    server = serve()
    key = tmp_path / "rsa"
    public = make_key(key, "-t", "rsa", "-b", "2048", "-m", "PEM", passphrase="sesame")
    server.authorized_keys.write_text(public)
    key.with_suffix(".pub").unlink()
    for wrong in ([None], ["wrong", None]):
        user.script = wrong
        with pytest.raises(LoginError):
            await (await connect(server, IdentityFile=key)).host()
    user.script = ["sesame"]
    await (await connect(server, IdentityFile=key)).host()


async def test_a_certificate_beside_the_key_is_offered(serve, connect, tmp_path):
    server = serve()
    server.authorized_keys.write_text("cert-authority " + make_key(tmp_path / "authority"))
    signing = ["-s", tmp_path / "authority", "-I", "me", "-n", server.user]
    run("ssh-keygen", *signing, f"{server.key}.pub")
    assert (await (await connect(server)).host()).user == server.user
