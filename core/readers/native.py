"""The models' own formats, in the order in which they are tried.

Each is a module with a `NAME`, `recognises(source)` and `read(source)`. One whose tables
people may save in a workbook also has `is_header(names)`.
"""

from types import ModuleType

from . import (
    acmo,
    agmip_calibration,
    agmip_template,
    agmip_wheat,
    apsim_classic,
    apsim_next,
    aquacrop,
    companions,
    dssat,
    dssat_observed,
    expertn,
    monica,
    netcdf,
    pcse,
    stics,
)

READERS: tuple[ModuleType, ...] = (
    netcdf,
    stics,
    apsim_classic,
    aquacrop,
    expertn,
    dssat_observed,
    dssat,
    monica,
    apsim_next,
    acmo,
    agmip_wheat,
    agmip_template,
    agmip_calibration,
    pcse,
    companions,
)
