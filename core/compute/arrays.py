"""Large arrays made on all cores, since first touching new memory is what takes their time."""

import numpy as np
from numpy.typing import DTypeLike

from .kernel import in_slices

_LARGE = 2**21


def filled(shape: int | tuple[int, ...], value: float, kind: DTypeLike = float) -> np.ndarray:
    """`np.full`.

    >>> filled(3, -1, np.int32).tolist()
    [-1, -1, -1]
    """
    array = np.empty(shape, kind)
    flat = array.reshape(-1)
    in_slices(lambda some: flat[some].fill(value), flat.size, int(flat.size > _LARGE))
    return array


def copied(values: np.ndarray) -> np.ndarray:
    """A copy of a matrix, as floats in row order."""
    array = np.empty(values.shape)
    in_slices(lambda rows: np.copyto(array[rows], values[rows]), *values.shape)
    return array
