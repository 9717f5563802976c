"""A data set's forecasts and hindcasts, kept small enough to reread at every click."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.model.arrays import Floats
from stook.core.model.panel import Panel
from stook.core.storage.dataset import DataSet

from .comparisons import COMPARISONS, predictor_sets
from .inputs import MIN_YEARS
from .options import Options
from .registry import SCHEMES
from .results import Forecast
from .run import forecast, hindcast, step_of
from .validation import compare

HINDCAST_YEARS = 21
LEVELS = np.linspace(0, 1, 201)


@dataclass(frozen=True)
class IssuedForecast:
    """The forecast as of one week."""

    week: int
    table: pd.DataFrame
    """`Forecast.table`, with sd, observed, and the two areas that totals weigh by."""
    quantiles: Floats
    """(regions, `LEVELS`)."""
    totals: pd.DataFrame
    drivers: pd.DataFrame
    notes: tuple[str, ...]

    @classmethod
    def of(cls, week: int, result: Forecast) -> "IssuedForecast":
        sd = result.draws.std(axis=0, dtype=float)
        table = result.table().assign(
            sd=sd,
            observed=result.observed,
            last_known_area_ha=result.areas,
            observed_area_ha=result.observed_areas,
        )
        quantiles = np.quantile(result.draws, LEVELS, axis=0).T.astype(np.float32)
        return cls(week, table, quantiles, result.totals(), result.drivers, result.notes)


@cached(title="Forecast")
def season_forecasts(
    data: DataSet,
    crop: str,
    year: int,
    options: Options,
    weeks: tuple[int, ...],
    *,
    work: Work = LOCAL,
) -> tuple[IssuedForecast, ...]:
    """The year's forecast as of each of the weeks."""
    issues, inputs = [], (data.panel(crop), data.regions, year)
    for done, week in enumerate(weeks):
        step = step_of(work, f"Forecasting {year} as of week {week}", done, len(weeks))
        issues.append(
            IssuedForecast.of(week, forecast(*inputs, replace(options, week=week), work=step))
        )
    return tuple(issues)


@cached(title="Forecast by NUTS", lengthy=True)
def nuts_forecasts(
    data: DataSet,
    crop: str,
    year: int,
    options: Options,
    weeks: tuple[int, ...],
    *,
    work: Work = LOCAL,
) -> tuple[IssuedForecast, ...]:
    """`season_forecasts` by NUTS. Only this one is `lengthy`: maps mustn't wait for hindcasts."""
    return season_forecasts(data, crop, year, replace(options, nuts=True), weeks, work=work)


@cached(title="Forecasts from each set of predictors")
def cv_by_predictor_set(
    data: DataSet, crop: str, year: int, options: Options, *, work: Work = LOCAL
) -> pd.DataFrame:
    """predictors, region and cv_percent of the year's forecast from each set of predictors."""
    panel, frames = data.panel(crop), []
    sets = predictor_sets(panel.with_variables(options.variables))
    for done, (name, variables) in enumerate(sets.items()):
        step = step_of(work, f"Forecasting {year} from each set of predictors", done, len(sets))
        made = forecast(panel, data.regions, year, replace(options, variables=variables), work=step)
        draws = pd.DataFrame(made.draws, columns=pd.Index(made.regions, name="region"), dtype=float)
        cv = 100 * draws.std(ddof=0) / draws.mean()
        frames.append(cv.reset_index(name="cv_percent").assign(predictors=name))
    return pd.concat(frames, ignore_index=True)[["predictors", "region", "cv_percent"]]


@cached(title="Hindcast", lengthy=True)
def hindcast_rows(
    data: DataSet, crop: str, options: Options, scheme: str, *, work: Work = LOCAL
) -> pd.DataFrame:
    """`Hindcast.rows` for the latest surveyed years."""
    panel = data.panel(crop)
    years = hindcast_years(panel, scheme)
    return hindcast(panel, data.regions, years, options, scheme, work=work).rows


@cached(title="Comparison of hindcasts", lengthy=True)
def comparison_scores(
    data: DataSet,
    crop: str,
    options: Options,
    scheme: str,
    what: str,
    *,
    work: Work = LOCAL,
) -> pd.DataFrame:
    """The scores of `compare`, over the `hindcast_years`.

    Each run has a row for all regions together, whose region is empty, and one a region.
    """
    panel = data.panel(crop)
    years = hindcast_years(panel, scheme, COMPARISONS[what].left_out)
    runs = what, panel, data.regions, years, options, scheme
    # The second pass finds the first one's hindcasts in the cache.
    overall = compare(*runs, work=work).assign(region="")
    return pd.concat([overall, compare(*runs, "region", work=work)], ignore_index=True)


def hindcast_years(panel: Panel, scheme: str, left_out: int = 1) -> tuple[int, ...]:
    """The years to hindcast: the latest surveyed ones and, going forward, with enough of a past.

    Years after the predictors end are left out, since they would test another kind of forecast.
    """
    surveyed = panel.surveyed_years[MIN_YEARS + left_out - 1 if SCHEMES[scheme].forward else 0 :]
    last = panel.years[np.isfinite(panel.values).any(axis=(1, 2))].max(initial=0)
    return (tuple(year for year in surveyed if year <= last) or surveyed)[-HINDCAST_YEARS:]


def forecast_years(panel: Panel) -> range:
    """The years on offer: from the first with enough of a past to the one after the last survey.

    Later years that the panel has rows for are on offer too.
    """
    surveyed = panel.surveyed_years
    first = surveyed[:MIN_YEARS][-1] + 1
    return range(first, max(surveyed[-1] + 1, int(panel.years[-1])) + 1)
