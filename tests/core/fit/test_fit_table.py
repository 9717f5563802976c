import numpy as np
import pandas as pd
import pytest
import scoringrules

from stook.core.energy.observed import PAPER, ErrorModel
from stook.core.fit import members as matching
from stook.core.fit.matched import matched
from stook.core.fit.probabilistic import probabilistic_fit
from stook.core.fit.references import with_references
from stook.core.fit.scored_pairs import paired
from stook.core.fit.scoring import Scoring
from stook.core.fit.study_fit import study_fit
from stook.core.fit.table import fit_table, interval_table, taylor_table
from stook.core.model.block import END, Block, Variable
from stook.core.model.errors import StookError
from stook.core.model.studies.design import Design, Groups
from stook.core.storage.study import write_study


def pairs_of(study, errors=PAPER, **scoring):
    return paired(matched(study, "x", errors), study.design, Scoring(**scoring))


def table_of(study, errors=PAPER, **scoring):
    return fit_table(pairs_of(study, errors, **scoring)).set_index("model")


@pytest.fixture
def harvests(make_study):
    """A study from {model: (cases, members)} and (cases,) observations."""

    def make(models, observed, facts=None):
        cases = {str(c): {m: v[c] for m, v in models.items()} for c in range(len(observed))}
        rows = [(str(c), "x", END, value) for c, value in enumerate(observed)]
        facts = facts and pd.DataFrame(facts, list(cases))
        return make_study({"x": cases}, rows, facts)

    return make


def test_scores_agree_with_numpy_and_scoringrules(harvests):
    random = np.random.default_rng(0)
    observed, members = random.normal(5, 1, 9), random.gamma(5, 1, (9, 40))
    study = harvests({"A": members, "B": members[:, :1]}, observed)
    row, each = table_of(study).loc["A"], np.sqrt(((members.T - observed) ** 2).mean(axis=1))
    assert row["me"] == pytest.approx(members.mean() - observed.mean())
    assert row["crps"] == pytest.approx(
        scoringrules.crps_ensemble(observed, members, estimator="nrg").mean()
    )
    assert [row["rmse_q05"], row["rmse_q95"]] == pytest.approx(np.quantile(each, [0.05, 0.95]))
    by_median = table_of(study, centre="median")
    assert by_median.loc["A", "me"] == pytest.approx(np.mean(np.median(members, axis=1) - observed))
    assert by_median.loc["B", "crps"] == pytest.approx(by_median.loc["B", "mae"])
    taylor = taylor_table(pairs_of(study)).iloc[1]
    assert taylor["r"] == pytest.approx(np.corrcoef(members[:, 0], observed)[0, 1])
    assert taylor["sd_ratio"] == pytest.approx(members[:, 0].std() / observed.std())
    assert taylor["centred_rmse"] == pytest.approx(
        (members[:, 0] - observed).std() / observed.std()
    )


def test_each_model_is_scored_on_the_cases_and_dates_that_it_has(make_study):
    days = np.array([[1.0], [2], [3]])
    cases = {"a": {"A": days, "B": days * [[1], [np.nan], [2]]}, "b": {"A": days + 1}}
    seen = [
        ("a", "x", 1, 2),
        ("a", "x", 2, 2),
        ("b", "x", 0, 5),
        ("b", "x", 9, 1),
        ("c", "x", 0, 1),
    ]
    table = table_of(make_study({"x": cases}, seen))
    assert table["n"].tolist() == [3, 1, 3, 3]
    assert table["n_observed"].tolist() == [5] * 4
    assert table["me"].tolist() == pytest.approx([-2 / 3, 4, -1 / 6, -1 / 6])
    assert table["reference"].tolist() == [False, False, True, True]
    assert table.loc["B", "undefined"].startswith(
        "r2, ef, ef1, kge, slope, intercept (there is only"
    )


def test_observations_that_no_model_has_change_no_interval(make_study):
    random = np.random.default_rng(0)
    cases = {str(c): {m: random.normal(5, 1, 3) for m in "AB"} for c in range(6)}
    seen = [(str(c), "x", END, random.normal(5, 1)) for c in range(40)]
    few, many = (pairs_of(make_study({"x": cases}, rows)) for rows in (seen[:6], seen))
    pd.testing.assert_frame_equal(
        *(interval_table(pairs, Groups(np.arange(6))) for pairs in (many, few))
    )
    assert sorted(map(int, many.strays["case"])) == list(range(6, 40))


def test_replicates_count_once_as_their_mean_at_harvest_and_median_in_season(make_study):
    replicates = [1, 2, 9]
    at_end = make_study({"x": {"a": {"A": [0]}}}, [("a", "x", END, v) for v in replicates])
    in_season = make_study({"x": {"a": {"A": [[0]]}}}, [("a", "x", 0, v) for v in replicates])
    assert table_of(at_end)[["n", "me"]].values.tolist() == [[1, -4]]
    assert table_of(in_season)["me"].item() == -2
    assert table_of(in_season, ErrorModel("replicates"))[["n", "me"]].values.tolist() == [[1, -4]]


