"""A new index or weighting is one entry: the commands and the pages need no change."""

import json
import subprocess
import sys

import pandas as pd

# In a process of its own, since the entries must be there before the commands and pages load.
WITH_TOYS = """
import json
from pathlib import Path

import numpy as np

from stook.core.ensemble.methods import WEIGHTINGS, Weighting
from stook.core.fit.statistics.indices import INDICES, Index

def first_only(models):
    return np.eye(len(models.group))[0]

WEIGHTINGS["toy"] = Weighting("The first model takes all.", "__main__:first_only")
INDICES["sse"] = Index("SSE", "Sum of squared errors", "Σe²", lambda t: t.ee, "error")

from stook import cli
from stook.components.selection import Selection
from stook.components.ui.view import View
from stook.core.workspace.workspace import Workspace, open_workspace
from stook.pages import ensemble, fit

Workspace.result = lambda self, function, *args, **_: function(*args)  # a job would lack the toys
files = ["runs.csv", "--observations", "seen.csv"]
for command in (
    ["fit", *files, "--out", "fit.csv"],
    ["weights", *files, "--variable", "yield", "--method", "toy", "--out", "weights.csv"],
    ["import", *files, "--name", "toys", "--workspace", "workspace"],
):
    cli.app(command, standalone_mode=False)

def elements(page, query):
    view = View(page, open_workspace(Path("workspace")), Selection(query))
    return {element.id: element for element in view.elements}

scores, predicted = elements(fit.PAGE, "columns=more"), elements(ensemble.PAGE, "method=toy")
shown = {
    "sse": scores["indices"].frame.set_index("model")["sse"].to_dict(),
    "headings": list(scores["indices"].headings),
    "weights": predicted["weights"].numbers().query("method == 'toy'")["weight"].tolist(),
    "skill": predicted["skill"].numbers().set_index("method")["rmse"].to_dict(),
}
Path("pages.json").write_text(json.dumps(shown))
"""


def python(code, folder=None):
    run = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout


def test_a_toy_index_and_a_toy_weighting_reach_the_commands_and_the_pages(tmp_path):
    seen = pd.DataFrame({"case": list("abc"), "yield (t/ha)": [4, 5, 6]})
    runs = [
        seen.assign(model=m, **{"yield (t/ha)": [y, y + 1, y + 2]}) for m, y in (("A", 5), ("B", 2))
    ]
    seen.to_csv(tmp_path / "seen.csv", index=False)
    pd.concat(runs).to_csv(tmp_path / "runs.csv", index=False)
    python(WITH_TOYS, tmp_path)
    assert pd.read_csv(tmp_path / "fit.csv")["sse"].tolist()[:2] == [3, 12]
    weights = pd.read_csv(tmp_path / "weights.csv").to_numpy().tolist()
    assert weights == [["toy", "A", 1], ["toy", "B", 0]]
    shown = json.loads((tmp_path / "pages.json").read_text())
    assert "sse" in shown["headings"]
    assert (shown["sse"]["A"], shown["sse"]["B"]) == (3, 12)
    assert (shown["weights"], shown["skill"]["toy"]) == ([1, 0], 1)


def test_the_commands_list_the_weightings_without_loading_numpy():
    out = python(
        "import sys, stook.cli\n"
        "stook.cli.app(['weights', '--help'], standalone_mode=False)\n"
        "print('numpy' in sys.modules)"
    )
    assert "equal|dilution|climwip|stacking|calibrated" in out
    assert out.endswith("False\n")
