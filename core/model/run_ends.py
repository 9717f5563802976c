"""Carrying runs past their last day, so that bands don't drift toward the late members."""

from dataclasses import replace

import numpy as np

from .arrays import Floats, Ints
from .block import END, AfterEnd, Block, cell_keys, cells_of, positions, stretches

# How many days after the last run's end an observation still belongs to that season.
_REACH = 90


def extended(block: Block, rule: AfterEnd | None, cases: Ints, times: Ints) -> Block:
    """The block with each run filled in after its last day, by the variable's rule.

    A case grows to reach those of the given cells (observed ones) that come soon after all its runs
    have ended. What accumulates also stands in for a missing end-of-season value.
    """
    if rule is None or block.times.min() == END:
        return block
    block = _reaching(block, rule, cases, times)
    starts, last_days, last_cells = _seasons(block)
    checked = last_cells if rule == "keep" else last_days
    unfinished = np.isnan(block.values[last_days]) | np.isnan(block.values[checked])
    case, run = np.nonzero(unfinished & (last_days >= starts)[:, None])
    last = _last_given(block.values, starts[case], last_days[case], run)
    has_days = last >= starts[case]
    case, run, last = case[has_days], run[has_days], last[has_days]
    if not len(case):
        return block
    lengths = checked[case] - last
    cells, of = stretches(last + 1, lengths), np.repeat(np.arange(len(run)), lengths)
    empty = np.isnan(block.values[cells, run[of]])
    if rule == "zero":  # a weekly run has not ended on the day after its last report
        before = _last_given(block.values, starts[case], last - 1, run)
        before = np.where(before >= starts[case], before, last)
        next_report = 2 * block.times[last].astype(np.int64) - block.times[before]
        empty &= block.times[cells] >= next_report[of]
    cells, of, values = cells[empty], of[empty], block.values.copy()
    values[cells, run[of]] = values[last, run][of] if rule == "keep" else 0
    return replace(block, values=values)


def _seasons(block: Block) -> tuple[Ints, Ints, Ints]:
    """Each case's first cell, its last day's (before the first if it has no day) and its last."""
    starts = block.starts
    last_cells = np.append(starts[1:], len(block.times)) - 1
    return starts, last_cells - (block.times[last_cells] == END), last_cells


def _reaching(block: Block, rule: AfterEnd, cases: Ints, times: Ints) -> Block:
    """The block with an empty cell for each of these that follows its case's season."""
    starts, last_days, last_cells = _seasons(block)
    case = positions(cases, block.cases[starts])
    case, times = case[case >= 0], times[case >= 0]
    after = times.astype(np.int64) - block.times[last_days[case]]
    at_end = (times == END) & (rule == "keep") & (last_days == last_cells)[case]
    later = (last_days >= starts)[case] & (((after > 0) & (after <= _REACH)) | at_end)
    if not later.any():
        return block
    own = cell_keys(block.cases, block.times)
    keys = np.union1d(own, cell_keys(block.cases[starts[case[later]]], times[later]))
    values = np.full((len(keys), block.values.shape[1]), np.nan)
    values[keys.searchsorted(own)] = block.values
    return Block(*cells_of(keys), block.models, block.counts, block.members, values)


def _last_given(values: Floats, first: Ints, cells: Ints, runs: Ints) -> Ints:
    """For each of the runs, its last cell from `first` to `cells` with a value; or `first` − 1."""
    cells, seeking = cells.copy(), np.arange(len(cells))
    while len(seeking):
        seeking = seeking[cells[seeking] >= first[seeking]]
        seeking = seeking[np.isnan(values[cells[seeking], runs[seeking]])]
        cells[seeking] -= 1
    return cells
