"""What commands write: tables and files, with notes and progress on standard error."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from typer import BadParameter

if TYPE_CHECKING:
    from pandas import DataFrame

    from stook.core.compute.work import Work


_FORMAT = re.compile(r"\.(?!(tmp|out|dat)$)[a-z][a-z0-9]{0,7}")
"""A suffix that promises a format, unlike that of a scratch file."""


def writes(*suffixes: str) -> Callable[[Path | None], Path | None]:
    """The check of an `--out` option: it refuses a name that promises another format."""

    def check(out: Path | None) -> Path | None:
        suffix = out.suffix.lower() if out else ""
        if suffix not in suffixes and _FORMAT.fullmatch(suffix):
            raise BadParameter(f"This command writes {' or '.join(suffixes)} files, not {suffix}.")
        return out

    return check


def note(*messages: str) -> None:
    for message in messages:
        print(message, file=sys.stderr)


def terminal_work() -> "Work":
    """Work that reports on standard error once it has taken a while."""
    from stook.core.compute.executor import chosen_executor
    from stook.core.compute.work import Work

    last = time.monotonic()

    def progress(label: str, share: float) -> None:
        nonlocal last
        if time.monotonic() - last > 2:
            last = time.monotonic()
            note(f"{label}: {share:.0%}")

    return Work(chosen_executor(), progress=progress)


@contextmanager
def output(out: Path | None) -> Iterator[IO[bytes]]:
    """Standard output or a file. A failure leaves an existing file as it was."""
    from stook.core.storage.files import replacing

    if out is None:
        yield sys.stdout.buffer
        sys.stdout.flush()
        return
    # A device or a link, such as /dev/stdout, must be written through, not replaced.
    special = out.is_symlink() or (out.exists() and not out.is_file())
    with out.open("wb") if special else replacing(out) as stream:
        yield stream


def write_table(pieces: Iterable["DataFrame"], out: Path | None) -> None:
    """Write a table that comes in pieces."""
    import pandas as pd

    from stook.core.tables.writing import write_csv, write_workbook

    with output(out) as stream:
        if out and out.suffix.lower() == ".xlsx":
            write_workbook({"Stook": pd.concat(pieces)}, stream)
        else:
            write_csv(pieces, stream)
