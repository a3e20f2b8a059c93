"""What only the ssh program can do."""

import contextlib
from pathlib import Path

from llview_tui.backends.transports.base import Command
from llview_tui.backends.transports.local import LocalTransport
from llview_tui.backends.transports.system_client.settings import Settings
from llview_tui.base.errors import TransportError

# asyncssh ignores these, needs further packages for them, or does them in part: it runs a
# ProxyCommand without a shell, and cannot relay what that asks.
_OPTIONS = (
    "BindInterface",
    "CanonicalizeHostname",
    "GSSAPIDelegateCredentials",
    "GSSAPIKeyExchange",
    "HostbasedAuthentication",
    "KnownHostsCommand",
    "NoHostAuthenticationForLocalhost",
    "PKCS11Provider",
    "ProxyCommand",
    "RevokedHostKeys",
    "VerifyHostKeyDNS",
)


async def why_needed(settings: Settings) -> str | None:
    """Why asyncssh will not do for this host, if that is so."""
    if await settings.users_master():
        return "a ControlMaster is live"
    for option in _OPTIONS:
        if settings.is_on(option.lower()):
            return f"the configuration uses {option}"
    if any(map(_is_security_key, settings.options.get("identityfile", []))):
        return "a key is on a FIDO device"
    # Most distributions switch GSSAPI on for every host, so the option alone says nothing.
    if settings.is_on("gssapiauthentication") and await _has_kerberos_ticket():
        return "there is a Kerberos ticket"
    return None


def _is_security_key(identity_file: str) -> bool:
    with contextlib.suppress(OSError, RuntimeError):
        return Path(f"{identity_file}.pub").expanduser().read_bytes().startswith(b"sk-")
    return False


async def _has_kerberos_ticket() -> bool:
    with contextlib.suppress(TransportError):
        return (await LocalTransport().run(Command(["klist", "-s"], timeout=5))).exit_code == 0
    return False
