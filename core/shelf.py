"""Named folders that change atomically, and the one place that decides who may see them.

An entry is `<id>/entry.json`, which names its current revision, the folder `<id>/<revision>`.
Replacing or removing that one file is what changes or deletes the entry.
"""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from .errors import NotFoundError, StookError
from .files import sync, write_atomically

NAME_LIMIT = 200


@dataclass(frozen=True)
class Entry:
    id: str
    name: str
    revision: str
    changed: datetime
    owner: str | None = None
    shared: bool = False


@dataclass(frozen=True)
class Draft:
    id: str
    """The id that the entry will have."""
    folder: Path


_ENTRY = TypeAdapter(Entry)


@dataclass(frozen=True)
class Shelf:
    root: Path
    noun: str
    user: str | None
    """None is whoever runs the program, who can read the files anyway."""

    def entries(self) -> list[Entry]:
        """What this user may see, last changed first."""
        found = filter(None, (self._read(file.parent) for file in self.root.glob("*/entry.json")))
        visible = [entry for entry in found if entry.shared or self.may_change(entry)]
        return sorted(visible, key=lambda entry: entry.changed, reverse=True)

    def get(self, id: str) -> Entry:
        entry = self._read(self.root / id) if id.isascii() and id.isalnum() else None
        if entry is None or not (entry.shared or self.may_change(entry)):
            raise NotFoundError(f"There is no such {self.noun}. It may have been deleted.")
        return entry

    def may_change(self, entry: Entry) -> bool:
        return self.user is None or entry.owner == self.user

    def folder(self, entry: Entry) -> Path:
        return self.root / entry.id / entry.revision

    @contextmanager
    def adding(self, name: str, id: str | None = None, shared: bool = False) -> Iterator[Draft]:
        """An empty folder to fill. It becomes an entry only if the block ends without error."""
        name, id = self._checked(name), id or secrets.token_hex(6)
        with self._draft(id) as draft:
            yield draft
            self._commit(draft, Entry(id, name, "", datetime.now(UTC), self.user, shared))

    @contextmanager
    def replacing(self, entry: Entry) -> Iterator[Draft]:
        """Like `adding`, for the next revision of an entry."""
        self._own(entry.id)
        with self._draft(entry.id) as draft:
            yield draft
            self._commit(draft, entry)

    def rename(self, id: str, name: str) -> None:
        with self._lock():
            self._write(replace(self._own(id), name=self._checked(name)))

    def share(self, id: str, shared: bool) -> None:
        with self._lock():
            self._write(replace(self._own(id), shared=shared))

    def delete(self, id: str) -> None:
        with self._lock():
            (self.root / self._own(id).id / "entry.json").unlink()
        self.sweep()

    def sweep(self) -> None:
        """Remove old revisions, and whatever a killed process left behind."""
        with self._lock():
            for home in filter(Path.is_dir, list(self.root.iterdir())):
                if home.suffix == ".draft":
                    with suppress(Timeout), FileLock(home / "lock", timeout=0):
                        shutil.rmtree(home, ignore_errors=True)
                    continue
                entry = self._read(home)
                stale = [p for p in home.iterdir() if p.name != entry.revision] if entry else [home]
                for folder in filter(Path.is_dir, stale):
                    shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def _draft(self, id: str) -> Iterator[Draft]:
        self.sweep()
        home = self.root / f"{secrets.token_hex(6)}.draft"
        alive = FileLock(home / "lock")
        try:
            with self._lock():
                (home / "content").mkdir(parents=True)
                alive.acquire()
            yield Draft(id, home / "content")
        finally:
            alive.release()
            shutil.rmtree(home, ignore_errors=True)
            self.sweep()

    def _commit(self, draft: Draft, entry: Entry) -> None:
        for path in (draft.folder, *draft.folder.rglob("*")):
            sync(path)
        with self._lock():
            current = self._read(self.root / entry.id)
            if (current.revision if current else "") != entry.revision:
                raise StookError(f"The {self.noun} was changed or deleted meanwhile. Try again.")
            entry = replace(
                current or entry, revision=secrets.token_hex(6), changed=datetime.now(UTC)
            )
            self.folder(entry).parent.mkdir(exist_ok=True)
            draft.folder.rename(self.folder(entry))
            self._write(entry)
            sync(self.root)

    def _own(self, id: str) -> Entry:
        entry = self.get(id)
        if not self.may_change(entry):
            raise StookError(f"Only its owner can change this {self.noun}.")
        return entry

    def _checked(self, name: str) -> str:
        name = " ".join(name.split())
        if not 0 < len(name) <= NAME_LIMIT:
            raise StookError(f"Give the {self.noun} a name of 1 to {NAME_LIMIT} characters.")
        return name

    def _lock(self) -> FileLock:
        return FileLock(self.root / "lock")

    def _read(self, home: Path) -> Entry | None:
        try:
            return _ENTRY.validate_json((home / "entry.json").read_bytes())
        except FileNotFoundError:
            return None

    def _write(self, entry: Entry) -> None:
        write_atomically(self.root / entry.id / "entry.json", _ENTRY.dump_json(entry))
