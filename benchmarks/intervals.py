"""How often the pooled 95% interval of a distance holds the true one, on Gaussian members.

Run it as `python benchmarks/intervals.py`.
"""

import itertools
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

from stook.core.energy.comparison import compare
from stook.core.energy.distances import ComparisonSpec
from stook.core.model.block import END, Block, Variable
from stook.core.model.studies.design import Design
from stook.core.storage.study import write_study

MODELS = tuple(f"M{i}" for i in range(20))
CASES, SHIFTS, STUDIES = (1, 2, 5, 30, 240), (0, 0.5, 2), 20
SHARED = {
    "with nothing": None,
    "with the other model's member": (0, 2),
    "with its other cases": (1, 2),
}
"""By what a member shares 70% of its variance: the axes that this share varies along."""


def intervals(runs: np.ndarray) -> np.ndarray:
    """The ends for each two neighbouring models of (cases, models, members) runs."""
    counts = np.full(len(MODELS), runs.shape[2])
    ids = np.tile(np.arange(runs.shape[2]).astype(str).astype(object), len(MODELS))
    blocks = [
        Block(np.array([i]), np.array([END], np.int32), MODELS, counts, ids, case.reshape(1, -1))
        for i, case in enumerate(runs)
    ]
    with tempfile.TemporaryDirectory() as folder:
        design = Design.of_labels(map(str, range(len(runs))))
        study = write_study(Path(folder), [(Variable("x"), blocks)], None, design, temporary=True)
        pooled = compare(study, ComparisonSpec(("x",), "end", MODELS)).pooled(fair=True)
    return np.array([np.diagonal(pooled.low, 1), np.diagonal(pooled.high, 1)])


def gaussian_runs(
    rng: np.random.Generator, shape: tuple[int, ...], axes: tuple[int, ...] | None, shift: float
) -> np.ndarray:
    runs = rng.normal(size=shape)
    if axes:
        common = rng.normal(size=[n if axis in axes else 1 for axis, n in enumerate(shape)])
        runs = 0.3**0.5 * runs + 0.7**0.5 * common
    return runs + shift * (np.arange(len(MODELS)) % 2)[:, None]


def main() -> None:
    rng = np.random.default_rng(0)
    for (shared, axes), members in itertools.product(SHARED.items(), (4, 12, 100)):
        covered, widths = [], {}
        for cases, shift in itertools.product(CASES, SHIFTS):
            gap = stats.foldnorm.mean(shift / 2**0.5, scale=2**0.5)
            true = np.sqrt(max(0, 2 * gap - 4 / np.pi**0.5 - 1e-12))
            shape = cases, len(MODELS), members
            low, high = np.hstack(
                [intervals(gaussian_runs(rng, shape, axes, shift)) for _ in range(STUDIES)]
            )
            covered.append(np.mean((low <= true) & (true <= high)))
            widths[cases] = f"{np.median(high - low):.2f}"
        some = ", ".join(widths[cases] for cases in (2, 30, 240))
        print(f"| {shared} | {members} | {min(covered):.0%} to {max(covered):.0%} | {some} |")


if __name__ == "__main__":
    main()
