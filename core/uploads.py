"""Files on their way in. A batch is one user's folder of uploads, until an import takes them."""

import re
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from pathvalidate import is_valid_filename

from . import codec
from .errors import InputError, NotFoundError
from .files import sync

SIZE_LIMIT = 50 * 10**9
_KEEP_SECONDS = 7 * 24 * 3600
_STALLED_SECONDS = 600


@dataclass(frozen=True)
class Uploads:
    root: Path
    user: str | None

    def folder(self, batch: str) -> Path:
        """The batch's files, under the paths that they came with. It may not exist yet."""
        if not re.fullmatch(r"[a-z0-9]{8,64}", batch):
            raise NotFoundError("There is no such upload.")
        return self.root / codec.fingerprint(self.user, batch)

    def files(self, batch: str) -> list[Path]:
        return sorted(path for path in self.folder(batch).rglob("*") if path.is_file())

    def check(self, batch: str, name: str, size: int) -> Path:
        """Where a file would go, if it may come."""
        if size > SIZE_LIMIT:
            raise InputError(name, f"A file can be up to {SIZE_LIMIT // 10**9} GB.")
        if size > shutil.disk_usage(self.root).free:
            raise InputError(name, "The server's disk has no room for it.")
        return path_within(self.folder(batch), name)

    def receive(self, batch: str, name: str, stream: IO[bytes], size: int) -> None:
        """Stream a file in. It appears only once all `size` bytes have arrived."""
        target, partial = self.check(batch, name, size), self.root / secrets.token_hex(8)
        try:
            with partial.open("wb") as file:
                shutil.copyfileobj(stream, file, 2**20)
            if partial.stat().st_size != size:
                raise InputError(name, "The upload broke off. Drop the file again.")
            sync(partial)
            target.parent.mkdir(parents=True, exist_ok=True)
            partial.replace(target)
        except OSError as error:
            raise InputError(name, f"It can't be stored: {error.strerror}.") from error
        finally:
            partial.unlink(missing_ok=True)

    def discard(self, batch: str) -> None:
        shutil.rmtree(self.folder(batch), ignore_errors=True)

    def sweep(self) -> None:
        """Remove batches that were never imported, and files that a killed server was taking."""
        for path in self.root.iterdir():
            with suppress(OSError):  # another process has just moved it
                age = time.time() - path.stat().st_mtime
                if path.is_dir() and age > _KEEP_SECONDS:
                    shutil.rmtree(path)
                elif path.is_file() and age > _STALLED_SECONDS:
                    path.unlink()


def path_within(folder: Path, name: str) -> Path:
    """The place for a path that a user gave, with / between its parts."""
    for part in (parts := name.split("/")):
        if not (part.strip(". ") and is_valid_filename(part, "auto", max_len=255)):
            raise InputError(name, "It leads to another folder, or can't be a file's name here.")
    return folder.joinpath(*parts)
