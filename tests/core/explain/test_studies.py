"""Each explanation of a study, against what was built into it or a plain calculation."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import energy_distance

from stook.core.energy.comparison import compare
from stook.core.energy.distances import ComparisonSpec
from stook.core.energy.observed import PAPER
from stook.core.explain import groups
from stook.core.explain.change import baselines, change
from stook.core.explain.drivers import drivers
from stook.core.explain.errors import across_variables
from stook.core.explain.response import response
from stook.core.explain.variation import variation
from stook.core.explain.versions import versions
from stook.core.model.errors import StookError
from stook.core.model.studies.operations import Operations


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def spec_of(study, when="end", variable="yield"):
    return ComparisonSpec((variable,), when, study.models)


def crossed(**levels):
    return pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)


def test_the_main_split_is_a_block_and_not_the_outlier_at_the_top(designed, rng):
    heat = np.linspace(0, 1, 14)
    values = 8 + rng.normal(0, 0.05, (14, 12))
    values[:, :5] -= 3 * heat[:, None]
    values[:, 11] += 2
    cases = {"rain": rng.normal(size=14), "heat": heat}
    study = designed({"yield": values}, "ABCDEFGHIJKL", cases)
    split = next(iter(groups.branches(compare(study, spec_of(study)).pooled())))
    found = groups.separation(study, spec_of(study), split)
    assert split.first == tuple("ABCDE")
    assert found.cases["case"].iloc[0] == "c13"
    assert found.conditions["condition"].tolist() == ["heat", "rain"]
    assert found.conditions["effect"].iloc[0] == pytest.approx(-3, abs=0.1)


@pytest.mark.parametrize("members", [1, 7])
def test_the_gap_is_half_the_squared_distance_between_the_groups(designed, rng, members):
    values = rng.normal(size=(4, 6, 5 * members)) * np.arange(1, 7)[:, None]
    values[3, :, 0:members] = np.nan
    study = designed({"lai": values}, "ABCDE", {"x": range(4)})
    spec, split = spec_of(study, "season", "lai"), groups.Split(("A", "B"), ("C", "D"))
    sides = values[:3, :, : 2 * members], values[:3, :, 2 * members : 4 * members]
    expected = np.vectorize(energy_distance, signature="(n),(n)->()")(*sides) ** 2 / 2
    cases = groups.separation(study, spec, split).cases.sort_values("case")
    assert cases["gap"].tolist() == pytest.approx(expected.mean(axis=1))
    assert cases["first"].tolist() == pytest.approx(sides[0].mean(axis=(1, 2)))
    assert groups.gaps_by_day(study, spec, split)["gap"].tolist() == pytest.approx(expected.mean(0))


def test_a_response_weighs_by_area_and_meets_the_field_on_the_observed_cases(designed, rng):
    x, area = np.linspace(10, 30, 20), rng.uniform(1, 9, 20)
    values = np.column_stack([9 - np.maximum(x - 20, 0) / 2, 9 - x / 5])
    seen = np.where(x < 20, 8 + rng.normal(0, 0.02, 20), np.nan)
    study = designed({"yield": values}, "AB", {"t": x, "area": area}, seen={"yield": seen})
    table = response(study, spec_of(study), "T").table.set_index("model")
    slope = np.polyfit(x, values[:, 0], 1, w=area**0.5)[0]
    assert table.loc["A", "slope"] == pytest.approx(slope)
    assert table.loc["A", "percent"] == pytest.approx(
        100 * slope / np.average(values[:, 0], 0, area)
    )
    assert table.loc["B", "error_slope_p"] < 0.05 < table.loc["A", "error_slope_p"]
    with pytest.raises(StookError, match='Those that vary are "t", "area"'):
        response(study, spec_of(study), "rain")


def test_a_change_in_percent_is_a_ratio_of_means_and_versions_agree_once(designed):
    cases = crossed(site=["X", "Y", "Z"], scenario=["warm", "historical"])
    base = np.array([1.0, 5, 9])[:, None, None]
    values = base + np.array([[-1, -1.2, -0.8, 0.5, 0.1], [0] * 5])
    models = ["A v1", "A v2", "A v3", "B", "C"]
    traits = pd.DataFrame({"version": ["1", "2", "3", None, None]}, models)
    study = designed({"yield": values.reshape(6, 5)}, models, cases, [*cases], traits=traits)
    found = change(study.under(Operations(baseline=baselines(study.design)[0])), spec_of(study))
    assert found.table()["scenario"].unique().tolist() == ["warm"]
    assert found.models["percent"].tolist() == pytest.approx([-20, -24, -16, 10, 2])
    level = found.levels.iloc[0]
    assert level[["median", "agreement", "models"]].tolist() == pytest.approx([0.1, 2 / 3, 3])


@pytest.mark.parametrize("apart", [{"year": range(1980, 2020)}, {}])
def test_a_change_allows_for_the_error_of_a_baseline_that_cases_share(designed, rng, apart):
    cases = pd.DataFrame({"period": ["past"] * 10 + ["future"] * 30} | apart)
    models = [f"M{i}" for i in range(1500)]
    study = designed({"yield": rng.normal(5, 1, (40, 1500))}, models, cases, [*cases])
    found = change(study.under(Operations.parse(baseline="period=past")), spec_of(study))
    false = (found.models["change_low"] > 0) | (found.models["change_high"] < 0)
    assert false.mean() == pytest.approx(0.05, abs=0.015)
    assert found.years["year"].tolist() == list(apart.get("year", ()))[10:]


def test_sources_take_a_grid_as_one_factor_and_split_each_year_and_place(designed, rng):
    cases = crossed(latitude=[0.0, 1.0], longitude=[5.0, 6.0], year=[2001, 2002, 2003])
    place, year = np.divmod(np.arange(12), 3)
    values = (place + year)[:, None] + np.outer(year, [-1, -1, 1, 1]) + [-1, 1, -1, 1]
    study = designed({"yield": values}, "AB", cases.assign(area=1), [*cases])
    whole, total = variation(study, spec_of(study)).iloc[0], values.var()
    expected = {"model": 1, "place": 1.25, "year": 2 / 3, "model × year": 2 / 3, "members": 1}
    assert (whole * total)[whole > 1e-9].to_dict() == pytest.approx(expected)
    by_year = variation(study, spec_of(study), "year")["model"]
    assert by_year.to_dict() == pytest.approx({2001: 0, 2002: 1 / 3.25, 2003: 4 / 6.25})
    by_place = variation(study, spec_of(study), "place")["members"]
    assert by_place.tolist() == pytest.approx([1 / (total - 1.25)] * 4)


def test_parameters_follow_their_members_through_the_season_and_into_the_error(designed, rng):
    early, late, idle = rng.uniform(size=(3, 400))
    days = np.linspace(0, 1, 5)[:, None]
    growth = np.tile((1 - days) * early + days * late, (3, 1, 1))
    members = pd.DataFrame({"model": "A", "member": np.arange(400).astype(str)})
    members = members.assign(early=early, late=late, idle=idle).sample(frac=1, random_state=0)
    simulated = {"lai": growth, "yield": growth[:, -1]}
    study = designed(simulated, "A", {"x": range(3)}, seen={"yield": [0.3] * 3}, members=members)
    by_day = drivers(study, spec_of(study, "season", "lai")).by_day
    shares = by_day.pivot(index="day", columns="parameter", values="share")
    assert shares["late"].tolist() == pytest.approx([0, 0.1, 0.5, 0.9, 1], abs=0.07)
    assert shares["idle"].max() < 0.02
    constraints = drivers(study, spec_of(study)).constraints.query("constrained")
    assert constraints["parameter"].tolist() == ["late"]
    assert constraints[["best_low", "best_high"]].to_numpy()[0] == pytest.approx(
        [0.255, 0.345], abs=0.02
    )


def test_a_posterior_is_paired_with_its_prior_on_the_cases_that_both_have(designed, rng):
    seen, noise = rng.uniform(3, 8, 6), np.array([-1.0, 1.0])
    values = seen[:, None] + np.concatenate([0.5 + noise / 2, 2 + 3 * noise, 9 + noise])
    values[0, :2], values[0, 2:4] = np.nan, 50
    models = ["A posterior", "A prior", "B"]
    traits = pd.DataFrame({"version": ["posterior", "prior", None]}, models)
    study = designed(
        {"yield": values}, models, {"x": range(6)}, seen={"yield": seen}, traits=traits
    )
    (pair,) = versions(study, spec_of(study)).pairs.to_dict("records")
    expected = {"before": "A prior", "after": "A posterior", "shift": -1.5, "rmse_before": 2}
    expected |= {"rmse_after": 0.5, "spread_before": 3, "spread_after": 0.5}
    assert {name: pair[name] for name in expected} == pytest.approx(expected)


def test_a_model_that_fits_the_yield_with_far_too_much_biomass_is_suspect(designed, rng):
    seen = {"yield": rng.uniform(3, 8, 15), "biomass": rng.uniform(9, 18, 15)}
    simulated = {name: v[:, None] + rng.normal(0, 1, (15, 6)) for name, v in seen.items()}
    simulated["yield"][:, :2] = seen["yield"][:, None] + rng.normal(0, 0.1, (15, 2))
    simulated["biomass"][:, [1, 5]] += 5
    study = designed(simulated, "ABCDEF", {"x": range(15)}, seen=seen)
    found = across_variables(study, "yield", study.models, PAPER)
    assert found.suspects.query("p_adjusted < 0.05")["model"].tolist() == ["B"]
    misses = simulated["biomass"] - seen["biomass"][:, None]
    rmse = found.errors.query("variable == 'biomass'")["rmse"]
    assert rmse.tolist() == pytest.approx(np.sqrt((misses**2).mean(axis=0)))
