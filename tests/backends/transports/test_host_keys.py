import pytest

from llview_tui.base.errors import LoginError
from tests.support.sshd import make_key, run


@pytest.mark.parametrize("hashed", ["no", "yes"])
async def test_a_new_host_is_shown_once_and_saved(serve, connect, client, user, tmp_path, hashed):
    server = serve()
    known_hosts = tmp_path / "known_hosts"
    if hashed == "yes":
        # ssh itself joins the new entry to a last line that has no end.
        known_hosts.write_bytes(b"broken\n# caf\xe9" + b"\n" * (client == "system"))
    for _ in range(2):
        transport = await connect(server, UserKnownHostsFile=known_hosts, HashKnownHosts=hashed)
        await transport.host()

    (question,) = user.questions
    assert question.confirm
    assert run("ssh-keygen", "-lf", server.folder / "host_key").split()[1] in question.details
    assert (b"127.0.0.1" in known_hosts.read_bytes()) == (hashed == "no")
    found = run("ssh-keygen", "-f", known_hosts, "-F", f"[127.0.0.1]:{server.port}")
    assert server.host_key.split()[1] in found


@pytest.mark.parametrize("answer", ["no", None])
async def test_a_host_that_is_not_accepted_is_not_logged_in_to(serve, connect, user, answer):
    server = serve()
    server.known_hosts.write_text("")
    user.script = [answer]
    with pytest.raises(LoginError, match="not accepted"):
        await (await connect(server)).host()
    assert server.logins() == 0
    assert server.known_hosts.read_text() == ""


async def test_a_changed_or_revoked_key_is_refused_without_a_dialog(serve, connect, user, tmp_path):
    server = serve("password")
    right = server.known_hosts.read_text()
    other = make_key(tmp_path / "other").replace("test", "clé")
    for entries, message in [
        (f"[127.0.0.1]:{server.port} {other}", rf"has changed.*ssh-keygen -f {server.known_hosts}"),
        (f"{right}@revoked * {server.host_key}", "has been revoked"),
    ]:
        server.known_hosts.write_text(entries)
        with pytest.raises(LoginError, match=message):
            await (await connect(server)).host()
        assert server.known_hosts.read_text() == entries
    assert not user.questions


async def test_the_configuration_can_settle_the_question(serve, connect, user):
    server = serve()
    server.known_hosts.unlink()
    for strict in ({"StrictHostKeyChecking": "yes"}, {"BatchMode": "yes"}):
        with pytest.raises(LoginError, match="is not known"):
            await (await connect(server, **strict)).host()
    await (await connect(server, StrictHostKeyChecking="accept-new", HostKeyAlias="hpc")).host()
    assert server.known_hosts.read_text().startswith("hpc ssh-ed25519 ")
    assert not user.questions


async def test_a_host_with_two_keys_is_checked_by_the_known_one(serve, connect, user, tmp_path):
    make_key(tmp_path / "new")
    old = make_key(tmp_path / "old", "-t", "ecdsa")
    server = serve(HostKey=[tmp_path / "new", tmp_path / "old"])
    server.known_hosts.write_text(f"[127.0.0.1]:{server.port} {old}")
    await (await connect(server)).host()
    assert not user.questions


async def test_a_host_certificate_counts_if_its_authority_is_known(serve, connect, user, tmp_path):
    authority = make_key(tmp_path / "authority")
    make_key(tmp_path / "host")
    signing = ["-s", tmp_path / "authority", "-I", "hpc", "-h", "-n", "127.0.0.1"]
    run("ssh-keygen", *signing, tmp_path / "host.pub")
    server = serve(HostKey=tmp_path / "host", HostCertificate=tmp_path / "host-cert.pub")

    server.known_hosts.write_text(f"@cert-authority * {authority}")
    await (await connect(server)).host()
    assert not user.questions
    server.known_hosts.write_text("")
    await (await connect(server)).host()
    assert len(user.questions) == 1
