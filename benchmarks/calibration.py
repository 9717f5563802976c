"""The calibrated prediction on seeded studies of several kinds: python benchmarks/calibration.py

Prints a Markdown table. A cell is the CRPS on new cases as a share of the uncalibrated mixture's,
and the coverage of the 90% interval, over ensembles of several shapes.
"""

import numpy as np

from stook.core.ensemble.calibration import Simulated, calibrate
from stook.core.model.arrays import Floats

KINDS = (
    "already calibrated",
    "biased",
    "too sure",
    "too wide",
    "heavy-tailed",
    "skewed, near zero",
    "unequal models",
    "beyond the observed range",
)
TRIALS = {3: 60, 12: 40, 50: 15, 500: 4}
"""By the number of observed cases."""
MODELS_AND_MEMBERS = ((4, 1), (30, 1), (4, 30))
NEW_CASES = 100


def study(
    kind: str, cases: int, models: int, members: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """(cases, models, members) runs and (cases,) true values, with the new cases last."""
    total = cases + NEW_CASES
    noise, error = random.normal(size=(total, models, members)), random.normal(size=total)
    if kind == "skewed, near zero":
        centre = random.gamma(1.2, 0.6, total)
        return 1.2 * centre[:, None, None] * np.exp(0.3 * noise), centre * np.exp(0.5 * error)
    centre, sd = random.normal(8, 1.5, total), random.lognormal(-0.5, 0.25, total)
    centre[cases:] += 4 * (kind == "beyond the observed range")
    error = random.standard_t(3, total) if kind == "heavy-tailed" else error
    noise *= sd[:, None, None] * {"too sure": 0.25, "too wide": 3}.get(kind, 1)
    if kind in ("unequal models", "beyond the observed range"):
        shift, slope, scatter = random.normal(size=(3, models)) * [[0.7], [0.15], [0.7]]
        own = shift + np.outer(centre - 8, slope) + scatter * random.normal(size=(total, models))
        noise = noise / 2 + own[:, :, None]
    return centre[:, None, None] + noise + 1.2 * (kind == "biased"), centre + sd * error


def scores(runs: Floats, truth: Floats) -> tuple[float, float, float]:
    """On the new cases: the calibrated CRPS, the uncalibrated one, and the coverage."""
    pooled = np.sort(runs.reshape(len(runs), -1))
    count, new = pooled.shape[1], np.arange(len(runs)) >= len(runs) - NEW_CASES
    gap = 2 * pooled @ (2 * np.arange(count) - count + 1) / count**2
    simulated = Simulated(runs.mean(axis=2), gap, np.zeros(len(runs), bool))
    fitted = calibrate(simulated.select(~new), truth[~new], np.flatnonzero(~new))
    predicted = fitted.predict(simulated.select(new))
    low, high = predicted.quantiles(np.array([0.05, 0.95])).T
    raw = np.abs(pooled - truth[:, None]).mean(axis=1) - gap / 2
    inside = (low <= truth[new]) & (truth[new] <= high)
    return predicted.crps(truth[new]).mean(), raw[new].mean(), inside.mean()


def main() -> None:
    print("| Study |", " | ".join(f"{cases} cases" for cases in TRIALS), "|")
    print("| ---" * (1 + len(TRIALS)), "|")
    for kind in KINDS:
        cells = []
        for cases, trials in TRIALS.items():
            random, shapes = np.random.default_rng(cases), MODELS_AND_MEMBERS * trials
            each = [scores(*study(kind, cases, *shape, random)) for shape in shapes]
            own, raw, inside = np.mean(each, axis=0)
            cells.append(f"{own / raw:.2f}, {inside:.0%}")
        print(f"| {kind} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
