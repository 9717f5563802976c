"""DSSAT's variable codes and ways of writing dates, as its DATA.CDE and DATES.for define them."""

import functools

import numpy as np

from stook.core.model.arrays import Floats
from stook.core.readers.wide import Vocabulary
from stook.core.tables.grid import Grid

EVENTS = {"EDAT": "emergence", "ADAT": "anthesis", "MDAT": "maturity", "HDAT": "harvest"}
_COMMON: dict[str, tuple[str, str | None]] = {
    **dict.fromkeys(("LAID", "LAIGD"), ("lai", "m2/m2")),
    "LAIX": ("maximum lai", "m2/m2"),
    "CWAA": ("biomass at anthesis", "kg/ha"),
    **dict.fromkeys(("H#AM", "HnoAM", "H#AD", "G#AD"), ("grain number", "1/m2")),
    **dict.fromkeys(("GNAM", "HNAM", "GNAD", "HNAD"), ("grain nitrogen", "kg/ha")),
    **dict.fromkeys(("CNAM", "CNAD"), ("crop nitrogen", "kg/ha")),
    **dict.fromkeys(("DCCD", "GSTZD"), ("zadoks", None)),
    **{f"{code[:3]}P": (f"days to {event}", "d") for code, event in EVENTS.items()},
}
MODULES = {"PT": "PTSUB", "TR": "TRARO", "TN": "TNARO", "PI": "PIALO", "BS": "BSCER", "SC": "SCCAN"}
"""By crop, where the module has codes of its own."""
SEQUENCE = "SQ"
"""Stands for the crop in the name of a rotation's experiment."""
FRUITS = {"Tomato": "TM", "Bell pepper": "PR", "Cucumber": "CU", "Strawberry": "SR"}
"""The crops of CROPGRO whose harvest is the whole "pod", not its seeds (OPHARV.for)."""

# The codes of dry weights, in order of preference, as each module's OPHARV and OPGROW fill them.
_GRAIN = {"yield": "HWAM GWAM HWAH UWAH UWAD HWAD GWAD", "biomass": "CWAM CWAH CWAD"}
_FRUIT = _GRAIN | {"yield": "PWAM HWAM HWAH PWAD HWAD"}
_NO_GRAIN = _GRAIN | {"yield": "HWAM HWAH"}  # their GWAD stays 0
# Their CWAM includes the tubers, but their CWAD doesn't.
_TUBER = {"yield": "UWAH HWAM HWAH UWAD HWAD", "biomass": "TWAH TWAM CWAM CWAH TWAD"}
_CANE = {
    "yield": "SUCH HWAM HWAH SUCMD",
    "biomass": "AELH BADMH CWAM BADMD CWAD",
    "stalk dry mass": "STKH SMDMD",
}
_CANE_BY_STALK = _CANE | {"yield": "SUCH SUCMD", "stalk dry mass": "STKH HWAM HWAH SMDMD"}
_WEIGHTS = {
    **dict.fromkeys(("PTSUB", "TRARO", "TNARO"), _TUBER),
    **dict.fromkeys(("BSCER", "PRFRM"), _NO_GRAIN),
    **dict.fromkeys(("SCSAM", "SCCSP"), _CANE_BY_STALK),
    "SCCAN": _CANE,
    "PIALO": {"yield": "YDWAH HWAM HWAH FWAD", "biomass": "BADMH CWAM CWAD"},
}
_IN_TONNES = {"AELH", "BADMD", "BADMH", "SMDMD", "STKH", "SUCH", "SUCMD", "YDWAH"}
_ON_ZADOKS = ("CSCER", "CSCRP")
_IN_MILLIGRAMS = ("WHAPS", "TFAPS")
_PIVOT = 1985.5  # DSSAT reads the years 36 to 35 as 1936 to 2035


@functools.cache
def vocabulary(model: str, crop: str = "", milligrams: bool = False) -> Vocabulary:
    """Return a crop module's codes. The harvest, GSTD's scale and HWUM's unit depend on it."""
    module = model[:5]
    usual = _FRUIT if crop in FRUITS.values() else _WEIGHTS.get(MODULES.get(crop, ""), _GRAIN)
    weights = {
        code: (variable, "t/ha" if code in _IN_TONNES else "kg/ha")
        for variable, codes in _WEIGHTS.get(module, usual).items()
        for code in codes.split()
    }
    stage = "zadoks" if module in _ON_ZADOKS else f"GSTD ({module})" if module else "GSTD"
    unit = "mg" if milligrams or module in _IN_MILLIGRAMS else "g"
    return Vocabulary("DSSAT", weights | _COMMON | {"GSTD": (stage, None), "HWUM": ("HWUM", unit)})


def full_years(years: Floats, near: Floats | float) -> Floats:
    """Give two-digit years the century that brings them closest to a year, if that isn't NaN.

    >>> full_years(np.array([36, 99, 2001]), 2030).tolist()
    [2036, 1999, 2001]
    """
    centuries = np.round((np.where(np.isnan(near), _PIVOT, near) - years) / 100)
    return np.where(years < 100, years + 100 * centuries, years).astype(years.dtype)


def coded_days(grid: Grid, column: str, codes: Floats, near: Floats | float) -> Floats:
    """Days since 1970 from YYYYDDD or YYDDD. Zero is no date."""
    years, doys = np.divmod(np.where(codes >= 1, codes, np.nan), 1000)
    return grid.days_of_years(column, full_years(years, near), doys)
