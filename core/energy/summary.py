"""Everything that pages need of a study's members, by cell: one case at one time."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from stook.core.compute.codec import fingerprint
from stook.core.compute.kernel import in_slices, kernel
from stook.core.compute.work import LOCAL, Work, cached
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import OBSERVED, Block, cell_keys, starts_of
from stook.core.storage.study import Study

from .members import FOLLOWED, first_members
from .observed import PAPER, ErrorModel, distributions
from .statistics.scalar import bias, gaps_to_observed, less_bias, scalar_statistics

BAND = np.array([0.05, 0.5, 0.95])
SKETCH = 100
_PAIRS = 2_000_000
PARTS_AT_ONCE = 2  # a part can be 100 MB, and its kernels use all cores anyway


@dataclass(frozen=True)
class Summary:
    """Arrays by cell, then by name; NaN where there is nothing. A case's cells are adjacent."""

    names: tuple[str, ...]
    """All the study's models, then `OBSERVED`."""
    case: Ints
    time: Ints
    count: Ints
    """Members with a value. An observation counts as 1, or as its raw replicates."""
    mean: Floats
    within: Floats
    """E_ii, dividing by n²."""
    squared: Floats
    """(cells, names, names): D², dividing by n·m. To a single observation it is 2·ES."""
    band: Floats
    """(cells, names, 3): the quantiles `BAND`."""
    sketch: Floats
    """(cells, names, up to `SKETCH`): evenly spaced order statistics, padded with NaN."""
    sd: Floats
    """(cells,): the sd of a Gaussian observation, and 0 for any other."""
    followed: Floats
    """(cells, names, up to `FOLLOWED`): the first members less their mean; none for single runs."""

    def estimate(self, fair: bool) -> tuple[Floats, Floats]:
        """D² and E_ii by either estimator. The fair D² may be negative: clip after pooling."""
        if not fair:
            return self.squared, self.within
        lost = bias(self.within, self.count)
        return less_bias(self.squared, lost), self.within + lost

    def select(self, cells: Mask | Ints) -> "Summary":
        return replace(self, **{name: getattr(self, name)[cells] for name in _BY_CELL})


_BY_CELL = [field.name for field in fields(Summary)[1:]]


@dataclass(frozen=True)
class CaseBlocks:
    """The runs and observations of some whole cases: what one `Summary` is made from."""

    models: tuple[str, ...]
    blocks: list[Block]
    observed: pd.DataFrame
    """As `distributions` gives them."""


def summaries(
    study: Study,
    variable: str,
    errors: ErrorModel = PAPER,
    *,
    work: Work = LOCAL,
) -> Iterator[Summary]:
    """A variable's summary, in pieces of whole cases. Each piece is computed once, and cached."""
    return _summaries(study, variable, errors, _pieces(study, variable), work)


@cached(title="Comparison in one case")
def case_summary(
    study: Study, variable: str, case: int, errors: ErrorModel = PAPER, *, work: Work = LOCAL
) -> Summary:
    """A variable's summary in one case."""
    alone = (study.part_of(variable, case), case, case)
    (summary,) = _summaries(study, variable, errors, [alone], work)
    return summary


def _pieces(study: Study, variable: str) -> list[tuple[int, int, int]]:
    """Each piece's part, and its first and last case."""
    part, cases = study.outline(variable).part, study.cases_of(variable)
    cases = cases[np.argsort(part[cases], kind="stable")]
    by_part = np.split(cases, starts_of(part[cases])[1:])
    return [
        (int(part[own[0]]), *ends) for own in by_part for ends in pieces_of(study, variable, own)
    ]


