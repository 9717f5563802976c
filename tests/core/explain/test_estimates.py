import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests

from stook.core.explain.statistics.attributes import Attribute, associations
from stook.core.explain.statistics.curves import curves
from stook.core.explain.statistics.estimates import Sample, allowing_for_search, means, slopes
from stook.core.explain.statistics.traits import trait_tests


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_mean_of_independent_cases_has_students_interval(rng):
    values = rng.normal(1, 2, (9, 1))
    values[3] = np.nan
    found, expected = (
        means(values, Sample.independent(9)),
        stats.ttest_1samp(np.delete(values, 3), 0),
    )
    assert (found.low[0], found.high[0]) == pytest.approx(expected.confidence_interval())
    assert (found.p[0], found.cases[0]) == (pytest.approx(expected.pvalue), 8)


def test_copies_of_a_case_narrow_no_interval(rng):
    x, values = rng.normal(size=8), rng.normal(size=(8, 2))
    copied = Sample(np.repeat(np.arange(8), 50), np.ones(400))
    once, often = (
        slopes(x, values, Sample.independent(8)),
        slopes(x.repeat(50), values.repeat(50, 0), copied),
    )
    assert often.low == pytest.approx(once.low)
    assert often.high == pytest.approx(once.high)


def test_a_weighted_slope_and_its_error_are_those_of_statsmodels(rng):
    x, weights = 2000 + rng.normal(size=3000), rng.uniform(1, 5, 3000)
    y = x / 2 + rng.normal(size=3000) * weights
    expected = sm.WLS(y, sm.add_constant(x), weights).fit(cov_type="HC3")
    found = slopes(x, y[:, None], Sample(np.arange(3000), weights))
    assert found.value[0] == pytest.approx(expected.params[1])
    assert found.high - found.value == pytest.approx(1.96 * expected.bse[1], rel=0.005)


def test_two_groups_give_no_interval_and_a_constant_no_slope():
    x, values = np.arange(6.0), np.column_stack([np.arange(6.0) ** 2, np.full(6, 0.1)])
    found = slopes(x, values, Sample(np.arange(6) // 3, np.ones(6)))
    assert found.value.tolist() == [pytest.approx(5), 0]
    assert np.isnan([found.low, found.p]).all()
    assert slopes(x, values, Sample.independent(6)).p[1] > 0.99
    assert np.isnan(slopes(np.full(6, 0.1), values, Sample.independent(6)).value).all()


def test_the_search_is_allowed_for_as_holm_does(rng):
    p = rng.uniform(0, 0.2, 12)
    assert allowing_for_search(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_a_levels_effect_is_its_mean_less_that_of_the_rest(rng):
    soil, y = np.arange(30) % 3, rng.normal(size=30)
    y[soil == 1] += 3
    named = Attribute("soil", soil.astype(float), ("clay", "loam", "sand"))
    best = associations(y, [named], Sample.independent(30)).iloc[0]
    assert best["level"] == "loam"
    assert best["effect"] == pytest.approx(y[soil == 1].mean() - y[soil != 1].mean())
    assert best["r2"] == pytest.approx(np.corrcoef(soil == 1, y)[0, 1] ** 2)
    assert best["p"] < 0.001


@pytest.mark.parametrize("cases", [30, 5000])
def test_a_smooth_curve_follows_a_line_exactly_and_a_hump_nearly(rng, cases):
    x = rng.uniform(10, 30, cases)
    values = np.column_stack(
        [3 - x / 10, np.sin((x - 10) / 20 * np.pi), np.where(x < 20, x, np.nan)]
    )
    lines = curves(
        Attribute("t", x), values, ["line", "hump", "cut"], Sample.independent(cases)
    ).lines
    at = lines.index.to_numpy()
    assert lines["line"].to_numpy() == pytest.approx(3 - at / 10)
    assert lines["hump"].to_numpy() == pytest.approx(np.sin((at - 10) / 20 * np.pi), abs=0.12)
    assert lines["cut"][at > 20.5].isna().all()


def test_a_traits_share_and_test_are_an_analysis_of_variance_on_a_line(rng):
    family, layers = np.arange(24) % 3, rng.integers(1, 9, 24)
    y = rng.normal(size=24) + 0.5 * family
    traits = pd.DataFrame({"family": np.array([*"abc"])[family], "layers": layers})
    traits = traits.assign(name=[f"m{i}" for i in range(24)], same="x")
    found = trait_tests(abs(y[:, None] - y), traits, np.arange(24)).set_index("trait")
    by_family = sm.OLS(y, np.eye(3)[family], hasconst=True).fit()
    assert sorted(found.index) == ["family", "layers"]
    assert found.loc["family", "r2"] == pytest.approx(by_family.rsquared)
    assert found.loc["family", "p"] == pytest.approx(by_family.f_pvalue, abs=0.02)
    assert found.loc["layers", "r2"] == pytest.approx(np.corrcoef(layers, y)[0, 1] ** 2)


def test_a_version_is_tested_within_each_model(rng):
    y = 5 * rng.normal(size=12).repeat(2) + np.tile([0, 1], 12)
    traits = pd.DataFrame({"version": ["old", "new"] * 12})
    paired, unpaired = (
        trait_tests(abs(y[:, None] - y), traits, lineages)["p"][0]
        for lineages in (np.arange(24) // 2, np.arange(24))
    )
    assert paired < 0.01 < 0.3 < unpaired
