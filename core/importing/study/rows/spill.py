"""Simulated values on their way to blocks: grouped by key on disk, so that none stay in memory."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from stook.core.model.arrays import Floats, Ints
from stook.core.model.block import END

_RECORD = np.dtype([("run", np.int32), ("time", np.int32), ("value", np.float64)])
_BATCH = 2**17
"""Small files are written together once they come to this many values."""
_LONG = 2000
"""Stretches of one key that are this long, on average, are each worth packing."""
_LZ4 = pa.Codec("lz4_raw")


class Records(NamedTuple):
    runs: Ints
    times: Ints
    values: Floats


@dataclass(frozen=True)
class Extent:
    """What the records under one key come to."""

    stretches: Ints
    """(stretches, 3): where each starts, its length, and the packed size of its runs and times."""
    size: int
    daily: bool
    final: bool
    peak: float


class Spill:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._lock = file, threading.Lock()
        self._waiting: list[tuple[np.ndarray, ...]] = []
        self._written: list[tuple[np.ndarray, ...]] = []
        self._held = 0

    def add(self, keys: Ints, runs: Ints, times: Ints, values: Floats) -> None:
        self._waiting.append((keys, runs, times, values))
        self._held += len(values)
        if self._held >= _BATCH:
            self._write()

    def _write(self) -> None:
        if not self._held:
            return
        keys, *columns = (_whole(parts) for parts in zip(*self._waiting, strict=True))
        if len(starts := _starts(keys)) > len(keys) // _LONG:
            codes, distinct = pd.factorize(keys)
            order = np.argsort(codes.astype(np.min_scalar_type(len(distinct))), kind="stable")
            keys, columns = keys[order], [column.take(order) for column in columns]
            starts = _starts(keys)
        records, counts = Records(*columns), np.diff(starts, append=len(keys))
        store = self._plainly if len(starts) > len(keys) // _LONG else self._packed
        places, sizes = store(records, starts)
        self._written.append(
            (
                keys[starts],
                np.column_stack([places, counts, sizes]),
                np.minimum.reduceat(records.times, starts) != END,
                np.maximum.reduceat(records.times, starts) == END,
                np.maximum.reduceat(np.abs(records.values), starts),
            )
        )
        self._waiting, self._held = [], 0

    def _plainly(self, records: Records, starts: Ints) -> tuple[Ints, Ints]:
        places = self._file.tell() + starts * _RECORD.itemsize
        self._file.write(np.rec.fromarrays(list(records), _RECORD).data)
        return places, np.zeros_like(starts)

    def _packed(self, records: Records, starts: Ints) -> tuple[Ints, Ints]:
        """Runs and times mostly repeat in a pattern, and then take next to no room."""
        places, sizes = np.empty((2, len(starts)), np.int64)
        for at, (start, stop) in enumerate(itertools.pairwise([*starts, None])):
            runs, times, values = (column[start:stop] for column in records)
            places[at] = self._file.tell()
            self._file.write(np.ascontiguousarray(values).data)
            sizes[at] = self._file.write(_LZ4.compress(np.stack([runs, times], dtype=np.int32)))
        return places, sizes

    def extents(self) -> dict[int, Extent]:
        """Call it once, when everything has been added."""
        self._write()
        if not self._written:
            return {}
        keys, *columns = (np.concatenate(c) for c in zip(*self._written, strict=True))
        order = np.argsort(keys, kind="stable")
        stretches, daily, final, peak = (column[order] for column in columns)
        edges = _starts(keys[order])
        summaries = (np.maximum.reduceat(column, edges).tolist() for column in (daily, final, peak))
        sizes = np.add.reduceat(stretches[:, 1], edges).tolist()
        extents = map(Extent, np.split(stretches, edges[1:]), sizes, *summaries)
        return dict(zip(keys[order][edges].tolist(), extents, strict=True))

    def read(self, extent: Extent) -> Iterator[Records]:
        """In the order in which they were added."""
        for packed, stretches in itertools.groupby(extent.stretches.tolist(), lambda s: s[2] > 0):
            if packed:
                yield from itertools.starmap(self._unpacked, stretches)
            else:
                data = [self._bytes(at, count * _RECORD.itemsize) for at, count, _ in stretches]
                records = np.frombuffer(b"".join(data), _RECORD)
                yield Records(records["run"], records["time"], records["value"])

    def _unpacked(self, place: int, count: int, size: int) -> Records:
        data = memoryview(self._bytes(place, 8 * count + size))
        runs, times = np.frombuffer(_LZ4.decompress(data[-size:], 8 * count), np.int32).reshape(
            2, -1
        )
        return Records(runs, times, np.frombuffer(data[:-size]))

    def _bytes(self, place: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(place)
            return self._file.read(size)


@contextmanager
def spilling(folder: Path) -> Iterator[Spill]:
    with (folder / "spill").open("w+b") as file:
        yield Spill(file)


def _whole(parts: tuple[np.ndarray, ...]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _starts(keys: Ints) -> Ints:
    return np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
