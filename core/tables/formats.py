"""Any table as people save it: CSV and its kin, gzip, Excel or Parquet, told by content."""

from dataclasses import replace
from pathlib import Path

from . import delimited, parquet, workbook
from .cells import Dialect
from .frame import Frame
from .header import Row
from .source import Source
from .table import Table

UNSTATED = Dialect()


def read_tables(source: Source, dialect: Dialect = UNSTATED) -> list[Table]:
    """At least one table: a workbook has one a sheet."""
    if source.frame is not None:
        return [Frame(source.name, source.frame, dialect)]
    if dialect.encoding != source.dialect.encoding:
        source = replace(source, dialect=dialect)
    if parquet.recognises(source):
        return [parquet.Parquet(source, dialect)]
    if workbook.recognises(source):
        return list(workbook.read(source, dialect))
    return [delimited.read(source, dialect)]


def read_table(file: Source | Path, dialect: Dialect = UNSTATED) -> Table:
    """A file's first table. Look at its `header`, then ask for its `frame`."""
    return read_tables(file if isinstance(file, Source) else Source(file, file.name), dialect)[0]


def grids(source: Source) -> dict[str, list[Row]]:
    """The cells as text, with no header looked for: by sheet, or under "" for a text file."""
    return workbook.grids(source) if workbook.recognises(source) else {"": delimited.grid(source)}
