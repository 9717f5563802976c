"""What the files of a study's folder are called, and what their columns are."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from stook.core.model.block import Variable
from stook.core.model.studies.design import Design
from stook.core.storage.revision import Manifest

OBSERVATIONS = "observations.parquet"
DESIGN_TABLES = {name: f"{name}.arrow" for name in ("cases", "members", "models")}
"""Arrow's own format keeps a factor's levels and their order, which Parquet does not."""
BLOCKS = pa.schema(
    {
        "cases": pa.list_(pa.field("element", pa.int32(), nullable=False)),
        "times": pa.list_(pa.field("element", pa.int32(), nullable=False)),
        "models": pa.list_(pa.string()),
        "counts": pa.list_(pa.int64()),
        "members": pa.list_(pa.string()),
        "values": pa.large_list(pa.field("element", pa.float64(), nullable=False)),
    }
)
_OBSERVED = {"case": "int32", "variable": "category", "time": "int32", "value": "f8", "sd": "f8"}
_OBSERVED |= {"unit": "category", "clock": "category", "echo": "bool", "label": "category"}
_BLANKS = {"case": -1, "time": 0, "value": np.nan, "sd": np.nan, "echo": False}


@dataclass(frozen=True)
class VariableFile:
    """Where a variable's blocks are: a row a block, and a row group a part."""

    variable: Variable
    file: str
    size: int
    """How many values."""


@dataclass(frozen=True)
class StudyManifest(Manifest):
    models: dict[str, int]
    """Each model's largest number of members."""
    variables: tuple[VariableFile, ...]
    naming: tuple[str, ...] = ()
    opens_with: tuple[str, ...] = ()


def observations_table(given: pd.DataFrame | None, design: Design) -> pd.DataFrame:
    """Return observations with all their stored columns. `case` may hold numbers or labels.

    One of a case that the design lacks has the `case` −1, and keeps its `label`.
    """
    given = pd.DataFrame(given).reset_index(drop=True)
    if len(given) and not pd.api.types.is_integer_dtype(given["case"]):
        cases = pd.Index(design.labels(), "str").get_indexer(given["case"])
        given = given.assign(case=cases, label=given["case"].where(cases < 0))
    no_text = pd.Categorical.from_codes(np.full(len(given), -1, np.int8), pd.Index([], "str"))

    def column(name: str, kind: str) -> object:
        if name not in given:
            return no_text if kind == "category" else np.full(len(given), _BLANKS[name], kind)
        values = given[name].fillna(False) if name == "echo" else given[name]
        values = values if values.dtype == kind else values.astype(kind)
        blank = kind == "category" and values.array.categories.empty
        return no_text if blank else values  # or its type would not be text

    return pd.DataFrame({name: column(name, kind) for name, kind in _OBSERVED.items()}, copy=False)
