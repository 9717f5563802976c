"""A new method is a module and an entry, and nothing else."""

import io
import subprocess
import sys

import pandas as pd
import pytest

from stook.core.forecast.registry import METHODS, Method
from stook.core.workspace.workspace import Workspace
from stook.pages.forecast.page import PAGE

TOY = Method("Toy", "always the same", "toy_method:predict", draws=300, uses_predictors=False)
# Its forecast tells how many draws and predictors it was given.
TOY_MODULE = """
import numpy as np
from stook.core.forecast.inputs import Prediction

def predict(inputs, options, rng, work):
    shape = options.size, len(inputs.panel.regions)
    return Prediction(np.full(shape, 1000.0 + options.size + len(inputs.panel.predictors)))
"""


@pytest.fixture
def toy_folder(tmp_path):
    (tmp_path / "toy_method.py").write_text(TOY_MODULE)
    return str(tmp_path)


def run(setup, *arguments):
    """The command in a new process, since its choices are fixed when it is imported."""
    code = f"{setup}\nfrom stook.cli import main\nmain()"
    command = [sys.executable, "-X", "importtime", "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


@pytest.fixture
def forecast_command(files):
    return "forecast", *files, "--year", 2002, "--method"


def test_a_registered_method_works_in_the_command(forecast_command, toy_folder):
    setup = f"""
import sys
sys.path.append({toy_folder!r})
from stook.core.forecast.registry import METHODS, Method
METHODS["toy"] = {TOY!r}"""
    table = pd.read_csv(io.StringIO(run(setup, *forecast_command, "toy")[0]))
    assert table["mean"].tolist() == [1300] * 4
    said = " ".join(run(setup, "forecast", "--help")[0].split())
    assert "toy: always the same" in said
    assert "300 for toy" in said


def test_a_registered_method_works_on_the_page(monkeypatch, show, workspace, toy_folder):
    monkeypatch.syspath_prepend(toy_folder)
    monkeypatch.setitem(METHODS, "toy", TOY)
    monkeypatch.setattr(Workspace, "result", lambda _, function, *args, patience: function(*args))
    cards = show(PAGE, workspace, "method=toy").by_id
    assert cards["regional-map"].figure["data"][0]["z"] == [1300] * 37
    cards = show(PAGE, workspace, "method=toy&view=validation").by_id
    assert cards["errors"].figure["data"][0]["name"] == "Toy"
    assert "left-out" in cards
    assert "sensitivity" not in cards


def test_help_loads_no_numpy_and_a_method_only_its_own_libraries(forecast_command):
    loaded = run("", "hindcast", "--help")[1]
    assert "typer" in loaded
    assert "numpy" not in loaded
    assert not {"numba", "pymc", "sklearn"} & run("", *forecast_command, "spatial")[1]
