"""What identifies the program that computes a result, so that no other one's result is served."""

import functools
import hashlib
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

_CORE = Path(__file__).parents[1]


@functools.cache
def build_id() -> str:
    """A hash of all the source in `core`, and of the versions of Python and the libraries.

    It takes in all of `core`, since a result depends on whatever its function calls.
    """
    digest = hashlib.sha256(repr([sys.version, *_library_versions()]).encode())
    for file in sorted(_CORE.rglob("*.py")):
        digest.update(file.relative_to(_CORE).as_posix().encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()


def _library_versions() -> Iterator[str]:
    for requirement in sorted(metadata.requires("stook") or ()):
        with suppress(metadata.PackageNotFoundError):  # an extra, or one for another system
            yield metadata.version(re.split(r"[^\w.-]", requirement)[0])
