"""A panel: yield, area and predictors for each region and year."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from natsort import natsorted

from .arrays import Floats, Ints, Mask
from .errors import StookError
from .months import months_in

LAST_WEEK = 53
MAX_CELLS = 150_000
"""Regions × years: every county of the United States over 45 years fits."""
MAX_PREDICTORS = 2000

_SPAN = r"(?:(?P<first>\d\d?)[_–-]w?)?(?P<last>\d\d?)"
# A week is marked as one anywhere in a name (`rain_wk28_mm`), or else it ends the name.
_WEEKS = [
    re.compile(rf"(?<![a-z])(?:weeks?|wk|w)[ _.-]?{_SPAN}(?![a-z\d])", re.IGNORECASE),
    re.compile(rf"(?<!\d)(?<!\d\.){_SPAN}$"),
]
# Indices whose number is a sea area, a span of months or part of a formula.
_NO_WEEK = re.compile(r"(.*[ _.-])?(ni[nñ]o[ _-]?(12|3|34|4)|spe?i[ _-]?(0?[1369]|12)|co2)", re.I)
_VEGETATION = re.compile(
    r"ndvi|ndwi|f_?a?par|green|veg|(?<![a-z])(evi|lai|vci|vhi|savi|gcvi|nirv|sif|gpp)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Predictor:
    name: str
    variable: str
    """What it measures: `AvgSI` for `AvgSI28`."""
    week: int
    """The week of the year from which it is known."""
    first: int | None = None
    """The first week that it covers. None if it is not one of a weekly series."""

    @property
    def is_vegetation(self) -> bool:
        """Whether it measures the crop (NDVI and its kin), not the weather."""
        return bool(_VEGETATION.search(self.variable))


def name_predictors(
    names: Iterable[str], known_from: Mapping[str, int] | None = None
) -> tuple[Predictor, ...]:
    """Predictors dated by the weeks or months in their names, or else by the season's end.

    >>> [(p.variable, p.week) for p in name_predictors(["AvgSI31", "NDVI28_30", "NDVI_MAX"])]
    [('AvgSI', 31), ('NDVI', 30), ('NDVI_MAX', 31)]
    """
    known_from = known_from or {}
    for name, week in known_from.items():
        if not 0 <= week <= LAST_WEEK:
            raise StookError(f'"{name}" cannot be known from week {week}: give 0 to {LAST_WEEK}.')
    dated = {
        name: Predictor(name, name, known_from[name]) if name in known_from else _weekly(name)
        for name in names
    }
    end = max((p.week for p in dated.values() if p and p.first), default=LAST_WEEK - 1)
    return tuple(p or Predictor(name, name, end) for name, p in dated.items())


def has_bare_number(predictor: Predictor) -> bool:
    """Whether nothing but a number dates it: `rain_7`, not `rain_wk7` or `rain_July`."""
    name = predictor.name
    return bool(predictor.first) and not (_WEEKS[0].search(name) or months_in(name))


def _weekly(name: str) -> Predictor | None:
    """The predictor whose name gives its weeks or months; None if it gives neither."""
    match = _WEEKS[0].search(name)
    if not match and (months := months_in(name)) and months[0]:
        return Predictor(name, months[0], months[2], months[1])
    match = match or _WEEKS[1].search(name)
    if not match or _NO_WEEK.fullmatch(name):
        return None
    first, last = int(match["first"] or match["last"]), int(match["last"])
    if first > last:  # the 30 of `tmax30_26` belongs to the variable
        first, start = last, match.start("last")
    else:
        start = match.start()
    variable = (name[:start].rstrip(" _.-") + name[match.end() :]).strip(" _.-")
    return Predictor(name, variable, last, first) if variable and 0 < last <= LAST_WEEK else None


@dataclass(frozen=True)
class Panel:
    """Yield, area and predictors on a grid of years and regions. NaN marks what is missing."""

    regions: tuple[str, ...]
    years: Ints
    """Consecutive."""
    yields: Floats
    """(years, regions), kg/ha."""
    areas: Floats
    """(years, regions), ha."""
    predictors: tuple[Predictor, ...]
    values: Floats
    """(years, regions, predictors)."""
    crop: str = ""
    notes: tuple[str, ...] = ()
    """What reading it assumed or left out."""

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, known_from: Mapping[str, int] | None = None, crop: str = ""
    ) -> "Panel":
        """The panel of a table with region, year, yield_kg_ha, area_ha and predictors."""
        numbers = frame.drop(columns=["region", "year"])
        # Sorted, so that the order of a file's columns has no say in the random draws.
        names = natsorted(str(c) for c in numbers.columns if c not in ("yield_kg_ha", "area_ha"))
        regions = pd.Index(natsorted(frame["region"].astype(str).unique()))
        year = frame["year"].to_numpy(int)
        years = np.arange(year.min(), year.max() + 1)
        shape = len(years), len(regions), len(names) + 2
        if len(years) * len(regions) > MAX_CELLS or len(names) > MAX_PREDICTORS:
            raise StookError(
                f"A panel holds up to {MAX_CELLS:,} region-years and {MAX_PREDICTORS:,} "
                f"predictors. This one has {len(regions):,} regions from {years[0]} to "
                f"{years[-1]}, and {len(names):,} predictors."
            )
        grid = np.full(shape, np.nan)
        grid[year - years[0], regions.get_indexer(frame["region"].astype(str))] = numbers.reindex(
            columns=["yield_kg_ha", "area_ha", *names]
        ).to_numpy(float)
        predictors = name_predictors(names, known_from)
        return cls(
            tuple(regions), years, grid[..., 0], grid[..., 1], predictors, grid[..., 2:], crop
        )

    def to_frame(self) -> pd.DataFrame:
        """The inverse of `from_frame`, without the rows that hold nothing."""
        index = pd.MultiIndex.from_product([self.regions, self.years], names=["region", "year"])
        grid = np.dstack([self.yields, self.areas, self.values]).swapaxes(0, 1)
        columns = ["yield_kg_ha", "area_ha", *(p.name for p in self.predictors)]
        frame = pd.DataFrame(grid.reshape(len(index), -1), index, columns)
        return frame.dropna(how="all").reset_index()

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(p.variable for p in self.predictors))

    @property
    def surveyed_years(self) -> tuple[int, ...]:
        return tuple(self.years[np.isfinite(self.yields).any(axis=1)].tolist())

    def with_predictors(self, kept: Mask) -> "Panel":
        predictors = tuple(p for p, keep in zip(self.predictors, kept, strict=True) if keep)
        return replace(self, predictors=predictors, values=self.values[..., kept])

    def with_regions(self, kept: Mask) -> "Panel":
        regions = tuple(region for region, keep in zip(self.regions, kept, strict=True) if keep)
        yields, areas, values = (a[:, kept] for a in (self.yields, self.areas, self.values))
        return replace(self, regions=regions, yields=yields, areas=areas, values=values)

    def with_variables(self, variables: Collection[str] | None) -> "Panel":
        """The panel with only these variables' predictors; None keeps them all."""
        if variables is None:
            return self
        if unknown := [v for v in variables if v not in self.variables]:
            raise StookError(
                f'The panel has no predictor "{unknown[0]}". '
                f"It has: {', '.join(self.variables) or 'none'}."
            )
        return self.with_predictors(
            np.array([p.variable in variables for p in self.predictors], bool)
        )

    def with_years(self, first: int, last: int) -> "Panel":
        """A copy of the panel, cut or padded to these years."""
        years = np.arange(first, last + 1)

        def moved(array: Floats) -> Floats:
            result = np.full((len(years), *array.shape[1:]), np.nan)
            result[np.isin(years, self.years)] = array[np.isin(self.years, years)]
            return result

        yields, areas, values = map(moved, (self.yields, self.areas, self.values))
        return replace(self, years=years, yields=yields, areas=areas, values=values)
