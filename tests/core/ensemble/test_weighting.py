import numpy as np
import pytest
from scipy import optimize, stats

from stook.core.ensemble.calibration import Simulated
from stook.core.ensemble.formulas import best_mixture
from stook.core.ensemble.matrices import WeightingInputs
from stook.core.ensemble.methods import WEIGHTINGS
from stook.core.ensemble.tally import Likeness
from stook.core.ensemble.track_record import TrackRecord
from stook.core.ensemble.weighting import ensemble, weigh
from stook.core.fit.independence import Basis
from stook.core.model.errors import StookError

ADAPTIVE = ["dilution", "climwip", "stacking"]


def weights_of(study, **options):
    table = ensemble(study, "x", **options).table()
    return table.pivot(index="model", columns="method", values="weight")


def mixture_crps(models, weights, observed):
    """From SciPy's energy distance between weighted members and a point, case by case."""
    members = np.hstack(list(models.values()))
    each = np.concatenate(
        [np.full(v.shape[1], w / v.shape[1]) for v, w in zip(models.values(), weights, strict=True)]
    )
    return np.array(
        [
            stats.energy_distance(x, [y], each) ** 2 / 2
            for x, y in zip(members, observed, strict=True)
        ]
    )


@pytest.mark.parametrize(
    ("members", "cases", "models"), [(1, 1, 2), (1, 2, 3), (9, 30, 50), (3, 4, 1)]
)
def test_weights_lie_on_the_simplex(harvests, trial, members, cases, models):
    weights = weights_of(harvests(*trial(members, cases, models)))
    assert weights.shape == (models, 4)
    assert (weights >= 0).all(axis=None)
    np.testing.assert_allclose(weights.sum(), 1)


@pytest.mark.parametrize("members", [1, 200])
@pytest.mark.parametrize("model", ["M0", "M4"])
@pytest.mark.parametrize(
    ("kind", "within"), [("exact", 1e-9), ("rounded", 0.01), ("redrawn", 0.02)]
)
def test_copies_leave_a_models_total_share_unchanged(harvests, trial, members, model, kind, within):
    models, observed = trial(members)
    before, original, random = (
        weights_of(harvests(models, observed)),
        models[model],
        np.random.default_rng(1),
    )
    for number in range(3):
        redrawn = original[:, random.integers(members, size=members)] * 1.001
        models[f"{model} {number}"] = {
            "exact": original,
            "rounded": original.round(1),
            "redrawn": redrawn,
        }[kind]
    after = weights_of(harvests(models, observed)).groupby(lambda name: name[:2]).sum()
    np.testing.assert_allclose(after[ADAPTIVE], before[ADAPTIVE], atol=within)
    assert after.loc[model, "equal"] == 0.5


def test_an_exact_copy_gains_nothing_on_a_near_one(harvests, trial):
    models, observed = trial(1)
    models["N"] = models["M0"] + 0.001
    before = weights_of(harvests(models, observed))
    after = weights_of(harvests(models | {"N copy": models["N"]}, observed))
    np.testing.assert_allclose(after.loc["M0", ADAPTIVE], before.loc["M0", ADAPTIVE])


def test_one_wild_model_does_not_make_the_others_look_alike(harvests, trial):
    models, observed = trial(1)
    found = ensemble(harvests(models | {"kg/ha": 1000 * models["M0"]}, observed), "x")
    assert len(set(found.distinct.group)) == 6
    assert found.table().query("model == 'kg/ha' and method == 'climwip'")["weight"].item() < 1e-6


