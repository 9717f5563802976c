"""`stook fit` and `stook weights`."""

import numpy as np
import pandas as pd
import pytest

from stook.core.workspace.demo import FOLDER


@pytest.fixture
def files(tmp_path):
    """Three single runs in six cases: "NA" is near the observations and "007" is far."""
    cases, observed = list("abcdef"), np.arange(4.0, 10)
    errors = {"NA": [0.1, -0.1] * 3, "007": [3.0] * 6, "C": [1, 0, -1] * 2}
    runs = [
        pd.DataFrame({"model": m, "case": cases, "value": observed + e}) for m, e in errors.items()
    ]
    tables = {
        "runs": pd.concat(runs).assign(variable="yield", unit="t/ha"),
        "seen": pd.DataFrame(
            {"case": cases, "variable": "yield", "value": observed * 1000, "unit": "kg/ha"}
        ),
        "facts": pd.DataFrame({"case": cases, "use": ["calibration"] * 2 + ["evaluation"] * 4}),
    }
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    return [
        tmp_path / "runs.csv",
        "--observations",
        tmp_path / "seen.csv",
        "--cases",
        tmp_path / "facts.csv",
    ]


def published(folder):
    return folder / "simulations.csv", "--observations", folder / "observations.csv"


def test_fit_gives_the_known_values_of_agmip(stook, reference):
    table = (
        stook("fit", *published(reference / "agmip-hsc")).table().set_index(["variable", "model"])
    )
    known = {"LO": 0.8306, "AE": 1.4910, "DC": 3.2476, "multi-model median": 0.9749}
    assert table.loc["yield", "rmse"][list(known)].round(4).to_dict() == known
    assert table.groupby("variable").size().to_dict() == {"biomass": 31, "yield": 32}


def test_fit_gives_the_papers_verdicts_on_potato(stook, reference):
    table = stook("fit", *published(reference / "potato")).table()[:4]
    assert table["rrmse"].round(3).tolist() == [9.428, 71.145, 4.714, 213.436]
    assert table["verdict"].tolist() == ["accept", "reject", "accept", "reject"]


def test_fit_leads_with_the_papers_columns_and_keeps_names_as_text(stook, files):
    table = stook("fit", *files, "--intervals", "--threshold", "rrmse=20").table(
        dtype={"model": str}
    )
    assert " ".join(table.columns[:12]) == "variable model n r2 me rmse rrmse ef d ef1 d1 dr"
    rows = table.set_index("model").loc[["NA", "C", "007"]]
    assert rows["me"].tolist() == pytest.approx([0, 0, 3], abs=1e-9)
    assert rows["verdict"].tolist() == ["accept", "accept", "reject"]
    assert rows["rmse_rank"].tolist() == [1, 2, 3]


def test_fit_keeps_groups_apart_and_leaves_undefined_indices_empty(stook, files):
    by_use = stook("fit", *files, "--by", "use").table()
    assert by_use.groupby("group")["n"].max().to_dict() == {"calibration": 2, "evaluation": 4}
    by_case = stook("fit", *files, "--by", "case", "--intervals").table()
    assert by_case[["ef", "r2", "rmse_low"]].isna().all(axis=None)
    assert by_case["undefined"].str.contains("only one observation").all()


def test_weights_gives_four_methods_and_says_whether_they_help(stook, files):
    result = stook("weights", *files, "--variable", "yield")
    table = result.table(dtype={"model": str})
    assert list(table) == ["method", "model", "weight"]
    weights = table.pivot(index="model", columns="method", values="weight")
    assert weights.sum().tolist() == pytest.approx([1] * 4)
    assert weights[["climwip", "stacking"]].idxmax().tolist() == ["NA", "NA"]
    assert "Weighting helps" in result.err


def test_weights_shows_skill_subsets_and_the_prediction(stook, files):
    def shown(*options):
        return stook("weights", *files, "--variable", "yield", "--show", *options).table()

    assert shown("skill")["method"].tolist()[-2:] == ["multi-model median", "best single model"]
    assert shown("subsets")["models"].tolist()[:2] == ["NA", "C; NA"]
    assert shown("prediction", "--method", "equal")["mean"][0] == pytest.approx(4 + 4.1 / 3)


def test_without_observations_fit_refuses_and_weights_gives_what_needs_none(stook, files):
    refused = stook("fit", files[0])
    assert (refused.status, refused.out) == (2, "")
    assert 'no observations of "yield"' in refused.err
    weights = "weights", files[0], "--variable", "yield"
    assert set(stook(*weights).table()["method"]) == {"equal", "dilution"}
    assert stook(*weights, "--method", "stacking").status == 2


def test_a_threshold_with_a_unit_holds_only_for_variables_in_that_unit(stook):
    def verdicts(*options):
        result = stook("fit", FOLDER, "--threshold", "rrmse=", *options)
        return result.table().query("model == 'CERES'").set_index("variable")["verdict"], result.err

    usual, said = verdicts("--threshold", "rmse=0.8")
    assert usual.dropna().to_dict() == {"yield": "accept", "biomass": "reject"}
    assert 'RMSE holds for "yield", "biomass" only' in said
    own, _ = verdicts("--threshold", "days to maturity:rmse=30")
    assert own.dropna().to_dict() == {"days to maturity": "accept"}
    assert "not one of the observed variables" in stook("fit", FOLDER, "--threshold", "x:me=1").err
