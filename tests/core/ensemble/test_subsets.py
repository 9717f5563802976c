import itertools

import numpy as np
import pytest
from scipy import stats

from stook.core.compute.work import Work
from stook.core.energy.observed import PAPER
from stook.core.ensemble.methods import USUAL
from stook.core.ensemble.subsets import best_subset, best_subsets, stability
from stook.core.ensemble.weighting import ensemble


def crps(models, names, observed):
    pooled = np.hstack([models[name] for name in names])
    return np.array(
        [stats.energy_distance(x, [y]) ** 2 / 2 for x, y in zip(pooled, observed, strict=True)]
    )


def test_the_search_finds_what_trying_every_subset_finds():
    random = np.random.default_rng(0)
    every = np.array(list(itertools.product([0.0, 1.0], repeat=14)))
    for _ in range(40):
        errors = random.normal(random.normal(0, 0.5, 14), random.uniform(0.5, 2, 14), (10, 14))
        gap = np.abs(errors).mean(axis=0)
        gram = np.add.outer(gap, gap) - np.abs(errors[:, :, None] - errors[:, None]).mean(axis=0)
        sums = ((every @ gram) * every).sum(axis=1)
        for size in range(1, 15):
            kept = best_subset(gram, size)
            assert kept.sum() == size
            assert kept @ gram @ kept == pytest.approx(sums[every.sum(axis=1) == size].min())


def test_the_curve_agrees_with_scoring_every_subset(harvests, trial):
    models, observed = trial(6, cases=7)
    found = best_subsets(ensemble(harvests(models, observed), "x"))
    for size, row in found.curve.set_index("size").iterrows():
        subsets = list(itertools.combinations(models, size))
        scores = np.array([crps(models, names, observed) for names in subsets])
        blind = (scores.sum(axis=1, keepdims=True) - scores).argmin(axis=0)
        assert found.of_size(size) == list(subsets[scores.mean(axis=1).argmin()])
        expected = [scores.mean(axis=1).min(), scores[blind, range(7)].mean(), scores.mean()]
        assert row[["best", "left_out", "random"]].tolist() == pytest.approx(expected)
    left_out = found.curve["left_out"].to_numpy()
    assert left_out[found.advised_size - 1] <= left_out[-1]
    assert [found.loses(size) for size in range(1, 6)] == (left_out > left_out[-1]).tolist()


def test_models_whose_errors_cancel_beat_the_two_best_and_a_copy_is_not_kept(harvests):
    observed = np.arange(5.0, 11)
    shifts = {"high": 1.0, "higher": 1.3, "low": -1.5, "same as low": -1.5}
    study = harvests({m: observed[:, None] + s for m, s in shifts.items()}, observed)
    found = best_subsets(ensemble(study, "x"))
    assert (found.models, found.of_size(2)) == (("high", "higher", "low"), ["high", "low"])
    assert stability(study, "x", None, PAPER, None, USUAL, 2).tolist() == [1, 0, 1]


def test_without_observations_the_best_subset_is_nearest_the_whole_ensemble(harvests, trial):
    models, _ = trial(6, cases=3)
    weighted = ensemble(harvests(models), "x")
    whole, each = np.hstack(list(models.values())), np.repeat(weighted.weights["dilution"], 6)

    def distance(names):
        pooled = np.hstack([models[name] for name in names])
        return np.sqrt(
            np.mean(
                [
                    stats.energy_distance(x, y, None, each) ** 2
                    for x, y in zip(pooled, whole, strict=True)
                ]
            )
        )

    found, best = best_subsets(weighted), min(itertools.combinations(models, 2), key=distance)
    assert found.of_size(2) == list(best)
    assert found.curve["best"][1] == pytest.approx(distance(best))


def test_a_hundred_models_report_progress_and_still_beat_a_random_choice(harvests, trial):
    labels = []
    work = Work(progress=lambda label, share: labels.append(label))
    weighted = ensemble(harvests(*trial(1, cases=8, models=100)), "x", work=work)
    curve = best_subsets(weighted, work).curve[:-1]
    assert (curve["best"] < curve["random"]).all()
    steps = ("Testing on left-out cases", "Choosing models")
    assert min(map(labels.count, steps)) >= 8
