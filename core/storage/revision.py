"""What the folders of studies and data sets have in common: a manifest, and Parquet tables."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import pandas as pd
import pyarrow.parquet as pq
from pydantic import TypeAdapter

FORMAT = 1
"""The version of everything that Stook stores: workspaces, manifests and exports."""
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    format: int
    digest: str


M = TypeVar("M", bound=Manifest)


@dataclass(frozen=True)
class RevisionFolder(Generic[M]):
    """One revision of a study or data set, for reading. It never changes in place."""

    folder: Path
    schema: ClassVar[TypeAdapter[Any]]
    """Reads and writes this kind's manifest."""

    @functools.cached_property
    def manifest(self) -> M:
        manifest: M = self.schema.validate_json((self.folder / MANIFEST).read_bytes())
        return manifest

    @property
    def digest(self) -> str:
        """A hash of the content."""
        return self.manifest.digest

    def _table(self, name: str) -> pd.DataFrame:
        return pq.ParquetFile(self.folder / f"{name}.parquet").read().to_pandas()
