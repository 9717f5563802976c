"""The models' own formats, in the order in which they are tried.

Each is a module with a `NAME`, `recognises(source)` and `read(source)`. One whose tables
people may save in a workbook also has `is_header(names)`.
"""

from types import ModuleType

from . import aquacrop, expertn, ignored_files, monica, pcse, stics
from .agmip import acmo, calibration, template, wheat
from .apsim import classic, next_generation
from .dssat import observations, outputs
from .netcdf import reader

READERS: tuple[ModuleType, ...] = (
    reader,
    stics,
    classic,
    aquacrop,
    expertn,
    observations,
    outputs,
    monica,
    next_generation,
    acmo,
    wheat,
    template,
    calibration,
    pcse,
    ignored_files,
)
