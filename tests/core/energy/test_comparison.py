from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from stook.core.energy import findings
from stook.core.energy.comparison import by_variable, compare
from stook.core.energy.distances import ComparisonSpec
from stook.core.model.block import END, Block, Variable
from stook.core.model.errors import StookError
from stook.core.model.studies.design import Design
from stook.core.storage.study import write_study

rng = np.random.default_rng(0)


def squared(x, y):
    return stats.energy_distance(x, y) ** 2


def joint(x, y):
    return 2 * cdist(x, y).mean() - cdist(x, x).mean() - cdist(y, y).mean()


def ask(study, variables="x", when="end", models=None):
    return compare(study, ComparisonSpec(tuple(variables.split()), when, models or study.models))


def test_a_season_pools_the_cells_that_all_models_share(make_study):
    cases = {
        "long": {model: rng.normal(size=(6, 5)) for model in "ABC"},
        "short": {model: rng.normal(size=(2, 3)) for model in "ABC"},
        "without C": {model: rng.normal(size=(4, 3)) for model in "AB"},
    }
    cases["long"]["C"][3] = np.nan
    study = make_study(
        {"x": cases}, [("long", "x", 1, 0.5), ("long", "x", 3, 9.0), ("short", "x", 0, -1.0)]
    )
    comparison = ask(study, when="season")
    shared = [("long", day) for day in (0, 1, 2, 4, 5)] + [("short", 0), ("short", 1)]
    a, b = ([cases[case][model][day] for case, day in shared] for model in "AB")

    pooled = comparison.pooled()
    assert pooled.distance[0, 1] ** 2 == pytest.approx(np.mean(list(map(squared, a, b))))
    assert pooled.distance[0, 3] ** 2 == pytest.approx(
        (squared(a[1], [0.5]) + squared(a[5], [-1])) / 2
    )
    gaps = [abs(np.subtract.outer(x, y)).mean() for x, y in zip(a, b, strict=True)]
    assert pooled.between[0, 1] == pytest.approx(np.mean(gaps))
    assert pooled.between[0, 3] == pytest.approx(
        (abs(a[1] - 0.5).mean() + abs(a[5] + 1).mean()) / 2
    )
    assert comparison.complete.tolist() == [True, True, False]
    assert comparison.unshared.tolist() == [1, 0, 0]
    assert comparison.in_case(2).names == ("A", "B")
    assert ask(study, when="season", models=("A", "B")).cells[:, 0].tolist() == [6, 2, 4]


def test_the_fair_distance_is_clipped_after_pooling_not_before(make_study):
    cases = {"same": {"A": [0, 2], "B": [0, 2]}, "apart": {"A": [0, 2], "B": [4, 6]}}
    comparison = ask(make_study({"x": cases}))
    assert comparison.in_case(0, fair=True).distance[0, 1] == 0
    pooled = comparison.pooled(fair=True)
    assert pooled.distance[0, 1] == pytest.approx(((-2 + 4) / 2) ** 0.5)
    assert pooled.between.tolist() == [[2, 2.5], [2.5, 2]]


def test_cases_of_different_years_meet_on_the_same_day_of_the_season(tmp_path):
    def block(case, first, gaps):
        values = np.column_stack([np.zeros(3), gaps])
        ids = np.array(["", ""], object)
        return Block(
            np.full(3, case),
            np.arange(3, dtype=np.int32) + first,
            ("A", "B"),
            np.ones(2, int),
            ids,
            values,
        )

    blocks = [block(0, 17900, [0, 2, 0]), block(1, 18270, [0, 8, 0])]
    study = write_study(
        tmp_path, [(Variable("x", "", "date", False), blocks)], None, Design.of_labels("ab")
    )
    assert ask(study, when=1).from_centre("A")[:, 1].tolist() == [2, 4]
    with pytest.raises(StookError, match="share no value"):
        ask(study, when=7)


def test_a_curve_is_one_vector_a_member(make_study):
    a, b = rng.normal(size=(9, 300)), rng.normal(1, size=(9, 200))
    study = make_study({"x": {"c": {"A": a, "B": b}}}, [("c", "x", 2, 0.3), ("c", "x", 5, 0.1)])
    found = ask(study, when="curve").in_case(0).distance ** 2
    assert found[0, 1] == pytest.approx(joint(a.T, b.T) / 9**0.5)
    assert found[0, 2] == pytest.approx(joint(a[[2, 5]].T, np.array([[0.3, 0.1]])) / 2**0.5)


def test_joint_comparison_sees_dependence_matches_ids_and_ignores_units(tmp_path):
    x = rng.normal(size=40)
    ids, order = np.arange(40).astype(str).astype(object), rng.permutation(40)

    def study(name, factor):
        times, counts = np.array([END], np.int32), np.array([40, 40])
        first = Block(
            np.array([0]), times, ("A", "B"), counts, np.tile(ids, 2), np.tile(x, 2)[None]
        )
        values = factor * np.append(x[order], np.sort(x)[::-1][x.argsort().argsort()][order])
        second = replace(first, members=np.tile(ids[order], 2), values=values[None])
        return write_study(
            tmp_path / name,
            [(Variable("x"), [first]), (Variable("y"), [second])],
            None,
            Design.of_labels("c"),
        )

    plain, scaled = study("plain", 1), study("scaled", 1000)
    assert ask(plain, "x").pooled().distance[0, 1] == ask(plain, "y").pooled().distance[0, 1] == 0
    opposite = np.sort(x)[::-1][x.argsort().argsort()]
    spread = cdist(x[:, None], x[:, None]).mean()
    expected = joint(np.c_[x, x], np.c_[x, opposite]) / spread / 2**0.5
    for each in (plain, scaled):
        assert ask(each, "x y").pooled().distance[0, 1] ** 2 == pytest.approx(expected)


def test_variables_on_a_radar_are_comparable_whatever_their_units(make_study):
    values = {"A": np.array([1.0, 2]), "B": np.array([4.0, 9])}
    study = make_study({"x": {"c": values}, "y": {"c": {m: 1000 * v for m, v in values.items()}}})
    singles = tuple(ComparisonSpec((name,), "end", study.models) for name in "xy")
    table = by_variable(study, singles, None, "A", False)
    assert table.loc["x", "B"] == pytest.approx(table.loc["y", "B"])
    assert table.loc["x", "B"] > 0


def test_findings_name_the_pair_the_outlier_the_best_and_the_shared_miss(make_study):
    cases = {case: {"A": [5.0], "B": [5.1], "C": [6.0], "D": [8.0]} for case in ("hit", "miss")}
    comparison = ask(make_study({"x": cases}, [("hit", "x", END, 6.2), ("miss", "x", END, 1.0)]))
    hit = comparison.in_case(0)
    assert [pair.names for pair in findings.closest_pairs(hit)] == [("A", "B")]
    assert findings.outlier(hit).names == ("D",)
    assert findings.outlier(hit).distance == pytest.approx(np.sqrt([6, 5.8, 4]).mean())
    assert [place.names for place in findings.nearest(hit, "observed")] == [("C",), ("B",)]
    assert findings.agree_and_miss(comparison) == [1]
