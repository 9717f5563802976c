"""The Python interface on data frames in memory; `compare_models` beside a loop over SciPy."""

import itertools
import tempfile
import warnings
from pathlib import Path

import pandas as pd
from scipy.stats import energy_distance
from studies import generate
from timing import best_time, report

from stook.core import compare_models, judge_models, weigh_models
from stook.core.importing.study import tidy_rows

SIZES = {  # models, cases, members, days
    "2 models × 3 cases × 1 member": (2, 3, 1, 20),
    "3 models × 14 cases × 1,000 members": (3, 14, 1000, 280),
    "50 models × 10 cases × 20 members": (50, 10, 20, 30),
    "10 models × 5,000 cases × 1 member": (10, 5000, 1, 2),
}


def by_hand(runs):
    rows = []
    for cell, group in runs.groupby(["variable", "case", "date"]):
        members = {model: values.to_numpy() for model, values in group.groupby("model")["value"]}
        for a, b in itertools.combinations(members, 2):
            rows.append((*cell, a, b, energy_distance(members[a], members[b])))
    return pd.DataFrame(rows)


def tables(size):
    """Simulations and observations with plain text columns, as `read_csv` gives them."""
    with tempfile.TemporaryDirectory() as folder:
        pieces = (
            rows.astype(dict.fromkeys(rows.columns.drop("value"), "str"))
            for rows in tidy_rows(generate(Path(folder), *size))
        )
        table = pd.concat(pieces, ignore_index=True)
    observed = table["model"] == "observed"
    return table[~observed], table[observed]


def measure(name, runs, seen):
    ours, theirs = best_time(lambda: compare_models(runs), 3), best_time(lambda: by_hand(runs), 1)
    report(f"compare_models, {name}", ours, "a loop", theirs)
    judging = best_time(lambda: judge_models(runs, seen), 2)
    weighing = best_time(lambda: weigh_models(runs, seen, variable="yield"), 2)
    print(f"  judge_models {judging:.2f} s, weigh_models {weighing:.2f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, size in SIZES.items():
        measure(name, *tables(size))
