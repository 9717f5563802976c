"""The models' own formats, and which of them takes a file. Any other file is a plain table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from stook.core.model.words import quoted
from stook.core.tables.formats import read_tables
from stook.core.tables.source import Source

from . import aquacrop, expertn, ignored_files, known_tables, monica, pcse, stics
from .agmip import acmo, calibration, template, wheat
from .apsim import classic, next_generation
from .dssat import observations, outputs
from .netcdf import reader as netcdf
from .sheet import Sheet


@dataclass(frozen=True)
class Reader:
    """A format, which is told by how a file starts, by a table's header, or by either."""

    name: str
    read: Callable[[Source], Iterator[Sheet]]
    recognises: Callable[[Source], bool] = lambda _: False
    is_header: known_tables.IsHeader | None = None
    """For tables that people save with any separator, or in a workbook."""

    def takes(self, source: Source) -> bool:
        """Whether the file is in this format."""
        if self.recognises(source):
            return True
        return self.is_header is not None and known_tables.holds(source, self.is_header)

    def sheets(self, source: Source) -> Iterator[Sheet]:
        """Yield the file's sheets, with a note on any parts of a workbook in another format."""
        others = known_tables.other_sheets(source, self.is_header) if self.is_header else []
        note = (
            f"left out the sheets {quoted(others)}, which are not in the format of {self.name}. "
            "To import them, save them as a file of their own."
        )
        for sheet in self.read(source):
            yield replace(sheet, format=self.name, notes=sheet.notes + (note,) * bool(others))


READERS = (
    Reader("NetCDF", netcdf.read, netcdf.recognises),
    Reader("STICS", stics.read, stics.recognises),
    Reader("APSIM", classic.read, classic.recognises),
    Reader("AquaCrop", aquacrop.read, aquacrop.recognises),
    Reader("Expert-N", expertn.read, expertn.recognises),
    Reader("DSSAT observations", observations.read, observations.recognises),
    Reader("DSSAT", outputs.read, outputs.recognises),
    Reader("MONICA", monica.read, monica.recognises),
    Reader(
        "APSIM Next Generation",
        next_generation.read,
        next_generation.is_database,
        next_generation.is_header,
    ),
    Reader("AgMIP ACMO", acmo.read, is_header=acmo.is_header),
    Reader("AgMIP-Wheat", wheat.read, is_header=wheat.is_header),
    Reader("AgMIP template", template.read, is_header=template.is_header),
    Reader("AgMIP calibration", calibration.read, calibration.is_legend, calibration.is_header),
    Reader("PCSE", pcse.read, is_header=pcse.is_header),
    Reader("Model input or log", ignored_files.read, ignored_files.recognises),
)
"""In the order in which they are tried."""


def read(source: Source) -> Iterator[Sheet]:
    """Yield the file's tables, as the first format that takes it reads them, or else as plain."""
    if source.frame is None and (reader := next((r for r in READERS if r.takes(source)), None)):
        yield from reader.sheets(source)
    else:
        tables = read_tables(source, source.dialect)
        yield from (Sheet(table, several=len(tables) > 1) for table in tables)
