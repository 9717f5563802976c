"""Joint comparison: several variables, or a whole season, as one vector a member."""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from stook.core.compute.work import Work
from stook.core.model.arrays import Floats, Ints
from stook.core.model.block import OBSERVED, Block, season_days
from stook.core.model.errors import StookError
from stook.core.storage.study import Study

from .distances import Comparison, ComparisonSpec, is_at
from .members import FOLLOWED, first_members, pairing
from .observed import ErrorModel, distributions
from .statistics.scalar import bias
from .statistics.vector import mean_distances

MOST_CASES = 250_000
_AT_A_TIME = 100


@dataclass(frozen=True)
class Vectors:
    """One case's runs as vectors, in whose norm each variable counts the same."""

    case: int
    models: tuple[str, ...]
    counts: Ints
    ids: Sequence[str]
    """(runs,): the members' ids."""
    values: Floats
    """(runs, dimensions)"""
    observed: Floats
    """(dimensions,): the observations' medians; NaN where there are none."""
    variable: Ints
    """(dimensions,): which variable each belongs to."""

    def weighted(self, dimensions: np.ndarray | slice = slice(None)) -> tuple[Floats, Floats]:
        """The members and the observation over some dimensions, ready for Euclid's norm."""
        variable = self.variable[dimensions]
        sizes = np.bincount(variable)
        weight = (sizes[variable] * np.count_nonzero(sizes)) ** -0.5
        return self.values[:, dimensions] * weight, self.observed[dimensions] * weight


def vectors(
    study: Study, spreads: Mapping[ComparisonSpec, float], cases: Sequence[int]
) -> Iterator[Vectors]:
    """The members that have every variable, matched by their ids, at the steps all models have."""
    seen = {
        name: distributions(study.observations_of(name), ErrorModel("median"))
        .set_index(["case", "time"])["value"]
        .to_dict()
        for single in spreads
        for name in single.variables
    }

    @functools.lru_cache(maxsize=len(spreads))
    def part(variable: str, number: int) -> list[Block]:
        return study.part(variable, number)

    def block_of(variable: str, case: int) -> Block | None:
        own = (
            b
            for b in part(variable, study.part_of(variable, case))
            if b.cases[0] <= case <= b.cases[-1]
        )
        return next((cut for b in own if len((cut := b.between(case, case)).cases)), None)

    for case in cases:
        columns, runs, observed = [], [], []
        blocks = list(filter(None, (block_of(single.variables[0], case) for single in spreads)))
        if len(blocks) < len(spreads):
            continue
        for (single, spread), block in zip(spreads.items(), blocks, strict=True):
            (name,) = single.variables
            steps = _shared_steps(
                block, season_days(block.times, study.variables[name].clock), single
            )
            columns.append(block.values[steps] / spread)
            observed.append(
                [seen[name].get((case, t), np.nan) / spread for t in block.times[steps].tolist()]
            )
            models = np.repeat(block.models, block.counts).tolist()
            whole = ~np.isnan(columns[-1]).any(axis=0) & steps.any()
            ids = enumerate(zip(models, block.members, strict=True))
            runs.append({id: run for run, id in ids if whole[run] and id[0] in single.models})
        if matched := [id for id in runs[0] if all(id in others for others in runs[1:])]:
            values = [
                v[:, [run[id] for id in matched]] for v, run in zip(columns, runs, strict=True)
            ]
            names = [model for model, _ in matched]
            present = tuple(dict.fromkeys(names))
            yield Vectors(
                case,
                present,
                np.array([names.count(model) for model in present]),
                [member for _, member in matched],
                np.ascontiguousarray(np.vstack(values).T),
                np.concatenate(observed),
                np.repeat(np.arange(len(values)), [len(v) for v in values]),
            )


def _shared_steps(block: Block, days: Ints, single: ComparisonSpec) -> np.ndarray:
    """Which of a block's steps are asked for, and have a value of every model compared."""
    asked = is_at(days, single.when)
    there = np.logical_or.reduceat(~np.isnan(block.values), block.edges[:-1], axis=1)
    wanted = there[asked].any(axis=0) & np.isin(block.models, single.models)
    return np.asarray(asked & there[:, wanted].all(axis=1))


def compare_jointly(
    study: Study,
    spec: ComparisonSpec,
    spreads: Mapping[ComparisonSpec, float],
    case: int | None,
    work: Work,
) -> Iterator[Comparison]:
    """The models' comparison as vectors, in the one case or in all, in pieces.

    Each variable is divided by its entry of `spreads`.
    """
    cases = functools.reduce(np.intersect1d, map(study.cases_of, spec.variables))
    cases = cases if case is None else cases[cases == case]
    if not len(cases):
        raise StookError("No case has all these variables. Choose fewer.")
    if len(cases) > MOST_CASES:
        raise StookError(
            f"A joint comparison takes up to {MOST_CASES:,} cases, and these are {len(cases):,}. "
            "Filter them, or compare one variable at a time."
        )
    one = functools.partial(_compare_case, (*spec.models, OBSERVED))
    each = vectors(study, spreads, cases.tolist())
    found = work.map("Comparing jointly", one, each, len(cases), at_once=1)
    while some := list(itertools.islice(found, _AT_A_TIME)):
        yield Comparison.joined(some)


def _compare_case(names: tuple[str, ...], case: Vectors) -> Comparison:
    slots = np.array([names.index(model) for model in case.models])
    squared, within = np.full((len(names), len(names)), np.nan), np.full((2, len(names)), np.nan)
    members = np.zeros(len(names), int)

    values = case.weighted()[0]
    between = mean_distances(values, case.counts)
    followed, lost = _dependence(values, case.counts, between, slots, len(names))
    within[0, slots], members[slots] = np.diag(between), case.counts
    squared[np.ix_(slots, slots)] = 2 * between - np.add.outer(np.diag(between), np.diag(between))
    if (seen := ~np.isnan(case.observed)).any():
        values, observed = case.weighted(seen)
        between = mean_distances(np.vstack([values, observed]), np.append(case.counts, 1))
        slots = np.append(slots, -1)
        within[1, slots], members[-1] = np.diag(between), 1
        squared[-1, slots] = squared[slots, -1] = 2 * between[-1] - np.diag(between)
    cells = np.array([[1, int(seen.any())]])
    return Comparison(
        names,
        cases=np.array([case.case]),
        squared=np.maximum(squared, 0)[None],
        within=within[None],
        bias=bias(within, members)[None],
        cells=cells,
        unshared=np.zeros(1, int),
        members=members[None],
        mean=members[None] * np.nan,
        followed=followed[None],
        pairing=lost[None],
        observed=(np.bincount(case.variable, seen) > 0).astype(int)[None],
        size=np.ones(1, int),
        weights=cells.astype(float),
        group=np.array([case.case]),
    )


def _dependence(
    values: Floats, counts: Ints, between: Floats, slots: Ints, names: int
) -> tuple[Floats, Floats]:
    """A case's `followed` and `pairing`, for a `Comparison` that has the models at `slots`."""
    if counts.max() == 1:
        return np.zeros((names, 0)), np.zeros((0, 0))
    members = first_members(values.T, counts, min(FOLLOWED, counts.max())).transpose(1, 2, 0)
    followed, lost = np.zeros((names, members.shape[1])), np.zeros((names - 1, names - 1))
    followed[slots] = members.sum(axis=2)
    lost[np.ix_(slots, slots)] = pairing(members[None], counts[None], between[None])[0]
    return followed, lost
