"""A file to import, and its content as bytes or as text."""

import codecs
import functools
import gzip
import itertools
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import pandas as pd

from stook.core.model.errors import InputError, Remedy

from .cells import Dialect
from .encoding import UNICODE, Doubt, doubt_about, encoding_of, is_doubtful

Result = TypeVar("Result")

MAX_UNPACKED = 200 * 10**9
"""Bytes that a gzip file, or all the zips of an import, may unpack to."""
MAX_WHOLE = 2 * 10**9
"""Bytes of a file that can't be read in pieces."""
_HEAD = 2**16


class NothingToImport(InputError):
    """A file that holds no simulations or observations. An import skips it, and says why."""


@dataclass(frozen=True)
class Source:
    """One file of an import, with what the user said about it. Its text is read once and kept."""

    path: Path
    name: str
    """Its path within what the user gave, with forward slashes; messages use this."""
    among: Sequence["Source"] = field(default=(), compare=False, repr=False)
    """All the files of the import."""
    dialect: Dialect = field(default_factory=Dialect, compare=False, repr=False)
    frame: pd.DataFrame | None = field(default=None, compare=False, repr=False)
    """A table from Python, in place of a file."""
    sown: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The sowing date (ISO) of each case of the study that the file is added to."""
    levels: Mapping[str, list[str]] = field(default_factory=dict, compare=False, repr=False)
    """And the levels of that study's factors."""

    def chunks(self, size: int) -> Iterator[tuple[bytes, int]]:
        """The content, unpacked if it is gzip, each chunk with the bytes read from disk so far."""
        try:
            with self.path.open("rb") as file:
                packed = file.peek(2).startswith(b"\x1f\x8b")
                stream = gzip.GzipFile(fileobj=file) if packed else file
                while chunk := stream.read(size):
                    if packed and stream.tell() > MAX_UNPACKED:
                        raise InputError(
                            self.name, f"it unpacks to over {MAX_UNPACKED // 10**9} GB."
                        )
                    yield chunk, file.tell()
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(self.name, "this gzip file is damaged or cut short.") from None
        except OSError as error:
            raise InputError(self.name, f"it can't be opened ({error.strerror}).") from None

    @functools.cached_property
    def start(self) -> bytes:
        """The first bytes; of a longer file, whole lines only."""
        return _cut(next(self.chunks(_HEAD), (b"", 0))[0], _HEAD)

    @functools.cached_property
    def encoding(self) -> str:
        """The file's encoding, told from where it is first more than ASCII, however far in."""
        chunks = itertools.dropwhile(bytes.isascii, (chunk for chunk, _ in self.chunks(_HEAD)))
        sample = _cut(b"".join(itertools.islice(chunks, 2)), 2 * _HEAD)
        return encoding_of(sample, self.dialect.encoding)

    @functools.cached_property
    def head(self) -> str:
        """The start of the file as text, to recognise it by. It may be no text at all."""
        encoding = "ascii" if self.start.isascii() else self.encoding
        return self.start.decode(encoding, "backslashreplace").removeprefix("\ufeff")

    def utf8_chunks(self, size: int) -> Iterator[tuple[bytes, int, bool]]:
        """As `chunks`, but in UTF-8, and with whether the file ends within the chunk.

        A chunk may end within a letter.
        """
        decoder = None
        for index, (chunk, done) in enumerate(self.chunks(size)):
            data, is_last = chunk, len(chunk) < size
            if decoder or not chunk.isascii():  # so that an ASCII file is read only once
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                try:
                    text = decoder.decode(chunk, is_last)
                except UnicodeDecodeError as error:
                    raise self._undecodable(error, size, index) from None
                data = chunk if self.encoding == "utf_8" else text.encode()
            yield data if index else data.removeprefix(codecs.BOM_UTF8), done, is_last

    def _undecodable(self, error: UnicodeDecodeError, size: int, index: int) -> InputError:
        earlier = (chunk for chunk, _ in itertools.islice(self.chunks(size), index))
        row = 1 + sum(c.count(b"\n") for c in earlier) + error.object[: error.start].count(b"\n")
        cause = (
            f"the byte {error.object[error.start]:#x} is no letter in {self.encoding}, in which "
            "the rest is read."
        )
        remedy = Remedy("Save the whole file as UTF-8, or name its encoding", "encoding")
        return InputError(self.name, cause, row, remedy=remedy)

    @functools.cached_property
    def text(self) -> str:
        """The whole file, for a format that can't be read in pieces."""
        data = bytearray()
        for chunk, *_ in self.utf8_chunks(2**20):
            data += chunk
            if len(data) > MAX_WHOLE:
                raise InputError(self.name, f"it is over {MAX_WHOLE // 10**9} GB. Split it.")
        return data.decode()

    def doubt(self, name: str) -> Doubt | None:
        """A question, if a name from this file depends on a code page that nobody has stated."""
        if not is_doubtful(name) or self.dialect.encoding or self.frame is not None:
            return None
        if b"\0" in self.start:
            return None  # workbooks and databases, which have such bytes, store Unicode
        return None if self.encoding in UNICODE else doubt_about(name, self.encoding)


def _cut(data: bytes, size: int) -> bytes:
    """Cut bytes that fill `size` after their last line or cell, as they may stop in a letter."""
    end = (data.rfind(b"\n") + 1 or data.rfind(b",") + 1) if len(data) == size else 0
    return data[: end + (-end % 4 if b"\0" in data else 0) or None]  # UTF-16 and UTF-32


def remembered(files: int) -> Callable[[Callable[[Source], Result]], Callable[[Source], Result]]:
    """Keep a function's results for so many files, while they don't change.

    It gets a fresh `Source`, so that the text of thousands of files doesn't stay in memory.
    """

    def decorate(function: Callable[[Source], Result]) -> Callable[[Source], Result]:
        @functools.lru_cache(files)
        def cached(path: Path, name: str, dialect: Dialect, *_: int) -> Result:
            return function(Source(path, name, dialect=dialect))

        @functools.wraps(function)
        def call(source: Source) -> Result:
            stat = source.path.stat()
            return cached(source.path, source.name, source.dialect, stat.st_mtime_ns, stat.st_size)

        return call

    return decorate
