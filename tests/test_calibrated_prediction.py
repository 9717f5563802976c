"""The calibrated prediction, through `stook weights` and `weigh_models`."""

import numpy as np
import pandas as pd
import pytest

from stook.core import weigh_models
from stook.core.workspace.demo import FOLDER

LEVELS = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95}


def tables(runs, observed):
    """From (cases, models, members) runs, of which the first cases are observed."""
    case, model, member = np.indices(runs.shape).reshape(3, -1)
    columns = {"model": np.char.add("M", model.astype(str)), "case": case, "member": member}
    simulations = pd.DataFrame(columns).assign(variable="x", value=runs.ravel()).dropna()
    seen = pd.DataFrame({"case": range(len(observed)), "variable": "x", "value": observed})
    return simulations, seen


def predicted(runs, observed, **options):
    return weigh_models(*tables(runs, observed), variable="x", show="prediction", **options)


def quantile_loss(table, truth):
    excess = table[list(LEVELS)].to_numpy() - truth[:, None]
    return np.mean(excess * ((excess > 0) - np.array(list(LEVELS.values()))))


def study(kind, cases, models, members, random):
    """Runs, and the truth for all their cases. The plain kind is calibrated as it is."""
    centre = random.gamma(1.2, 0.6, cases) if kind == "skewed" else random.normal(8, 1.5, cases)
    noise, error = random.normal(size=(cases, models, members)), random.normal(size=cases)
    if kind == "skewed":
        return 1.3 * centre[:, None, None] * np.exp(0.2 * noise), centre * np.exp(0.5 * error)
    error = random.standard_t(3, cases) if kind == "heavy tails" else error
    noise *= {"too sure": 0.25, "too wide": 3}.get(kind, 1)
    return centre[:, None, None] + 0.6 * noise + 1.2 * (kind == "biased"), centre + 0.6 * error


@pytest.mark.parametrize(
    ("kind", "observed", "models", "members", "most_loss"),
    [
        ("plain", 12, 4, 10, 1.05),
        ("plain", 4, 30, 1, 1.15),  # what it costs not to know that the models are right
        ("biased", 6, 3, 1, 0.6),
        ("biased", 12, 1, 1, 0.5),
        ("too sure", 12, 4, 10, 0.85),
        ("too wide", 12, 30, 1, 0.8),
        ("heavy tails", 40, 2, 1, 0.85),
        ("skewed", 100, 2, 1, 0.85),
    ],
)
def test_new_cases_fall_in_the_interval(kind, observed, models, members, most_loss):
    random, losses, inside = np.random.default_rng(0), [], []
    for _ in range(8):
        runs, truth = study(kind, observed + 100, models, members, random)
        table, new = predicted(runs, truth[:observed])[observed:], truth[observed:]
        pooled = runs[observed:].reshape(len(new), -1)
        ends = np.quantile(pooled, list(LEVELS.values()), 1, method="averaged_inverted_cdf")
        raw = pd.DataFrame(ends.T, columns=list(LEVELS))
        losses.append([quantile_loss(table, new), quantile_loss(raw, new)])
        inside.append(np.mean((table["q05"] <= new) & (new <= table["q95"])))
        assert (table["q05"] >= 0).all()
    assert np.divide(*np.sum(losses, axis=0)) <= most_loss
    assert 0.82 <= np.mean(inside) <= 0.97


def test_many_cases_recover_the_true_distribution():
    random = np.random.default_rng(0)
    runs = random.normal(10, 2, (2000, 2, 1))
    mean = 3 + 0.2 * runs[:, 0, 0] + 0.6 * runs[:, 1, 0]
    table = predicted(runs, random.normal(mean, 0.5))
    np.testing.assert_allclose(table["mean"], mean, atol=0.12)
    np.testing.assert_allclose(table["q95"] - table["q05"], 2 * 1.645 * 0.5, rtol=0.15)


