"""Computed results on disk. Deleting the folder loses nothing."""

import functools
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import MODE_PICKLE

from . import codec

SIZE_LIMIT = 4 * 2**30


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    def fetch(self, mode: int, filename: str, value: object, read: bool) -> object:
        """diskcache would unpickle whatever it finds in its folder (CVE-2025-69872)."""
        if mode == MODE_PICKLE:
            raise OSError("The cache holds bytes only")  # which diskcache takes for a miss
        return super().fetch(mode, filename, value, read)


class Cache:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._store = diskcache.Cache(str(folder), disk=_BytesOnly, size_limit=SIZE_LIMIT)

    def __contains__(self, key: str) -> bool:
        return key in self._store

    def get(self, key: str) -> Any:
        """The stored result, or None."""
        data = self._store.get(key)
        return None if data is None else codec.unpack(data)

    def set(self, key: str, result: object) -> None:
        self._store.set(key, codec.pack(result))


@functools.cache
def open_cache(folder: Path) -> Cache:
    return Cache(folder)
