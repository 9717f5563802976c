import numpy as np
import pytest
from scipy import linalg, optimize, stats

from stook.core.forecast import forecast
from stook.core.forecast.methods.spatial import hierarchy, region_groups, solver
from stook.core.forecast.methods.spatial.hierarchy import HierarchicalModel, Term
from stook.core.forecast.methods.spatial.solver import Design, Posterior

YEARS, REGIONS = 14, 12


def cut_into(yields, monkeypatch):
    monkeypatch.setattr(region_groups, "_DENSE_YIELDS", yields)
    monkeypatch.setattr(region_groups, "_GROUP_YIELDS", yields)


@pytest.fixture(params=[2000, 60], ids=["one group", "three groups"])
def small(request, grid, monkeypatch):
    """A model with gaps, whose last year is unknown."""
    cut_into(request.param, monkeypatch)
    rng, regions = np.random.default_rng(0), grid(REGIONS, islands=[5])
    scopes = ["shared", "car", "shared", "car", "cell", "cell"]
    terms = tuple(
        Term(
            str(k), sharing, rng.normal(size=(YEARS, REGIONS, 1 + k % 3)), 0.5, families=(sharing,)
        )
        for k, sharing in enumerate(scopes)
    )
    response = rng.normal(size=(YEARS, REGIONS)) + terms[0].features[..., 0]
    response[rng.random(response.shape) < 0.15] = response[-1] = np.nan
    groups = region_groups.region_groups(regions.neighbours(regions.ids), np.isfinite(response))
    return HierarchicalModel(terms, groups, response)


def dense_covariance(small, log_sds):
    """The model's definition, written out over all cells."""
    car = np.zeros((REGIONS, REGIONS))
    for group in small.groups:
        car[np.ix_(group.regions, group.regions)] = group.car
    links = {"shared": 1, "car": np.tile(car, (YEARS, YEARS)), "cell": np.eye(YEARS * REGIONS)}
    rows = [term.features.reshape(YEARS * REGIONS, -1) for term in small.terms]
    parts = zip(small.terms, rows, log_sds, strict=True)
    terms = sum(np.exp(2 * s) * links[term.sharing] * (f @ f.T) for term, f, s in parts)
    return terms + solver.LEAST_NOISE * links["cell"]


def dense_likelihood(small, log_sds):
    known = np.isfinite(y := small.response.ravel())
    normal = stats.multivariate_normal(cov=dense_covariance(small, log_sds)[np.ix_(known, known)])
    return normal.logpdf(y[known]) + known.sum() * np.log(2 * np.pi) / 2


def test_likelihood_and_slope_equal_the_dense_gaussians(small):
    log_sds = np.linspace(-1, 0.3, 6)
    posterior = Posterior(Design.of(small), log_sds)
    assert posterior.log_likelihood == pytest.approx(dense_likelihood(small, log_sds))
    slope = optimize.approx_fprime(log_sds, lambda s: dense_likelihood(small, s), 1e-6)
    assert posterior.slope_and_curvature()[0] == pytest.approx(slope, abs=1e-3)


def test_joint_draws_follow_the_dense_conditional(small):
    log_sds = np.linspace(0, -1.5, 6)
    posterior = Posterior(Design.of(small), log_sds)
    covariance, known = dense_covariance(small, log_sds), np.isfinite(small.response.ravel())
    cross = covariance[-REGIONS:, known]
    gain = linalg.solve(covariance[np.ix_(known, known)], cross.T).T
    assert posterior.mean(YEARS - 1) == pytest.approx(gain @ small.response.ravel()[known])
    errors = posterior.errors(YEARS - 1, 400_000, np.random.default_rng(0))
    expected = covariance[-REGIONS:, -REGIONS:] - gain @ cross.T
    scale = np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    assert np.cov(errors.T) / scale == pytest.approx(expected / scale, abs=0.012)


def test_the_fit_ends_at_the_mode(small, monkeypatch):
    monkeypatch.setattr(solver, "_TOLERANCE", 0.01)
    monkeypatch.setattr(solver, "_OUTLYING", np.inf)
    prior = stats.multivariate_normal(small.prior.mean, np.linalg.inv(small.prior.precision))

    def loss(log_sds):
        return -Posterior(Design.of(small), log_sds).log_likelihood - prior.logpdf(log_sds)

    assert loss(solver.fit(small).log_sds) < optimize.minimize(loss, small.prior.mean).fun + 0.05


def test_groups_cover_a_large_map_in_small_connected_pieces(grid):
    regions = grid(400)
    neighbours = regions.neighbours(regions.ids)
    groups = region_groups.region_groups(neighbours, np.ones((20, 400), bool))
    assert sorted(np.concatenate([group.regions for group in groups])) == list(range(400))
    assert max(len(group.regions) for group in groups) * 20 <= 420
    kept = sum(neighbours[np.ix_(group.regions, group.regions)].sum() for group in groups)
    assert kept > 0.8 * neighbours.sum()


def test_cutting_the_map_into_groups_hardly_changes_a_forecast(simulate, monkeypatch):
    panel, regions = simulate(regions=16)
    whole = forecast(panel, regions, 2014).draws
    cut_into(100, monkeypatch)
    cut = forecast(panel, regions, 2014).draws
    assert 0 < np.abs(cut.mean(axis=0) - whole.mean(axis=0)).max() < 0.4 * whole.std(axis=0).min()
    assert cut.mean(axis=1).std() == pytest.approx(whole.mean(axis=1).std(), rel=0.15)


def test_sds_from_a_sample_of_the_map_hardly_change_a_forecast(simulate, monkeypatch):
    panel, regions = simulate(regions=32)
    cut_into(100, monkeypatch)
    whole = forecast(panel, regions, 2014).draws
    monkeypatch.setattr(hierarchy, "_SAMPLED_YIELDS", 350)
    part = forecast(panel, regions, 2014).draws
    assert 0 < np.abs(part.mean(axis=0) - whole.mean(axis=0)).max() < 0.4 * whole.std(axis=0).min()
    assert part.std(axis=0) == pytest.approx(whole.std(axis=0), rel=0.15)
