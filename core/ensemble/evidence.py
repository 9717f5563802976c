"""What a study says about its models, reduced to the small matrices that weighting needs."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, Mask
from ..energy.observed import ErrorModel
from ..energy.summary import Summary, summaries
from ..errors import StookError
from ..fit.matched import Matched, is_observed, matched
from ..study import Study
from ..work import Work

_MOST_FOLDS = 20


@dataclass(frozen=True)
class Likeness:
    """By model, averaged over the cells that all the models share. It uses no observation."""

    squared: Floats
    """(models, models): D²."""
    within: Floats
    count: Floats
    size: Floats
    """The absolute value of the members' mean."""
    shared: int
    cells: int
    """How many cells any of the models has."""


@dataclass(frozen=True)
class Record:
    """How the models did in the observed cells that they share. Whole cases make up a fold."""

    gram: Floats
    """(folds, models, models), summed over cells: a mixture with weights w has a CRPS of wᵀGw."""
    to_observed: Floats
    """(folds, models): D² to the observations, summed over cells."""
    fold: Ints
    """(cells,)"""
    observed: Floats
    mean: Floats
    """(cells, models), as are the next two. See `Matched`."""
    below: Floats
    equal: Floats
    cases: int
    cells: int
    """How many observed cells any of the models has."""


@dataclass(frozen=True)
class Evidence:
    models: tuple[str, ...]
    set_aside: tuple[str, ...]
    """Models that had to go, so that the others had cells in common."""
    patchy: tuple[str, ...]
    """Models that lack cells which others have, the most lacking first."""
    likeness: Likeness
    record: Record | None
    """None without observations."""


def evidence(
    study: Study,
    variable: str,
    models: tuple[str, ...] | None,
    errors: ErrorModel,
    seed: int,
    *,
    work: Work,
) -> Evidence:
    """The evidence on those of the `models` that simulate the variable."""
    slots = np.flatnonzero(np.isin(study.models, study.models if models is None else models))
    found = None
    if is_observed(study, variable):
        found = matched(study, variable, errors, work=work)
        found = found if found.count[:, slots].any() else None

    def tallied(slots: Ints) -> _Tally:
        tally = _Tally(found, seed)
        for summary in summaries(study, variable, errors, work=work):
            tally.enter(summary, slots)
        return tally

    tally = tallied(slots)
    simulating, everywhere = tally.slots, np.concatenate(tally.present)
    if not len(simulating):
        raise StookError(f'None of the chosen models simulates "{variable}".')
    present = found.count[:, simulating] > 0 if found else everywhere[:, np.isin(slots, simulating)]
    kept = _sharing(present)
    if not kept.all():
        tally = tallied(simulating[kept])
    lacking = (present.any(axis=1, keepdims=True) & ~present[:, kept]).sum(axis=0)
    patchy = tally.slots[np.argsort(-lacking, kind="stable")[: np.count_nonzero(lacking)]]
    names = np.array(study.models, dtype=object)
    return Evidence(
        tuple(names[tally.slots]),
        tuple(names[simulating[~kept]]),
        tuple(names[patchy]),
        tally.likeness(int(everywhere.any(axis=1).sum())),
        tally.record(int(present.any(axis=1).sum())),
    )


def _sharing(present: Mask) -> Mask:
    """The models to keep: all, if they share a cell; else those that keep most models × cells."""
    kept = np.ones(present.shape[1], bool)
    if present.all(axis=1).any():
        return kept
    options = []
    while kept.sum() > 1:
        lacking = ~present[:, kept]
        # A cell counts against the models that lack it, and the more the closer it is to shared.
        blame = 1 / np.maximum(lacking.sum(axis=1), 1) ** 2 @ lacking
        kept[np.flatnonzero(kept)[np.argmax(blame)]] = False
        options.append((present[:, kept].all(axis=1).sum() * (kept.sum() - 0.9), kept.copy()))
    return max(options, key=lambda option: option[0])[1]


class _Tally:
    """Sums, as summaries stream by, over the cells shared by all the models met so far."""

    def __init__(self, found: Matched | None, seed: int) -> None:
        self.found, self.seed = found, seed
        self.present: list[Mask] = []
        self._restart(np.zeros(0, np.int64))

    def _restart(self, slots: Ints) -> None:
        self.slots, self.shared, size = slots, 0, len(slots)
        self.squared, self.each = np.zeros((size, size)), np.zeros((3, size))
        self.cells: list[Ints] = []
        self.grams: list[Floats] = []
        self.to_observed: list[Floats] = []

    def enter(self, summary: Summary, wanted: Ints) -> None:
        present = summary.count[:, wanted] > 0
        self.present.append(present)
        slots = np.union1d(self.slots, wanted[present.any(axis=0)])
        if len(slots) > len(self.slots):  # no earlier cell had the newcomers
            self._restart(slots)
        if not len(slots):
            return
        shared = summary.count[:, slots].min(axis=1) > 0
        pairs = slots[:, None], slots
        self.shared += int(shared.sum())
        self.squared += summary.squared.sum(axis=0, where=shared[:, None, None])[pairs]
        each = summary.within, summary.count, np.abs(summary.mean)
        self.each += [values[shared].sum(axis=0)[slots] for values in each]
        if self.found:
            cell = self.found.cells_of(summary.cases, summary.case, summary.time)
            rows = np.flatnonzero(shared & (cell >= 0))
            starts = np.unique(summary.case[rows], return_index=True)[1]
            squared, crps = summary.squared[rows], self.found.crps[cell[rows]][:, slots]
            gram = (crps[:, :, None] + crps[:, None]) / 2 - squared[:, *pairs] / 4
            self.cells.append(cell[rows])
            self.grams.append(np.add.reduceat(gram, starts))
            self.to_observed.append(np.add.reduceat(squared[:, slots, -1], starts))

    def likeness(self, cells: int) -> Likeness:
        within, count, size = self.each / self.shared
        return Likeness(self.squared / self.shared, within, count, size, self.shared, cells)

    def record(self, cells: int) -> Record | None:
        if not self.found:
            return None
        cell = np.concatenate(self.cells)
        case = np.cumsum(np.diff(self.found.case[cell], prepend=-1) != 0) - 1
        count = int(case[-1]) + 1
        fold = np.arange(count)
        if count > _MOST_FOLDS:
            fold = np.random.default_rng(self.seed).permutation(count) % _MOST_FOLDS
        in_fold = np.equal.outer(np.unique(fold), fold).astype(float)
        return Record(
            np.tensordot(in_fold, np.concatenate(self.grams), 1),
            in_fold @ np.concatenate(self.to_observed),
            fold[case],
            self.found.observed[cell],
            self.found.mean[cell][:, self.slots],
            self.found.below[cell][:, self.slots],
            self.found.equal[cell][:, self.slots],
            count,
            cells,
        )
