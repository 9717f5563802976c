"""The solver against the same terms as an ordinary PyMC model, with every weight a variable.

Given the sds that model is Gaussian, so its gradient tells its whole posterior without sampling.
"""

import numpy as np
import pytest

from stook.core.forecast.inputs import inputs_for
from stook.core.forecast.methods.spatial import solver
from stook.core.forecast.methods.spatial.prediction import problem_of
from stook.core.forecast.methods.spatial.region_groups import CAR_DEPENDENCE

pymc = pytest.importorskip("pymc")
pytensor = pytest.importorskip("pytensor")


def ordinary_model(stated, neighbours):
    """A function of the log sds and all weights, and the number of weights.

    It gives the log density, its gradient, and the last year's means and noise variances.
    """
    pt, known = pytensor.tensor, np.isfinite(stated.response)
    # Stook scales the CAR prior to a mean variance of 1.
    precision = np.diag(neighbours.sum(axis=1)) - CAR_DEPENDENCE * neighbours
    tau = np.linalg.inv(precision).diagonal().mean()
    log_sds, flat = pt.dvector(), pt.dvector()
    mean, variance, density, count = 0, solver.LEAST_NOISE, 0, 0
    for k, term in enumerate(stated.terms):
        sd, features, width = pt.exp(log_sds[k]), np.array(term.features), term.features.shape[-1]
        if term.sharing == "cell":
            variance += sd**2 * (features**2).sum(axis=-1)
            continue
        if term.sharing == "shared":
            prior, shape = pymc.Normal.dist(0, sd), (width, 1)
        else:
            zeros, shape = np.zeros(len(neighbours)), (width, len(neighbours))
            prior = pymc.CAR.dist(zeros, neighbours.astype(int), CAR_DEPENDENCE, tau / sd**2)
        weights = flat[count : (count := count + shape[0] * shape[1])].reshape(shape)
        density += pymc.logp(prior, weights).sum()
        mean += (features * weights.T).sum(axis=-1)
    yields = pymc.Normal.dist(mean[known], pt.sqrt(variance[known]))
    density += pymc.logp(yields, stated.response[known]).sum()
    outputs = [density, pytensor.grad(density, flat), mean[-1], variance[-1]]
    return pytensor.function([log_sds, flat], outputs, mode="FAST_COMPILE"), count


def posterior_of(function, count, log_sds):
    """The log likelihood up to a constant, and the mean and covariance of the last year."""
    height, slope, _, noise = function(log_sds, np.zeros(count))
    at_units = [function(log_sds, unit) for unit in np.eye(count)]
    precision = slope - np.array([outputs[1] for outputs in at_units])
    rows = np.array([outputs[2] for outputs in at_units]).T
    weights = np.linalg.solve(precision, slope)
    likelihood = height + (slope @ weights - np.linalg.slogdet(precision)[1]) / 2
    return likelihood, rows @ weights, rows @ np.linalg.solve(precision, rows.T) + np.diag(noise)


def test_the_solver_equals_an_ordinary_model_with_a_car_prior(simulate):
    panel, regions = simulate(regions=6, years=7)
    panel, neighbours = panel.with_variables(["rain"]), regions.neighbours(panel.regions)
    panel.yields[2, 1] = panel.yields[4, 3] = panel.values[1, 2, 0] = np.nan
    inputs = inputs_for(panel, neighbours, 1997, None, forward=True)
    stated, rng = problem_of(inputs).model, np.random.default_rng(0)
    function, count = ordinary_model(stated, neighbours)
    constants = []
    for log_sds in stated.prior.mean + rng.normal(size=(2, len(stated.terms))):
        likelihood, mean, covariance = posterior_of(function, count, log_sds)
        ours = solver.Posterior(solver.Design.of(stated), log_sds)
        constants.append(ours.log_likelihood - likelihood)
        assert ours.mean(inputs.now) == pytest.approx(mean, abs=1e-6)
        errors = ours.errors(inputs.now, 400_000, rng)
        assert np.cov(errors.T) == pytest.approx(covariance, abs=0.012 * covariance.max())
    assert constants[0] == pytest.approx(constants[1], abs=1e-6)
