"""A panel: yield, area and predictors for each region and year."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from natsort import natsorted

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.errors import StookError

from .months import FIRST_WEEK, WEEKS, months_in

LAST_WEEK = 53
MAX_CELLS = 150_000
"""Regions × years: every county of the United States over 45 years fits."""
MAX_PREDICTORS = 2000
SURVEYS = ("yield_kg_ha", "area_ha", "seeded_ha")
"""The columns of a panel's table that are no predictors."""
CROP_MODELS = "crop models"
"""The predictor that a study's ensemble gives."""
PREVIOUS = "_prev"
"""Ends the name of a predictor whose weeks are those of the year before the harvest."""

_SPAN = r"(?:(?P<first>\d\d?)[_–-]w?)?(?P<last>\d\d?)"
# A week is marked as one anywhere in a name (`rain_wk28_mm`), or else it ends the name.
_WEEKS = [
    re.compile(rf"(?<![a-z])(?:weeks?|wk|w)[ _.-]?{_SPAN}(?![a-z\d])", re.IGNORECASE),
    re.compile(rf"(?<!\d)(?<!\d\.){_SPAN}$"),
]
# Indices whose number is a sea area, a span of months or part of a formula.
_NO_WEEK = re.compile(r"(.*[ _.-])?(ni[nñ]o[ _-]?(12|3|34|4)|spe?i[ _-]?(0?[1369]|12)|co2)", re.I)
_VEGETATION = re.compile(
    r"ndvi|ndwi|f_?a?par|green|veg|(?<![a-z])"
    r"(evi|lai|vci|vhi|[mo]?savi|gcvi|gci|nirv|sif|gpp|ndre|ndmi|lswi|wdrvi|f_?cover|dmp)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Predictor:
    name: str
    variable: str
    """What it measures: `AvgSI` for `AvgSI28`."""
    week: int
    """The week of the harvest year from which it is known; 0 or less in the year before."""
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
    >>> [(p.variable, p.week) for p in name_predictors(["Rain48_prev", "rain_Dec_prev"])]
    [('Rain', -4), ('rain', 0)]
    """
    known_from = known_from or {}
    for name, week in known_from.items():
        if not FIRST_WEEK <= week <= LAST_WEEK:
            raise StookError(
                f'"{name}" cannot be known from week {week}: give 0 to {LAST_WEEK}, or less for '
                "the year before."
            )
    dated = {
        name: Predictor(name, name, known_from[name]) if name in known_from else _weekly(name)
        for name in names
    }
    weekly = (p.week for p in dated.values() if p and p.first is not None)
    end = max((week for week in weekly if week > 0), default=WEEKS)
    return tuple(p or Predictor(name, name, end) for name, p in dated.items())


def has_bare_number(predictor: Predictor) -> bool:
    """Whether nothing but a number dates it: `rain_7`, not `rain_wk7` or `rain_July`."""
    name = predictor.name
    return predictor.first is not None and not (_WEEKS[0].search(name) or months_in(name))


def weekly_name(variable: str, last: int, first: int | None = None) -> str:
    """The name of a predictor for a week, or for the part of a span that is in its last year.

    >>> weekly_name("Rain", 28), weekly_name("Rain", -4), weekly_name("NDVI", 0, -2)
    ('Rain28', 'Rain48_prev', 'NDVI50_52_prev')
    """
    shift = WEEKS * (last < 1)
    span = "" if first is None else f"{max(first + shift, 1)}_"
    return f"{variable}{span}{last + shift}{PREVIOUS * (last < 1)}"


def _weekly(name: str) -> Predictor | None:
    """The predictor whose name gives its weeks or months; None if it gives neither."""
    if name.endswith(PREVIOUS) and (own := _weekly(name.removesuffix(PREVIOUS))) and own.first:
        first, last = (min(week, WEEKS) - WEEKS for week in (own.first, own.week))
        return Predictor(name, own.variable, last, first)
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
    seeded: Floats = field(default_factory=lambda: np.empty(0))
    """(years, regions), ha: the area sown, which is known before the harvest."""

    def __post_init__(self) -> None:
        if self.seeded.shape != self.yields.shape:
            object.__setattr__(self, "seeded", np.full(self.yields.shape, np.nan))

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, known_from: Mapping[str, int] | None = None, crop: str = ""
    ) -> "Panel":
        """The panel of a table with region, year, the `SURVEYS` and predictors."""
        numbers = frame.drop(columns=["region", "year"])
        # Sorted, so that the order of a file's columns has no say in the random draws.
        names = natsorted(str(c) for c in numbers.columns if c not in SURVEYS)
        regions = pd.Index(natsorted(frame["region"].astype(str).unique()))
        year = frame["year"].to_numpy(int)
        years = np.arange(year.min(), year.max() + 1)
        shape = len(years), len(regions), len(SURVEYS) + len(names)
        if len(years) * len(regions) > MAX_CELLS or len(names) > MAX_PREDICTORS:
            raise StookError(
                f"A panel holds up to {MAX_CELLS:,} region-years and {MAX_PREDICTORS:,} "
                f"predictors. This one has {len(regions):,} regions from {years[0]} to "
                f"{years[-1]}, and {len(names):,} predictors."
            )
        grid = np.full(shape, np.nan)
        grid[year - years[0], regions.get_indexer(frame["region"].astype(str))] = numbers.reindex(
            columns=[*SURVEYS, *names]
        ).to_numpy(float)
        predictors = name_predictors(names, known_from)
        yields, areas, seeded, values = grid[..., 0], grid[..., 1], grid[..., 2], grid[..., 3:]
        return cls(tuple(regions), years, yields, areas, predictors, values, crop, seeded=seeded)

    def to_frame(self) -> pd.DataFrame:
        """The inverse of `from_frame`, without the rows that hold nothing."""
        index = pd.MultiIndex.from_product([self.regions, self.years], names=["region", "year"])
        grid = np.dstack([self.yields, self.areas, self.seeded, self.values]).swapaxes(0, 1)
        columns = [*SURVEYS, *(p.name for p in self.predictors)]
        frame = pd.DataFrame(grid.reshape(len(index), -1), index, columns)
        if frame["seeded_ha"].isna().all():
            frame = frame.drop(columns="seeded_ha")
        return frame.dropna(how="all").copy().reset_index()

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
        return replace(self._with_grids(lambda grid: grid[:, kept]), regions=regions)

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

        return replace(self._with_grids(moved), years=years)

    def _with_grids(self, change: Callable[[Floats], Floats]) -> "Panel":
        grids = self.yields, self.areas, self.seeded, self.values
        yields, areas, seeded, values = map(change, grids)
        return replace(self, yields=yields, areas=areas, seeded=seeded, values=values)
