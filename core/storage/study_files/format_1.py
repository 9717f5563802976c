"""Studies of format 1, read where they lie. Nothing is rewritten, so nothing can be spoilt.

Format 1 named a case by its label, had a row of a variable's file for each case, and kept the
cases' attributes in `cases.parquet`, with no roles.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from stook.core.model.arrays import Ints
from stook.core.model.block import Block, joined
from stook.core.model.studies.design import Design
from stook.core.model.studies.factors import with_likely_factors

from .layout import BLOCKS
from .reading import StudyFiles, blocks_in, lists_in, row_groups


class Format1Files(StudyFiles):
    """The contents of a folder that the first release wrote."""

    @cached_property
    def design(self) -> Design:  # type: ignore[override]
        cases = pq.ParquetFile(self.folder / "cases.parquet").read().to_pandas()
        traits = pd.DataFrame(index=pd.Index(list(self.manifest.models), "str", name="model"))
        return with_likely_factors(Design(cases, models=traits))

    def raw_part(self, variable: str, part: int) -> list[Block]:
        (table,) = row_groups(self.paths[variable], ["case", *BLOCKS.names[1:]], part)
        return joined(blocks_in(table, self._cases(table)))

    def _cells(self, variable: str) -> Iterator[tuple[Ints, Ints]]:
        for table in row_groups(self.paths[variable], ["case", "times"]):
            yield np.concatenate(self._cases(table)), np.concatenate(lists_in(table["times"]))

    @cached_property
    def _labels(self) -> pd.Index:
        return pd.Index(self.design.labels(), object)

    def _cases(self, table: pa.Table) -> list[Ints]:
        """For each row of a part's table, the case of each of its cells."""
        cases = self._labels.get_indexer(table["case"].to_pylist()).astype(np.int32)
        offsets = table["times"].chunk(0).offsets.to_numpy()
        return np.split(np.repeat(cases, np.diff(offsets)), offsets[1:-1])
