"""The multi-model mean and median, which the models are held against."""

import numpy as np

from stook.core.compute.arrays import filled
from stook.core.compute.kernel import in_slices, kernel
from stook.core.model.arrays import Floats, Ints
from stook.core.model.studies.versions import one_per_lineage

REFERENCES = ("multi-model mean", "multi-model median")
ABOUT_VERSIONS = "The versions of a model count as one in the multi-model mean and median."
_TILE = 128


def with_room(cells: int, models: int) -> Floats:
    """(cells, models) of NaN, which `with_references` can complete without a copy."""
    return filled((cells, models + len(REFERENCES)), np.nan)[:, :models]


def with_references(values: Floats, lineage: Ints, in_place: bool = False) -> Floats:
    """(cells, models) values, and then their `REFERENCES`, over the models that have a value.

    The versions of a model count as one, at their mean. `in_place` uses the columns that
    `with_room` has left beside the values, if they still have those.

    >>> with_references(np.array([[1, 2, 6, np.nan]]), np.arange(4))[0, 4:].tolist()
    [3.0, 2.0]
    """
    shape = len(values), values.shape[1] + len(REFERENCES)
    room = values.base if in_place and getattr(values.base, "shape", None) == shape else None
    found = np.empty(shape) if room is None else room
    swaps = _sorting_network(len(np.unique(lineage)))

    def fill(cells: slice) -> None:
        if room is None:
            found[cells, :-2] = values[cells]
        each = np.require(one_per_lineage(values[cells], lineage), float, ["C", "W"])
        _middles(each, swaps, found[cells])

    in_slices(fill, len(values), values.shape[1])
    return found


def _sorting_network(count: int) -> Ints:
    """The pairs that Batcher's odd-even merge sort puts in order, one pair after the other."""
    powers = [2**i for i in range((count - 1).bit_length())]
    pairs = [
        (i, i + step)
        for run in powers
        for step in reversed(powers[: run.bit_length()])
        for start in range(step % run, count - step, 2 * step)
        for i in range(start, min(start + step, count - step))
        if i // (2 * run) == (i + step) // (2 * run)
    ]
    return np.array(pairs, np.int64).reshape(-1, 2)


@kernel
def _middles(values: Floats, swaps: Ints, out: Floats) -> None:
    """Put each row's mean and median in its last two columns of `out`.

    A network sorts many short rows at once, several times faster than sorting each.
    """
    tile, count = np.zeros((values.shape[1], _TILE)), np.zeros(_TILE, np.int64)
    for first in range(0, len(values), _TILE):
        rows = min(_TILE, len(values) - first)
        for row in range(rows):
            n, total = 0, 0.0
            for model in range(len(tile)):
                x = values[first + row, model]
                n, total = n + (x == x), total + (x if x == x else 0.0)
                tile[model, row] = x if x == x else np.inf
            count[row], out[first + row, -2] = n, total / n
        for swap in range(len(swaps)):
            low, high = tile[swaps[swap, 0]], tile[swaps[swap, 1]]
            for row in range(_TILE):
                a, b = low[row], high[row]
                low[row], high[row] = a if a < b else b, b if a < b else a
        for row in range(rows):
            both = tile[(count[row] - 1) // 2, row] + tile[count[row] // 2, row]
            out[first + row, -1] = both / 2 if count[row] else np.nan
