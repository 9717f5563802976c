"""Files on their way in. A batch is one user's folder of uploads, until an import takes them."""

import re
import secrets
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from . import codec
from .errors import InputError, NotFoundError

SIZE_LIMIT = 50 * 10**9
_KEEP_SECONDS = 7 * 24 * 3600
# What would leave the batch's folder, or can't be a file's name on some system.
_BAD_PART = re.compile(r'\.{0,2}|.*[\\:*?"<>|\x00-\x1f].*', re.DOTALL)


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

    def receive(self, batch: str, name: str, stream: IO[bytes], size: int) -> None:
        """Stream a file in. It appears only once all `size` bytes have arrived."""
        parts = name.split("/")
        if any(_BAD_PART.fullmatch(part) for part in parts):
            raise InputError(name, "A name can't hold \\ : * ? \" < > | or lead to another folder.")
        if size > SIZE_LIMIT:
            raise InputError(name, f"A file can be up to {SIZE_LIMIT // 10**9} GB.")
        if size > shutil.disk_usage(self.root).free:
            raise InputError(name, "The server's disk has no room for it.")
        target, partial = self.folder(batch).joinpath(*parts), self.root / secrets.token_hex(8)
        try:
            with partial.open("wb") as file:
                shutil.copyfileobj(stream, file, 2**20)
            if partial.stat().st_size != size:
                raise InputError(name, "The upload broke off. Drop the file again.")
            target.parent.mkdir(parents=True, exist_ok=True)
            partial.replace(target)
        except OSError as error:
            raise InputError(name, f"It can't be stored: {error.strerror}.") from error
        finally:
            partial.unlink(missing_ok=True)

    def discard(self, batch: str) -> None:
        shutil.rmtree(self.folder(batch), ignore_errors=True)

    def sweep(self) -> None:
        """Remove what was never imported."""
        for path in self.root.iterdir():
            if time.time() - path.stat().st_mtime > _KEEP_SECONDS:
                shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()
