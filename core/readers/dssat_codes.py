"""DSSAT's variable codes and ways of writing dates, as its DATA.CDE and DATES.for define them."""

import functools

import numpy as np

from ..arrays import Floats
from .grid import Grid
from .wide import Vocabulary, days_of

EVENTS = {"EDAT": "emergence", "ADAT": "anthesis", "MDAT": "maturity", "HDAT": "harvest"}
COMMON: dict[str, tuple[str, str | None]] = {
    **dict.fromkeys(("HWAM", "GWAM", "HWAH", "UWAD", "HWAD", "GWAD"), ("yield", "kg/ha")),
    **dict.fromkeys(("CWAM", "CWAH", "CWAD"), ("biomass", "kg/ha")),
    **dict.fromkeys(("AELH", "BADMD"), ("biomass", "t/ha")),  # sugarcane
    **dict.fromkeys(("LAID", "LAIGD"), ("lai", "m2/m2")),
    "LAIX": ("maximum lai", "m2/m2"),
    "CWAA": ("biomass at anthesis", "kg/ha"),
    **dict.fromkeys(("H#AM", "HnoAM", "H#AD", "G#AD"), ("grain number", "1/m2")),
    **dict.fromkeys(("GNAM", "HNAM", "GNAD", "HNAD"), ("grain nitrogen", "kg/ha")),
    **dict.fromkeys(("CNAM", "CNAD"), ("crop nitrogen", "kg/ha")),
    **dict.fromkeys(("DCCD", "GSTZD"), ("zadoks", None)),
    **{f"{code[:3]}P": (f"days to {event}", "d") for code, event in EVENTS.items()},
}
_ON_ZADOKS = ("CSCER", "CSCRP")
_IN_MILLIGRAMS = ("WHAPS", "TFAPS")
_PIVOT = 1985.5  # DSSAT reads the years 36 to 35 as 1936 to 2035


@functools.cache
def vocabulary(model: str, milligrams: bool = False) -> Vocabulary:
    """GSTD has a scale of its own in each module, and HWUM is in grams in most of them."""
    module = model[:5]
    stage = "zadoks" if module in _ON_ZADOKS else f"GSTD ({module})" if module else "GSTD"
    weight = "mg" if milligrams or module in _IN_MILLIGRAMS else "g"
    common = {**COMMON, "GSTD": (stage, None), "HWUM": ("HWUM", weight)}
    if module == "PTSUB":  # potato's CWAM includes the tubers, but its CWAD doesn't
        common["TWAD"] = common.pop("CWAD")
    elif module == "BSCER":  # sugar beet's GWAD stays 0
        del common["GWAD"]
    return Vocabulary("DSSAT", common)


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
    return days_of(grid, column, full_years(years, near), doys)