def test_dilution_and_climwip_follow_their_formulas(harvests, trial):
    models, observed = trial(20)
    found = ensemble(harvests(models, observed), "x")

    def pooled(a, b):
        return np.sqrt(
            np.mean([stats.energy_distance(x, y) ** 2 for x, y in zip(a, b, strict=True)])
        )

    d = np.array([[pooled(a, b) for b in models.values()] for a in models.values()])
    independence = 1 / np.exp(-((2 * d / np.median(d[d > 0])) ** 2)).sum(axis=1)
    np.testing.assert_allclose(found.weights["dilution"], independence / independence.sum())
    assert found.effective_models == pytest.approx(independence.sum())
    d_obs = np.array([pooled(model, observed[:, None]) for model in models.values()])
    skill = independence * np.exp(-((d_obs / (found.settings["climwip"] * np.median(d_obs))) ** 2))
    np.testing.assert_allclose(found.weights["climwip"], skill / skill.sum())


@pytest.mark.parametrize("members", [1, 15])
def test_the_best_mixture_agrees_with_a_general_optimiser(harvests, trial, members):
    models, observed = trial(members, cases=6)
    best = best_mixture(ensemble(harvests(models, observed), "x").inputs.record.gram.sum(axis=0))

    def score(weights):
        return mixture_crps(models, np.maximum(weights, 0), observed).mean()

    simplex = {"bounds": [(0, 1)] * 5, "constraints": optimize.LinearConstraint(np.ones(5), 1, 1)}
    peer = optimize.minimize(score, np.full(5, 0.2), method="SLSQP", tol=1e-10, **simplex)
    assert score(best) == pytest.approx(peer.fun, abs=1e-6)


def test_stacking_finds_the_true_mixture_from_many_cases_and_holds_back_with_few(harvests):
    random = np.random.default_rng(0)
    models = {
        m: random.normal(mean, 1, (1000, 30)) for m, mean in zip("ABC", (10, 14, 30), strict=True)
    }
    observed = random.normal(random.choice([10, 14], 1000, p=[0.7, 0.3]))
    assert weights_of(harvests(models, observed))["stacking"].tolist() == pytest.approx(
        [0.7, 0.3, 0], abs=0.04
    )
    few = weights_of(harvests({m: v[:2] for m, v in models.items()}, observed[:2]))
    assert 0.3 * few.loc["C", "dilution"] < few.loc["C", "stacking"] < few.loc["C", "dilution"]


def test_left_out_skill_equals_refitting_without_each_cases_observation(harvests, trial):
    models, observed = trial(10, cases=6)
    skill = ensemble(harvests(models, observed), "x").skill.set_index("method")
    means, scores, errors = np.array([v.mean(axis=1) for v in models.values()]).T, {}, {}
    own = np.array([mixture_crps({m: v}, [1], observed) for m, v in models.items()])
    for case in range(6):
        last = [*np.delete(np.arange(6), case), case]
        blind = harvests({m: v[last] for m, v in models.items()}, observed[last[:-1]])
        single = np.eye(5)[own[:, last[:-1]].sum(axis=1).argmin()]
        for method, weights in (
            ensemble(blind, "x").weights | {"best single model": single}
        ).items():
            scores.setdefault(method, []).append(mixture_crps(models, weights, observed)[case])
            errors.setdefault(method, []).append(means[case] @ weights - observed[case])
    errors["multi-model median"] = np.median(means, axis=1) - observed
    scores["multi-model median"] = np.abs(errors["multi-model median"])
    for method, row in skill.drop("calibrated").iterrows():  # see test_calibration.py
        assert row["crps"] == pytest.approx(np.mean(scores[method]))
        assert row["rmse"] == pytest.approx(np.sqrt(np.mean(np.square(errors[method]))))


def single_runs(errors):
    """The evidence of (cases, models) errors, without storing a study."""
    squared, gap, (cases, models) = (
        2 * np.abs(errors[:, :, None] - errors[:, None]),
        np.abs(errors),
        errors.shape,
    )
    gram = (gap[:, :, None] + gap[:, None]) / 2 - squared / 4
    record = TrackRecord(
        gram,
        2 * gap,
        np.arange(cases),
        np.arange(cases),
        np.arange(cases),
        np.ones(cases),
        np.zeros(cases),
        Simulated(errors, squared.mean(axis=(1, 2)) / 2, np.zeros(cases, bool)),
        errors < 0,
        0 * errors,
        Basis(cases, cases, cases),
        cases,
    )
    likeness = Likeness(
        squared.mean(axis=0), np.zeros(models), np.ones(models), np.ones(models), cases, cases
    )
    return WeightingInputs(
        tuple(map(str, range(models))), np.arange(models), (), (), likeness, record
    )


