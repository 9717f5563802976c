"""What is known of a stored study or data set: its name, its owner and its revisions.

That stands in `entry.json` in its home folder, beside a folder for each revision. Writing or
renaming that one file is what changes or deletes it. A spare copy says whose a damaged one was.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from .files import patiently, read_if_there, sync, write_atomically

UNDOABLE = 5
"""How many changes can be undone."""
IN_BIN = timedelta(days=7)
_CURRENT, _BINNED, _SPARE = "entry.json", "deleted.json", "spare.json"
_UNKNOWN = "unknown"


@dataclass(frozen=True)
class Revision:
    id: str
    changed: datetime
    change: str


@dataclass(frozen=True)
class Entry:
    """A store's record of one study or data set."""

    id: str
    name: str
    revision: str
    changed: datetime
    owner: str | None = None
    shared: bool = False
    change: str = ""
    """A line on what made this revision out of the one before."""
    earlier: tuple[Revision, ...] = ()
    """What Undo goes back to, nearest first."""
    undone: tuple[Revision, ...] = ()
    """What Redo goes on to, nearest first."""
    deleted: datetime | None = None
    """When it was moved to the bin, if it is there."""

    @property
    def is_unreadable(self) -> bool:
        """Whether its `entry.json` is damaged, or names a revision that is not there."""
        return self.revision == _UNKNOWN

    @property
    def history(self) -> tuple[Revision, ...]:
        """The current revision, if that is known, and then the earlier ones."""
        current = Revision(self.revision, self.changed, self.change)
        return self.earlier if self.is_unreadable else (current, *self.earlier)

    def revised(self, revision: Revision) -> "Entry":
        """Return the entry after a new change, which ends any chance to redo."""
        earlier = self.history[:UNDOABLE] if self.revision else ()
        return self._at(revision, earlier, ())

    def stepped_back(self) -> "Entry":
        left = () if self.is_unreadable else self.history[:1]
        return self._at(self.earlier[0], self.earlier[1:], left + self.undone)

    def stepped_forward(self) -> "Entry":
        return self._at(self.undone[0], self.history, self.undone[1:])

    def _at(
        self, now: Revision, earlier: tuple[Revision, ...], undone: tuple[Revision, ...]
    ) -> "Entry":
        moved = replace(self, revision=now.id, changed=now.changed, change=now.change)
        return replace(moved, earlier=earlier, undone=undone)


_ENTRY = TypeAdapter(Entry)


def read_entry(home: Path) -> Entry | None:
    """Return the folder's entry, if any. A damaged one is pieced together from what is left."""
    for name in (_CURRENT, _BINNED, _SPARE):
        if (data := read_if_there(home / name)) is not None:
            entry = None if name == _SPARE else _parsed(data, home)
            if entry is None or not (home / entry.revision).is_dir():
                entry = _salvaged(home)
            return replace(entry, deleted=_modified(home / name) if name == _BINNED else None)
    return None


def write_entry(home: Path, entry: Entry) -> None:
    write_atomically(home / _CURRENT, data := _ENTRY.dump_json(entry))
    with suppress(OSError):  # the change has been made, even if the disk is now full
        write_atomically(home / _SPARE, data)


def keep_spare(home: Path, entry: Entry) -> None:
    """Give an entry its spare copy if it has none, as those of the first release don't."""
    if not (home / _SPARE).exists():
        write_atomically(home / _SPARE, _ENTRY.dump_json(entry))


def move_to_bin(home: Path) -> None:
    """Mark an entry as deleted by a rename, which works on a full disk too."""
    (home / _CURRENT).touch()
    patiently(lambda: (home / _CURRENT).replace(home / _BINNED))
    sync(home)


def take_from_bin(home: Path) -> None:
    patiently(lambda: (home / _BINNED).replace(home / _CURRENT))
    sync(home)


def remove_entry(home: Path) -> None:
    """Leave a folder that holds no entry, and so is swept away."""
    for name in (_SPARE, _BINNED, _CURRENT):
        if (home / name).exists():
            patiently((home / name).unlink)
    sync(home)


def _parsed(data: bytes, home: Path) -> Entry | None:
    try:
        entry = _ENTRY.validate_json(data)
    except ValidationError:
        return None
    return entry if entry.id == home.name else None


def _salvaged(home: Path) -> Entry:
    """Return a damaged entry with no current revision, so that undoing finds the last known."""
    if spare := _parsed(read_if_there(home / _SPARE) or b"", home):
        kept = tuple(revision for revision in spare.history if (home / revision.id).is_dir())
        return replace(spare, revision=_UNKNOWN, change="", earlier=kept)
    found = (Revision(path.name, _modified(path), "") for path in home.glob("*/"))
    revisions = sorted(found, key=lambda revision: revision.changed, reverse=True)
    name = f"Unnamed ({home.name})"
    return Entry(home.name, name, _UNKNOWN, _modified(home), earlier=tuple(revisions))


def _modified(path: Path) -> datetime:
    try:
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)
    except FileNotFoundError:  # another process has just moved it
        return datetime.now(UTC)
