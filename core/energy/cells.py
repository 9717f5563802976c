"""The cells of a part at one time, as plain arrays: the quick way through a wide study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stook.core.model.arrays import Floats, Ints
from stook.core.model.block import Block, as_index, cell_keys, positions
from stook.core.storage.study import Study

from .distances import Moment, is_at
from .observed import ErrorModel, distributions

MOST_CASES = 20_000
_MOST_PAIRS = 10_000_000


def has_many_cases(study: Study, variable: str) -> bool:
    """Whether the variable has too many cases to keep the distances of each."""
    cases = np.count_nonzero(study.outline(variable).cells)
    return bool(cases > min(MOST_CASES, _MOST_PAIRS // (len(study.models) + 1) ** 2))


def has_single_runs(study: Study, models: Sequence[str]) -> bool:
    return all(study.most_members[model] == 1 for model in models)


@dataclass(frozen=True)
class Cells:
    """Cells with the chosen models' means side by side; NaN where a model has no value."""

    case: Ints
    time: Ints
    mean: Floats
    """(cells, models)"""

    def observed(self, study: Study, variable: str, errors: ErrorModel) -> tuple[Floats, Floats]:
        """Each cell's observation (or NaN) and its sd. `errors` must make one of replicates."""
        seen, (value, sd) = study.observations_of(variable), np.zeros((2, len(self.case)))
        cases = seen["case"].to_numpy()
        near = np.flatnonzero((cases >= self.case[0]) & (cases <= self.case[-1]))
        seen = distributions(seen.iloc[as_index(near)], errors)
        own, given = cell_keys(self.case, self.time), (seen[n].to_numpy() for n in ("case", "time"))
        keys = cell_keys(*given)
        value.fill(np.nan)
        if np.array_equal(own, keys):
            value[:], sd[:] = seen["value"], seen["sd"]
        else:
            there = (cell := positions(keys, own)) >= 0
            value[cell[there]], sd[cell[there]] = seen["value"][there], seen["sd"][there]
        return value, sd


def cells_in(
    study: Study, variable: str, part: int, when: Moment, models: tuple[str, ...]
) -> Iterator[Cells]:
    """The cells of each of a part's blocks that are of that time."""
    about, outline = study.variable(variable), study.outline(variable)
    for block in study.part(variable, part):
        by_day = not isinstance(when, str)
        days = outline.season_days(about, block.cases, block.times) if by_day else block.times
        if (asked := is_at(days, when)).any():
            block = block if asked.all() else block.at(asked)
            yield Cells(block.cases, block.times, _means(block, models))


def _means(block: Block, models: tuple[str, ...]) -> Floats:
    means = block.values
    if len(block.members) > len(block.models):
        sums, counts = block.totals()
        means = sums / np.where(counts > 0, counts, np.nan)
    if block.models != models:
        slot_of = {model: slot for slot, model in enumerate(block.models)}
        slots = np.array([slot_of.get(model, -1) for model in models])
        means = means.take(slots, axis=1)
        means[:, slots < 0] = np.nan
    return read_only(means)


def read_only(values: Floats) -> Floats:
    """A view of the kind that stored values are, so that a kernel is compiled only once."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view
