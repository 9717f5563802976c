"""Whole commands, start-up included; `stook compare` beside the script that a user would write."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from studies import generate
from timing import best_time, report

from stook.core.importing import tidy_rows
from stook.core.tables import write_csv

SCRIPT = """
import itertools, sys
import pandas as pd
from scipy.stats import energy_distance

rows = []
table = pd.read_csv(sys.argv[1])
for cell, group in table.groupby(["variable", "case", "date"], dropna=False):
    members = {model: values.to_numpy() for model, values in group.groupby("model")["value"]}
    for a, b in itertools.combinations(members, 2):
        rows.append((*cell, a, b, energy_distance(members[a], members[b])))
pd.DataFrame(rows).to_csv(sys.stdout, index=False)
"""
FILES = {  # models, cases, members, days
    "3 models × 14 cases × 1,000 members": (3, 14, 1000, 280),
    "3 models × 4 cases × 10,000 members": (3, 4, 10_000, 280),
    "30 models × 6 cases × 100 members": (30, 6, 100, 100),
    "10 models × 5,000 cases × 1 member": (10, 5000, 1, 2),
}


def run(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(command, check=True, env=os.environ | environment, **quiet)


def stook(*arguments, **environment):
    run("import stook.cli; stook.cli.main()", *arguments, **environment)


def files(scratch, size):
    """Simulations and observations as tidy CSV."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        study = generate(Path(folder), *size)
        for name, observed in (("runs.csv", False), ("seen.csv", True)):
            with (scratch / name).open("wb") as stream:
                pieces = (
                    rows[(rows["model"] == "observed") == observed] for rows in tidy_rows(study)
                )
                write_csv(pieces, stream)
    return scratch / "runs.csv", scratch / "seen.csv"


def alone(task, *arguments, repeats=2, **environment):
    print(f"{task:<58} Stook {best_time(lambda: stook(*arguments, **environment), repeats):8.2f} s")


def main(scratch):
    alone("--help", "--help")
    runs, _ = files(scratch, (2, 3, 1, 20))
    alone(
        "compare, tiny, compiling its kernels",
        "compare",
        runs,
        repeats=1,
        NUMBA_CACHE_DIR=str(scratch),
    )
    report(
        "compare, tiny",
        best_time(lambda: stook("compare", runs), 3),
        "script",
        best_time(lambda: run(SCRIPT, runs), 3),
    )
    for name, size in FILES.items():
        runs, seen = files(scratch, size)
        ours = best_time(lambda runs=runs: stook("compare", runs), 2)
        theirs = best_time(lambda runs=runs: run(SCRIPT, runs), 1)
        report(f"compare, {name}, {runs.stat().st_size / 1e6:,.0f} MB", ours, "script", theirs)
        inputs = runs, "--observations", seen
        alone("  fit", "fit", *inputs, repeats=1)
        alone("  weights", "weights", *inputs, "--variable", "yield", repeats=1)
        alone("  report", "report", *inputs, "--out", scratch / "report.html", repeats=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
