"""From spilled records to blocks, each value put straight in its cell."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stook.core.importing.study.rows.collector import MODEL_BITS, MODEL_MASK, Collector
from stook.core.importing.study.rows.covariates import sowing_day
from stook.core.importing.study.rows.spill import Extent
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END, Block
from stook.core.model.errors import InputError, StookError

from .mistyped_dates import stray_in
from .variables import Merged

MAX_CELLS = 100_000_000
"""Days × runs of one variable in one case."""


@dataclass
class Conflict(Exception):
    """Two values for one cell, or one in the wrong cell.

    Only reading the files again tells where they stand.
    """

    variable: Merged
    case: int
    run: int
    time: int
    cases: tuple[int, ...] = ()
    """Other numbers that the case had when it was read."""
    cause: str = ""
    """What is wrong, if it is not that there are two values."""


def differ(a: Floats, b: Floats) -> Mask:
    """By more than storing a number in single precision would explain."""
    return np.abs(a - b) > 2e-7 * np.abs(a)


def as_dates(found: Collector, variable: Merged, series: int, case: int, days: Ints) -> Ints:
    if (sowing := sowing_day(found.facts.get(case, {}))) is None:
        cause = (
            f'"{variable.name}" is given by days after sowing here, and by date elsewhere. Add a '
            f'cases table with a "sowing" date for "{found.cases.labels[case]}".'
        )
        raise InputError(found.origins[series], cause)
    return np.where(days == END, END, days.astype(np.int64) + sowing).astype(np.int32)


class _Batch(NamedTuple):
    """Records in little memory: lists of times and of runs, and which of them each value has."""

    times: Ints
    time: Ints
    runs: Ints
    run: Ints
    values: Floats
    echo: bool


class _Columns(NamedTuple):
    """A block's runs in natural order, as `Block` has them."""

    runs: Ints
    models: tuple[str, ...]
    counts: Ints
    members: NDArray[np.object_]
    of: Ints
    """The column of each run that they were made from."""


class Assembler:
    def __init__(self, found: Collector, extents: dict[int, Extent]) -> None:
        self.found, self.extents = found, extents
        self.echoes = {number for series, number in found.series.items() if series.echo}
        self.model_ranks, self.member_ranks = found.models.ranks(), found.members.ranks()
        self.models = np.array(found.models.labels, object)[np.argsort(self.model_ranks)]
        self.members = np.array(found.members.labels, object)
        self._columns = functools.lru_cache(2)(self._columns_of)  # most cases have the same runs

    def size(self, variable: Merged, case: int) -> int:
        extents = (self.extents.get(series << 32 | case) for series in variable.factors)
        return sum(extent.size for extent in extents if extent)

    def _batches(self, variable: Merged, case: int) -> list[_Batch]:
        """Echoes come first, last to first, so that better values overwrite them."""
        present = [n for n in variable.factors if n << 32 | case in self.extents]
        batches: list[_Batch] = []
        for series in sorted(present, key=lambda n: (n not in self.echoes, -n)):
            echo, its_own = series in self.echoes, []
            step = -1 if echo else 1
            for records in self.found.spill.read(self.extents[series << 32 | case]):
                runs, times = records.runs[::step], records.times[::step]
                if series in variable.from_days:
                    times = as_dates(self.found, variable, series, case, times)
                values = variable.converted(series, records.values[::step])
                times, time = _coded(times)
                its_own.append(_Batch(times, time, *_coded(runs, len(times) > 1), values, echo))
            batches += its_own[::step]
        return batches

    def _columns_of(self, listed: bytes) -> _Columns:
        runs = np.frombuffer(listed, np.int32)
        models, members = self.model_ranks[runs & MODEL_MASK], self.member_ranks[runs >> MODEL_BITS]
        _, first, of = np.unique(models << 32 | members, return_index=True, return_inverse=True)
        runs, counts = runs[first], np.bincount(models[first])
        names = tuple(self.models[np.flatnonzero(counts)])
        return _Columns(runs, names, counts[counts > 0], self.members[runs >> MODEL_BITS], of)

    def block(self, variable: Merged, case: int) -> tuple[Block, Ints]:
        """The values of a variable in a case, and the number of the run in each column."""
        batches, label = self._batches(variable, case), self.found.cases.labels[case]
        times = np.unique(np.concatenate([batch.times for batch in batches]))
        columns = self._columns(b"".join(batch.runs.tobytes() for batch in batches))
        runs, size = columns.runs, sum(len(batch.values) for batch in batches)
        if len(times) * len(runs) > min(MAX_CELLS, 10**7 + 100 * size):
            raise StookError(
                f'"{variable.name}" in "{label}" has {len(runs):,} runs over {len(times):,} days, '
                "which is too many for one case. Check which columns name the member and the case."
            )

        def placed() -> Iterator[tuple[Ints, _Batch]]:
            before = 0
            for batch in batches:
                rows = times.searchsorted(batch.times) * len(runs)
                yield rows.take(batch.time) + columns.of[before:].take(batch.run), batch
                before += len(batch.runs)

        values = np.full(len(times) * len(runs), np.nan)
        for cells, batch in placed():
            values[cells] = batch.values
        if values.size - np.count_nonzero(np.isnan(values)) < size:
            for cells, batch in placed():
                if not batch.echo and (wrong := differ(values[cells], batch.values)).any():
                    step, run = divmod(cells[wrong.argmax()], len(runs))
                    raise Conflict(variable, case, int(runs[run]), int(times[step]))
        shaped = values.reshape(len(times), len(runs))
        block = Block(label, times, columns.models, columns.counts, columns.members, shaped)
        if (
            variable.clock
            and case in self.found.typed
            and (stray := stray_in(block, variable.clock))
        ):
            raise Conflict(variable, case, int(runs[stray.run]), stray.time, cause=stray.cause)
        return block, runs


def _coded(numbers: Ints, repeating: bool = True) -> tuple[Ints, Ints]:
    """A list of the numbers, without repeats where that pays, and each one's place in it."""
    if len(numbers) < 200 or not repeating:
        return numbers, np.arange(len(numbers))
    codes, distinct = pd.factorize(numbers, size_hint=min(len(numbers), 1024))
    return distinct, codes.astype(np.min_scalar_type(len(distinct)))
