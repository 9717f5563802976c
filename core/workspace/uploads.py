"""Where uploads wait until they are saved. `batch` is an upload's id, which its address holds."""

import filecmp
import itertools
import os
import re
import secrets
import shutil
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from pathvalidate import is_valid_filename
from pydantic import TypeAdapter, ValidationError

from stook.core.compute import codec
from stook.core.model.errors import InputError, NotFoundError, StookError
from stook.core.storage.files import sync, write_atomically

SIZE_LIMIT = 50 * 10**9
_KEEP_SECONDS = 7 * 24 * 3600
_STALLED_SECONDS = 600
_LABEL_SUFFIX = ".json"
_NAMED = 4


@dataclass(frozen=True)
class Unfinished:
    """An upload that was neither saved nor discarded."""

    batch: str
    address: str
    """The page that goes on with it, with its corrections: `import?batch=…&decimal=comma`."""
    changed: datetime
    names: tuple[str, ...]
    """The names of its first few files."""


@dataclass(frozen=True)
class _Label:
    """Lies beside an upload, whose folder is named by a hash, so that it can be found again."""

    user: str | None
    batch: str
    address: str


_LABEL = TypeAdapter(_Label)


@dataclass(frozen=True)
class Uploads:
    root: Path
    user: str | None

    def folder(self, batch: str) -> Path:
        """Return the upload's folder, which may not exist yet. Files keep their paths in it."""
        if not re.fullmatch(r"[a-z0-9]{8,64}", batch):
            raise NotFoundError("There is no such upload.")
        return self.root / codec.fingerprint(self.user, batch)

    def files(self, batch: str) -> list[Path]:
        return _files_in(self.folder(batch))

    def check(self, batch: str, name: str, size: int) -> None:
        """Refuse a file that is too large, or whose name leads out of the upload."""
        if size > SIZE_LIMIT:
            raise InputError(name, f"A file can be up to {SIZE_LIMIT // 10**9} GB.")
        if size > shutil.disk_usage(self.root).free:
            raise InputError(name, "The server's disk has no room for it.")
        path_within(self.folder(batch), name)

    def receive(self, batch: str, name: str, stream: IO[bytes], size: int, drop: str = "") -> None:
        """Stream a file in. It appears only once all `size` bytes have arrived.

        The files of one `drop` wait for each other, until `join` adds them to the upload.
        """
        self.check(batch, name, size)
        waiting = self._waiting(batch, drop or secrets.token_hex(8))
        target, partial = path_within(waiting, name), self.root / secrets.token_hex(8)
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
        if not drop:
            _merge(waiting, self.folder(batch))

    def join(self, batch: str, drop: str, address: str = "") -> None:
        """Add a drop's files to the upload. `address` is the page that goes on with it."""
        _merge(self._waiting(batch, drop), folder := self.folder(batch))
        if address and folder.is_dir():
            label = _LABEL.dump_json(_Label(self.user, batch, address))
            write_atomically(folder.with_suffix(_LABEL_SUFFIX), label)

    def keep_address(self, batch: str, address: str) -> None:
        """Keep with an upload its page's latest address, and so the corrections made there."""
        file = self.folder(batch).with_suffix(_LABEL_SUFFIX)
        label = _LABEL.dump_json(_Label(self.user, batch, address))
        with suppress(OSError):  # it has just been saved, or the disk is full
            if file.read_bytes() != label:
                write_atomically(file, label)

    def remove(self, batch: str, name: str) -> None:
        """Take a file or a folder out of the upload."""
        path = path_within(folder := self.folder(batch), name)
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
        with suppress(OSError):  # folders that this leaves empty go too
            for parent in path.relative_to(folder).parents[:-1]:
                (folder / parent).rmdir()

    def unfinished(self) -> list[Unfinished]:
        """Return this user's uploads that were neither saved nor discarded, the latest first."""
        found = []
        for file in self.root.glob(f"*{_LABEL_SUFFIX}"):
            with suppress(OSError, ValidationError):  # it has just been saved, or is damaged
                label, folder = _LABEL.validate_json(file.read_bytes()), file.with_suffix("")
                if label.user == self.user and (names := _first_names(folder)):
                    changed = datetime.fromtimestamp(file.stat().st_mtime, UTC)
                    found.append(Unfinished(label.batch, label.address, changed, names))
        return sorted(found, key=lambda upload: upload.changed, reverse=True)

    def discard(self, batch: str) -> None:
        """Remove the upload, with all that lies beside it under its name."""
        for path in list(self.root.glob(f"{self.folder(batch).name}*")):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)

    def sweep(self) -> None:
        """Remove uploads that were never imported, and files that a killed server was taking."""
        for path in self.root.iterdir():
            with suppress(OSError):  # another process has just moved it
                age = time.time() - path.stat().st_mtime
                stalled = path.suffix != _LABEL_SUFFIX and age > _STALLED_SECONDS
                if path.is_dir() and age > _KEEP_SECONDS:
                    shutil.rmtree(path)
                elif path.is_file() and (stalled or age > _KEEP_SECONDS):
                    path.unlink()

    def _waiting(self, batch: str, drop: str) -> Path:
        return self.folder(batch).with_suffix(f".{codec.fingerprint(drop)}")


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _first_names(folder: Path) -> tuple[str, ...]:
    files = (path.name for path in folder.rglob("*") if path.is_file())
    return tuple(sorted(itertools.islice(files, _NAMED)))


