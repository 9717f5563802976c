"""Simulated values on their way to blocks: grouped on disk, so that none stay in memory.

DuckDB and Arrow's engine take more time and memory for this job: see docs/architecture.md.
"""

import itertools
import threading
from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from stook.core.model.arrays import Floats, Ints
from stook.core.model.block import END

from .keys import split_pairs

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


class SeriesSummary(NamedTuple):
    """Whether a series has daily values and end-of-season ones, and its largest absolute value."""

    daily: bool
    final: bool
    peak: float


class Spill:
    """A scratch file that takes values in any order, and gives them back by series and case."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._lock = file, threading.Lock()
        self._waiting: list[tuple[np.ndarray, ...]] = []
        self._written: list[tuple[np.ndarray, ...]] = []
        self._held = 0
        self.index: dict[int, dict[int, Ints]] = defaultdict(dict)
        """By series and case, a row for each stretch of the file: where it starts, how many
        values it has, and the packed size of its runs and times. `finish` fills it."""

    def add(self, keys: Ints, runs: Ints, times: Ints, values: Floats) -> None:
        """Take in values, under the `pair_keys` of their series and cases."""
        self._waiting.append((keys, runs, times, values))
        self._held += len(values)
        if self._held >= _BATCH:
            self._write()

    def _write(self) -> None:
        keys, *columns = (
            np.concatenate(parts) if len(parts) > 1 else parts[0]
            for parts in zip(*self._waiting, strict=True)
        )
        if len(starts := _starts(keys)) > len(keys) // _LONG:
            codes, distinct = pd.factorize(keys)
            order = np.argsort(codes.astype(np.min_scalar_type(len(distinct))), kind="stable")
            keys, columns = keys[order], [column.take(order) for column in columns]
            starts = _starts(keys)
        records, counts = Records(*columns), np.diff(starts, append=len(keys))
        write = self._write_plain if len(starts) > len(keys) // _LONG else self._write_packed
        places, sizes = write(records, starts)
        daily = np.minimum.reduceat(records.times, starts) != END
        final = np.maximum.reduceat(records.times, starts) == END
        peak = np.maximum.reduceat(np.abs(records.values), starts)
        stretches = np.column_stack([places, counts, sizes])
        self._written.append((keys[starts], stretches, daily, final, peak))
        self._waiting, self._held = [], 0

    def _write_plain(self, records: Records, starts: Ints) -> tuple[Ints, Ints]:
        """Write all stretches in one go. Gives each one's place, and a packed size of 0."""
        places = self._file.tell() + starts * _RECORD.itemsize
        self._file.write(np.rec.fromarrays(list(records), _RECORD).data)
        return places, np.zeros_like(starts)

    def _write_packed(self, records: Records, starts: Ints) -> tuple[Ints, Ints]:
        """Write each stretch with its runs and times compressed, since those mostly repeat."""
        places, sizes = np.empty((2, len(starts)), np.int64)
        for at, (start, stop) in enumerate(itertools.pairwise([*starts, None])):
            runs, times, values = (column[start:stop] for column in records)
            places[at] = self._file.tell()
            self._file.write(np.ascontiguousarray(values).data)
            sizes[at] = self._file.write(_LZ4.compress(np.stack([runs, times], dtype=np.int32)))
        return places, sizes

    def finish(self) -> dict[int, SeriesSummary]:
        """Make the index, once everything has been added. Gives a summary of each series."""
        if self._waiting:
            self._write()
        if not self._written:
            return {}
        columns = [np.concatenate(parts) for parts in zip(*self._written, strict=True)]
        order = np.argsort(columns[0], kind="stable")
        keys, stretches, *summaries = (column[order] for column in columns)
        (series, cases), starts = split_pairs(keys), _starts(keys)
        for start, stop in itertools.pairwise([*starts.tolist(), None]):
            self.index[int(series[start])][int(cases[start])] = stretches[start:stop]
        totals = (np.maximum.reduceat(column, _starts(series)).tolist() for column in summaries)
        return dict(zip(self.index, map(SeriesSummary, *totals), strict=True))

    def size(self, series: int, case: int) -> int:
        """How many values a series has in a case."""
        return int(self.index[series][case][:, 1].sum()) if case in self.index[series] else 0

    def read(self, series: int, case: int) -> Iterator[Records]:
        """The values of a series in a case, in the order in which they were added."""
        listed = self.index[series][case].tolist() if case in self.index[series] else []
        for packed, stretches in itertools.groupby(listed, lambda stretch: stretch[2] > 0):
            if packed:
                yield from itertools.starmap(self._read_packed, stretches)
            else:
                data = [self._bytes(at, count * _RECORD.itemsize) for at, count, _ in stretches]
                records = np.frombuffer(b"".join(data), _RECORD)
                yield Records(records["run"], records["time"], records["value"])

    def _read_packed(self, place: int, count: int, size: int) -> Records:
        data = memoryview(self._bytes(place, 8 * count + size))
        numbers = np.frombuffer(_LZ4.decompress(data[-size:], 8 * count), np.int32)
        return Records(numbers[:count], numbers[count:], np.frombuffer(data[:-size]))

    def _bytes(self, place: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(place)
            return self._file.read(size)


def _starts(keys: Ints) -> Ints:
    """Where each stretch of equal keys begins."""
    return np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
