"""TLS for both ends."""

import ssl
from pathlib import Path
from typing import NoReturn

from llview_tui.base.errors import ConfigError


def server_context(certificate: Path, key: Path | None) -> ssl.SSLContext:
    """Without `key`, the certificate's file holds it too."""

    def locked() -> NoReturn:
        raise ConfigError(f"The key in {key or certificate} has a passphrase", "Use one without.")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    for path in filter(None, (certificate, key)):
        _check_readable(path)
    try:
        context.load_cert_chain(certificate, key, locked)
    except ssl.SSLError as error:
        why = "they do not belong together" if error.reason else "one is missing or is not PEM"
        raise ConfigError(
            f"Cannot use the certificate in {certificate} and the key in {key or 'it'}: {why}"
        ) from None
    return context


def client_context(ca_file: Path | None) -> ssl.SSLContext:
    """It trusts only the certificates in the file, or else the system's."""
    if ca_file:
        _check_readable(ca_file)
    try:
        return ssl.create_default_context(cafile=ca_file)
    except ssl.SSLError:
        raise ConfigError(f"{ca_file} holds no certificate in PEM") from None


def _check_readable(path: Path) -> None:
    try:
        path.open("rb").close()
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}") from None