def test_weighting_is_seldom_said_to_help_among_equal_models_and_mostly_among_unequal_ones():
    random = np.random.default_rng(0)

    def helps(scales):
        return weigh(single_runs(random.normal(size=(12, 6)) * scales)).recommended != "equal"

    assert np.mean([helps(1) for _ in range(150)]) <= 0.1
    assert np.mean([helps([0.3, 0.4, 1, 2, 3, 4]) for _ in range(30)]) >= 0.8


def test_without_observations_only_the_methods_that_need_none_are_given(harvests, trial):
    found = ensemble(harvests(trial(5)[0]), "x")
    assert list(found.weights) == ["equal", "dilution"]
    assert (found.skill, found.recommended) == (None, "equal")


@pytest.mark.parametrize("value", [0.0, 3.0])
def test_models_that_are_all_perfect_weigh_the_same(harvests, value):
    found = ensemble(harvests({m: np.full((3, 2), value) for m in "AB"}, [value] * 3), "x")
    assert found.table()["weight"].tolist() == [0.5] * 2 * len(WEIGHTINGS)
    assert found.effective_models == 1


def test_weights_do_not_depend_on_the_unit(harvests, trial):
    models, observed = trial(5)
    scaled = harvests({m: v * 1e-6 for m, v in models.items()}, observed * 1e-6)
    np.testing.assert_allclose(
        weights_of(scaled), weights_of(harvests(models, observed)), atol=1e-7
    )


def test_only_shared_cases_count_even_if_a_model_first_turns_up_in_a_late_part(
    harvests, trial, monkeypatch
):
    monkeypatch.setattr("stook.core.storage.study_files.writing.PART_VALUES", 1)
    models, observed = trial(4)
    expected = weights_of(harvests({m: v[3:] for m, v in models.items()}, observed[3:]))
    models["M2"][:3] = np.nan
    study = harvests(models | {"absent": np.full((12, 1), np.nan)}, observed)
    np.testing.assert_allclose(weights_of(study), expected)
    found = ensemble(study, "x").inputs
    assert (found.patchy, len(found.record.fold), found.record.cells) == (("M2",), 9, 12)
    with pytest.raises(StookError, match="None of the chosen models"):
        ensemble(study, "x", ("absent",))


@pytest.mark.parametrize("observing", [True, False])
def test_a_model_that_shares_no_case_with_the_rest_is_set_aside(harvests, trial, observing):
    models, observed = trial(1)
    models["M0"][:10] = models["M1"][10:] = np.nan
    found = ensemble(harvests(models, observed if observing else ()), "x")
    assert found.inputs.set_aside == ("M0",)
    assert not found.table().query("model == 'M0'")["weight"].any()


def test_two_samples_of_one_model_are_merged_and_two_models_are_not(harvests):
    random = np.random.default_rng(0)

    def merged(shift):
        study = harvests(
            {"A": random.normal(5, 1, (1, 100)), "B": random.normal(5 + shift, 1, (1, 100))}
        )
        return ensemble(study, "x").effective_models == 1

    assert sum(merged(0) for _ in range(40)) >= 39
    assert not any(merged(1) for _ in range(10))


def test_the_best_mixture_of_many_models_leaves_none_out_that_would_help():
    errors = np.random.default_rng(0).normal(0.5, 1, (60, 200))
    gram = single_runs(errors).record.gram.sum(axis=0)
    weights = best_mixture(gram)
    assert (weights.min(), weights.sum()) == (0, pytest.approx(1))
    assert (gram @ weights).min() == pytest.approx(weights @ gram @ weights)  # so it is the least
