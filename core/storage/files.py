"""Writing so that a crash or a full disk leaves either the old state or the new."""

import errno
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

R = TypeVar("R")

DISK_FULL = "The disk is full, so nothing was changed. Make room, then try again."
_WINDOWS = os.name == "nt"


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose content becomes the file only if the block ends without error."""
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("wb") as stream:
            yield stream
        sync(draft)
        patiently(lambda: draft.replace(path))
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
    sync(path.parent)


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as stream:
        stream.write(data)


def link_tree(source: Path, target: Path) -> None:
    """Copy a file or folder that never changes, without copying bytes where the disk allows."""

    def link(file: str | Path, copy: str | Path) -> None:
        try:
            os.link(file, copy)
        except OSError:
            shutil.copy2(file, copy)

    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, copy_function=link, dirs_exist_ok=True)
    else:
        link(source, target)


def read_if_there(path: Path) -> bytes | None:
    """Return the bytes of a file that another process may be replacing; None if it is gone."""
    try:
        return patiently(path.read_bytes)
    except (FileNotFoundError, NotADirectoryError):
        return None


def patiently(action: Callable[[], R]) -> R:
    """Retry an action on Windows, which won't let a file be read and replaced at one time."""
    for _ in range(50 if _WINDOWS else 0):
        with suppress(PermissionError):
            return action()
        time.sleep(0.02)
    return action()


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of files, is on the disk."""
    if _WINDOWS and path.is_dir():
        return  # Windows can't open a folder, and journals its entries anyway
    descriptor = os.open(path, os.O_RDWR if _WINDOWS else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def is_id(text: str) -> bool:
    """Whether text from a request is safe to look up as a folder's name."""
    return text.isascii() and text.isalnum() and len(text) < 99


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def is_held(lock: Path) -> bool:
    """Whether a living process holds the lock: the system frees those of one that dies."""
    from filelock import FileLock, Timeout  # slow to load

    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True
