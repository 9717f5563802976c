"""Sources of variation beside statsmodels, and parameters' shares beside SALib."""

import functools
import itertools

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from SALib.analyze import delta
from statsmodels.stats.anova import anova_lm
from timing import best_time, report

from stook.core.explain.statistics.parameters import first_order
from stook.core.explain.statistics.sources import source_shares

LEVELS = {"model": 10, "climate": 5, "scenario": 4, "site": 10, "year": 10, "member": 5}
FACTORS = list(LEVELS)[1:-1]
MEMBERS, PARAMETERS = 10_000, 10


def our_sources(runs: pd.DataFrame) -> pd.Series:
    cells = runs.groupby([*FACTORS, "model"])["y"]
    means, variances = cells.mean().unstack(), cells.var(ddof=0).unstack()
    levels = dict(zip(FACTORS, means.index.codes, strict=True))
    return source_shares(means.to_numpy(), levels, variances.to_numpy()).iloc[0]


def their_sources(runs: pd.DataFrame) -> pd.Series:
    """The main effects and their pairs. With every interaction it would need 20,000 columns."""
    terms = " + ".join(f"C({name})" for name in ("model", *FACTORS))
    squares = anova_lm(smf.ols(f"y ~ ({terms}) ** 2", runs).fit())["sum_sq"]
    return squares / squares.sum()


def sources(random: np.random.Generator) -> None:
    runs = pd.DataFrame(itertools.product(*map(range, LEVELS.values())), columns=list(LEVELS))
    runs["y"] = random.normal(size=len(runs))
    for a, b in itertools.combinations(list(LEVELS)[:-1], 2):
        runs["y"] += random.normal(size=(LEVELS[a], LEVELS[b]))[runs[a], runs[b]]
    found: list[pd.Series] = []
    theirs = best_time(lambda: found.append(their_sources(runs)), repeats=1)
    ours = best_time(functools.partial(our_sources, runs))
    report(f"Sources, {len(runs):,} runs", ours, "statsmodels", theirs)
    shares = our_sources(runs)
    gaps = [
        abs(shares[" × ".join(sorted(names, key=lambda n: (n != "model", n)))] - share)
        for term, share in found[0].drop("Residual").items()
        for names in [[part[2:-1] for part in term.split(":")]]
    ]
    print(f"  The shares differ by at most {max(gaps):.0e}")


def parameters(random: np.random.Generator) -> None:
    x = random.uniform(-np.pi, np.pi, (MEMBERS, PARAMETERS))
    y = np.sin(x[:, 0]) * (1 + 0.1 * x[:, 2] ** 4) + 7 * np.sin(x[:, 1]) ** 2
    names = [f"x{i}" for i in range(PARAMETERS)]
    problem = {"num_vars": PARAMETERS, "names": names, "bounds": [[-np.pi, np.pi]] * PARAMETERS}
    ours, found = best_time(functools.partial(first_order, x, y[None])), []
    # "sobol" leaves out the delta indices, which Stook does not compute.
    analysis = functools.partial(delta.analyze, problem, x, y, method="sobol", seed=0)
    theirs = best_time(lambda: found.append(analysis()), repeats=1)
    report(f"Parameters, {MEMBERS:,} members × {PARAMETERS}", ours, "SALib", theirs)
    gap = np.abs(first_order(x, y[None]).share[0] - found[0]["S1"]).max()
    print(f"  The shares differ by at most {gap:.3f}")


if __name__ == "__main__":
    sources(np.random.default_rng(0))
    parameters(np.random.default_rng(0))
