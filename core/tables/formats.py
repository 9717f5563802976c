"""Any table as people save it: CSV and its kin, gzip, Excel or Parquet, told by content."""

from dataclasses import replace
from pathlib import Path

from . import delimited, parquet, workbook
from .cells import Dialect
from .frame import Frame
from .source import Source
from .table import Table

UNSTATED = Dialect()


def read_tables(source: Source, dialect: Dialect = UNSTATED) -> list[Table]:
    """Return the file's tables, at least one: a workbook has one a sheet."""
    if dialect != source.dialect:
        source = replace(source, dialect=dialect)
    if source.frame is not None:
        return [Frame(source, source.frame)]
    if parquet.recognises(source):
        return [parquet.Parquet(source)]
    return workbook.read(source) if workbook.recognises(source) else [delimited.read(source)]


def read_table(file: Source | Path, dialect: Dialect = UNSTATED) -> Table:
    """A file's first table. Look at its `header`, then ask for its `frame`."""
    return read_tables(file if isinstance(file, Source) else Source(file, file.name), dialect)[0]
