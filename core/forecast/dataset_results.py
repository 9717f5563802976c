"""A data set's forecasts and hindcasts, kept small enough to reread at every click."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.model.arrays import Floats
from stook.core.model.panels.panel import LAST_WEEK, Panel
from stook.core.storage.dataset import DataSet

from .comparisons import COMPARISONS, predictor_sets
from .inputs import MIN_YEARS
from .options import Options
from .registry import SCHEMES
from .results import WHOLE_AREA, Forecast, weights_of
from .run import forecast, hindcast, step_of
from .validation import compare

HINDCAST_YEARS = 21
LEVELS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class ForecastSummary:
    """A `Forecast` as of one week, without its draws."""

    year: int
    week: int
    table: pd.DataFrame
    """`Forecast.table`, with province, sd, observed, and the areas that totals weigh by."""
    quantiles: Floats
    """(regions, `LEVELS`)."""
    totals: pd.DataFrame
    drivers: pd.DataFrame
    """`Forecast.named_drivers`."""
    notes: tuple[str, ...]

    @classmethod
    def of(cls, week: int, result: Forecast) -> "ForecastSummary":
        table = result.table().assign(
            province=result.provinces,
            sd=result.draws.std(axis=0, dtype=float),
            observed=result.observed,
            last_known_area_ha=result.areas,
            area_is_seeded=np.isin(result.regions, result.seeded),
            observed_area_ha=result.observed_areas,
        )
        quantiles = np.quantile(result.draws, LEVELS, axis=0).T.astype(np.float32)
        tables = table, quantiles, result.totals(), result.named_drivers
        return cls(result.year, week, *tables, result.notes)

    @property
    def means(self) -> pd.Series:
        """The yield of each total."""
        return self.totals.query("quantity == 'yield'").set_index("total")["mean"]

    def weights(self, total: str) -> pd.Series:
        """What each region of a province, or of the whole area, counts for in its total."""
        members = (self.table["province"] == total).to_numpy() | (total == WHOLE_AREA)
        weights = weights_of(self.table["last_known_area_ha"].to_numpy(), members)
        return pd.Series(weights, self.table["region"])[members]


Request = tuple[str, int, Options]
"""A crop, a year, and options that name a week."""


@cached()
def forecast_summary(
    data: DataSet, crop: str, year: int, options: Options, *, work: Work = LOCAL
) -> ForecastSummary:
    """The crop's forecast for the year, as of `options.week`."""
    made = forecast(data.panel(crop), data.regions, year, options, work=work)
    return ForecastSummary.of(LAST_WEEK if options.week is None else options.week, made)


@cached(title="Forecast")
def forecast_summaries(
    data: DataSet, requests: tuple[Request, ...], *, work: Work = LOCAL
) -> tuple[ForecastSummary, ...]:
    """Several forecasts as one job. Each is also cached by itself."""
    made = []
    for done, (crop, year, options) in enumerate(requests):
        label = f"Forecasting {crop} in {year}: {done + 1} of {len(requests)}"
        step = step_of(work, label, done, len(requests))
        made.append(forecast_summary(data, crop, year, options, work=step))
    return tuple(made)


@cached(title="Forecasts", lengthy=True)
def lengthy_summaries(
    data: DataSet, requests: tuple[Request, ...], *, work: Work = LOCAL
) -> tuple[ForecastSummary, ...]:
    """`forecast_summaries` by NUTS or of many crops, which other maps mustn't wait for."""
    return forecast_summaries(data, requests, work=work)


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
