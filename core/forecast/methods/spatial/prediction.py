"""`spatial`: one hierarchical model of all regions, with CAR priors between neighbours."""

from dataclasses import dataclass

import numpy as np

from stook.core.compute.work import Work
from stook.core.forecast import anomalies
from stook.core.forecast.inputs import ForecastInputs, Prediction
from stook.core.forecast.methods.draws import mirrored_normals
from stook.core.forecast.options import Options
from stook.core.model.arrays import Floats

from . import solver, terms
from .hierarchy import HierarchicalModel, Term, region_groups


def predict(
    inputs: ForecastInputs, options: Options, rng: np.random.Generator, work: Work
) -> Prediction:
    """Joint draws from the quick fit or, with `options.nuts`, from the sampled posterior."""
    problem = problem_of(inputs)
    posterior = solver.fit(problem.model, work)
    expected = posterior.mean(inputs.now)
    convergence = None
    if options.nuts:
        from . import nuts_sampler  # PyMC takes seconds to load

        draws, convergence = nuts_sampler.sample(posterior, inputs.now, options.size, rng, work)
    else:
        # The sds are estimates, from as many independent cases as there are years.
        freedom = len(inputs.panel.surveyed_years)
        widths = np.sqrt(freedom / rng.chisquare(freedom, (options.size + 1) // 2))
        errors = posterior.errors(inputs.now, options.size, rng)
        draws = expected + np.resize(widths, options.size)[:, None] * errors
    if problem.refilled:
        shifts = np.array([posterior.mean(year) - expected for year in problem.refilled])
        draws += mirrored_normals(options.size, len(shifts), rng) @ shifts / np.sqrt(len(shifts))
    effects: dict[str, Floats] = {
        variable: problem.to_yield(expected) - problem.to_yield(posterior.mean(year))
        for variable, year in problem.without.items()
    }
    return Prediction(problem.to_yield(draws), effects, convergence)


@dataclass(frozen=True)
class Problem:
    """A model whose real years are followed by what-if versions of the forecast year."""

    model: HierarchicalModel
    centre: float
    scale: float
    without: dict[str, int]
    """For each variable, the version in which it is as usual."""
    refilled: range
    """Versions whose gaps are filled as wrongly as they would have been in each past year."""

    def to_yield(self, response: Floats) -> Floats:
        return np.maximum(self.centre + self.scale * response, 0) ** 2


def problem_of(inputs: ForecastInputs) -> Problem:
    """The model of the square root of yield: scatter grows with yield, but less than in step."""
    panel, now = inputs.panel, inputs.now
    known = np.isfinite(panel.yields)
    panel = panel.with_predictors(inputs.held & anomalies.varying(panel.values, known))
    departures, usual = anomalies.departures(panel, now)
    fill = anomalies.GapFiller(np.delete(departures, now, axis=0), inputs.neighbours)
    filled, gaps = fill(departures), np.isnan(departures)

    variables = np.array([p.variable for p in panel.predictors])
    versions = [filled[now] * (variables != variable) for variable in panel.variables]
    if gaps[now].any():
        past = filled[known.any(axis=1)]
        versions.extend(filled[now] + past - fill(np.where(gaps[now], np.nan, past)))
    real = len(panel.years)
    rows = np.r_[:real, [now] * len(versions)].astype(int)

    roots = np.sqrt(panel.yields)
    centre = float(np.nanmean(roots))
    scale = max(float(np.nanstd(roots - anomalies.usual(roots))), 1e-3 * centre, 1e-3)
    response = (roots[rows] - centre) / scale
    known = known[rows]
    stated = terms.history_terms(panel.years[rows], inputs.areas[rows], response)
    if panel.predictors:
        seasons = np.concatenate([filled, versions])
        stated += terms.predictor_terms(panel.predictors, seasons, usual, inputs.neighbours, known)
        if gaps[known[:real]].any():
            share = gaps.mean(axis=-1, keepdims=True)
            share[now] = 0  # `refilled` accounts for these
            stated.append(Term("filled gaps", "cell", np.sqrt(share[rows]), 0.2))
    groups = region_groups(inputs.neighbours, int(known.any(axis=1).sum()))
    model = HierarchicalModel(tuple(stated), groups, response)
    without = {variable: real + i for i, variable in enumerate(panel.variables)}
    return Problem(model, centre, scale, without, range(real + len(without), len(rows)))
