"""Consulting the other files of an import, for what a format spreads over several."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from .sheet import Source

Result = TypeVar("Result")


def beside(source: Source, *names: str) -> Iterator[Source]:
    """Those of the named files that are in the same folder."""
    folder = source.name[: source.name.rfind("/") + 1]
    paths = (source.path.with_name(name) for name in dict.fromkeys(names))
    return (Source(path, folder + path.name) for path in paths if path.is_file())


def remembered(files: int) -> Callable[[Callable[[Source], Result]], Callable[[Source], Result]]:
    """Keep a function's results for so many files, while they don't change.

    It gets a fresh `Source`, so that the text of thousands of files doesn't stay in memory.
    """

    def decorate(function: Callable[[Source], Result]) -> Callable[[Source], Result]:
        @functools.lru_cache(files)
        def cached(path: Path, name: str, *_: int) -> Result:
            return function(Source(path, name))

        @functools.wraps(function)
        def call(source: Source) -> Result:
            stat = source.path.stat()
            return cached(source.path, source.name, stat.st_mtime_ns, stat.st_size)

        return call

    return decorate
