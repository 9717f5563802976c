"""What a method is given and what it returns. All that guards against leaks is here."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats, Mask
from stook.core.model.errors import StookError
from stook.core.model.panels.panel import Panel

MIN_YEARS = 4
MAX_YEARS_AHEAD = 10
GROWING_SURVEYS = 5
"""A region counts as growing the crop if it is in one of this many surveys nearest the year."""
_RECENT_YEARS = 10


@dataclass(frozen=True)
class ForecastInputs:
    """All that one forecast may see. Methods get nothing else, so they cannot leak."""

    panel: Panel
    neighbours: Mask
    year: int

    @property
    def now(self) -> int:
        """The forecast year's position on the panel's first axis."""
        return int(self.year - self.panel.years[0])

    @property
    def held(self) -> Mask:
        """Which of the panel's predictors have a value in the forecast year, in any region."""
        return np.asarray(np.isfinite(self.panel.values[self.now]).any(axis=0))

    @property
    def areas(self) -> Floats:
        """(years, regions): the last known area in each year or, before any, the first known."""
        areas = pd.DataFrame(self.panel.areas)
        return np.asarray(areas.ffill().bfill())

    @property
    def expected_areas(self) -> Floats:
        """(regions,): the area that will be harvested in the forecast year.

        That is the seeded area, times the share of it that was harvested in recent years; or,
        where no seeded area is given, the last known area. It is 0 for a region that the recent
        surveys leave out, unless the panel has no areas at all.
        """
        seeded, past = self.panel.seeded, slice(max(self.now - _RECENT_YEARS, 0), self.now)
        both = np.isfinite(self.panel.areas[past] + seeded[past])
        harvested, sown = (a[past].sum(axis=0, where=both) for a in (self.panel.areas, seeded))
        shares = np.divide(harvested, sown, out=np.ones(len(sown)), where=sown > harvested)
        expected = seeded[self.now] * shares
        last_known = self.areas[self.now]
        if np.isfinite(last_known).any():
            last_known = np.where(self._growing, last_known, 0)
        return np.asarray(np.where(expected > 0, expected, last_known))

    @property
    def _growing(self) -> Mask:
        """(regions,): which have a yield or an area in one of the nearest surveys."""
        years, listed = self.panel.years, np.isfinite(np.fmax(self.panel.yields, self.panel.areas))
        nearest = sorted(self.panel.surveyed_years, key=lambda year: abs(year - self.year))
        return np.asarray(listed[np.isin(years, nearest[:GROWING_SURVEYS])].any(axis=0))


@dataclass(frozen=True)
class Prediction:
    """What a method returns."""

    draws: Floats
    """(draws, regions), kg/ha; NaN for a region that the method cannot forecast."""
    effects: dict[str, Floats] = field(default_factory=dict)
    """For each driver, the kg/ha that it adds to each region this year; NaN where unused."""
    convergence: "Convergence | None" = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Convergence:
    """How well NUTS converged: the worst diagnostics of the sampled standard deviations."""

    r_hat: float
    ess: float
    divergences: int

    def __str__(self) -> str:
        doubt = self.r_hat > 1.05 or self.ess < 100 or self.divergences > 0
        return (
            f"NUTS: largest R-hat {self.r_hat:.3f}, smallest effective sample size "
            f"{self.ess:.0f}, {self.divergences} divergences."
            + (" Treat the result with care, or take more draws." if doubt else "")
        )


def check_year(panel: Panel, year: int, forward: bool, left_out: Collection[int] = ()) -> None:
    """Refuse a year that the panel cannot support."""
    first, last = int(panel.years[0]), int(panel.years[-1])
    if not first <= year <= last + MAX_YEARS_AHEAD:
        raise StookError(f"{year} is out of reach of this panel, which covers {first} to {last}.")
    others = [y for y in panel.surveyed_years if y not in (year, *left_out)]
    seen = [y for y in others if y < year] if forward else others
    if len(seen) < MIN_YEARS:
        besides = f" besides the {len(left_out)} left out" if len(left_out) > 1 else ""
        raise StookError(
            f"A forecast for {year} needs yields from at least {MIN_YEARS} "
            f"{'earlier' if forward else 'other'} years{besides}, and the panel has {len(seen)}."
        )


def inputs_for(
    panel: Panel,
    neighbours: Mask,
    year: int,
    week: int | None,
    forward: bool,
    left_out: Collection[int] = (),
) -> ForecastInputs:
    """Hide the yields and areas of `year` and `left_out`, and the year's weeks after `week`.

    Going forward, later years are dropped whole, and so are regions that only they tell of.
    """
    seen = panel.with_years(panel.years[0], year if forward else max(year, panel.years[-1]))
    hidden = np.isin(seen.years, [year, *left_out])
    seen.yields[hidden] = seen.areas[hidden] = np.nan
    late = [week is not None and p.week > week for p in seen.predictors]
    seen.values[year - seen.years[0], :, late] = np.nan
    current = np.isfinite(seen.values[year - seen.years[0]]).any(axis=1)
    exists = current | np.isfinite(seen.yields).any(axis=0)
    return ForecastInputs(seen.with_regions(exists), neighbours[np.ix_(exists, exists)], year)
