import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

from stook.core.explain.statistics.sources import source_shares


def runs(members=3, **levels):
    levels = {"model": 4, **levels, "member": members}
    table = pd.DataFrame(itertools.product(*map(range, levels.values())), columns=list(levels))
    random = np.random.default_rng(0)
    table["y"] = random.normal(size=len(table))
    for a, b in itertools.combinations(list(levels)[:-1], 2):
        table["y"] += random.normal(size=(levels[a], levels[b]))[table[a], table[b]]
    return table


def shares(table, factors, by=None, weight=None):
    cells = table.groupby([*factors, "model"])["y"]
    means, variances = cells.mean().unstack(), cells.var(ddof=0).unstack()
    levels = {name: means.index.get_level_values(name).to_numpy() for name in factors}
    weights = weight and weight(levels)
    return source_shares(means.to_numpy(), levels, variances.to_numpy(), weights, levels.get(by))


def explained(table, names):
    formula = "y ~ " + " + ".join(["1", *(f"C({name})" for name in names)])
    return smf.ols(formula, table).fit().rsquared


def test_a_balanced_design_gives_the_analysis_of_variance():
    table = runs(site=3, year=5)
    squares = anova_lm(smf.ols("y ~ C(model) * C(site) * C(year)", table).fit())["sum_sq"]
    found = shares(table, ["site", "year"]).iloc[0]
    assert list(found.index) == [
        *("model", "site", "year", "model × site", "model × year", "site × year"),
        *("higher interactions", "members"),
    ]
    np.testing.assert_allclose(found, squares / squares.sum(), atol=1e-10)


def test_an_unbalanced_design_gives_each_factor_its_mean_gain_over_all_orders():
    table = runs(1, site=4, year=5).sample(frac=0.6, random_state=1)
    names = ["model", "site", "year"]
    expected = dict.fromkeys(names, 0.0)
    for order in itertools.permutations(names):
        for i, name in enumerate(order):
            expected[name] += (explained(table, order[: i + 1]) - explained(table, order[:i])) / 6
    found = shares(table, ["site", "year"]).iloc[0]
    assert found[names].to_dict() == pytest.approx(expected, abs=1e-7)
    assert found.sum() == pytest.approx(1)
    assert (found >= 0).all()
    pd.testing.assert_series_equal(shares(table, ["year", "site"]).iloc[0], found)


def test_a_nested_factor_gets_only_what_its_parent_leaves():
    table = runs(1, site=6).assign(country=lambda t: t["site"] // 3)
    found = shares(table, ["site", "country"]).iloc[0]
    assert found["country"] == pytest.approx(explained(table, ["country"]))
    assert found["site"] == pytest.approx(explained(table, ["site"]) - found["country"])
    assert "country × site" not in found


def test_sets_are_split_as_if_each_were_a_study():
    table = runs(site=3, scenario=2, year=4).query("model + site + year != 3")
    by_year = shares(table, ["site", "scenario", "year"], by="year")
    for year, rows in table.groupby("year"):
        alone = shares(rows, ["site", "scenario"]).iloc[0]
        pd.testing.assert_series_equal(by_year.loc[year], alone, check_names=False, atol=1e-7)


def test_a_weight_of_two_is_the_case_twice():
    table = runs(site=3, year=4)
    twice = pd.concat([table, table.query("site == 0").assign(site=3)])
    weighted = shares(table, ["site", "year"], weight=lambda levels: 1.0 + (levels["site"] == 0))
    pd.testing.assert_frame_equal(weighted, shares(twice, ["site", "year"]))


def test_nothing_is_shared_out_where_nothing_varies():
    assert source_shares(np.full((3, 2), 0.1), {"site": np.arange(3)}).isna().all(axis=None)


def test_a_nested_factor_interacts_only_beyond_its_parent():
    table = runs(1, site=6, year=3).assign(country=lambda t: t["site"] // 3)
    found = shares(table, ["site", "country", "year"]).iloc[0]
    plain, coarse = (
        shares(table, ["site", "year"]).iloc[0],
        shares(table, ["country", "year"]).iloc[0],
    )
    assert found["model × country"] == pytest.approx(coarse["model × country"])
    assert found[["model × country", "model × site"]].sum() == pytest.approx(plain["model × site"])
    assert found["higher interactions"] == pytest.approx(plain["higher interactions"])


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_scenarios_with_years_of_their_own_do_not_count_an_interaction_twice():
    table = runs(1, scenario=3, year=6).query("(scenario == 0) == (year < 3)")
    pairs = smf.ols("y ~ (C(model) + C(scenario) + C(year)) ** 2", table).fit().rsquared
    found = shares(table, ["scenario", "year"]).iloc[0]
    assert found["higher interactions"] == pytest.approx(1 - pairs, abs=1e-4)
