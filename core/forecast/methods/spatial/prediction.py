"""`spatial`: one hierarchical model of all regions, with CAR priors between neighbours."""

from dataclasses import dataclass

import numpy as np

from stook.core.compute.work import Work
from stook.core.forecast import anomalies
from stook.core.forecast.inputs import ForecastInputs, Prediction
from stook.core.forecast.methods.draws import mirrored_normals
from stook.core.forecast.options import Options
from stook.core.model.arrays import Floats, Mask

from . import solver, terms
from .hierarchy import HierarchicalModel
from .region_groups import alike_regions, region_groups
from .season import Season

_FREEDOM = 8
"""Of the errors' Student t. The sds are estimates, and some years are more erratic than others."""
_NO_MAP = "No regions are known to touch, so those with the most similar past count as neighbours."


def predict(
    inputs: ForecastInputs, options: Options, rng: np.random.Generator, work: Work
) -> Prediction:
    """Joint draws from the quick fit or, with `options.nuts`, from the sampled posterior."""
    problem, now, size = problem_of(inputs), inputs.now, options.size
    posterior = solver.fit(problem.model, work)
    if options.nuts:
        from . import nuts_sampler  # PyMC takes seconds to load

        draws, weights, convergence = nuts_sampler.sample(posterior, now, size, rng, work)
    else:
        draws = posterior.mean(now) + posterior.errors(now, size, rng)
        weights, convergence = posterior.shared_weights(), None
    expected = draws.mean(axis=0)
    freedom = min(len(inputs.panel.surveyed_years), _FREEDOM)
    widths = np.resize(np.sqrt(freedom / rng.chisquare(freedom, (size + 1) // 2)), size)
    draws = expected + widths[:, None] * (draws - expected)
    if len(problem.fill_errors):
        shifts = np.array([problem.added(weights, e).sum(axis=1) for e in problem.fill_errors])
        draws += mirrored_normals(size, len(shifts), rng) @ shifts / np.sqrt(len(shifts))
    mapless = len(inputs.neighbours) > 1 and not inputs.neighbours.any()
    notes = (_NO_MAP,) if mapless else ()
    effects = problem.effects(weights, expected)
    return Prediction(problem.to_yield(draws), effects, convergence, notes)


@dataclass(frozen=True)
class Problem:
    """The model of one forecast, and the way back from its response to yields and predictors."""

    model: HierarchicalModel
    centre: float
    scale: float
    predictors: tuple[str, ...]
    anomalies: Floats
    """(regions, predictors), of the forecast year."""
    fill_errors: Floats
    """(years, regions, predictors): how wrongly its gaps would have been filled in past years."""

    def to_yield(self, response: Floats) -> Floats:
        return np.maximum(self.centre + self.scale * response, 0) ** 2

    def added(self, weights: list[Floats], anomalies: Floats) -> Floats:
        """(regions, predictors): what each anomaly adds to the response, at each term's weights."""
        total = np.zeros_like(anomalies)
        for term, own in zip(self.model.terms, weights, strict=True):
            if isinstance(term, terms.PredictorTerm):
                total += term.added(own, anomalies)
        return total

    def effects(self, weights: list[Floats], expected: Floats) -> dict[str, Floats]:
        """The kg/ha that each predictor adds. Together, the departure from a usual season."""
        parts = self.added(weights, self.anomalies)
        ends = np.array([expected, expected - parts.sum(axis=1)])
        # a² − b² = (a − b)(a + b)
        slopes = self.scale * np.sqrt(self.to_yield(ends)).sum(axis=0)
        return dict(zip(self.predictors, parts.T * slopes, strict=True))


def problem_of(inputs: ForecastInputs) -> Problem:
    """The model of the square root of yield: scatter grows with yield, but less than in step."""
    panel, now = inputs.panel, inputs.now
    known = np.isfinite(panel.yields)
    panel = panel.with_predictors(inputs.held & anomalies.varying(panel.values, known))
    departures, normals = anomalies.departures(panel, now)

    roots = np.sqrt(panel.yields)
    centre = float(np.nanmean(roots))
    scale = max(float(np.nanstd(roots - anomalies.usual(roots))), 1e-3 * centre, 1e-3)
    response = (roots - centre) / scale
    neighbours = inputs.neighbours
    if not neighbours.any():
        neighbours = alike_regions(np.delete(departures, now, axis=0), response)

    filled, fill_errors = _filled(departures, neighbours, known, now)
    stated = terms.history_terms(panel.years, inputs.areas, response)
    if panel.predictors:
        season = Season.of(panel.predictors, filled, normals, response)
        filled = season.anomalies
        stated += terms.predictor_terms(season, response, now)
        stated += terms.gap_terms(np.isnan(departures).mean(axis=-1) * known)
    model = HierarchicalModel(tuple(stated), region_groups(neighbours, known), response)
    names = tuple(predictor.name for predictor in panel.predictors)
    return Problem(model, centre, scale, names, filled[now], fill_errors)


def _filled(departures: Floats, neighbours: Mask, known: Mask, now: int) -> tuple[Floats, Floats]:
    """The anomalies without gaps, and the errors of filling year `now`'s gaps in past years."""
    gaps, no_errors = np.isnan(departures), departures[:0]
    if not gaps.any():
        return departures, no_errors
    fill = anomalies.GapFiller(np.delete(departures, now, axis=0), neighbours)
    filled = fill(departures)
    if not gaps[now].any():
        return filled, no_errors
    past = filled[known.any(axis=1)]
    return filled, past - fill(np.where(gaps[now], np.nan, past))
