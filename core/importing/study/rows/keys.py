"""Two numbers packed into one key, so that NumPy sorts and groups by both at once.

No other module knows how they are packed.
"""

from typing import TypeVar

import numpy as np

from stook.core.model.arrays import Ints

MAX_MODELS, MAX_MEMBERS = 1000, 2_000_000
"""Within these limits, a run's key fits in 32 bits."""
_MODEL_BITS = 10
_MODEL_MASK: int = 2**_MODEL_BITS - 1
_Keys = TypeVar("_Keys", int, Ints)


def run_key(model: _Keys, member: _Keys) -> _Keys:
    """The key of one member of one model.

    >>> model_of(run_key(3, 7)), member_of(run_key(3, 7))
    (3, 7)
    """
    return member << _MODEL_BITS | model


def model_of(run: _Keys) -> _Keys:
    return run & _MODEL_MASK


def member_of(run: _Keys) -> _Keys:
    return run >> _MODEL_BITS


def pair_keys(first: Ints, second: Ints) -> Ints:
    """Keys that sort by `first`, then by `second`. Neither may be negative."""
    return first.astype(np.int64, copy=False) << 32 | second


def split_pairs(keys: Ints) -> tuple[Ints, Ints]:
    """The two arrays that `pair_keys` was given."""
    return keys >> 32, keys & (2**32 - 1)
