"""Forecast one year, or hindcast many, by any method."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TypeVar

import numpy as np
import pandas as pd

from stook.core.agronomy.weather_gaps import percent
from stook.core.compute.kernel import CORES, one_blas_thread
from stook.core.compute.work import LOCAL, Work, cached
from stook.core.model.arrays import Mask
from stook.core.model.errors import StookError
from stook.core.model.panels.panel import Panel
from stook.core.model.panels.regions import Regions
from stook.core.model.words import quoted

from .anomalies import without_wild_values
from .drivers import drivers_of
from .implausible_yields import without_implausible
from .inputs import ForecastInputs, Prediction, check_year, inputs_for
from .options import Options
from .registry import BASELINE_METHOD, DEFAULT_SCHEME, METHODS, SCHEMES
from .rest_of_season import with_rest
from .results import Forecast, Hindcast

T = TypeVar("T")
R = TypeVar("R")

# Folds run side by side while they hold no more region-years than this, which take about 3 GB.
_CELLS_AT_ONCE = 40_000
DEFAULTS = Options()


@cached()
def forecast(
    panel: Panel, regions: Regions, year: int, options: Options = DEFAULTS, *, work: Work = LOCAL
) -> Forecast:
    """Forecast `year` from the years before it, and its own predictors up to `options.week`.

    Args:
        panel: Yields, areas and predictors, by region and year.
        regions: The outlines, which tell neighbours and provinces.
        year: It needs no yield, but at least four earlier years do.
        options: The method and its settings.
        work: The executor, cache and progress report to use.

    Returns:
        Joint draws of every region's yield, with the tables that follow from them.

    >>> from stook.core.prairies.demo import DEMO
    >>> result = forecast(DEMO.panel("canola"), DEMO.regions, 2012, Options("trend"))
    >>> result.draws.shape, result.table().shape, result.totals()["total"].unique().tolist()
    ((2000, 37), (37, 8), ['Alberta', 'Manitoba', 'Saskatchewan', 'All regions'])
    """
    check_year(panel, year, forward=True)
    with one_blas_thread():
        return _Folds.of(panel, regions, options, forward=True).run(year, (), work)


@cached()
def hindcast(
    panel: Panel,
    regions: Regions,
    years: Sequence[int],
    options: Options = DEFAULTS,
    scheme: str = DEFAULT_SCHEME,
    left_out: int = 1,
    *,
    work: Work = LOCAL,
) -> Hindcast:
    """Forecast each of `years` without its yields, refitting everything each time.

    Args:
        panel, regions, options, work: As for `forecast`.
        years: The years to forecast.
        scheme: "leave-one-year-out" learns from all other years, "forward" from earlier ones.
        left_out: How many years in a row lose their yields together.

    Returns:
        A forecast for each year, scored against the surveys beside the trend's.

    >>> from stook.core.prairies.demo import DEMO
    >>> past = hindcast(DEMO.panel("canola"), DEMO.regions, (2019, 2020), Options("trend"))
    >>> past.table().shape, past.totals().shape
    ((74, 9), (16, 15))
    >>> past.scores("year")[["year", "n", "skill"]].to_dict("list")
    {'year': [2019, 2020], 'n': [37, 37], 'skill': [0.0, 0.0]}
    """
    if scheme not in SCHEMES:
        raise StookError(f'"{scheme}" is not a scheme. Choose {" or ".join(SCHEMES)}.')
    if not years:
        raise StookError("There are no years to hindcast.")
    forward = SCHEMES[scheme].forward
    folds = [(int(year), _hidden_with(year, left_out, panel, forward)) for year in years]
    for year, hidden in folds:
        check_year(panel, year, forward, hidden)
    method = _Folds.of(panel, regions, options, forward)
    baseline = _Folds.of(panel, regions, Options(BASELINE_METHOD, seed=options.seed), forward)
    at_once = int(np.clip(_CELLS_AT_ONCE // panel.yields.size, 1, CORES))
    with one_blas_thread():
        forecasts = tuple(work.map("Hindcasting", method, folds, at_once=at_once))
        lines = pd.concat([baseline(fold).scored() for fold in folds])
    lines = lines.set_index(["region", "year"])[["mean", "crps"]].add_prefix("trend_")
    rows = pd.concat([f.scored() for f in forecasts]).join(lines, on=["region", "year"])
    place = {region: i for i, region in enumerate(panel.regions)}
    rows = rows.sort_values("region", key=lambda names: names.map(place), kind="stable")
    return Hindcast(scheme, forecasts, rows.reset_index(drop=True))


def step_of(work: Work, label: str, done: int, steps: int) -> Work:
    """The `Work` for one of several steps that share a progress bar, after `done` of them."""
    work.progress(label, done / steps)
    return replace(work, progress=lambda _, share: work.progress(label, (done + share) / steps))


def _hidden_with(year: int, count: int, panel: Panel, forward: bool) -> range:
    """The `count` years in a row that are left out with `year`; going forward, it is the last."""
    start = year - (count - 1 if forward else (year - int(panel.years[0])) % count)
    return range(start, start + count)


class _InTurn:
    """The executor inside a fold, since the folds already fill the cores."""

    def map(self, function: Callable[[T], R], items: Iterable[T], at_once: int) -> Iterator[R]:
        return map(function, items)

    def sees(self, path: Path) -> bool:
        return True


@dataclass(frozen=True)
class _Folds:
    """What the folds of a hindcast share. Calling it runs one."""

    panel: Panel
    neighbours: Mask
    provinces: tuple[str, ...]
    options: Options
    forward: bool

    @classmethod
    def of(cls, panel: Panel, regions: Regions, options: Options, forward: bool) -> "_Folds":
        uses_predictors = METHODS[options.method].uses_predictors
        panel = panel.with_variables(options.variables if uses_predictors else ())
        provinces = tuple(regions.provinces[i] for i in regions.positions(panel.regions))
        return cls(panel, regions.neighbours(panel.regions), provinces, options, forward)

    def __call__(self, fold: tuple[int, Sequence[int]]) -> Forecast:
        return self.run(*fold, Work(_InTurn()))

    def run(self, year: int, hidden: Sequence[int], work: Work) -> Forecast:
        """The forecast of `year`, made without its yields or those of the `hidden` years."""
        panel, options = self.panel, self.options
        inputs = inputs_for(panel, self.neighbours, year, options.week, self.forward, hidden)
        screened, set_aside = without_implausible(inputs.panel, inputs.neighbours)
        screened, wild = without_wild_values(screened)
        inputs = replace(inputs, panel=screened)
        remarks = _notes(inputs, options)
        if options.rest:
            inputs, supposed = with_rest(inputs, options.rest)
            remarks.append(supposed)
        rng = np.random.default_rng([options.seed, year])
        predict = resolve_name(METHODS[options.method].predict)
        prediction: Prediction = predict(inputs, options, rng, work)

        kept = np.isfinite(prediction.draws).all(axis=0)
        names = np.array(screened.regions, object)
        forecast_for = np.isin(np.array(panel.regions, object), names[kept])
        drivers = drivers_of(prediction.effects, screened.predictors, screened.regions)
        survey, unscored = self._survey(year)
        notes = [*set_aside.values(), *unscored, *wild, *remarks, *prediction.notes]
        if not forecast_for.all():
            lost = quoted(panel.with_regions(~forecast_for).regions)
            notes.append(f"{year}: there are no yields to go on, so no forecast, for {lost}.")
        if prediction.convergence:
            notes.append(f"{year}: {prediction.convergence}")
        return Forecast(
            year,
            options,
            tuple(names[kept]),
            tuple(np.array(self.provinces, object)[forecast_for]),
            np.maximum(prediction.draws[:, kept], 0).astype(np.float32),
            inputs.expected_areas[kept],
            survey.yields[0, forecast_for],
            survey.areas[0, forecast_for],
            drivers[drivers["region"].isin(names[kept])].reset_index(drop=True),
            prediction.convergence,
            tuple(notes),
            tuple(names[kept & (screened.seeded[inputs.now] > 0)]),
        )

    def _survey(self, year: int) -> tuple[Panel, list[str]]:
        """The year's yields without the implausible ones, and a note if there were any."""
        trusted, notes = without_implausible(self.panel, self.neighbours)
        return trusted.with_years(year, year), [notes[year]] if year in notes else []


