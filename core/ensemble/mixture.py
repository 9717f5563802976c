"""The weighted mixture of models: its prediction, and where its uncertainty comes from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.energy.cells import has_many_cases
from stook.core.energy.observed import PAPER, ErrorModel
from stook.core.energy.places.means import group_means
from stook.core.energy.summary import Summary, case_summary
from stook.core.fit.matched import is_observed, matched
from stook.core.fit.scoring import When
from stook.core.fit.seasons import AT_END, is_in, parts_of, whole_seasons
from stook.core.model.arrays import Floats, Ints
from stook.core.model.block import END, Clock, time_labels
from stook.core.model.errors import StookError
from stook.core.storage.study import Study

from .calibration import Calibration, Simulated
from .methods import BASELINE, CALIBRATED
from .trial import sampled

LEVELS = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95}


@dataclass(frozen=True)
class Mixture:
    """Models with weights. Where one has no value, the others share its weight."""

    models: tuple[str, ...]
    weights: tuple[float, ...]
    method: str = BASELINE
    """What gave the weights."""
    calibration: Calibration | None = None
    """Of these models, which then have their equal weights."""
    parts: tuple[int, ...] = ()
    """The parts of the season that the calibration was fitted on, and so applies to."""

    def by_cell(self, summary: Summary) -> Floats:
        """(cells, models) weights, without the observations' column; NaN where none has a value."""
        weights = pd.Series(self.weights, self.models).reindex(summary.names[:-1], fill_value=0)
        present = (summary.count[:, :-1] > 0) * weights.to_numpy()
        total = present.sum(axis=1, keepdims=True)
        return np.asarray(present / np.where(total > 0, total, np.nan))


def dispersion(summary: Summary, mixture: Mixture) -> pd.DataFrame:
    """By cell, the two parts of the mixture's mean distance between two draws, as in DISCO:
    `within` is Σ w_i E_ii and `between` is ½ Σ w_i w_j D²_ij."""
    weights, squared = mixture.by_cell(summary), np.nan_to_num(summary.squared[:, :-1, :-1])
    within = (weights * np.nan_to_num(summary.within[:, :-1])).sum(axis=1)
    between = (np.matmul(squared, weights[:, :, None])[:, :, 0] * weights).sum(axis=1) / 2
    return pd.DataFrame({"within": within, "between": between})


def predict(summary: Summary, mixture: Mixture) -> pd.DataFrame:
    """case, time, mean, the quantiles `LEVELS`, observed, models, within, between and method, by
    cell. Of each case, the summary must have all the days or none."""
    weights = mixture.by_cell(summary)
    table = pd.DataFrame(
        {
            "case": summary.case,
            "time": summary.time,
            "mean": (weights * np.nan_to_num(summary.mean[:, :-1])).sum(axis=1),
            **_quantiles(summary.sketch[:, :-1], summary.count[:, :-1], weights),
            "observed": summary.mean[:, -1],
            "models": (weights > 0).sum(axis=1),
        }
    )
    table = table.join(dispersion(summary, mixture)).assign(method=mixture.method)
    present = table["models"].to_numpy() > 0
    if mixture.calibration:
        cells = present & np.isin(parts_of(summary), mixture.parts)
        means = summary.mean[:, [summary.names.index(model) for model in mixture.models]]
        gap = (table["within"] + table["between"]).to_numpy()
        simulated = Simulated(means, gap, summary.time != END).select(cells)
        corrected = mixture.calibration.predict(simulated)
        quantiles = corrected.quantiles(np.array(list(LEVELS.values())))
        table.loc[cells, list(LEVELS)] = quantiles.astype(np.float32)
        table.loc[cells, "mean"], table.loc[cells, "method"] = corrected.mean, CALIBRATED
    return table[present]


def _quantiles(sketch: Floats, count: Ints, weights: Floats) -> dict[str, Floats]:
    """Invert the mixture's distribution function, taking the middle where it is flat."""
    cells, models, depth = sketch.shape
    each = np.nan_to_num(weights) / np.clip(count, 1, depth)
    mass = np.where(np.isnan(sketch), 0, each[:, :, None]).reshape(cells, models * depth)
    values = sketch.reshape(mass.shape)
    order = np.argsort(np.fmin(values, np.inf), axis=1)
    below, rows = np.take_along_axis(mass, order, axis=1).cumsum(axis=1), np.arange(cells)

    def reaching(level: float) -> Floats:
        return np.asarray(values[rows, order[rows, np.argmax(below >= level, axis=1)]])

    return {name: (reaching(p - 1e-9) + reaching(p + 1e-9)) / 2 for name, p in LEVELS.items()}


