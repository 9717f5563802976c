"""The whole `stook report` command, for 300 models in 30 cases.

python benchmarks/report.py [MODELS CASES MEMBERS]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import best_time


def write_files(folder, models, cases, members):
    """Yields of models in ten families that err alike, and an observation for each case."""
    rng = np.random.default_rng(0)
    truth = rng.uniform(3, 9, cases)
    errors = rng.normal(0, 0.12, (10, cases))[np.arange(models) % 10]
    errors += rng.normal(0, 0.08, (models, 1)) + rng.normal(0, 0.08, (models, cases))
    values = truth[:, None] * rng.lognormal(errors[:, :, None], 0.05, (models, cases, members))
    sites = [f"Site {case + 1}" for case in range(cases)]
    keys = {
        "model": [f"Model {m + 1}" for m in range(models)],
        "case": sites,
        "member": range(members),
    }
    runs = pd.MultiIndex.from_product(keys.values(), names=list(keys))
    pd.DataFrame({"yield (t/ha)": values.ravel().round(3)}, runs).to_csv(folder / "runs.csv")
    pd.DataFrame({"case": sites, "yield (t/ha)": truth}).to_csv(folder / "field.csv", index=False)


if __name__ == "__main__":
    models, cases, members = map(int, sys.argv[1:] or (300, 30, 1))
    with tempfile.TemporaryDirectory() as name:
        write_files(folder := Path(name), models, cases, members)
        command = [sys.executable, "-c", "import stook.cli; stook.cli.main()", "report", "runs.csv"]
        command += ["--observations", "field.csv", "--out", "report.html"]
        seconds = best_time(lambda: subprocess.run(command, cwd=folder, check=True), 2)
        size = (folder / "report.html").stat().st_size / 1e6
        print(f"{models} models × {cases} cases: report in {seconds:.1f} s, {size:.1f} MB")
