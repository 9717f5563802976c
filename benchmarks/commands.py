"""Whole commands, start-up included; `stook compare` beside the script that a user would write."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from studies import generate
from timing import best_time, compile_source, report

from stook.core.importing.study import tidy_rows
from stook.core.tables.writing import write_csv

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
DAYS = pd.date_range("2015-11-01", periods=200).astype(str)
FILES = {  # models, cases, members, days
    "3 models × 14 cases × 1,000 members": (3, 14, 1000, 280),
    "3 models × 4 cases × 10,000 members": (3, 4, 10_000, 280),
    "30 models × 6 cases × 100 members": (30, 6, 100, 100),
    "10 models × 5,000 cases × 1 member": (10, 5000, 1, 2),
}

UNROUNDED = {  # from the outermost loop to the innermost
    "day by day, 17 digits": {
        "case": 8,
        "model": 3,
        "variable": ["lai"],
        "date": DAYS,
        "member": 5000,
    },
    "yield only, 17 digits": {
        "model": 3,
        "case": 300,
        "variable": ["yield"],
        "date": [None],
        "member": 10_000,
    },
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


def unrounded(scratch, levels):
    """Tidy CSV in another order, with every digit of its values."""
    names = [range(level) if isinstance(level, int) else level for level in levels.values()]
    rows = pd.MultiIndex.from_product(names, names=list(levels)).to_frame(index=False)
    rows["value"] = np.random.default_rng(0).gamma(5, size=len(rows))
    with (scratch / "runs.csv").open("wb") as stream:
        write_csv([rows], stream)
    return scratch / "runs.csv"


def alone(task, *arguments, repeats=2, **environment):
    print(f"{task:<58} Stook {best_time(lambda: stook(*arguments, **environment), repeats):8.2f} s")


def side_by_side(task, runs):
    """Taking turns, since a machine's speed drifts; the median of three."""
    pair = (lambda: stook("compare", runs), lambda: run(SCRIPT, runs))
    ours, theirs = np.median([[best_time(f, 1) for f in pair] for _ in range(3)], axis=0)
    report(f"compare, {task}, {runs.stat().st_size / 1e6:,.0f} MB", ours, "script", theirs)


def main(scratch):
    compile_source()
    alone("--help", "--help")
    runs, _ = files(scratch, (2, 3, 1, 20))
    cold = {"repeats": 1, "NUMBA_CACHE_DIR": str(scratch)}
    alone("compare, tiny, compiling its kernels", "compare", runs, **cold)
    side_by_side("tiny", runs)
    for name, size in FILES.items():
        runs, seen = files(scratch, size)
        side_by_side(name, runs)
        inputs = runs, "--observations", seen
        alone("  fit", "fit", *inputs)
        alone("  weights", "weights", *inputs, "--variable", "yield")
        alone("  report", "report", *inputs, "--out", scratch / "report.html")
    for name, levels in UNROUNDED.items():
        side_by_side(name, unrounded(scratch, levels))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
