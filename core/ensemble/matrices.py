"""What a study says about its models, reduced to the small matrices that weighting needs."""

from dataclasses import dataclass

import numpy as np

from stook.core.compute.work import Work
from stook.core.energy.observed import ErrorModel
from stook.core.energy.summary import Summary
from stook.core.fit.matched import Matched, is_observed, matched
from stook.core.fit.scoring import IN_WORDS, When
from stook.core.fit.seasons import AT_END, is_in, parts_of, whole_seasons
from stook.core.fit.when import whens
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END
from stook.core.model.errors import StookError
from stook.core.storage.study import Study

from .calibration import Simulated

_MOST_FOLDS = 20


@dataclass(frozen=True)
class Likeness:
    """How alike the models are, averaged over the cells that all share. It uses no observation."""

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
class TrackRecord:
    """How the models did in the observed cells that they share. Whole cases make up a fold."""

    gram: Floats
    """(folds, models, models), summed over cells: a mixture with weights w has a CRPS of wᵀGw."""
    to_observed: Floats
    """(folds, models): D² to the observations, summed over cells."""
    fold: Ints
    """(cells,)"""
    case: Ints
    """(cells,), numbered from 0."""
    observed: Floats
    simulated: Simulated
    below: Floats
    """(cells, models), as is the next. See `Matched`."""
    equal: Floats
    cells: int
    """How many observed cells any of the models has."""
    parts: tuple[int, ...] = (AT_END,)
    """The `PARTS` of the season that the observations speak for."""

    @property
    def cases(self) -> int:
        return int(self.case[-1]) + 1

    @property
    def naive_rmse(self) -> float:
        """The RMSE of predicting each fold by the mean observation of the others, with no model."""
        total, count = np.bincount(self.fold, self.observed), np.bincount(self.fold)
        others = (total.sum() - total) / (count.sum() - count)
        return float(np.sqrt(np.mean((others[self.fold] - self.observed) ** 2)))


@dataclass(frozen=True)
class WeightingInputs:
    """What weighting starts from: the models, their likeness, and their record if observed."""

    models: tuple[str, ...]
    set_aside: tuple[str, ...]
    """Models that lack so many cells that the others would have had few in common, or none."""
    patchy: tuple[str, ...]
    """Models that lack cells which others have, the most lacking first."""
    likeness: Likeness
    record: TrackRecord | None
    """None without observations."""
    when: When = "end"
    absent: tuple[str, ...] = ()
    """Models that were asked for, but have no value in that part of the season."""
    other_dates: int = 0
    """How many observations lie in other parts of the season."""


def weighting_inputs(
    study: Study,
    variable: str,
    models: tuple[str, ...] | None,
    errors: ErrorModel,
    seed: int,
    when: When | None,
    *,
    work: Work,
) -> WeightingInputs:
    """Reduce a study to small matrices, for those of the `models` that simulate the variable.
    Without `when`, it takes the first of the variable's `whens`."""
    slots = np.flatnonzero(np.isin(study.models, study.models if models is None else models))
    found = matched(study, variable, errors, work=work) if is_observed(study, variable) else None
    chosen = when or whens(study.variable(variable), found)[0]
    other_dates = found.left_out_by(chosen) if found else 0
    found = found and found.during(chosen)
    found = found if found and found.count[:, slots].any() else None

    def tallied(slots: Ints) -> _Tally:
        tally = _Tally(found, chosen, seed)
        for summary in whole_seasons(study, variable, errors, work=work):
            tally.enter(summary, slots)
        return tally

    tally = tallied(slots)
    simulating, everywhere = tally.slots, np.concatenate(tally.present)
    if not len(simulating):
        part = f" {IN_WORDS[chosen]}" * (chosen != "all")
        raise StookError(f'None of the chosen models simulates "{variable}"{part}.')
    present = found.count[:, simulating] > 0 if found else everywhere[:, np.isin(slots, simulating)]
    kept = _sharing(present)
    if not kept.all():
        tally = tallied(simulating[kept])
    lacking = (present.any(axis=1, keepdims=True) & ~present[:, kept]).sum(axis=0)
    patchy = tally.slots[np.argsort(-lacking, kind="stable")[: np.count_nonzero(lacking)]]
    names = np.array(study.models, dtype=object)
    return WeightingInputs(
        tuple(names[tally.slots]),
        tuple(names[simulating[~kept]]),
        tuple(names[patchy]),
        tally.likeness(int(everywhere.any(axis=1).sum())),
        tally.record(int(present.any(axis=1).sum())),
        chosen,
        tuple(names[np.setdiff1d(slots, simulating)]),
        other_dates,
    )


