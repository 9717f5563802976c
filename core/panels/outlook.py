"""A data set's forecasts and hindcasts, kept small enough to reread at every click."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..forecast import METHODS, Forecast, Options, Scheme, forecast, hindcast
from ..forecast.evidence import MIN_YEARS
from ..forecast.run import VERSION
from ..forecast.validation import Comparison, compare
from ..work import LOCAL, Work, cached
from .dataset import DataSet
from .panel import Panel

HINDCAST_YEARS = 21
LEVELS = np.linspace(0, 1, 201)
_VERSION = 100 * VERSION + 1  # these results go stale when the forecaster's do


@dataclass(frozen=True)
class Issue:
    """The forecast as of one week."""

    week: int
    table: pd.DataFrame
    """`Forecast.table`, with sd and observed."""
    quantiles: Floats
    """(regions, `LEVELS`)."""
    totals: pd.DataFrame
    drivers: pd.DataFrame
    notes: tuple[str, ...]

    @classmethod
    def of(cls, week: int, result: Forecast) -> "Issue":
        sd = result.draws.std(axis=0, dtype=float)
        table = result.table().assign(sd=sd, observed=result.observed)
        quantiles = np.quantile(result.draws, LEVELS, axis=0).T.astype(np.float32)
        return cls(week, table, quantiles, result.totals(), result.drivers, result.notes)


@cached(version=_VERSION)
def season(
    data: DataSet,
    crop: str,
    year: int,
    options: Options,
    weeks: tuple[int, ...],
    *,
    work: Work = LOCAL,
) -> tuple[Issue, ...]:
    """The year's forecast as of each of the weeks."""

    def issue(done: int, week: int) -> Issue:
        def progress(_: str, share: float) -> None:
            work.progress(f"Forecasting {year} as of week {week}", (done + share) / len(weeks))

        progress("", 0)
        inputs = data.panel(crop), data.regions, year, replace(options, week=week)
        return Issue.of(week, forecast(*inputs, work=replace(work, progress=progress)))

    return tuple(issue(done, week) for done, week in enumerate(weeks))


@cached(version=_VERSION)
def track_record(
    data: DataSet, crop: str, options: Options, scheme: Scheme, *, work: Work = LOCAL
) -> pd.DataFrame:
    """`Hindcast.rows` for the latest surveyed years."""
    panel = data.panel(crop)
    years = hindcast_years(panel, scheme)
    return hindcast(panel, data.regions, years, options, scheme, work=work).rows


@cached(version=_VERSION)
def comparison(
    data: DataSet,
    crop: str,
    options: Options,
    scheme: Scheme,
    what: Comparison,
    *,
    work: Work = LOCAL,
) -> pd.DataFrame:
    """The scores of `compare`, over the years of `track_record`.

    Each run has a row for all regions together, whose region is empty, and one a region.
    """
    panel = data.panel(crop)
    runs = what, panel, data.regions, hindcast_years(panel, scheme), options, scheme
    # The second pass finds the first one's hindcasts in the cache.
    overall = compare(*runs, work=work).assign(region="")
    return pd.concat([overall, compare(*runs, "region", work=work)], ignore_index=True)


def held_fixed(options: Options, what: Comparison) -> Options:
    """The options without the one that the comparison varies, so that one answer serves for all."""
    options = replace(options, method=METHODS[0]) if what == "methods" else options
    return replace(options, week=None) if what == "weeks" else options


def hindcast_years(panel: Panel, scheme: Scheme) -> tuple[int, ...]:
    surveyed = panel.surveyed_years
    return surveyed[MIN_YEARS if scheme == "forward" else 0 :][-HINDCAST_YEARS:]


def forecast_years(panel: Panel) -> range:
    """From the first year with enough of a past to the one after the last survey, or later."""
    surveyed = panel.surveyed_years
    first = surveyed[:MIN_YEARS][-1] + 1
    return range(first, max(surveyed[-1] + 1, int(panel.years[-1])) + 1)
