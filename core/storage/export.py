"""What marks a zip as an exported study or data set. `workspace/export.py` writes and reads one."""

from pathlib import Path

LABEL = "stook-export.json"
"""The name of the zip's first member."""
_NAME_OFFSET = 30


def is_export(file: Path) -> bool:
    """Return whether Stook exported the file, even if it has been cut short since."""
    with file.open("rb") as stream:
        return stream.read(_NAME_OFFSET + len(LABEL))[_NAME_OFFSET:] == LABEL.encode()
