"""Groups of nearby regions that are solved together, and neighbours for a panel with no map."""

import numpy as np

from stook.core.forecast.anomalies import usual
from stook.core.model.arrays import Floats, Ints, Mask

from .hierarchy import RegionGroup

CAR_DEPENDENCE = 0.9
# A group's covariance is dense, so its cost is cubic in its yields. A map with more than the
# first number is cut into groups of about the second.
_DENSE_YIELDS, _GROUP_YIELDS = 2000, 400
_ALIKE = 4
_REGIONS_AT_ONCE = 1000


def region_groups(neighbours: Mask, known: Mask) -> tuple[RegionGroup, ...]:
    """The map in groups small enough to solve, by halving it along its longest direction.

    `car` terms are independent between groups and `shared` terms span them, so time and memory
    grow only in step with the number of yields, which are `known` as (years, regions).
    """
    # A region with no yield still takes a row of its group's CAR covariance.
    loads = np.maximum(known.sum(axis=0), 1)
    count = 1 if loads.sum() <= _DENSE_YIELDS else -(-int(loads.sum()) // _GROUP_YIELDS)
    pieces = _split(neighbours, loads, np.arange(len(loads)), count)
    return tuple(RegionGroup(piece, _car(neighbours[np.ix_(piece, piece)])) for piece in pieces)


def alike_regions(anomalies: Floats, response: Floats) -> Mask:
    """Stand-ins for neighbours: the few regions whose past seasons went most like each one's.

    Seasons are compared by the predictors' (years, regions, predictors) anomalies, or by the
    yields if there are none.
    """
    series = anomalies if anomalies.size else (response - usual(response))[..., None]
    series = np.nan_to_num(series)
    series /= np.maximum(series.std(axis=(0, 1)), 1e-12)
    # What all regions share in a year says nothing of which are close.
    rows = np.hstack(list(series - series.mean(axis=1, keepdims=True)))
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    alike = np.zeros((len(rows), len(rows)), bool)
    for start in range(0, len(rows), _REGIONS_AT_ONCE):
        some = slice(start, start + _REGIONS_AT_ONCE)
        likeness = rows[some] @ rows.T
        best = np.argsort(-likeness, axis=1)[:, : _ALIKE + 1]
        np.put_along_axis(alike[some], best, np.take_along_axis(likeness, best, 1) > 0, axis=1)
    np.fill_diagonal(alike, False)
    return alike | alike.T


def _split(neighbours: Mask, loads: Ints, regions: Ints, count: int) -> list[Ints]:
    if min(count, len(regions)) == 1:
        return [np.sort(regions)]
    from scipy.sparse import csgraph, csr_array  # slow to load

    graph = csr_array(neighbours[np.ix_(regions, regions)])
    ordered = regions[csgraph.reverse_cuthill_mckee(graph, symmetric_mode=True)]
    half, totals = count // 2, loads[ordered].cumsum()
    cut = np.clip((totals <= totals[-1] * half / count).sum(), 1, len(regions) - 1)
    parts = (ordered[:cut], half), (ordered[cut:], count - half)
    return [piece for part in parts for piece in _split(neighbours, loads, *part)]


def _car(neighbours: Mask) -> Floats:
    """The regions' CAR covariance. One with no neighbour is independent, with the mean variance."""
    counts = neighbours.sum(axis=1)
    covariance = np.linalg.inv(np.diag(np.maximum(counts, 1)) - CAR_DEPENDENCE * neighbours)
    if (linked := counts > 0).any():
        covariance[linked] /= covariance.diagonal()[linked].mean()
    return covariance
