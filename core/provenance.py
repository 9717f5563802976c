"""Which files a study was made from, so that a report can say what reproduces it."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from natsort import natsorted

from .study import Study

_RECORD = "hashes.json"


def record(folder: Path, option: str, paths: Iterable[Path]) -> None:
    """Note in one import's folder the files given as `option`: "", "observations" or "cases"."""
    target = folder / _RECORD
    rows = json.loads(target.read_bytes()) if target.exists() else []
    for path in map(Path.resolve, paths):
        for file in filter(Path.is_file, natsorted(path.rglob("*")) if path.is_dir() else [path]):
            with file.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
            rows.append([option, file.relative_to(path.parent).as_posix(), digest])
    target.write_text(json.dumps(rows), "utf-8")


def recorded(study: Study) -> pd.DataFrame:
    """import (counted from 1), option, file, sha256"""
    records = natsorted(study.folder.glob(f"*/*/{_RECORD}"))
    rows = [[n, *row] for n, path in enumerate(records, 1) for row in json.loads(path.read_bytes())]
    return pd.DataFrame(rows, columns=["import", "option", "file", "sha256"])
