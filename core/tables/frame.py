"""A data frame from Python, turned into Arrow a piece at a time so that it is not copied whole."""

import functools
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa

from stook.core.model.spelling import tidy

from .cells import text_of
from .header import distinct
from .source import Source
from .table import Piece, Pieces, Table

_CELLS = 2**21
"""In a piece."""


class Frame(Table):
    stores_numbers = True

    def __init__(self, source: Source, frame: pd.DataFrame) -> None:
        levels = [name for name in frame.index.names if name and name not in frame.columns]
        self.held = (frame.reset_index(levels) if levels else frame).reset_index(drop=True)
        header = distinct([tidy(text_of(heading)) for heading in self.held.columns])
        sample = list(zip(*(_texts(cells) for _, cells in self.held[:20].items()), strict=True))
        super().__init__(source, header, sample)

    def pieces(self, texts: Collection[str], numbers: Collection[str]) -> Pieces:
        names = [*texts, *numbers]
        size = max(_CELLS // len(names), 1)
        for start in range(0, len(self.held), size):
            yield functools.partial(self._piece, names, start, min(start + size, len(self.held)))

    def _piece(self, names: list[str], start: int, stop: int) -> Piece:
        columns = {name: _array(self.held.iloc[start:stop, self.positions[name]]) for name in names}
        return Piece(self, columns, lambda: np.arange(start, stop) + 1, stop / len(self.held))


def _texts(cells: pd.Series) -> list[str]:
    return list(map(text_of, cells.astype(object).where(cells.notna(), None)))


def _array(cells: pd.Series) -> pa.Array:
    if cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":
        return pa.array(_texts(cells))  # it may mix numbers, dates and text, as in a spreadsheet
    array = pa.array(cells)
    if isinstance(array.type, pa.BaseExtensionType) or pa.types.is_nested(array.type):
        return pa.array(_texts(cells))
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
