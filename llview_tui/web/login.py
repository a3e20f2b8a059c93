"""HTTP Basic authentication.

A guess slows only further guesses at the same name from the same place, so nobody can lock
others out. On loopback, where all share one address, the place is the caller's Unix account.
"""

import asyncio
import base64
import hmac
import ipaddress
import math
import os
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from llview_tui.base.text import decode
from llview_tui.web import loopback
from llview_tui.web.limits import Refusal, Slots, later
from llview_tui.web.passwords import Hash
from llview_tui.web.users import User, UsersFile

_FREE_TRIES = 5
_LONGEST_PAUSE_SECONDS = 60
_FORGIVEN_AFTER_SECONDS = 900
_MOST_REMEMBERED = 50_000


class _Failures(NamedTuple):
    tries: int = 0
    last: float = 0

    @property
    def next_try(self) -> float:
        over = min(self.tries - _FREE_TRIES, 10)
        return self.last + min(1 << over, _LONGEST_PAUSE_SECONDS) if over >= 0 else 0


def place_of(far: Sequence[Any], near: Sequence[Any]) -> str:
    """By a connection's two socket addresses. It blocks."""
    address = loopback.address(far[0])
    if address.is_loopback or far[0] == near[0]:
        uid = loopback.holder(far, near)
        return "localhost" if uid is None else f"uid:{uid}"
    # One host can have every address of its IPv6 network.
    return str(address if address.version == 4 else ipaddress.ip_network((address, 64), False))


class Login:
    def __init__(
        self, users: UsersFile, realm: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._users, self._clock = users, clock
        self._challenge = {"WWW-Authenticate": f'Basic realm="{realm}", charset="UTF-8"'}
        self._hashing = ThreadPoolExecutor(2, "scrypt")
        self._waiting = Slots(total=256, each=32)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._failures: OrderedDict[tuple[str, str], _Failures] = OrderedDict()
        self._nobody, self._key = Hash.unmatchable(), os.urandom(32)
        #: By name, a quick digest of the last right password together with its stored hash.
        self._proven: dict[str, bytes] = {}

    async def user(self, authorization: str, place: str) -> User:
        """Raises Refusal, or ConfigError if the users file cannot be used."""
        name, password = self._parse(authorization)
        self._waiting.take(place)
        try:
            async with self._turns.setdefault(place, asyncio.Lock()):
                user = (await asyncio.to_thread(self._users.read)).get(name)
                # Counted beforehand, or a guesser could hang up on each answer that is slow.
                self._count_try((place, name[:100]))
                right = await self._matches(name, user.password if user else self._nobody, password)
                if not (user and right):
                    raise Refusal(401, "The name or the password is wrong", "", self._challenge)
                self._failures.pop((place, name[:100]), None)
                return user
        finally:
            self._waiting.release(place)

    def _parse(self, authorization: str) -> tuple[str, str]:
        scheme, _, token = authorization.partition(" ")
        try:
            name, colon, password = decode(base64.b64decode(token)).partition(":")
        except ValueError:
            colon = ""
        if scheme.lower() != "basic" or not colon:
            raise Refusal(401, "Log in with your name and password", "", self._challenge)
        return name, password

    def _count_try(self, key: tuple[str, str]) -> None:
        now, before = self._clock(), self._failures.get(key, _Failures())
        if now < before.next_try:
            raise later(429, "Too many wrong passwords", math.ceil(before.next_try - now))
        tries = before.tries if now - before.last < _FORGIVEN_AFTER_SECONDS else 0
        self._failures[key] = _Failures(tries + 1, now)
        self._failures.move_to_end(key)
        if len(self._failures) > _MOST_REMEMBERED:
            self._failures.popitem(last=False)

    async def _matches(self, name: str, stored: Hash, password: str) -> bool:
        proof = hmac.digest(self._key, stored.digest + password.encode(), "sha256")
        if hmac.compare_digest(proof, self._proven.get(name, b"")):
            return True
        loop = asyncio.get_running_loop()
        if right := await loop.run_in_executor(self._hashing, stored.matches, password):
            self._proven[name] = proof
        return right