def _notes(inputs: ForecastInputs, options: Options) -> list[str]:
    """Notes on what the forecast would have used, had the panel held it."""
    panel, week, notes = inputs.panel, options.week, []
    if not METHODS[options.method].uses_predictors:
        return []
    due = [p.variable for p in panel.predictors if week is None or p.week <= week]
    held = {p.variable for p, has in zip(panel.predictors, inputs.held, strict=True) if has}
    if absent := [variable for variable in dict.fromkeys(due) if variable not in held]:
        notes.append(f"{inputs.year} has no values of {quoted(absent)}; it is forecast without.")
    notes += _about_gaps(inputs)
    alone = np.array(panel.regions)[~inputs.neighbours.any(axis=0)].tolist()
    if alone and len(panel.regions) > 1:
        notes.append(f"No neighbour with data borders {quoted(alone)}.")
    return notes


def _about_gaps(inputs: ForecastInputs) -> list[str]:
    """A note on the predictor values that the year lacks, up to each variable's latest week."""
    panel = inputs.panel
    gaps = np.isnan(panel.values[inputs.now])
    latest: dict[str, int] = {}
    for p, absent in zip(panel.predictors, gaps.all(axis=0), strict=True):
        if not absent:
            latest[p.variable] = max(latest.get(p.variable, p.week), p.week)
    gaps = gaps[:, [p.week <= latest.get(p.variable, -np.inf) for p in panel.predictors]]
    if not gaps.any():
        return []
    worst = gaps.mean(axis=1).argmax()
    return [
        f"{inputs.year} lacks {gaps.sum():,} of {gaps.size:,} predictor values "
        f'({percent(100 * gaps.mean())}), most in region "{panel.regions[worst]}" '
        f"({percent(100 * gaps[worst].mean())})."
    ]
