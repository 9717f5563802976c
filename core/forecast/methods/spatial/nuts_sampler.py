"""Sampling the terms' sds with PyMC and nutpie, where the quick fit takes only their mode.

The weights are integrated out exactly, by the solver, and drawn again for each sampled sd.
Sampling them too would give NUTS thousands of dimensions and a funnel for every term.
"""

import contextlib
import threading
import warnings
from dataclasses import replace
from typing import Any

import arviz
import numpy as np
import nutpie
import pymc
import pytensor.tensor as pt
from pytensor.graph.op import Op

from stook.core.compute.work import Work
from stook.core.forecast.inputs import Convergence
from stook.core.model.arrays import Floats

from .solver import Posterior

CHAINS = 2
_TUNING = 60
"""Enough for the step size. The quick fit's curvature already gives the posterior's shape."""
_DRAWS_EACH = 20
"""Forecasts drawn from each sampled set of sds that is kept."""
_THINNING = 5
_USUAL_STEPS = 9
_COMPILING = threading.Lock()


class _Likelihood(Op):  # type: ignore[misc]
    """The log likelihood of the log sds, and its slope."""

    itypes, otypes = (pt.dvector,), (pt.dscalar, pt.dvector)

    def __init__(self, mode: Posterior) -> None:
        self.design, self.calls = mode.design, 0

    def perform(self, node: Any, inputs: list[Floats], outputs: list[list[Any]]) -> None:
        self.calls += 1
        try:
            with np.errstate(all="ignore"):
                posterior = Posterior(self.design, inputs[0])
                value, slope = posterior.log_likelihood, posterior.slope_and_curvature()[0]
        except np.linalg.LinAlgError:  # a wild step, which NUTS will reject
            value, slope = -np.inf, np.zeros_like(inputs[0])
        outputs[0][0], outputs[1][0] = np.array(value), slope

    def pullback(self, inputs: list[Any], outputs: list[Any], cotangents: list[Any]) -> list[Any]:
        return [cotangents[0] * outputs[1]]

    L_op = pullback  # its name before PyMC 6


def sample(
    mode: Posterior, year: int, size: int, rng: np.random.Generator, work: Work
) -> tuple[Floats, list[Floats], Convergence]:
    """`size` joint draws of the response in `year`, and the mean of each term's shared weights.

    The quick fit only sets the coordinates, and says which yields are outliers.
    """
    kept = -(-size // _DRAWS_EACH)
    log_sds, divergences = sample_log_sds(mode, -(-kept * _THINNING // CHAINS), rng, work)
    draws, weights = [], []
    for chosen in work.track("Drawing forecasts", np.concatenate(log_sds)[::_THINNING][:kept]):
        posterior = Posterior(mode.design, chosen)
        draws.append(posterior.mean(year) + posterior.errors(year, _DRAWS_EACH, rng))
        weights.append(posterior.shared_weights())
    by_term = np.moveaxis(log_sds, -1, 0)
    r_hat = max(float(arviz.rhat(chains)) for chains in by_term)
    ess = min(float(arviz.ess(chains)) for chains in by_term)
    means = [np.mean(own, axis=0) for own in zip(*weights, strict=True)]
    return np.concatenate(draws)[:size], means, Convergence(r_hat, ess, divergences)


def sample_log_sds(
    mode: Posterior, draws: int, rng: np.random.Generator, work: Work
) -> tuple[Floats, int]:
    """NUTS samples of the log sds, as (chains, draws, terms), and the number of divergences."""
    mode = Posterior(replace(mode.design, model=mode.design.model.sampled()), mode.log_sds)
    likelihood = _Likelihood(mode)
    prior = mode.design.model.prior
    root = np.linalg.cholesky(np.linalg.inv(mode.slope_and_curvature()[1] + prior.precision))
    with _COMPILING, warnings.catch_warnings(), pymc.Model() as model:
        warnings.filterwarnings("ignore", "Numba will use object mode|PyTensor could not link")
        moves = pt.dot(root, pymc.Flat("whitened", shape=len(root)))
        log_sds = pymc.Deterministic("log_sds", mode.log_sds + _straightened(moves, mode))
        pymc.Potential(
            "prior", pymc.logp(pymc.MvNormal.dist(prior.mean, tau=prior.precision), log_sds)
        )
        pymc.Potential("yields", likelihood(log_sds)[0])
        compiled = nutpie.compile_pymc_model(model)

    sampler = nutpie.sample(
        compiled,
        draws=draws,
        tune=_TUNING,
        chains=CHAINS,
        target_accept=0.8,
        seed=int(rng.integers(2**32)),
        progress_bar=False,
        blocking=False,
    )
    expected = CHAINS * (_TUNING + draws) * _USUAL_STEPS
    trace = None
    try:
        while trace is None:
            work.progress("Sampling with NUTS", min(likelihood.calls / expected, 0.99))
            with contextlib.suppress(TimeoutError):
                trace = sampler.wait(timeout=1)
    finally:
        if trace is None:
            sampler.cancel()
    return trace.posterior["log_sds"].to_numpy(), int(trace.sample_stats["diverging"].sum())


def _straightened(moves: Any, mode: Posterior) -> Any:
    """Moves of the log sds, bent so that trading one noise term for another keeps their total.

    The yields tell that total far better than its parts, which leaves a curved ridge that NUTS
    would creep along. The bend is a shear, so the density needs no Jacobian.
    """
    terms = mode.design.model.terms
    is_noise = np.array([term.sharing == "cell" for term in terms])
    sizes = np.array([np.median((t.features**2).sum(axis=-1)) for t in terms])
    shares = is_noise * sizes * np.exp(2 * mode.log_sds)
    shares /= shares.sum()
    return moves - is_noise * (
        pt.log(pt.dot(shares, pt.exp(2 * moves))) / 2 - pt.dot(shares, moves)
    )