def test_its_skill_is_that_of_refitting_without_each_case():
    runs, truth = study("biased", 6, 3, 4, np.random.default_rng(0))
    skill = weigh_models(*tables(runs, truth), variable="x", show="skill", method="calibrated")
    orders = [np.roll(np.arange(6), -1 - case) for case in range(6)]
    blind = pd.concat([predicted(runs[order], truth[order[:-1]])[-1:] for order in orders])
    inside = (blind["q05"] <= truth) & (truth <= blind["q95"])
    assert skill["rmse"].item() == pytest.approx(np.sqrt(np.mean((blind["mean"] - truth) ** 2)))
    assert skill["coverage90"].item() == pytest.approx(100 * inside.mean())
    assert skill["crps"].item() == pytest.approx(2.4 * quantile_loss(blind, truth), rel=0.1)


def test_a_case_far_outside_the_observed_ones_gets_a_wider_interval():
    random = np.random.default_rng(0)
    runs = np.append(random.normal(8, 0.5, 10), [8, 3])[:, None, None]
    table = predicted(runs, 4 + runs[:10, 0, 0] / 2 + random.normal(0, 0.15, 10))
    near, far = (table["q95"] - table["q05"])[-2:]
    assert far > 2 * near


def test_a_missing_model_does_not_shift_the_prediction():
    random = np.random.default_rng(0)
    truth = np.append(random.normal(8, 1.5, 20), [8, 8])
    runs = (truth[:, None] + [-2, 3])[:, :, None]
    runs[-1, 1] = np.nan
    whole, lacking = predicted(runs, truth[:20] + random.normal(0, 0.3, 20))["mean"][-2:]
    assert lacking == pytest.approx(whole, abs=0.01)


def test_it_follows_the_unit_and_may_go_below_zero_where_the_values_do():
    runs, truth = study("biased", 12, 3, 1, np.random.default_rng(0))
    table, small = predicted(runs, truth), predicted(runs * 1e-4, truth * 1e-4)
    np.testing.assert_allclose(small[list(LEVELS)] * 1e4, table[list(LEVELS)], rtol=1e-5)
    assert (predicted(runs - 20, truth - 20)["q95"] < 0).all()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("value", [0.0, 3.0])
def test_perfect_models_stay_perfect(value):
    table = predicted(np.full((4, 2, 1), value), [value] * 3)
    np.testing.assert_allclose(table[["mean", *LEVELS]], value, atol=1e-6)


def test_the_command_is_calibrated_by_default_only_with_observations(stook, tmp_path):
    simulations, seen = tables(*study("biased", 6, 3, 1, np.random.default_rng(0)))
    simulations.to_csv(tmp_path / "runs.csv", index=False)
    seen.to_csv(tmp_path / "seen.csv", index=False)
    alone = "weights", tmp_path / "runs.csv", "--variable", "x", "--show", "prediction"
    observed = *alone, "--observations", tmp_path / "seen.csv"
    table, raw = stook(*observed).table(), stook(*alone)
    columns = "case date mean q05 q25 q50 q75 q95 observed models within between method"
    assert " ".join(table) == " ".join(raw.table()) == columns
    assert (set(table["method"]), set(raw.table()["method"])) == ({"calibrated"}, {"equal"})
    assert "the models' range" in raw.err
    assert stook(*observed, "--method", "equal").table()["q95"].equals(raw.table()["q95"])
    assert "needs observations" in stook(*alone, "--method", "calibrated").err
    assert "has no weights" in stook(*observed, "--show", "weights", "--method", "calibrated").err


def skill(stook, *files):
    result = stook("weights", *files, "--variable", "yield", "--show", "skill")
    return result.table().set_index("method"), result.err


def test_it_holds_on_left_out_nioro_farms(stook, reference):
    table, said = skill(stook, *sorted(reference.glob("native/agmip_acmo/*Nioro*")))
    assert table.loc["equal", "coverage90"] == 21
    assert table.loc["calibrated", "crps"] <= 0.245
    assert 85 <= table.loc["calibrated", "coverage90"] <= 95
    assert "without any model" in said


def test_it_does_no_harm_on_the_demo_or_agmip(stook, reference):
    hsc = reference / "agmip-hsc"
    for files in ([FOLDER], [hsc / "simulations.csv", "--observations", hsc / "observations.csv"]):
        table, said = skill(stook, *files)
        assert table.loc["calibrated", "crps"] <= table.loc["equal", "crps"]
        assert table.loc["calibrated", "coverage90"] >= 80
        assert "without any model" not in said
