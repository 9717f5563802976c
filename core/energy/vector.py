"""Mean Euclidean distances in several dimensions, in memory linear in the members."""

import numpy as np

from ..arrays import Floats, Ints
from ..kernel import kernel

_TILE = 768
# Single precision doubles the speed, and its rounding averages out over this many pairs.
_MANY_PAIRS = 1_000_000
# |x|² + |y|² − 2x·y has lost its digits below this share of |x|² + |y|².
_CLOSE = {np.dtype(np.float32): 4e-3, np.dtype(np.float64): 1e-6}


def mean_distances(values: Floats, counts: Ints) -> Floats:
    """E_ij between all models in (runs, dimensions) `values`, with `counts` adjacent runs each."""
    starts = np.cumsum(counts) - counts
    if len(values) * values.size < _MANY_PAIRS:  # many small models: calls would cost the most
        each = np.linalg.norm(values[:, None] - values, axis=2)
        sums = np.add.reduceat(np.add.reduceat(each, starts), starts, axis=1)
        return np.asarray(sums / np.outer(counts, counts))
    samples, between = np.split(values, starts[1:]), np.empty((len(counts), len(counts)))
    for i, j in zip(*np.triu_indices(len(counts)), strict=True):
        between[i, j] = between[j, i] = mean_distance(samples[i], None if i == j else samples[j])
    return between


def mean_distance(x: Floats, y: Floats | None = None) -> float:
    """E‖X − Y‖ over all pairs of rows; without `y`, E‖X − X′‖, dividing by n²."""
    within, x = y is None, np.ascontiguousarray(x)
    y = x if y is None else np.ascontiguousarray(y)
    centre = (x.mean(axis=0) + y.mean(axis=0)) / 2
    scale = max(max(np.max(v.max(0) - centre), np.max(centre - v.min(0))) for v in (x, y)) or 1.0
    dtype = np.dtype(np.float32 if len(x) * len(y) >= _MANY_PAIRS else np.float64)
    a, a_norms = _standardised(x, centre, scale, dtype)
    b, b_norms = (a, a_norms) if within else _standardised(y, centre, scale, dtype)
    close, total = dtype.type(_CLOSE[dtype]), 0.0
    for i in range(0, len(x), _TILE):
        for j in range(i if within else 0, len(y), _TILE):
            rows, columns = slice(i, i + _TILE), slice(j, j + _TILE)
            products = a[rows] @ b[columns].T
            tile = _sum_roots(
                products, a_norms[rows], b_norms[columns], close, x[rows], y[columns], scale
            )
            total += 2 * tile if within and i != j else tile
    return total / (len(x) * len(y))


def _standardised(
    x: Floats, centre: Floats, scale: float, dtype: np.dtype
) -> tuple[Floats, Floats]:
    centred = (x - centre) * (1 / scale)
    return centred.astype(dtype), np.einsum("ij,ij->i", centred, centred).astype(dtype)


@kernel
def _sum_roots(
    products: Floats,
    a_norms: Floats,
    b_norms: Floats,
    close: float,
    x: Floats,
    y: Floats,
    scale: float,
) -> float:
    """Sum a tile's distances. Close pairs are measured directly, from the original values."""
    total, zero = 0.0, close - close  # a zero of the tile's precision
    for i in range(len(products)):
        row, far, doubtful = products[i], zero, 0
        for j in range(len(row)):
            norms = a_norms[i] + b_norms[j]
            squared = norms - (row[j] + row[j])
            row[j] = np.sqrt(squared if squared > close * norms else zero)
            far += row[j]
            doubtful += row[j] == 0
        total += far * scale
        for j in range(len(row) if doubtful else 0):
            if row[j] == 0:
                direct = 0.0
                for k in range(x.shape[1]):
                    direct += (x[i, k] - y[j, k]) ** 2
                total += np.sqrt(direct)
    return total
