import numpy as np
import pandas as pd
import pytest
from scipy.stats import qmc


@pytest.fixture
def hot_cereal(stook, reference):
    """Run the command on AgMIP's Hot Serial Cereal."""
    folder = reference / "agmip-hsc"
    tables = "--cases", folder / "cases.csv", "--observations", folder / "observations.csv"
    return lambda *more: stook(
        "explain", folder / "simulations.csv", *tables, "--variable", "yield", *more
    )


@pytest.fixture
def explain(stook, tmp_path):
    """Run the command on a frame of runs, and frames for further options."""

    def run(runs, *more, **tables):
        for name, table in {"runs": runs, **tables}.items():
            table.to_csv(tmp_path / f"{name}.csv", index=False)
        options = [word for name in tables for word in (f"--{name}", tmp_path / f"{name}.csv")]
        return stook("explain", tmp_path / "runs.csv", "--variable", "yield", *options, *more)

    return run


def crossed(**levels):
    return pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)


def test_the_known_slopes_on_temperature(hot_cereal):
    table = hot_cereal("--show", "response", "--against", "temperature").table(index_col="model")
    known = table.loc[["LO", "AE", "DC", "observed"]]
    assert list(table)[:4] == ["slope", "slope_low", "slope_high", "percent"]
    assert known["slope"].round(4).tolist() == [-0.3364, -0.2882, -0.1656, -0.4338]
    assert known["percent"].round(2).tolist() == [-6.70, -4.77, -2.16, -8.70]
    assert (known["slope_low"] < known["slope"]).all()
    assert (known["cases"] == 12).all()


def test_the_known_changes_from_control_to_heated(hot_cereal):
    table = hot_cereal("--show", "change", "--baseline", "heating=control").table(index_col="model")
    assert (len(table), list(table)[:3]) == (30, ["heating", "change", "percent"])
    assert table.loc[["LO", "AE"], "change"].round(4).tolist() == [-0.1050, -0.5325]
    assert table.loc[["LO", "AE"], "percent"].round(2).tolist() == [-1.87, -8.03]


def test_the_known_shares_of_ishigamis_function(explain):
    x = pd.DataFrame(
        qmc.LatinHypercube(3, seed=0).random(8000) * 2 * np.pi - np.pi, columns=[*"abc"]
    )
    y = np.sin(x.a) + 7 * np.sin(x.b) ** 2 + 0.1 * x.c**4 * np.sin(x.a)
    ids = pd.DataFrame({"model": "M", "member": x.index})
    ran = explain(
        ids.assign(case="X", **{"yield": y + 20}), "--show", "parameters", members=ids.join(x)
    )
    shares = ran.table(index_col="parameter")["share"].sort_index()
    assert shares.tolist() == pytest.approx([0.314, 0.442, 0], abs=0.02)


def test_sources_are_of_the_values_or_of_the_changes(explain):
    runs = crossed(model=["A", "B"], scenario=["historical", "hot"], site=["X", "Y"])
    hot, b, y = runs["scenario"] == "hot", runs["model"] == "B", runs["site"] == "Y"
    runs["yield"] = 6 + 2 * y - 4 * (hot & b)
    values, changes = (
        explain(runs, "--show", "sources", *more).table(index_col="source")["share"]
        for more in ([], ["--baseline", "scenario=historical"])
    )
    quarters = dict.fromkeys(["model", "scenario", "site", "model × scenario"], 0.25)
    assert values[values > 1e-9].to_dict() == pytest.approx(quarters)
    assert changes[changes > 1e-9].to_dict() == pytest.approx({"model": 1})


def test_a_family_that_explains_the_distances_is_found(explain):
    rng, models = np.random.default_rng(0), pd.DataFrame({"model": [*"ABCDEFGHIJKL"]})
    models = models.assign(family=["one"] * 6 + ["two"] * 6, language=["C", "R"] * 6)
    runs = crossed(model=models["model"], case=["X", "Y", "Z"])
    runs["yield"] = 5 + 2 * (runs["model"] > "F") + rng.normal(0, 0.2, len(runs))
    ran = explain(runs, "--show", "traits", models=models)
    table = ran.table(index_col="trait")
    assert list(table)[:2] == ["r2", "p"]
    assert table.loc["family", "p"] < 0.01 < 0.2 < table.loc["language", "p"]
    assert "the trait family accounts for" in ran.err


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--show", "response"], "--against site"),
        (["--against", "rain"], 'Those that vary are "site"'),
        (["--show", "change"], "--baseline"),
        (["--show", "parameters"], "--members"),
        (["--show", "traits"], "--models"),
        (["--show", "versions"], "No model has two versions"),
        (["--show", "errors"], "No observation"),
        (["--day", "30"], "no daily values"),
    ],
)
def test_what_is_lacking_is_named(explain, options, advice):
    runs = crossed(model=["A", "B"], site=["X", "Y", "Z"], year=[2001]).assign(
        **{"yield": range(6)}
    )
    ran = explain(runs, *options)
    assert (ran.status, ran.out) == (2, "")
    assert advice in ran.err
