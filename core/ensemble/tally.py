"""Sums over a study's cells, as their summaries stream by, of what weighting needs."""

from dataclasses import dataclass

import numpy as np

from stook.core.compute.kernel import one_blas_thread
from stook.core.energy.summary import Summary
from stook.core.fit.independence import Basis, independent_groups
from stook.core.fit.matched import Matched
from stook.core.fit.scoring import When
from stook.core.fit.seasons import AT_END, is_in, parts_of
from stook.core.fit.statistics.bootstrap import renumbered
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END
from stook.core.model.studies.versions import equal_shares, lineages

from .calibration import Simulated
from .methods import Trial
from .track_record import TrackRecord
from .trial import Cases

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


class Tally:
    """Sums over the cells that all the models met so far share, weighted as the design says."""

    def __init__(self, cases: Cases, found: Matched | None, when: When, trial: Trial) -> None:
        self.cases, self.design, self.found, self.when = cases, cases.study.design, found, when
        self.groups = independent_groups(self.design, trial.independent)
        weights = self.design.weights
        self.weights = np.ones(len(self.design.cases)) if weights is None else weights
        self.present: list[Mask] = []
        if found:
            group, count = renumbered(self.groups.codes[found.case[scored := found.scored]])
            self.fold, self.crps = np.zeros(len(scored), np.int64), found.crps
            dealt = np.random.default_rng(trial.seed).permutation(count) % _MOST_FOLDS
            self.fold[scored] = dealt[group] if count > _MOST_FOLDS else group
        self._restart(np.zeros(0, np.int64))

    def _restart(self, slots: Ints) -> None:
        self.slots, self.shared, self.weight, size = slots, 0, 0.0, len(slots)
        self.shares = equal_shares(lineages(self.design.models.iloc[slots]))
        self.squared, self.each = np.zeros((size, size)), np.zeros((3, size))
        self.by_fold = np.zeros((_MOST_FOLDS if self.found else 0, size, size + 1))
        """D² between the models, and last to the observations."""
        self.cells: list[Ints] = []
        self.gaps: list[Floats] = []

    @one_blas_thread()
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
        rows = np.flatnonzero(counted & (summary.count[:, slots].min(axis=1) > 0))
        shared, cell = summary if len(rows) == len(cell) else summary.select(rows), cell[rows]
        squared, weight = shared.squared, self.weights[shared.case]
        if len(slots) < squared.shape[1] - 1:
            names = np.append(slots, -1)
            squared = squared[:, names[:, None], names]
        self.shared, self.weight = self.shared + len(rows), self.weight + weight.sum()
        self.squared += np.tensordot(weight, squared, 1)[:-1, :-1]
        self.each += [weight @ x[:, slots] for x in (shared.within, shared.count, abs(shared.mean))]
        if (seen := cell >= 0).any():
            squared, cell = squared if seen.all() else squared[seen], cell[seen]
            in_fold = np.equal.outer(np.arange(_MOST_FOLDS), self.fold[cell]) * weight[seen]
            self.by_fold += np.tensordot(in_fold, squared, 1)[:, :-1]
            between = squared[:, :-1, :-1] @ self.shares @ self.shares / 2
            self.gaps.append(shared.within[seen][:, slots] @ self.shares + between)
            self.cells.append(cell)

    def likeness(self, cells: int) -> Likeness:
        within, count, size = self.each / self.weight
        return Likeness(self.squared / self.weight, within, count, size, self.shared, cells)

    def record(self, present: Mask) -> TrackRecord | None:
        """`present` is (observed cells, models): whether a model in question has a value."""
        if not self.found:
            return None
        cell = np.concatenate(self.cells)
        found, (fold, folds) = self.found.select(cell), renumbered(self.fold[cell])
        weight = self.weights[found.case]
        by_fold = self.by_fold[np.unique(self.fold[cell])] / weight.mean()
        weight = weight / weight.mean()
        crps = np.equal.outer(np.arange(folds), fold) * weight @ self.crps[cell][:, self.slots]
        below, equal = (share[:, self.slots].astype(float) for share in found.placing())
        dated = (found.time != END) & (self.when != "end")
        parts = set(found.part[dated].tolist())
        if self.when in ("end", "all") and found.final.any():
            parts.add(AT_END)
        return TrackRecord(
            gram=(crps[:, :, None] + crps[:, None] - by_fold[:, :, :-1] / 2) / 2,
            to_observed=by_fold[:, :, -1].copy(),
            fold=fold,
            case=found.case,
            group=self.groups.codes[found.case],
            weight=weight,
            observed=found.observed,
            simulated=Simulated(found.mean[:, self.slots], np.concatenate(self.gaps), dated),
            below=below,
            equal=equal,
            basis=Basis.of(found.case, self.design, self.groups, self.cases.where),
            cells=int(present.any(axis=1).sum()),
            parts=tuple(sorted(parts)),
            drawn_from=self.cases.drawn_from,
        )
