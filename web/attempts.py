"""Limits on guessing passwords, counted across all server processes."""

from pathlib import Path

import diskcache
import flask
import limits
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from werkzeug.exceptions import TooManyRequests

from stook.core.compute import codec
from stook.core.compute.cache import Store
from stook.core.workspace.accounts import People, folded

# A stranger who fails on purpose locks a name only at their own address, unless they have many.
_BY_ADDRESS = limits.parse("100 per 15 minutes")
_BY_NAME_AND_ADDRESS = limits.parse("5 per 15 minutes")
_BY_NAME = limits.parse("50 per 15 minutes")


class Attempts:
    def __init__(self, people: People) -> None:
        self._people = people
        self._limiter = FixedWindowRateLimiter(_Shared(people.root / "attempts"))

    def count(self, name: str) -> None:
        """Count a guess. Call it before checking the password, so that parallel ones count."""
        by_address = (_BY_ADDRESS, str(flask.request.remote_addr))
        if not all(self._limiter.hit(*limit) for limit in (by_address, *self._limits_of(name))):
            raise TooManyRequests("Too many attempts. Wait 15 minutes, then try again.")

    def forgive(self, name: str) -> None:
        for limit in self._limits_of(name):
            self._limiter.clear(*limit)

    def _limits_of(self, name: str) -> list[tuple[limits.RateLimitItem, str]]:
        """What guesses count against: one password, so that a new one lifts a lock-out."""
        person = self._people.roster().named(name)
        target = person.password_hash if person else folded(name)
        return [
            (_BY_NAME_AND_ADDRESS, codec.fingerprint(target, flask.request.remote_addr)),
            (_BY_NAME, codec.fingerprint(target)),
        ]


class _Shared(MemoryStorage):
    """Counts on disk. While the disk is full, each process still counts for itself."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._store = Store(folder)

    def incr(self, key: str, expiry: float, amount: int = 1) -> int:
        def on_disk(store: diskcache.Cache) -> int:
            store.expire()
            with store.transact():
                store.add(key, 0, expire=expiry)
                return int(store.incr(key, amount))

        return self._store.use(on_disk) or super().incr(key, expiry, amount)

    def clear(self, key: str) -> None:
        self._store.use(lambda store: store.delete(key))
        super().clear(key)