def test_members_are_followed_by_id_and_those_that_lack_cases_are_left_out(tmp_path):
    def block(case, **members):
        ids, values = (
            np.array(list(members), dtype=object),
            np.array([list(members.values())], float),
        )
        return Block(
            np.array(["abc".index(case)]),
            np.array([END], np.int32),
            ("A",),
            np.array([len(ids)]),
            ids,
            values,
        )

    blocks = [block("a", p=1, q=3, r=50), block("b", q=3, p=1), block("c", p=1, q=3, r=np.nan)]
    seen = pd.DataFrame({"case": list("abc"), "variable": "x", "time": END, "value": 0.0})
    row = table_of(
        write_study(tmp_path, [(Variable("x"), blocks)], seen, Design.of_labels("abc"))
    ).loc["A"]
    assert row[["members_scored", "rmse_q05", "rmse_q95"]].tolist() == pytest.approx([2, 1.1, 2.9])


def test_past_the_limit_a_sample_of_members_gives_the_spread_but_all_give_the_mean(
    harvests, monkeypatch
):
    monkeypatch.setattr(matching, "_MEMBER_VALUES", 200)
    row = table_of(harvests({"A": np.tile(np.arange(1000.0), (2, 1))}, [0, 0])).loc["A"]
    assert row[["members_scored", "me"]].tolist() == [100, 499.5]
    assert row["rmse_q95"] == pytest.approx(950, abs=10)


@pytest.mark.parametrize(
    ("facts", "groups", "errors"),
    [
        (["cal"] * 3 + ["eval"] * 5 + [None], ["cal", "eval", "not given"], [1, 5, 8]),
        ([10.0] * 3 + [9.0] * 6, ["9", "10"], [5.5, 1]),
        ([9.5, 8, 7, 6, 5, 4, 3, 2, 1], ["1 to 3", "4 to 6", "7 to 9.5"], [7, 4, 1]),
    ],
)
def test_groups_are_scored_apart(harvests, facts, groups, errors):
    table = table_of(harvests({"A": np.arange(9.0)[:, None]}, np.zeros(9), {"f": facts}), by="f")
    assert table["group"].tolist() == groups
    assert table["me"].tolist() == errors


def test_an_unknown_grouping_names_the_known_ones(harvests):
    with pytest.raises(StookError, match="case, rain, part of season"):
        table_of(harvests({"A": [[1]]}, [1], {"rain": [3]}), by="snow")


def test_observations_that_match_nothing_are_an_error(make_study):
    study = make_study({"x": {"a": {"A": [1]}}}, [("b", "x", END, 1)])
    with pytest.raises(StookError, match='No observation of "x" matches'):
        study_fit(study, PAPER, Scoring())


def test_calibration_tells_a_right_spread_from_a_narrow_or_biased_one(harvests):
    random = np.random.default_rng(0)
    draws = random.normal(size=(1500, 99))
    models = {"right": draws, "narrow": draws / 3, "high": draws + 1, "ties": draws[:, :4] * 0}
    pairs = pairs_of(harvests(models, random.normal(size=1500)))
    table = probabilistic_fit(pairs)[0].set_index("model")
    assert table.loc["right"].filter(like="coverage").tolist() == pytest.approx([50, 80, 90], abs=3)
    assert table.loc["narrow", "coverage90"] == pytest.approx(41.6, abs=3)  # 2Φ(1.645 / 3) − 1
    bars = probabilistic_fit(pairs)[1].groupby("model")["percent"].agg(list)
    assert bars["right"] == pytest.approx([10] * 10, abs=2.5)
    assert min(bars["narrow"][0], bars["narrow"][-1], bars["high"][0]) > 30
    assert bars["ties"] == pytest.approx([50, 0, 0, 0, 50], abs=3)


def test_single_runs_have_no_coverage_but_their_pool_does(harvests):
    pairs = pairs_of(harvests({m: np.full((3, 1), i) for i, m in enumerate("ABC")}, [1, 1.5, 9]))
    np.testing.assert_allclose(probabilistic_fit(pairs)[0]["coverage90"], [np.nan] * 3 + [200 / 3])
    assert probabilistic_fit(pairs)[1]["percent"].tolist() == pytest.approx(
        [0, 100 / 6, 50, 100 / 3]
    )


@pytest.mark.parametrize("models", [1, 2, 3, 7, 12, 33])
def test_the_references_agree_with_numpy(models):
    random = np.random.default_rng(models)
    values = random.normal(size=(300, models)).round(1)
    values[:, 1:][random.random((300, models - 1)) < 0.2] = np.nan
    found = with_references(values, np.arange(models))
    expected = [*values.T, np.nanmean(values, axis=1), np.nanmedian(values, axis=1)]
    np.testing.assert_allclose(found.T, expected, atol=1e-12)
