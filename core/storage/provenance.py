"""Which files a study was made from, so that a report can say what reproduces it."""

import hashlib
import json
import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from natsort import natsorted

from stook.core.model.errors import DamagedError

from .study import Study

MAPPING = "mapping.json"
_RECORD = "hashes.json"


def record(folder: Path, given: Mapping[str, Iterable[Path]], mapping: str) -> None:
    """Note one import's mapping, and the hashes of the files that were given as each option."""
    rows = []
    for option, path in ((option, p.resolve()) for option, paths in given.items() for p in paths):
        for file in filter(Path.is_file, natsorted(path.rglob("*")) if path.is_dir() else [path]):
            with file.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
            rows.append([option, file.relative_to(path.parent).as_posix(), digest])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MAPPING).write_text(mapping, "utf-8")
    (folder / _RECORD).write_text(json.dumps(rows), "utf-8")


def recorded(study: Study) -> pd.DataFrame:
    """Return a row for each file of a study: import (counted from 1), option, file, sha256."""
    records = natsorted(study.folder.glob(f"*/*/{_RECORD}"))
    rows = [[n, *row] for n, path in enumerate(records, 1) for row in _read(path)]
    table = pd.DataFrame(rows, columns=["import", "option", "file", "sha256"], dtype=object)
    # A file that is named as observations may also lie in a folder of simulations.
    same_file = [table["import"], table["file"].map(posixpath.basename), table["sha256"]]
    flagged = table["option"] != ""
    return table[flagged | ~flagged.groupby(same_file).transform("any")].infer_objects()


def mappings(study: Study) -> list[dict[str, object]]:
    """Return the choices of each import that had any, as a mapping file holds them."""
    files = natsorted(study.folder.glob(f"*/*/{MAPPING}"))
    stated = ({k: v for k, v in _read(file).items() if v} for file in files)
    return [mapping for mapping in stated if mapping.keys() - {"format"}]


def _read(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except ValueError:
        raise DamagedError(f"This study is damaged: {file.name} is not as it was saved.") from None
