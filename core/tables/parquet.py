"""Parquet tables."""

import functools
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from stook.core.model.errors import InputError
from stook.core.model.spelling import tidy

from .cells import text_of
from .header import distinct
from .source import Source
from .table import Piece, Pieces, Table

_CELLS = 2**22
"""In a piece."""


def recognises(source: Source) -> bool:
    return source.start.startswith(b"PAR1")


class Parquet(Table):
    def __init__(self, source: Source) -> None:
        self.source = source
        with self._opened() as file:
            self.fields = [f for f in file.schema_arrow if not pa.types.is_nested(f.type)]
            names = [field.name for field in self.fields]
            batch = next(file.iter_batches(20, columns=names, use_threads=False), None)
            columns = [map(text_of, column.to_pylist()) for column in batch or ()]
            sample = list(zip(*columns, strict=True))
        header = distinct(["" if name.startswith("__index") else tidy(name) for name in names])
        super().__init__(source, header, sample)

    @contextmanager
    def _opened(self, coded: Collection[str] = ()) -> Iterator[pq.ParquetFile]:
        try:
            options = {"read_dictionary": coded, "pre_buffer": False, "buffer_size": 2**20}
            with pq.ParquetFile(self.source.path, **options) as file:
                yield file
        except (pa.ArrowException, OSError, ValueError, OverflowError):
            cause = "this Parquet file is damaged or cut short."
            raise InputError(self.source.name, cause) from None

    def pieces(self, texts: Collection[str], numbers: Collection[str]) -> Pieces:
        stored = {name: self.fields[self.positions[name]].name for name in [*texts, *numbers]}
        with self._opened([stored[name] for name in texts]) as file:
            done, size = 0, max(_CELLS // len(stored), 1)
            for batch in file.iter_batches(size, columns=list(stored.values())):
                batch.validate(full=True)
                rows = functools.partial(np.arange, done + 1, done + 1 + len(batch))
                done += len(batch)
                columns = {name: batch[field] for name, field in stored.items()}
                yield functools.partial(Piece, self, columns, rows, done / file.metadata.num_rows)
