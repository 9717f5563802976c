"""Checksums of a stored revision, so that no result is computed from a damaged file.

A revision's own files lie at the top of its folder; the uploads that it keeps lie below.
"""

import functools
import json
import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from .files import read_if_there, write_atomically
from .revision import MANIFEST, digest_of

CHECKSUMS = "checksums.json"
_CHECKED = "checked"
"""Holds the identity that a large revision's files had when they were last found sound."""
_OWN = (".json", ".parquet", ".arrow", ".geojson")
_LARGE = 2**24
"""Fewer bytes than this take milliseconds, so every process checks them for itself."""
_SUMS = TypeAdapter(dict[str, int])
_STUDY_KEYS = {"format", "digest", "models", "variables"}
_KEYS = (
    _STUDY_KEYS,
    _STUDY_KEYS | {"naming", "opens_with"},
    {"format", "digest", "crops", "about"},
)


def stored_files(folder: Path) -> list[Path]:
    """Every file of a revision, with its uploads and its checksums."""
    return sorted(f for f in folder.rglob("*") if f.is_file() and f != folder / _CHECKED)


def seal(folder: Path) -> None:
    """Record the checksums of a revision that has just been written."""
    _record(folder, stored_files(folder))
    _note_sound(folder, _identity(folder))


def damage(folder: Path) -> str:
    """What is wrong with the revision's own files, or "". It reads them only if they changed."""
    try:
        return _damage_once(folder, _identity(folder))
    except OSError as error:
        return f"its files can't be read ({error.strerror})"


def damage_anywhere(folder: Path) -> str:
    """Like `damage`, but it reads every byte now, the uploads' too."""
    if found := _compare(folder, with_uploads=True):
        (folder / _CHECKED).unlink(missing_ok=True)
        _damage_once.cache_clear()
    return found


_Identity = tuple[tuple[str, int, int, int, int], ...]


def _identity(folder: Path) -> _Identity:
    """Name, size, inode and times of each own file: any write or copy changes one of them."""
    with os.scandir(folder) as listing:
        stats = {f.name: f.stat() for f in listing if f.name.endswith(_OWN)}
    return tuple(
        (name, stat.st_size, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns)
        for name, stat in sorted(stats.items())
    )


@functools.lru_cache(maxsize=4096)
def _damage_once(folder: Path, identity: _Identity) -> str:
    if read_if_there(folder / _CHECKED) == repr(identity).encode():
        return ""
    if not (found := _compare(folder, with_uploads=False)):
        with suppress(OSError):  # on a full or read-only disk it is simply checked again
            _note_sound(folder, identity)
    return found


def _note_sound(folder: Path, identity: _Identity) -> None:
    if sum(size for _, size, *_ in identity) >= _LARGE:
        (folder / _CHECKED).write_bytes(repr(identity).encode())


def _compare(folder: Path, with_uploads: bool) -> str:
    if (recorded := read_if_there(folder / CHECKSUMS)) is None:
        return _compare_with_manifest(folder)
    try:
        sums = _SUMS.validate_json(recorded)
    except ValidationError:
        return f"{CHECKSUMS} is not as it was saved"
    files = stored_files(folder) if with_uploads else folder.iterdir()
    present = {file.relative_to(folder).as_posix(): file for file in files}
    for name in (name for name in sums if with_uploads or "/" not in name):
        if name not in present:
            return f"{name} is missing"
        if _checksum(present[name]) != sums[name]:
            return f"{name} is not as it was saved"
    return ""


def _record(folder: Path, files: Iterable[Path]) -> None:
    others = (file for file in files if file != folder / CHECKSUMS)
    sums = {file.relative_to(folder).as_posix(): _checksum(file) for file in others}
    write_atomically(folder / CHECKSUMS, _SUMS.dump_json(sums))


def _checksum(file: Path) -> int:
    crc = 0
    with file.open("rb") as stream:
        while piece := stream.read(2**20):
            crc = zlib.crc32(piece, crc)
    return crc


def _compare_with_manifest(folder: Path) -> str:
    """Check a revision that has no checksums by its digest. If it is sound, give it some."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest.keys() not in _KEYS or digest_of(folder, manifest) != manifest["digest"]:
            return "its files are not as they were saved"
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return "manifest.json, or a file that it lists, is missing or not as it was saved"
    with suppress(OSError):
        _record(folder, [folder / name for name, *_ in _identity(folder)])
    return ""