def _sharing(present: Mask) -> Mask:
    """The models to keep: all, if they share half the cells; else so as to keep most models ×
    cells, where a model that is left alone counts for a tenth."""
    kept = np.ones(present.shape[1], bool)

    def shared() -> int:
        return int(present[:, kept].all(axis=1).sum())

    if 2 * shared() >= present.any(axis=1).sum():
        return kept
    options = [(shared() * (kept.sum() - 0.9), kept.copy())]
    while kept.sum() > 1 and not present[:, kept].all():
        lacking = ~present[:, kept]
        # A cell counts against the models that lack it, and the more the closer it is to shared.
        blame = 1 / np.maximum(lacking.sum(axis=1), 1) ** 2 @ lacking
        kept[np.flatnonzero(kept)[np.argmax(blame)]] = False
        options.append((shared() * (kept.sum() - 0.9), kept.copy()))
    return max(options, key=lambda option: option[0])[1]


class _Tally:
    """Sums, as summaries stream by, over the cells shared by all the models met so far."""

    def __init__(self, found: Matched | None, when: When, seed: int) -> None:
        self.found, self.when, self.seed = found, when, seed
        self.present: list[Mask] = []
        self._restart(np.zeros(0, np.int64))

    def _restart(self, slots: Ints) -> None:
        self.slots, self.shared, size = slots, 0, len(slots)
        self.squared, self.each = np.zeros((size, size)), np.zeros((3, size))
        self.cells: list[Ints] = []
        self.grams: list[Floats] = []
        self.gaps: list[Floats] = []
        self.to_observed: list[Floats] = []

    def enter(self, summary: Summary, wanted: Ints) -> None:
        """Add a summary's shared cells, for the models at the slots `wanted`."""
        cell = np.full(len(summary.case), -1)
        if self.found:
            cell = self.found.cells_of(summary.case, summary.time)
        counted = (cell >= 0) | is_in(parts_of(summary), self.when)
        present = summary.count[np.ix_(counted, wanted)] > 0
        self.present.append(present)
        slots = np.union1d(self.slots, wanted[present.any(axis=0)])
        if len(slots) > len(self.slots):  # no earlier cell had the newcomers
            self._restart(slots)
        if not len(slots):
            return
        shared = counted & (summary.count[:, slots].min(axis=1) > 0)
        pairs = slots[:, None], slots
        self.shared += int(shared.sum())
        self.squared += summary.squared.sum(axis=0, where=shared[:, None, None])[pairs]
        each = summary.within, summary.count, np.abs(summary.mean)
        self.each += [values[shared].sum(axis=0)[slots] for values in each]
        if self.found:
            rows = np.flatnonzero(shared & (cell >= 0))
            starts = np.unique(summary.case[rows], return_index=True)[1]
            squared, crps = summary.squared[rows], self.found.crps[cell[rows]][:, slots]
            between = squared[:, *pairs] / 2
            gram = (crps[:, :, None] + crps[:, None] - between) / 2
            self.cells.append(cell[rows])
            self.gaps.append(summary.within[rows][:, slots].mean(1) + between.mean(axis=(1, 2)))
            self.grams.append(np.add.reduceat(gram, starts))
            self.to_observed.append(np.add.reduceat(squared[:, slots, -1], starts))

    def likeness(self, cells: int) -> Likeness:
        within, count, size = self.each / self.shared
        return Likeness(self.squared / self.shared, within, count, size, self.shared, cells)

    def record(self, cells: int) -> TrackRecord | None:
        if not self.found:
            return None
        found, cell = self.found, np.concatenate(self.cells)
        case = np.cumsum(np.diff(found.case[cell], prepend=-1) != 0) - 1
        count = int(case[-1]) + 1
        fold = np.arange(count)
        if count > _MOST_FOLDS:
            fold = np.random.default_rng(self.seed).permutation(count) % _MOST_FOLDS
        in_fold = np.equal.outer(np.unique(fold), fold).astype(float)
        own, dated = np.ix_(cell, self.slots), (found.time[cell] != END) & (self.when != "end")
        parts = set(found.part[cell][dated].tolist())
        if self.when in ("end", "all") and found.final[cell].any():
            parts.add(AT_END)
        return TrackRecord(
            gram=np.tensordot(in_fold, np.concatenate(self.grams), 1),
            to_observed=in_fold @ np.concatenate(self.to_observed),
            fold=fold[case],
            case=case,
            observed=found.observed[cell],
            simulated=Simulated(found.mean[own], np.concatenate(self.gaps), dated),
            below=found.below[own],
            equal=found.equal[own],
            cells=cells,
            parts=tuple(sorted(parts)),
        )
