"""From spilled records to blocks, each value put straight in its cell."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, Mask
from ..block import END, Block
from ..errors import InputError, StookError
from .collect import MODEL_BITS, MODEL_MASK, Collector
from .facts import sowing_day
from .merge import Merged
from .spill import RECORD, Extent

MAX_CELLS = 100_000_000
"""Days × runs of one variable in one case."""


@dataclass
class Conflict(Exception):
    """Two values for one cell. Only reading the files again tells where they stand."""

    variable: Merged
    case: int
    run: int
    time: int
    cases: tuple[int, ...] = ()
    """Other numbers that the case had when it was read."""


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


class Assembler:
    def __init__(self, found: Collector, extents: dict[int, Extent]) -> None:
        self.found, self.extents = found, extents
        self.echoes = {number for series, number in found.series.items() if series.echo}
        self.model_ranks, self.member_ranks = found.models.ranks(), found.members.ranks()
        self.models = np.array(found.models.labels, object)[np.argsort(self.model_ranks)]
        self.members = np.array(found.members.labels, object)

    def size(self, variable: Merged, case: int) -> int:
        extents = (self.extents.get(series << 32 | case) for series in variable.factors)
        return sum(extent.size for extent in extents if extent)

    def _records(self, variable: Merged, case: int) -> tuple[np.ndarray, int]:
        """Echoes come first, last to first, so that better values overwrite them; and how many."""
        present = [n for n in variable.factors if n << 32 | case in self.extents]
        present.sort(key=lambda n: (n not in self.echoes, -n))
        sizes = [self.extents[n << 32 | case].size for n in present]
        records, at, echoes = np.empty(sum(sizes), RECORD), 0, 0
        for series, size in zip(present, sizes, strict=True):
            part, at = records[at : at + size], at + size
            self.found.spill.read(self.extents[series << 32 | case], part)
            if variable.factors[series] != 1:
                part["value"] = variable.converted(series, part["value"])
            if series in variable.from_days:
                part["time"] = as_dates(self.found, variable, series, case, part["time"])
            if series in self.echoes:
                part[:], echoes = part[::-1].copy(), at
        return records, echoes

    def _rank_of_run(self, runs: Ints) -> Ints:
        models, members = self.model_ranks[runs & MODEL_MASK], self.member_ranks[runs >> MODEL_BITS]
        return np.asarray(models << 32 | members)

    def block(self, variable: Merged, case: int) -> tuple[Block, Ints]:
        """With the numbers of its runs."""
        records, echoes = self._records(variable, case)
        cells, times = _positions(records["time"], lambda times: times)
        columns, runs = _positions(records["run"], self._rank_of_run)
        label = self.found.cases.labels[case]
        if len(times) * len(runs) > min(MAX_CELLS, 10**7 + 100 * len(records)):
            raise StookError(
                f'"{variable.name}" in "{label}" has {len(runs):,} runs over {len(times):,} days, '
                "which is too many for one case. Check which columns name the member and the case."
            )
        cells *= len(runs)
        cells += columns
        del columns
        values = np.full(len(times) * len(runs), np.nan)
        for part in (slice(echoes), slice(echoes, None)):
            values[cells[part]] = records["value"][part]
        if values.size - np.count_nonzero(np.isnan(values)) < len(records):
            wrong = differ(values[cells[echoes:]], records["value"][echoes:])
            if wrong.any():
                run, time, _ = records[echoes + wrong.argmax()].tolist()
                raise Conflict(variable, case, run, time)
        counts = np.bincount(self.model_ranks[runs & MODEL_MASK])
        names = tuple(self.models[np.flatnonzero(counts)])
        members = self.members[runs >> MODEL_BITS]
        shaped = values.reshape(len(times), len(runs))
        return Block(label, times, names, counts[counts > 0], members, shaped), runs


def _positions(codes: Ints, rank: Callable[[Ints], Ints]) -> tuple[Ints, Ints]:
    """Where each code stands among the distinct ones, and those in the order of their rank."""
    found, distinct = pd.factorize(codes, size_hint=min(len(codes), 1024))
    order = rank(distinct).argsort()
    return order.argsort().take(found, out=found, mode="clip"), distinct[order]
