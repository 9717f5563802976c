"""What each model gives in each case, as the mean and variance of its members."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stook.core.compute.kernel import in_slices, kernel
from stook.core.compute.work import LOCAL, Work, cached
from stook.core.energy.distances import ComparisonSpec, Moment, is_at
from stook.core.energy.observed import distributions
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END, Block, cell_keys, positions
from stook.core.model.design import Design
from stook.core.model.errors import StookError
from stook.core.storage.study import Study

from .statistics.estimates import Sample


@dataclass(frozen=True)
class CaseMeans:
    """A row a case or, if the time asked for is "curve", a row for each of a case's days."""

    models: tuple[str, ...]
    cases: Ints
    times: Ints
    days: Ints
    """The same times, counted from the start of each case's season."""
    mean: Floats
    """(rows, models); NaN where a model has no value."""
    variance: Floats | None
    """Among the members, dividing by their number. None for single runs."""

    def of(self, models: tuple[str, ...]) -> "CaseMeans":
        """Only these models, and of them only those that have a value."""
        slots = [self.models.index(model) for model in models]
        slots = [slot for slot in slots if _has_value(self.mean[:, slot])]
        if slots == list(range(len(self.models))):
            return self
        variance = None if self.variance is None else self.variance[:, slots]
        kept = tuple(self.models[slot] for slot in slots)
        return replace(self, models=kept, mean=self.mean[:, slots], variance=variance)


def case_means(study: Study, spec: ComparisonSpec, *, work: Work = LOCAL) -> CaseMeans:
    """The first variable of the spec at its time, for those of its models that have a value."""
    # For single runs this is no smaller than the study, and as quick to read from there.
    read = _kept if has_members(study) else _read
    found = read(study, spec.variables[0], spec.when, work=work).of(spec.models)
    if not found.models:
        raise StookError("These models have no value here. Choose another time or variable.")
    return found


def has_members(study: Study) -> bool:
    return max(study.most_members.values()) > 1


def sample_of(design: Design, cases: Ints) -> Sample:
    """These cases' independent groups and weights."""
    weights = np.ones(len(cases)) if design.weights is None else design.weights[cases]
    return Sample(design.groups.codes[cases], weights)


def observed_at(study: Study, spec: ComparisonSpec, found: CaseMeans) -> tuple[Floats, Floats]:
    """The observation in each row, and its sd. NaN for none, as for the mean of a season."""
    value, sd = np.full((2, len(found.cases)), np.nan)
    seen = study.observations_of(spec.variables[0])
    if len(seen) and spec.when != "season":
        spread = distributions(seen, replace(spec.errors, form="gaussian"))
        cells = spread if spec.errors.form == "replicates" else distributions(seen, spec.errors)
        row = rows_of_cells(cells, found.cases, found.times)
        there = row >= 0
        value[there], sd[there] = (v.to_numpy()[row[there]] for v in (cells["value"], spread["sd"]))
    return value, sd


def rows_of_cells(table: pd.DataFrame, cases: Ints, times: Ints) -> Ints:
    """Where these cells stand in a table that is sorted by its columns case and time, or −1."""
    own = cell_keys(table["case"].to_numpy(), table["time"].to_numpy())
    return positions(cell_keys(cases, times), own)


def days_of(study: Study, variable: str, cases: Ints, times: Ints) -> Ints:
    """Each cell's day of its case's season."""
    return study.outline(variable).season_days(study.variable(variable), cases, times)


def at_moment(block: Block, days: Ints, when: Moment) -> tuple[Block, Ints]:
    """The block's cells at that time, and their days.

    For "season" it has one cell a case: each run's mean over the days that the models share.
    """
    if not (asked := is_at(days, when)).all():
        block, days = block.at(asked), days[asked]
    if when != "season" or not len(days):
        return block, days
    starts, present = block.starts, ~np.isnan(block.values)
    edges, there = (
        np.append(starts, len(days)),
        np.logical_or.reduceat(present, block.edges[:-1], 1),
    )
    in_case = np.repeat(np.logical_or.reduceat(there, starts), np.diff(edges), axis=0)
    present &= (there == in_case).all(axis=1, keepdims=True)
    values, ends = _case_means(block.values, present, edges), np.full(len(starts), END)
    return replace(block, cases=block.cases[starts], times=ends, values=values), ends


def each_block(study: Study, variable: str, work: Work) -> Iterator[Block]:
    """A variable's blocks, reporting progress."""
    for part in work.track(f"Reading the models' {variable}", study.parts(variable)):
        yield from study.part(variable, part)


def _read(study: Study, variable: str, when: Moment, *, work: Work = LOCAL) -> CaseMeans:
    models = pd.Index(study.models)
    cells: list[tuple[Ints, Ints, Ints]] = [(np.empty(0, np.int32),) * 3]
    moments: list[Floats] = [np.empty((2, 0, len(models)))]
    for whole in each_block(study, variable, work):
        block, days = at_moment(whole, days_of(study, variable, whole.cases, whole.times), when)
        cells.append((block.cases, block.times, days))
        moments.append(_moments(block, models.get_indexer(block.models), len(models)))
    cases, times, days = map(np.concatenate, zip(*cells, strict=True))
    mean = np.concatenate([each[0] for each in moments])
    if not has_members(study):
        return CaseMeans(study.models, cases, times, days, mean, None)
    variance = np.concatenate([each[1] if len(each) > 1 else 0 * each[0] for each in moments])
    return CaseMeans(study.models, cases, times, days, mean, variance)


@cached(title="The models' means")
def _kept(study: Study, variable: str, when: Moment, *, work: Work = LOCAL) -> CaseMeans:
    return _read(study, variable, when, work=work)


def _moments(block: Block, slots: Ints, models: int) -> Floats:
    """(2, cells, models): the means and variances; only the means if that is all there is."""
    if block.values.shape[1] == models and np.array_equal(slots, np.arange(models)):
        return block.values[None]
    found, edges = np.full((2, len(block.values), models), np.nan), block.edges

    def fill(cells: slice) -> None:
        _fill_moments(block.values[cells], edges, slots, found[0, cells], found[1, cells])

    in_slices(fill, *block.values.shape)
    return found


def _has_value(column: Floats) -> bool:
    return not (np.isnan(column[:100]).all() and np.isnan(column).all())


@kernel
def _fill_moments(values: Floats, edges: Ints, slots: Ints, mean: Floats, variance: Floats) -> None:
    for cell in range(len(values)):
        for model in range(len(slots)):
            members = values[cell, edges[model] : edges[model + 1]]
            count, total, squares = 0.0, 0.0, 0.0
            for i in range(len(members)):
                count += members[i] == members[i]
                total += members[i] if members[i] == members[i] else 0.0
            centre = total / count
            for i in range(len(members)):
                squares += (members[i] - centre) ** 2 if members[i] == members[i] else 0.0
            mean[cell, slots[model]], variance[cell, slots[model]] = centre, squares / count


@kernel
def _case_means(values: Floats, counted: Mask, edges: Ints) -> Floats:
    """(cases, runs): the mean of the `counted` values; case i has the cells from `edges[i]`."""
    total = np.zeros((len(edges) - 1, values.shape[1]))
    count = np.zeros(total.shape)
    for case in range(len(total)):
        for cell in range(edges[case], edges[case + 1]):
            for run in range(values.shape[1]):
                total[case, run] += values[cell, run] if counted[cell, run] else 0.0
                count[case, run] += counted[cell, run]
    return total / count
