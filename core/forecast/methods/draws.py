"""Random numbers for joint draws."""

import numpy as np

from stook.core.model.arrays import Floats


def mirrored_normals(size: int, columns: int, rng: np.random.Generator) -> Floats:
    """Standard normals whose second half negates the first, so that a mean carries no noise."""
    half = rng.standard_normal(((size + 1) // 2, columns))
    return np.concatenate([half, -half])[:size]


def correlated_normals(residuals: Floats, size: int, rng: np.random.Generator) -> Floats:
    """(size, regions) standard normals, correlated as the (years, regions) residuals are.

    Each draw mixes whole years, so no regions × regions matrix is formed. Every region has one
    more year of its own, which covers those with no residuals.
    """
    years, regions = residuals.shape
    past = np.nan_to_num(residuals)
    own = np.sqrt((past**2).mean(axis=0))
    own[own == 0] = 1
    mixed = mirrored_normals(size, years, rng) @ past + mirrored_normals(size, regions, rng) * own
    return np.asarray(mixed / np.sqrt((past**2).sum(axis=0) + own**2))
