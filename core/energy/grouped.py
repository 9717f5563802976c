"""Comparing models over very many cases. Only the sums of each independent group are kept."""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from stook.core.compute.work import Work
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import OBSERVED
from stook.core.model.errors import UnsharedError
from stook.core.storage.parts import map_parts
from stook.core.storage.study import Study

from .cells import cells_in, read_only
from .distances import NO_SHARED_CASE, NO_SHARED_VALUE, Comparison, ComparisonSpec
from .statistics.single_runs import add_distances, count_given
from .summary import PARTS_AT_ONCE, CaseBlocks, Summary, case_blocks, pieces_of, summarise

_FEWEST_ROWS, _MOST_ROWS, _PAIRS = 30, 1000, 2_000_000

Piece = tuple[Comparison | None, Mask]
"""The rows of the cases that have all the models of some part, and which models those are."""


def _row_count(study: Study, spec: ComparisonSpec) -> int:
    """How many rows to keep. If the groups are more, several share a row."""
    room = np.clip(_PAIRS // (len(spec.models) + 1) ** 2, _FEWEST_ROWS, _MOST_ROWS)
    return min(int(room), study.design.groups.count)


def by_group(study: Study, pieces: Iterable[Piece]) -> Comparison:
    """The comparison that the pieces add up to."""
    _ = study.design.groups, study.design.weights  # once, before the threads all ask for them
    total, present = _merged(pieces)
    if total is None:
        raise UnsharedError(NO_SHARED_CASE if present.any() else NO_SHARED_VALUE)
    return total.named_by(study.design, by_group=True)


def _merged(pieces: Iterable[Piece]) -> Piece:
    """A piece that lacks one of the models met anywhere has no complete case."""
    total: Comparison | None = None
    met: Mask = np.zeros(1, bool)
    for rows, present in pieces:
        if (present & ~met).any():
            total, met = None, met | present
        if rows and np.array_equal(present, met):
            total = Comparison.joined([total, rows]).by_groups() if total else rows
    return total, met


@dataclass(frozen=True)
class Placing:
    """The weights and rows of some cases, so that a worker needs no design."""

    cases: Ints
    """Rising."""
    weight: Floats
    row: Ints

    @staticmethod
    def of(cases: Ints, study: Study, spec: ComparisonSpec) -> "Placing":
        weights, groups = study.design.weights, study.design.groups
        weight = np.ones(len(cases)) if weights is None else weights.take(cases)
        return Placing(cases, weight, groups.codes.take(cases) % np.int32(_row_count(study, spec)))

    def piece(self, found: Comparison) -> Piece:
        """A comparison of some of the cases, by group."""
        at, present = self.cases.searchsorted(found.cases), found.members[:, :-1].any(axis=0)
        found = replace(found, weights=found.cells * self.weight[at, None], group=self.row[at])
        complete = found.at(found.complete)
        return complete.by_groups() if len(complete.cases) else None, np.asarray(present)


def ensembles(
    study: Study, spec: ComparisonSpec, by_case: Callable[[Summary], Comparison], work: Work
) -> Iterator[Piece]:
    """The pieces of any one variable, from summaries that are not kept."""
    (variable,) = spec.variables
    label, load = f"Comparing the models' {variable}", functools.partial(_load_members, spec)
    compute = functools.partial(_compare_members, by_case)
    return map_parts(label, study, study.parts(variable), load, compute, work, PARTS_AT_ONCE)


def _load_members(
    spec: ComparisonSpec, study: Study, part: int
) -> tuple[Placing, list[CaseBlocks]]:
    (variable,) = spec.variables
    cases = np.flatnonzero(study.outline(variable).part == part)
    blocks, ends = study.part(variable, part), pieces_of(study, variable, cases)
    loaded = [case_blocks(study, variable, spec.errors, blocks, *each) for each in ends]
    return Placing.of(cases, study, spec), loaded


def _compare_members(
    by_case: Callable[[Summary], Comparison], part: tuple[Placing, list[CaseBlocks]]
) -> Piece:
    placing, loaded = part
    return _merged(placing.piece(by_case(summarise(some))) for some in loaded if some.blocks)


def single_runs(study: Study, spec: ComparisonSpec, work: Work) -> Iterator[Piece]:
    """The pieces of single runs at one time, straight from their values."""
    (variable,) = spec.variables
    label, load = f"Comparing the models' {variable}", functools.partial(_load, spec)
    return map_parts(label, study, study.parts(variable), load, _compare, work)


@dataclass(frozen=True)
class _Runs:
    """Cases with one cell each, and all that it takes to compare them."""

    models: tuple[str, ...]
    placing: Placing
    values: Floats
    observed: Floats
    sd: Floats


def _load(spec: ComparisonSpec, study: Study, part: int) -> list[_Runs]:
    (variable,), loaded = spec.variables, []
    for cells in cells_in(study, variable, part, spec.when, spec.models):
        observed = cells.observed(study, variable, spec.errors)
        loaded.append(
            _Runs(spec.models, Placing.of(cells.case, study, spec), cells.mean, *observed)
        )
    return loaded


def _compare(part: list[_Runs]) -> Piece:
    return _merged(map(_compare_runs, part))


def _compare_runs(runs: _Runs) -> Piece:
    present = count_given(read_only(runs.values))[0] > 0
    values = read_only(runs.values if present.all() else runs.values[:, present])
    used = np.flatnonzero(occurs := np.bincount(runs.placing.row))
    row = (np.cumsum(occurs > 0, dtype=np.int32) - 1).take(runs.placing.row)
    size, rows = values.shape[1] + 1, len(used)
    sums, mean, totals = (
        np.zeros((rows, size, size)),
        np.zeros((rows, size)),
        np.zeros((rows, 2, 2)),
    )
    add_distances(values, runs.observed, runs.sd, runs.placing.weight, row, sums, mean, totals)
    cells, weights = totals[:, 0].astype(np.int64), totals[:, 1]
    if not (present.any() and cells.any()):
        return None, present

    side = (np.arange(size) == size - 1).astype(int)
    divisor = np.where(cells > 0, np.where(weights > 0, weights, 1), np.nan)[:, side]
    sums /= divisor[:, :, None]
    own, lower = sums[:, -1, -1], np.tril(sums, -1)
    names, slots = (*runs.models, OBSERVED), np.flatnonzero(np.append(present, True))
    squared = np.full((rows, len(names), len(names)), np.nan)
    squared[:, slots[:, None], slots] = lower + lower.transpose(0, 2, 1)
    squared[:, -1, -1] = own * 0
    means, within = np.full((rows, len(names)), np.nan), np.full((rows, 2, len(names)), np.nan)
    means[:, slots], within[:, :, slots] = mean / divisor, 0
    within[:, :, -1] = own[:, None]
    members = np.zeros((rows, len(names)), np.int64)
    members[:, slots] = cells[:, side] > 0
    first = np.zeros(rows, np.int32)
    first[row[::-1]] = runs.placing.cases[::-1]
    found = Comparison(
        names,
        cases=first,
        squared=squared,
        within=within,
        bias=within * 0,
        cells=cells,
        unshared=np.zeros(rows, np.int64),
        members=members,
        mean=means,
        followed=np.zeros((rows, len(names), 0)),
        pairing=np.zeros((rows, 0, 0)),
        observed=cells[:, 1:],
        size=cells[:, 0],
        weights=weights,
        group=used,
    )
    return found.at(cells[:, 0] > 0), present
