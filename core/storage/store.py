"""Named folders that change atomically, and the one place that decides who may see them.

A change makes a new revision, `<id>/<revision>`. The last few are kept, so it can be undone.
"""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock

from stook.core.model.errors import DamagedError, NotFoundError, StookError
from stook.core.model.words import quoted

from . import checksums, entries
from .commit import committing
from .entries import Entry as Entry
from .files import is_held, is_id, link_tree, patiently, sync

NAME_LIMIT = 200
_SOURCES = {"study": "imports", "data set": "uploads"}
"""The folder in a revision that has a numbered folder for each import so far."""
_UNREADABLE = "entry.json is not as it was saved, or names a folder that is missing"


@dataclass
class Draft:
    """A revision while it is being written."""

    id: str
    """The id that the entry will have."""
    folder: Path
    sources: Path
    """Where to keep this import's own files. It doesn't exist yet."""
    change: str = ""
    """The line that its history will show."""


@dataclass(frozen=True)
class RevisionStore:
    """A workspace's studies, or its data sets, as one user may see and change them."""

    root: Path
    noun: Literal["study", "data set"]
    user: str | None
    """None is whoever runs the program, who can read the files anyway."""
    inherits: tuple[str | None, ...] = ()
    """Other owners, whose entries this user may treat as their own."""

    def entries(self) -> list[Entry]:
        """Return what this user may see, last changed first."""
        return [entry for entry in self._known() if not entry.deleted]

    def binned(self) -> list[Entry]:
        """Return what this user has deleted, and can still bring back."""
        return [entry for entry in self._known() if entry.deleted]

    def get(self, id: str, binned_too: bool = False) -> Entry:
        entry = entries.read_entry(self.root / id) if is_id(id) else None
        if entry is None or not self._may_see(entry) or (entry.deleted and not binned_too):
            raise NotFoundError(f"There is no such {self.noun}. It may have been deleted.")
        return entry

    def may_change(self, entry: Entry) -> bool:
        return self.user is None or entry.owner in (self.user, *self.inherits)

    def folder(self, entry: Entry, thorough: bool = False) -> Path:
        """Return the current revision's folder; raise `DamagedError` if its files have changed.

        The check reads a file only when it seems to have changed, unless it is `thorough`.
        """
        folder = self.root / entry.id / entry.revision
        check = checksums.damage_anywhere if thorough else checksums.damage
        if found := _UNREADABLE if entry.is_unreadable else check(folder):
            undo = (
                "Undo goes back to the version before; or restore" if entry.earlier else "Restore"
            )
            raise DamagedError(
                f"This {self.noun} is damaged: {found}. "
                f"{undo} it from an export or a backup, or import its files again."
            )
        return folder

    @contextmanager
    def adding(self, name: str, id: str | None = None, shared: bool = False) -> Iterator[Draft]:
        """An empty folder to fill. It becomes an entry only if the block ends without error."""
        name, id = self._checked(name), id or secrets.token_hex(6)
        with self._draft(id) as draft:
            yield draft
            self._commit(draft, Entry(id, name, "", datetime.now(UTC), self.user, shared))

    @contextmanager
    def replacing(self, entry: Entry) -> Iterator[Draft]:
        """Like `adding`, for the next revision of an entry, which keeps its earlier imports."""
        self._own(entry.id)
        with self._draft(entry.id) as draft:
            if (earlier := self.folder(entry) / _SOURCES[self.noun]).is_dir():
                link_tree(earlier, draft.sources.parent)
                draft.sources = draft.sources.with_name(str(len(list(earlier.iterdir())) + 1))
            yield draft
            self._commit(draft, entry)

    def drafting(
        self, name: str, entry: Entry | None, id: str = "", shared: bool = False
    ) -> AbstractContextManager[Draft]:
        """Begin the next revision of `entry` if there is one, and otherwise a new entry."""
        return self.replacing(entry) if entry else self.adding(name, id, shared)

    def rename(self, id: str, name: str) -> None:
        with self._lock():
            self._write(replace(self._own(id), name=self._checked(name)))

    def share(self, id: str, shared: bool) -> None:
        with self._lock():
            self._write(replace(self._own(id), shared=shared))

    def undo(self, id: str, seen: str | None = None) -> Entry:
        """Take an entry out of the bin, or else go back a revision. Return it as it was.

        With `seen`, nothing happens unless that is still the current revision.
        """
        with self._lock():
            entry = self._own(id, binned_too=True)
            if entry.deleted:
                entries.take_from_bin(self.root / id)
            elif seen in (None, entry.revision):
                if not entry.earlier:
                    raise StookError(f'"{entry.name}" has no change to undo.')
                self._write(entry.stepped_back())
        return entry

    def redo(self, id: str, seen: str | None = None) -> Entry:
        """Make the change again that was last undone. Return the entry as it is then."""
        with self._lock():
            entry = self._own(id)
            if seen in (None, entry.revision):
                if not entry.undone:
                    raise StookError(f'"{entry.name}" has no change to redo.')
                self._write(entry := entry.stepped_forward())
        return entry

    def move_to_bin(self, id: str) -> None:
        """Hide an entry from everybody. `undo` brings it back, until the bin lets it go."""
        with self._lock():
            if not self._own(id, binned_too=True).deleted:
                entries.move_to_bin(self.root / id)

    def delete(self, id: str) -> None:
        """Remove an entry and all its revisions for good."""
        with self._lock():
            entries.remove_entry(self.root / self._own(id, binned_too=True).id)
        self.sweep()

    def sweep(self) -> None:
        """Remove what can no longer be brought back, and whatever a killed process left."""
        with self._lock():
            for home in filter(Path.is_dir, list(self.root.iterdir())):
                for folder in self._stale(home):
                    shutil.rmtree(folder, ignore_errors=True)

    def _stale(self, home: Path) -> list[Path]:
        """Return the folders to remove of one entry or draft."""
        if home.suffix == ".draft":
            return [] if is_held(home / "lock") else [home]
        if (entry := entries.read_entry(home)) is None:
            return [home] if home.name.isalnum() else []
        if entry.deleted and datetime.now(UTC) - entry.deleted > entries.IN_BIN:
            entries.remove_entry(home)
            return [home]
        kept = {home / revision.id for revision in (*entry.history, *entry.undone)}
        if entry.is_unreadable or not all(map(Path.is_dir, kept)):
            return []  # it is damaged, and may yet be mended by hand
        with suppress(OSError):
            entries.keep_spare(home, entry)
        return [path for path in home.iterdir() if path.is_dir() and path not in kept]

    @contextmanager
    def _draft(self, id: str) -> Iterator[Draft]:
        self.sweep()
        home = self.root / f"{secrets.token_hex(6)}.draft"
        alive = FileLock(home / "lock")
        try:
            with self._lock():
                (home / "content").mkdir(parents=True)
                alive.acquire()
            yield Draft(id, home / "content", home / "content" / _SOURCES[self.noun] / "1")
        finally:
            alive.release()
            self.sweep()

    def _commit(self, draft: Draft, entry: Entry) -> None:
        checksums.seal(draft.folder)
        for path in (draft.folder, *draft.folder.rglob("*")):
            sync(path)
        with self._lock(), committing(entry.id):
            current = entries.read_entry(home := self.root / entry.id)
            if (current.revision if current else "") != entry.revision or (
                current and current.deleted
            ):
                raise StookError(f"The {self.noun} was changed or deleted meanwhile. Try again.")
            change = draft.change or ("Changed no value" if current else "")
            revision = entries.Revision(secrets.token_hex(6), datetime.now(UTC), change)
            home.mkdir(exist_ok=True)
            patiently(lambda: draft.folder.rename(home / revision.id))
            sync(home)
            self._write((current or entry).revised(revision))
            sync(self.root)

    def _known(self) -> list[Entry]:
        found = filter(None, map(entries.read_entry, self.root.glob("*/")))
        return sorted(filter(self._may_see, found), key=lambda entry: entry.changed, reverse=True)

    def _may_see(self, entry: Entry) -> bool:
        return self.may_change(entry) or (entry.shared and not entry.deleted)

    def _own(self, id: str, binned_too: bool = False) -> Entry:
        entry = self.get(id, binned_too)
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

    def _write(self, entry: Entry) -> None:
        entries.write_entry(self.root / entry.id, entry)


def find(
    name_or_id: str, *stores: RevisionStore, binned_too: bool = False
) -> tuple[RevisionStore, Entry]:
    """Return the one entry with this name or id, and its store."""
    known = [
        (store, entry)
        for store in stores
        for entry in store.entries() + (store.binned() if binned_too else [])
    ]
    found = [(store, entry) for store, entry in known if name_or_id in (entry.id, entry.name)]
    if len(found) > 1:
        ids = ", ".join(entry.id + " (deleted)" * bool(entry.deleted) for _, entry in found)
        raise StookError(f'Several are named "{name_or_id}". Give an id: {ids}.')
    if not found:
        nouns = " or ".join(store.noun for store in stores)
        names = quoted(entry.name for _, entry in known) or "none"
        raise NotFoundError(f'There is no {nouns} "{name_or_id}". The workspace has {names}.')
    return found[0]
