"""Numbering and matching whole-number keys: in a table where they are dense, else by hashing."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from stook.core.compute.arrays import filled
from stook.core.model.arrays import Ints

_SPARSE, _ALWAYS_DENSE = 8, 2**16


def narrowest(span: int) -> type[np.signedinteger]:
    """The smallest type, of 16 bits or more, that holds the numbers from −1 to `span`."""
    return np.int16 if span < 2**15 else np.int32 if span < 2**31 else np.int64


def looked_up(table: np.ndarray, codes: Ints) -> np.ndarray:
    """`table[codes]`, or the only entry, which broadcasts."""
    return table[:1] if len(table) == 1 else table.take(codes)


def starts_of(*keys: np.ndarray) -> Ints:
    """Where each stretch of rows with equal keys begins."""
    changes = np.ones(len(keys[0]), bool)
    changes[1:] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return np.flatnonzero(changes)


class Distinct:
    """The different keys in some arrays, which have about `size` keys from 0 to below `span`.

    >>> found = Distinct([np.array([7, 3]), np.array([7])], span=10, size=3)
    >>> found.keys.tolist(), found.index(np.array([7, 5])).tolist()
    ([3, 7], [1, -1])
    """

    def __init__(self, arrays: Iterable[Ints], span: int, size: int) -> None:
        self._table: Ints | pd.Index | None = None
        if span <= _SPARSE * size + _ALWAYS_DENSE:
            occurs = np.zeros(span, bool)
            for array in arrays:
                occurs[array] = True
            self.keys: Ints = np.flatnonzero(occurs)
            if len(self.keys) < span:
                self._table = filled(span, -1, np.int32)
                self._table[self.keys] = np.arange(len(self.keys), dtype=np.int32)
        else:
            self.keys = np.zeros(0, np.int64)
            waiting = [self.keys]
            for array in arrays:
                waiting.append(pd.unique(array.ravel()))
                if sum(map(len, waiting)) > 4 * len(waiting[0]) + 2**24:
                    waiting = [pd.unique(np.concatenate(waiting))]
            self.keys = np.sort(pd.unique(np.concatenate(waiting)))
            self._table = pd.Index(self.keys)

    def index(self, keys: Ints) -> Ints:
        """Each key's place among the distinct ones, or −1."""
        if isinstance(self._table, pd.Index):
            return np.reshape(self._table.get_indexer(pd.Index(keys.ravel())), keys.shape)
        return keys if self._table is None else self._table.take(keys)


class Join:
    """Finds all the places at which a key stands in a list.

    >>> [side.tolist() for side in Join(np.array([4, 2, 4]), 5).pairs(np.array([3, 4]))]
    [[1, 1], [0, 2]]
    """

    def __init__(self, keys: Ints, span: int) -> None:
        self._distinct = Distinct([keys], span, len(keys))
        groups = self._distinct.index(keys)
        self._counts = None
        if len(self._distinct.keys) == len(keys):
            self._order = np.empty(len(keys), np.int32)
            self._order[groups] = np.arange(len(keys), dtype=np.int32)
        else:
            self._order = np.argsort(groups, kind="stable").astype(np.int32)
            self._counts = np.bincount(groups)

    def pairs(self, keys: Ints) -> tuple[Ints, Ints]:
        """Positions in `keys`, rising, each with a place in the list that has the same key."""
        groups = self._distinct.index(keys)
        found = np.flatnonzero(groups >= 0)
        groups = groups if len(found) == len(groups) else groups.take(found)
        if self._counts is None:
            return found, self._order.take(groups)
        counts = self._counts.take(groups)
        shifts = np.cumsum(self._counts).take(groups) - np.cumsum(counts)
        return found.repeat(counts), self._order.take(
            shifts.repeat(counts) + np.arange(counts.sum())
        )
