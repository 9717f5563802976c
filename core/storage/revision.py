"""What the folders of studies and data sets have in common: a manifest, and Parquet tables."""

import functools
import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import pandas as pd
import pyarrow.parquet as pq

from stook.core.compute.kernel import on_all_cores

from .files import read_if_there
from .schemas import schema_of

FORMAT = 2
"""The version of everything that Stook stores: workspaces, manifests and exports."""
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    format: int
    digest: str


M = TypeVar("M", bound=Manifest)


@dataclass(frozen=True)
class RevisionFolder(Generic[M]):
    """One revision of a study or data set. Once written, it never changes."""

    folder: Path
    manifest_type: ClassVar[type[Any]]

    @functools.cached_property
    def manifest(self) -> M:
        stored = (self.folder / MANIFEST).read_bytes()
        manifest: M = schema_of(self.manifest_type).validate_json(stored)
        return manifest

    @property
    def digest(self) -> str:
        """A hash of the content."""
        return self.manifest.digest

    def write_manifest(self, manifest: M) -> None:
        """Finish a folder whose other files are complete, by a manifest with their digest."""
        schema = schema_of(self.manifest_type)
        digest = digest_of(self.folder, schema.dump_python(manifest, mode="json"))
        (self.folder / MANIFEST).write_bytes(schema.dump_json(replace(manifest, digest=digest)))

    def _table(self, name: str) -> pd.DataFrame:
        return pq.ParquetFile(self.folder / f"{name}.parquet").read().to_pandas()


def digest_of(folder: Path, manifest: dict[str, Any]) -> str:
    """Return the hash of a study's or data set's content, as its format defines it."""
    if "variables" not in manifest:
        digest = hashlib.sha256(repr(manifest["about"]["known_from"]).encode())
        if seasons := manifest["about"].get("seasons"):
            digest.update(json.dumps(seasons).encode())
        digest.update((folder / "regions.geojson").read_bytes())
        for name in ("table", "weather", "ndvi", "indices", "gaps"):
            digest.update(read_if_there(folder / f"{name}.parquet") or b"")
        return digest.hexdigest()
    if manifest["format"] == 1:
        variables = [_spelt_out(variable) for variable in manifest["variables"]]
        stated = f"({', '.join(variables)}{',' * (len(variables) == 1)})"
    else:
        stated = json.dumps(manifest | {"digest": ""}, sort_keys=True)
    files = sorted([*folder.glob("*.parquet"), *folder.glob("*.arrow")])
    each = on_all_cores(_hash_of, files, sum(file.stat().st_size for file in files) // 10)
    return hashlib.sha256(b"".join([stated.encode(), *each])).hexdigest()


def _hash_of(file: Path) -> bytes:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


def _spelt_out(file: dict[str, Any]) -> str:
    """Return the `repr` that the first release hashed, so that renaming a class changes no hash."""
    fields = ", ".join(f"{name}={value!r}" for name, value in file["variable"].items())
    parts = tuple(map(tuple, file["parts"]))
    place = f"file={file['file']!r}, parts={parts!r}, size={file['size']!r}"
    return f"Stored(variable=Variable({fields}), {place})"