def predictions(
    study: Study, variable: str, mixture: Mixture, errors: ErrorModel = PAPER, *, work: Work = LOCAL
) -> Iterator[pd.DataFrame]:
    """`predict` for every case, `dated`, in pieces."""
    clock = study.variable(variable).clock
    for summary in whole_seasons(study, variable, errors, work=work):
        yield dated(_labelled(predict(summary, mixture), study), clock)


def _labelled(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    return table.assign(case=study.design.labels(table["case"].to_numpy()))


def dated(table: pd.DataFrame, clock: Clock | None) -> pd.DataFrame:
    """A prediction as it is written out, with a date in place of the time."""
    dates = time_labels(table["time"].to_numpy(), clock)
    return table.assign(time=dates).rename(columns={"time": "date"})


@dataclass(frozen=True)
class ByCase:
    """What a mixture predicts in each case or, of very many, in those that are `sampled`."""

    ends: pd.DataFrame
    """`predict` at the end of the season."""
    spreads: pd.DataFrame
    """Each case's mean `dispersion` in a part of the season, and its weight if it has one."""
    is_sample: bool


@cached(title="Predicting every case")
def by_case(
    study: Study,
    variable: str,
    mixture: Mixture,
    errors: ErrorModel,
    when: When,
    *,
    work: Work = LOCAL,
) -> ByCase:
    """The prediction at the end of the season, and the sources of its spread in `when`."""
    ends, spreads, cases = [], [], sampled(study, variable)
    study = cases.study
    for summary in whole_seasons(study, variable, errors, work=work):
        ends.append(predict(summary.select(summary.time == END), mixture))
        spread = dispersion(summary, mixture)
        spread[~is_in(parts_of(summary), when)] = np.nan
        spread = spread.groupby(summary.case).mean()
        spread.insert(0, "case", spread.index)
        spreads.append(spread.dropna())
    end, spread = (pd.concat(tables, ignore_index=True) for tables in (ends, spreads))
    if study.variable(variable).clock and is_observed(study, variable):
        found = matched(study, variable, errors, work=work).during("end")  # which may have a date
        end["observed"] = end["case"].map(pd.Series(found.observed, found.case))
    if study.design.weights is not None:
        spread["weight"] = study.design.weights[spread["case"].to_numpy()]
    return ByCase(_labelled(end, study), _labelled(spread, study), bool(cases.drawn_from))


@cached(title="Predicting at every place")
def by_place(
    study: Study, variable: str, mixture: Mixture, errors: ErrorModel, *, work: Work = LOCAL
) -> pd.DataFrame:
    """latitude, longitude, predicted and method, for each of the design's places.

    The centre of a prediction is linear in the models, so it follows from their means there.
    """
    if (places := study.design.places) is None:
        raise StookError("These cases have no latitude and longitude.")
    work = replace(work, cache=None) if has_many_cases(study, variable) else work
    found = group_means(study, variable, "end", places.names, study.models, errors, work=work)
    means = found.mean[:, [found.names.index(model) for model in mixture.models]]
    weights = ~np.isnan(means) * np.array(mixture.weights)
    known, centre = weights.any(axis=1), np.full(len(means), np.nan)
    calibration = mixture.calibration if AT_END in mixture.parts else None
    if calibration:
        none = np.zeros(known.sum())
        corrected = calibration.predict(Simulated(means[known], none, none > 0))
        centre[known] = np.maximum(corrected.centre, corrected.floor)
    else:
        centre[known] = np.average(np.nan_to_num(means[known]), 1, weights[known])
    where = {"latitude": places.latitude, "longitude": places.longitude}
    method = CALIBRATED if calibration else mixture.method
    return pd.DataFrame(where | {"predicted": centre, "method": method})


@cached(title="Predicting the season")
def through_season(
    study: Study,
    variable: str,
    case: str,
    mixture: Mixture,
    errors: ErrorModel,
    *,
    work: Work = LOCAL,
) -> pd.DataFrame:
    """`predict` for the days of one case."""
    summary = case_summary(study, variable, study.design.case_named(case), errors, work=work)
    return _labelled(predict(summary.select(summary.time != END), mixture), study)