def _merge(dropped: Path, upload: Path) -> None:
    """Move dropped files into an upload, replacing nothing.

    If a name is taken, the new files stay together in a folder such as `upload 2`, since a
    model's outputs explain each other. A file that the upload already has is not doubled.
    """
    names = [file.relative_to(dropped) for file in _files_in(dropped)]
    targets = {name: upload / name for name in names}
    try:
        if any(map(Path.exists, targets.values())):
            shared = Path(os.path.commonpath([name.parent for name in names]))
            targets = _beside(upload, _not_yet_in(upload, dropped, names), shared)
        for name, target in targets.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            (dropped / name).replace(target)
            os.utime(upload)  # it is kept for a week from now
    except OSError as error:
        raise StookError(f"The files can't be stored: {error.strerror}.") from error
    finally:
        shutil.rmtree(dropped, ignore_errors=True)


def _not_yet_in(upload: Path, dropped: Path, names: list[Path]) -> list[Path]:
    held = defaultdict(list)
    for file in _files_in(upload):
        held[name_as_dropped(file.relative_to(upload))].append(file)
    return [
        name
        for name in names
        if not any(filecmp.cmp(dropped / name, file, shallow=False) for file in held[name])
    ]


def _beside(upload: Path, names: list[Path], shared: Path) -> dict[Path, Path]:
    """Return the first places that are all free: as dropped, or in a new folder in `shared`."""
    targets, number = {name: upload / name for name in names}, 1
    while any(map(Path.exists, targets.values())):
        further = upload / shared / f"upload {(number := number + 1)}"
        targets = {name: further / name.relative_to(shared) for name in names}
    return targets


def name_as_dropped(name: Path) -> Path:
    """Return a file's path without the folders that `_merge` added.

    >>> name_as_dropped(Path("out/upload 2/Summary.OUT")).as_posix()
    'out/Summary.OUT'
    """
    return Path(*(part for part in name.parts if not re.fullmatch(r"upload \d+", part)))


def path_within(folder: Path, name: str) -> Path:
    """Return the place for a path that a user gave, with / between its parts."""
    for part in (parts := name.split("/")):
        if not (part.strip(". ") and is_valid_filename(part, "auto", max_len=255)):
            raise InputError(name, "It leads to another folder, or can't be a file's name here.")
    return folder.joinpath(*parts)
