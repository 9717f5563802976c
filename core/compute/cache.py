"""Computed results on disk. Deleting or damaging the folder, at any time, loses nothing."""

import functools
import io
import logging
import shutil
import sqlite3
import time
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

import diskcache
from diskcache.core import DBNAME, MODE_PICKLE
from filelock import FileLock

from . import codec
from .settings import settings

R = TypeVar("R")

_TROUBLE = (sqlite3.Error, diskcache.Timeout, OSError, ValueError)
_OPTIONS = {
    "cull_limit": 0,  # or a write could drop the very result that it has stored
    "sqlite_synchronous": 0,
    # Damage to a file that is mapped into memory, as a write-ahead log is, would kill the process.
    "sqlite_journal_mode": "delete",
    "sqlite_mmap_size": 0,
}


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    def fetch(self, mode: int, filename: str, value: object, read: bool) -> object:
        """A value as bytes. diskcache would unpickle whatever it finds (CVE-2025-69872)."""
        if mode == MODE_PICKLE:
            raise OSError("The cache holds bytes only")  # which diskcache takes for a miss
        return super().fetch(mode, filename, value, read)


class Store:
    """A diskcache that all processes share, and that starts afresh whenever it fails."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._opened: diskcache.Cache | None = None

    def use(self, action: Callable[[diskcache.Cache], R]) -> R | None:
        """What `action` gives on the store; None if even an empty one fails, as on a full disk."""
        if self._opened is not None:
            with suppress(*_TROUBLE), closing(self._opened) as store:
                return action(store)  # connecting each time, to notice a new folder
        with suppress(*_TROUBLE), FileLock(self._folder.with_suffix(".lock")):
            try:
                if (self._folder / DBNAME).exists():
                    return self._open(action)
            except _TROUBLE as error:
                logging.getLogger(__name__).warning("Emptying %s: %s", self._folder, error)
            shutil.rmtree(self._folder, ignore_errors=True)
            return self._open(action)
        return None

    def _open(self, action: Callable[[diskcache.Cache], R]) -> R:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        while True:
            try:
                store = diskcache.Cache(str(self._folder), disk=_BytesOnly, **_OPTIONS)
                with closing(store):
                    self._opened = store
                    return action(store)
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise
                time.sleep(0.01)  # opening doesn't wait for other processes by itself


class Cache:
    def __init__(self, folder: Path, limit: int) -> None:
        self._store, self._limit = Store(folder), limit

    def __contains__(self, key: str) -> bool:
        return bool(self._store.use(lambda store: key in store))

    def get(self, key: str) -> Any:
        """The stored result, or None."""
        data = self._store.use(lambda store: store.get(key))
        if not isinstance(data, bytes) or data[:4] != _checksum(key, body := memoryview(data)[4:]):
            return None
        try:
            return codec.unpack(body)
        except (ImportError, AttributeError, TypeError, ValueError):
            return None  # another release stored it, in classes that have changed since

    def set(self, key: str, result: object) -> None:
        """Keep the result if it fits, dropping the oldest to make room."""
        body = codec.pack(result)

        def keep(store: diskcache.Cache) -> None:
            store.size_limit = self._limit - len(body)
            store.cull()
            data = _checksum(key, body) + body
            as_file = len(data) >= store.disk_min_file_size  # bytes would be written line by line
            store.set(key, io.BytesIO(data) if as_file else data, read=as_file)

        if len(body) < self._limit:
            self._store.use(keep)


def _checksum(key: str, body: bytes | memoryview) -> bytes:
    return zlib.crc32(body, zlib.crc32(key.encode())).to_bytes(4)


@functools.cache
def open_cache(folder: Path) -> Cache:
    return Cache(folder, int(settings().cache_gb * 10**9))
