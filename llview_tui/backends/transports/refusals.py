"""Failed logins, in the same words for both clients."""

from llview_tui.base.errors import LoginError


def refused(account: str) -> LoginError:
    return LoginError(
        f"The login as {account} was refused", "Check the user name and the key, password or code."
    )


def too_many_keys(account: str) -> LoginError:
    return LoginError(
        f"The login as {account} was refused after too many keys or answers",
        "Name the right key with IdentityFile and IdentitiesOnly in your ssh configuration.",
    )


def bad_host_key(host: str, problem: str, remedy: str = "Ask the site's support.") -> LoginError:
    return LoginError(f"The host key of {host} {problem}", remedy)


def changed_host_key(host: str, removal: str) -> LoginError:
    return bad_host_key(
        host,
        "has changed, so someone may be intercepting the connection",
        f"If the site confirms the change, remove the old key with: {removal}",
    )


def unknown_host_key(host: str) -> LoginError:
    return bad_host_key(
        host,
        "is not known, and your ssh configuration forbids asking",
        "Add the key to known_hosts, or see StrictHostKeyChecking and BatchMode.",
    )
