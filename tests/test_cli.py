import subprocess
import sys

import pandas as pd
import pytest

SIMULATIONS = "model,case,variable,date,value\n" + "".join(
    f"{model},NA,lai,2020-03-04,{value}\n" for model, value in (("007", 1), ('"B, new"', 3))
)


@pytest.fixture
def runs(tmp_path):
    (tmp_path / "runs.csv").write_text(SIMULATIONS)
    return tmp_path / "runs.csv"


def test_compare_gives_the_known_values_of_thirty_real_models(stook, reference):
    folder = reference / "agmip-hsc"
    table = stook(
        "compare", folder / "simulations.csv", "--observations", folder / "observations.csv"
    ).table()
    assert list(table)[:6] == ["variable", "case", "date", "a", "b", "distance"]
    distance = table.set_index(["variable", "case", "a", "b"])["distance"]
    assert distance["yield", "14C", "AE", "LO"] == pytest.approx(1.407125, abs=5e-7)
    assert distance["yield", "14C", "AE", "observed"] == pytest.approx(1.467758, abs=5e-7)


def test_names_stay_text_and_dates_are_iso(stook, runs, tmp_path):
    expected = ["lai", "NA", "2020-03-04", "007", "B, new", "2"]
    assert stook("compare", runs).table(dtype=str).iloc[0, :6].tolist() == expected
    assert stook("compare", runs, "--out", tmp_path / "out.xlsx").out == ""
    sheet = pd.read_excel(
        tmp_path / "out.xlsx", engine="calamine", dtype=str, keep_default_na=False
    )
    assert sheet.iloc[0, :6].tolist() == expected


def test_bad_input_is_one_message_with_status_2_and_spares_the_output_file(stook, runs, tmp_path):
    runs.write_text(SIMULATIONS + "C,NA,lai,2020-03-04,high\n")
    (out := tmp_path / "out.csv").write_text("earlier")
    result = stook("compare", runs, "--out", out)
    assert (result.status, result.out, out.read_text()) == (2, "", "earlier")
    (message,) = result.err.splitlines()
    assert all(part in message for part in ("runs.csv", "row 4", '"value"', '"high"'))


def test_an_unknown_variable_or_an_unwritable_file_is_named(stook, runs, tmp_path):
    unknown, nowhere = (
        stook("compare", runs, "--variable", "yeld"),
        stook("compare", runs, "--out", tmp_path / "no/out.csv"),
    )
    assert (unknown.status, nowhere.status) == (2, 2)
    assert "yeld" in unknown.err
    assert "out.csv: No such file" in nowhere.err


def test_help_and_the_python_interface_load_neither_dash_nor_pymc():
    code = """
import contextlib, sys, stook.cli, stook.core
[getattr(stook.core, name) for name in stook.core.__all__]
with contextlib.suppress(SystemExit):
    stook.cli.app(["--help"])
print(sorted({"dash", "flask", "plotly", "pymc", "sklearn"} & set(sys.modules)))
"""
    out = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout
    assert "compare" in out
    assert out.endswith("[]\n")
