"""From spilled records to blocks, each value put straight in its cell."""

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stook.core.compute.executor import LocalExecutor
from stook.core.compute.kernel import CORES
from stook.core.compute.work import Work
from stook.core.importing.study.rows.collector import CollectedRows
from stook.core.importing.study.rows.keys import member_of, model_of, pair_keys
from stook.core.model.arrays import Floats, Ints
from stook.core.model.block import Block, Variable
from stook.core.model.errors import StookError

from .conflicts import Conflict, differ
from .mistyped_dates import stray_in
from .variables import MergedVariable

MAX_CELLS = 100_000_000
"""Days × runs of one variable in one case."""
_IN_MEMORY = 18_000_000
"""How many values may be on their way into blocks at once."""
_WORTH_THREADS = 50_000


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


class BlockAssembler:
    """Pivots the spilled values of a variable in a case into a matrix of times and runs."""

    def __init__(self, collected: CollectedRows) -> None:
        self.collected, self.spill, self.echoes = collected, collected.spill, collected.echoes
        self.model_ranks, self.member_ranks = collected.models.ranks(), collected.members.ranks()
        self.numbers: dict[int, int] = {}
        self.models = np.array(collected.models.labels, object)[np.argsort(self.model_ranks)]
        self.members = np.array(collected.members.labels, object)
        self._columns = functools.lru_cache(2)(self._columns_of)  # most cases have the same runs

    def blocks(
        self, variables: list[MergedVariable], work: Work
    ) -> Iterator[tuple[Variable, int, Block, Ints]]:
        """All blocks in order, each with its variable, its case and its columns' run keys."""
        tasks = [(variable, case) for variable in variables for case in variable.cases]
        self.numbers = {
            case: at for at, case in enumerate(simulated_cases(self.collected, variables))
        }
        largest = max(sum(self.spill.size(n, case) for n in v.factors) for v, case in tasks)
        threads = min(CORES, _IN_MEMORY // largest) if largest > _WORTH_THREADS else 1
        made: Iterator[tuple[Block, Ints]] = itertools.starmap(self._block, tasks)
        if threads > 1:
            made = LocalExecutor().map(lambda task: self._block(*task), tasks, threads)
        for (variable, case), block in zip(work.track("Storing", tasks), made, strict=True):
            yield variable.stored, case, *block

    def _batches(self, variable: MergedVariable, case: int) -> list[_Batch]:
        """A block's records. Echoes come first, last to first, so that better values overwrite."""
        batches: list[_Batch] = []
        for series in sorted(variable.factors, key=lambda n: (n not in self.echoes, -n)):
            echo, its_own = series in self.echoes, []
            step = -1 if echo else 1
            for records in self.spill.read(series, case):
                runs, times = records.runs[::step], records.times[::step]
                if series in variable.from_days:
                    times = variable.as_dates(self.collected, series, case, times)
                values = variable.converted(series, records.values[::step])
                times, time = _coded(times)
                its_own.append(_Batch(times, time, *_coded(runs, len(times) > 1), values, echo))
            batches += its_own[::step]
        return batches

    def _columns_of(self, listed: bytes) -> _Columns:
        """The columns for a list of runs' keys, given as bytes so that they can be cached."""
        runs = np.frombuffer(listed, np.int32)
        models, members = self.model_ranks[model_of(runs)], self.member_ranks[member_of(runs)]
        keys = pair_keys(models, members)
        _, first, of = np.unique(keys, return_index=True, return_inverse=True)
        runs, counts = runs[first], np.bincount(models[first])
        names = tuple(self.models[np.flatnonzero(counts)])
        return _Columns(runs, names, counts[counts > 0], self.members[member_of(runs)], of)

    def _block(self, variable: MergedVariable, case: int) -> tuple[Block, Ints]:
        """The values of a variable in a case, and the key of the run in each column."""
        batches, label = self._batches(variable, case), self.collected.cases.labels[case]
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
        cases = np.full(len(times), self.numbers[case], np.int32)
        block = Block(cases, times, columns.models, columns.counts, columns.members, shaped)
        clock = variable.clock if case in self.collected.typed else None
        if clock and (stray := stray_in(block, clock)):
            raise Conflict(variable, case, int(runs[stray.run]), stray.time, cause=stray.cause)
        return block, runs


def simulated_cases(collected: CollectedRows, variables: list[MergedVariable]) -> list[int]:
    """The cases that have values, in the study's order."""
    cases = {case for variable in variables for case in variable.cases}
    return sorted(cases, key=collected.cases.ranks().__getitem__)


def _coded(numbers: Ints, repeating: bool = True) -> tuple[Ints, Ints]:
    """A list of the numbers, without repeats where that pays, and each one's place in it."""
    if len(numbers) < 200 or not repeating:
        return numbers, np.arange(len(numbers))
    codes, distinct = pd.factorize(numbers, size_hint=min(len(numbers), 1024))
    return distinct, codes.astype(np.min_scalar_type(len(distinct)))