def pieces_of(study: Study, variable: str, cases: Ints) -> list[tuple[int, int]]:
    """The first and last of each stretch of these cases whose pairs of models fit one summary."""
    cells = study.outline(variable).cells[cases]
    pairs = (np.cumsum(cells, dtype=np.int64) - cells) * (len(study.models) + 1) ** 2
    return [
        (int(some[0]), int(some[-1])) for some in np.split(cases, starts_of(pairs // _PAIRS)[1:])
    ]


def case_blocks(
    study: Study, variable: str, errors: ErrorModel, part: list[Block], first: int, last: int
) -> CaseBlocks:
    """The cases of a part from `first` to `last`, with their observations."""
    blocks = [cut for block in part if len((cut := block.between(first, last)).cases)]
    seen = study.observations_of(variable)
    return CaseBlocks(
        study.models, blocks, distributions(seen[seen["case"].between(first, last)], errors)
    )


def _summaries(
    study: Study, variable: str, errors: ErrorModel, pieces: list[tuple[int, int, int]], work: Work
) -> Iterator[Summary]:
    read = functools.lru_cache(1)(functools.partial(study.part, variable))

    def load(part: int, first: int, last: int) -> CaseBlocks:
        return case_blocks(study, variable, errors, read(part), first, last)

    key = functools.partial(fingerprint, "summary", study, variable, errors)
    items = {key(*piece[1:]): functools.partial(load, *piece) for piece in pieces}
    return work.map_cached(f"Comparing the models' {variable}", summarise, items, PARTS_AT_ONCE)


def summarise(part: CaseBlocks) -> Summary:
    """Compute the summary of some blocks, with no cache."""
    blocks, names = part.blocks, (*part.models, OBSERVED)
    steps = [len(block.times) for block in blocks]
    shape = (sum(steps), len(names))
    depth = min(SKETCH, max((block.counts.max() for block in blocks), default=1))
    none = np.zeros(0, np.int32)
    summary = Summary(
        names,
        case=np.concatenate([none, *(block.cases for block in blocks)]),
        time=np.concatenate([none, *(block.times for block in blocks)]),
        count=np.zeros(shape, np.int64),
        mean=np.full(shape, np.nan),
        within=np.full(shape, np.nan),
        squared=np.full((*shape, len(names)), np.nan),
        band=np.full((*shape, len(BAND)), np.nan),
        sketch=np.full((*shape, depth), np.nan, np.float32),
        sd=np.zeros(shape[0]),
        followed=np.zeros((*shape, min(FOLLOWED, depth) if depth > 1 else 0), np.float32),
    )
    points = _enter_observations(summary, part.observed)
    slot_of, first = {name: slot for slot, name in enumerate(names)}, 0
    for block in blocks:
        slots = np.array([slot_of[model] for model in block.models])
        enter = functools.partial(_enter_models, summary, points, block, slots, first)
        in_slices(enter, len(block.times), block.values.shape[1])
        first += len(block.times)
    return summary


def _enter_observations(summary: Summary, observed: pd.DataFrame) -> Floats:
    """Fill the observations' own entries. Returns (cells, replicates) values, padded with NaN."""
    cells = pd.Index(cell_keys(summary.case, summary.time))
    cell = cells.get_indexer(cell_keys(observed["case"].to_numpy(), observed["time"].to_numpy()))
    observed, cell = observed[cell >= 0], cell[cell >= 0]
    replicate = observed.groupby(cell).cumcount().to_numpy()
    points = np.full((len(cells), replicate.max(initial=0) + 1), np.nan)
    points[cell, replicate], summary.sd[cell] = observed["value"], observed["sd"]

    found, slot = (
        scalar_statistics(points, np.array([points.shape[1]])),
        np.array([len(summary.names) - 1]),
    )
    _describe(
        found.ordered, found.starts, found.count, slot, summary.mean, summary.band, summary.sketch
    )
    summary.count[:, -1] = found.count[:, 0]
    summary.within[:, -1] = found.within[:, 0] + 2 * summary.sd / np.sqrt(np.pi)
    summary.squared[:, -1, -1] = found.squared[:, 0, 0]
    summary.band[:, -1] += summary.sd[:, None] * [NormalDist().inv_cdf(level) for level in BAND]
    return points


def _enter_models(
    summary: Summary, points: Floats, block: Block, slots: Ints, first: int, steps: slice
) -> None:
    """Fill the models' entries for some steps of a block whose cells begin at `first`."""
    cells = slice(first + steps.start, first + steps.stop)
    found, squared = scalar_statistics(block.values[steps], block.counts), summary.squared[cells]
    summary.count[cells, slots], summary.within[cells, slots] = found.count, found.within
    squared[:, slots[:, None], slots] = found.squared
    members = found.ordered, found.starts, found.count
    _describe(*members, slots, summary.mean[cells], summary.band[cells], summary.sketch[cells])
    if summary.followed.size:
        first_ones = first_members(block.values[steps], block.counts, summary.followed.shape[2])
        summary.followed[cells, slots] = first_ones - summary.mean[cells, slots, None]
    gaps = gaps_to_observed(*members, points[cells], summary.sd[cells])
    to_observed = np.maximum(2 * gaps - found.within - summary.within[cells, -1:], 0)
    squared[:, slots, -1] = squared[:, -1, slots] = to_observed


@kernel
def _describe(
    ordered: Floats,
    starts: Ints,
    count: Ints,
    slots: Ints,
    mean: Floats,
    band: Floats,
    sketch: Floats,
) -> None:
    """Fill `mean`, `band` and `sketch` from each model's sorted members."""
    for step in range(len(count)):
        for model in range(len(slots)):
            n, start, slot = count[step, model], starts[model], slots[model]
            if n == 0:
                continue
            members = ordered[step, start : start + n]
            mean[step, slot] = members.sum() / n
            for k in range(len(BAND)):
                position = BAND[k] * (n - 1)
                low, high = members[int(position)], members[min(int(position) + 1, n - 1)]
                band[step, slot, k] = low + (high - low) * (position - int(position))
            kept = min(n, sketch.shape[2])
            for k in range(kept):
                sketch[step, slot, k] = members[(2 * k + 1) * n // (2 * kept)]
