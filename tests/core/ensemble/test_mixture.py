import numpy as np
import pandas as pd
import pytest

from stook.core.energy.observed import PAPER
from stook.core.ensemble.mixture import LEVELS, Mixture, by_case, predictions, through_season


def predicted(study, **weights):
    mixture = Mixture(tuple(weights), tuple(weights.values()))
    return pd.concat(predictions(study, "x", mixture))


def test_the_prediction_and_its_dispersion_agree_with_pooling_the_members(harvests):
    random = np.random.default_rng(0)
    a, b = random.normal(5, 1, 30), random.normal(7, 2, 10)
    row = predicted(harvests({"A": [a], "B": [b], "unused": [[99]]}, [6]), A=0.5, B=0.5).iloc[0]
    pooled = np.concatenate([a, b, b, b])
    expected = np.quantile(pooled, list(LEVELS.values()), method="averaged_inverted_cdf")
    assert row[list(LEVELS)].tolist() == pytest.approx(expected, rel=1e-6)
    assert row[["mean", "observed", "models"]].tolist() == pytest.approx([pooled.mean(), 6, 2])

    def gap(x):
        return np.abs(x[:, None] - x).mean()

    assert row["within"] == pytest.approx((gap(a) + gap(b)) / 2)
    assert row["within"] + row["between"] == pytest.approx(gap(pooled))


def test_quantiles_of_many_members_are_within_half_a_percent_of_their_level(harvests):
    random = np.random.default_rng(0)
    a, b = random.gamma(2, 1, 5000), random.normal(3, 1, 5000)
    row = predicted(harvests({"A": [a], "B": [b]}), A=0.8, B=0.2).iloc[0]
    for name, level in LEVELS.items():
        assert 0.8 * np.mean(a < row[name]) + 0.2 * np.mean(b < row[name]) == pytest.approx(
            level, abs=0.0052
        )


def test_where_a_model_has_no_value_the_others_share_its_weight(harvests):
    study = harvests({"A": [[1], [np.nan], [np.nan]], "B": [[5], [5], [np.nan]]})
    assert predicted(study, A=0.75, B=0.25)[["case", "mean"]].values.tolist() == [
        ["0", 2],
        ["1", 5],
    ]


def test_a_daily_variable_is_predicted_by_day_and_its_dispersion_averaged_by_case(make_study):
    study = make_study({"x": {"a": {"A": [[0], [0]], "B": [[2], [6]]}}})
    mixture = Mixture(("A", "B"), (0.5, 0.5))
    assert through_season(study, "x", "a", mixture, PAPER)["mean"].tolist() == [1, 3]
    found = by_case(study, "x", mixture, PAPER, "all")
    assert found.ends.empty
    assert found.spreads.values.tolist() == [["a", 0, 2]]
    assert predicted(study, A=1)["date"].tolist() == ["0", "1"]
