"""Which models to keep: the best equally weighted subset of each size.

With observations the best has the lowest CRPS. Without, it is the closest to the whole ensemble
under dilution weights. Models that can't be told apart count once, under the first one's name, and
a subset holds at most one version of a model.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stook.core.compute.kernel import in_slices, kernel
from stook.core.compute.work import LOCAL, Work, cached
from stook.core.energy.observed import PAPER, ErrorModel
from stook.core.energy.statistics.scalar import root
from stook.core.fit.scoring import When
from stook.core.fit.statistics.bootstrap import TIE
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.studies.versions import equal_shares
from stook.core.storage.study import Study

from .formulas import dilution
from .methods import USUAL, Trial
from .skill import mixture_crps
from .weighting import Ensemble, ensemble

RESAMPLES = 200
_USUAL_SIZE = 5
_EFFORT = 64_000
"""Starts × size × models in one search: enough to start from each of 40 models."""


@dataclass(frozen=True)
class Subsets:
    models: tuple[str, ...]
    kept: Mask
    """(sizes, models): row k is the best subset of k + 1."""
    curve: pd.DataFrame
    """size, then the score of the `best` subset, of the same choice made without each fold in turn
    (`left_out`; NaN without folds) and of a `random` subset on average; and, with test cases, of
    the best subset on those (`tested`). A score is a CRPS or, without observations, the energy
    distance to the whole ensemble."""
    gram: Floats
    """(models, models): a subset's score rises with its mean over the subset's pairs."""
    judged: bool
    """Whether there are observations."""

    @property
    def most(self) -> int:
        """The largest size: that of all the distinct models, in one version each."""
        return len(self.kept)

    def of_size(self, size: int) -> list[str]:
        return [model for model, kept in zip(self.models, self.kept[size - 1], strict=True) if kept]

    def loses(self, size: int) -> bool:
        """Whether keeping so many did worse than keeping all, on left-out cases."""
        scores = self.curve["left_out"].to_numpy()
        return bool(scores[size - 1] > scores[-1] * (1 + TIE))

    def safe_size(self, least: int) -> int:
        """The first size from `least` on that does not lose."""
        return next(size for size in range(least, self.most + 1) if not self.loses(size))

    @property
    def advised_size(self) -> int:
        """A handful, or as many more as lose nothing; all, if one case leaves that untested."""
        if self.judged and self.curve["left_out"].isna().all():
            return self.most
        return self.safe_size(min(_USUAL_SIZE, max(self.most - 1, 1)))

    def ties(self, size: int) -> list[tuple[str, str]]:
        """Pairs of a kept model, and another that does just as well in its place."""
        kept, own = self.kept[size - 1], np.diag(self.gram)
        pull = self.gram @ kept
        change = (own - 2 * pull)[:, None] + (own + 2 * pull) - 2 * self.gram
        tied = np.outer(kept, ~kept) & (np.abs(change) <= TIE * pull[kept].sum())
        return [(self.models[old], self.models[new]) for old, new in np.argwhere(tied)]

    def table(self) -> pd.DataFrame:
        return self.curve.assign(models=["; ".join(self.of_size(k)) for k in self.curve["size"]])


@cached(title="Choosing the models")
def subsets(
    study: Study,
    variable: str,
    models: tuple[str, ...] | None = None,
    errors: ErrorModel = PAPER,
    when: When | None = None,
    trial: Trial = USUAL,
    *,
    work: Work = LOCAL,
) -> Subsets:
    """The `best_subsets` of a study's ensemble."""
    return best_subsets(ensemble(study, variable, models, errors, when, trial, work=work), work)


def best_subsets(weighted: Ensemble, work: Work = LOCAL) -> Subsets:
    """The best subset of each size, and how choosing it does on left-out folds."""
    (first, grams), lineage = _problem(weighted), weighted.distinct.lineage
    total, sizes = grams.sum(axis=0), np.arange(1, lineage.max() + 2)
    problems = np.concatenate([total[None], total - grams if len(grams) > 1 else grams[:0]])
    problems = _barred(problems, lineage)
    found = np.array(
        [_best_of_each(problems, k) for k in work.track("Choosing models", sizes.tolist())]
    )
    kept, chosen = found[:, 0], found[:, 1:]
    shares, apart = equal_shares(lineage), np.not_equal.outer(lineage, lineage)
    alone = shares @ np.diag(total)
    together = shares @ (total * apart) @ shares * len(sizes) / max(len(sizes) - 1, 1)
    scores = {
        "best": mixture_crps(kept / sizes[:, None], total),
        "left_out": np.full(len(sizes), np.nan),
        "random": (alone + (sizes - 1) * together) / sizes,
    }
    if len(grams) > 1:
        by_fold = zip(chosen.swapaxes(0, 1) / sizes[:, None], grams, strict=True)
        scores["left_out"] = np.sum(
            [mixture_crps(weights, gram) for weights, gram in by_fold], axis=0
        )
    if test := weighted.inputs.test:
        gram = test.gram.sum(axis=0)[first[:, None], first] / len(test.fold)
        scores["tested"] = mixture_crps(kept / sizes[:, None], gram)
    if not (judged := bool(weighted.inputs.record)):
        scores = {name: root(2 * values) for name, values in scores.items()}
    models = tuple(weighted.inputs.models[i] for i in first)
    return Subsets(
        models, kept, pd.DataFrame({"size": sizes, **scores}), problems[0].copy(), judged
    )


@cached(title="Resampling the choice of models")
def stability(
    study: Study,
    variable: str,
    models: tuple[str, ...] | None,
    errors: ErrorModel,
    when: When | None,
    trial: Trial,
    size: int,
    *,
    work: Work = LOCAL,
) -> Floats:
    """How often each distinct model is in the best subset when the folds are resampled."""
    weighted = ensemble(study, variable, models, errors, when, trial, work=work)
    grams, lineage = _problem(weighted)[1], weighted.distinct.lineage
    even = np.full(len(grams), 1 / len(grams))
    draws = np.random.default_rng(0).multinomial(len(grams), even, RESAMPLES)
    pieces = work.track("Resampling the choice of models", np.array_split(draws, 10))
    chosen = [
        _best_of_each(_barred(np.tensordot(piece, grams, 1), lineage), size) for piece in pieces
    ]
    return np.asarray(np.concatenate(chosen).mean(axis=0))


def _barred(grams: Floats, lineage: Ints) -> Floats:
    """The Gram matrices, with a cost for two versions of one model that nothing makes up for."""
    together = np.equal.outer(lineage, lineage) & ~np.eye(len(lineage), dtype=bool)
    return grams + together * 2 * len(lineage) * np.abs(grams).max() if together.any() else grams


def _best_of_each(grams: Floats, size: int) -> Mask:
    """`best_subset` for each of the Gram matrices."""

    def search(some: slice) -> Mask:
        return np.array([best_subset(gram, size) for gram in grams[some]])

    return np.concatenate(in_slices(search, len(grams), min(size * grams[0].size, _EFFORT)))


def _problem(weighted: Ensemble) -> tuple[Ints, Floats]:
    """The first model of each group, and (folds, groups, groups) Gram matrices that sum to one."""
    first = np.unique(weighted.distinct.group, return_index=True)[1]
    if record := weighted.inputs.record:
        return first, np.ascontiguousarray(record.gram[:, first[:, None], first]) / len(record.fold)
    squared, whole = weighted.inputs.likeness.squared, dilution(weighted.distinct)
    half = (squared @ whole - whole @ squared @ whole / 2)[first] / 2  # D² to the whole, halved
    return first, (np.add.outer(half, half) / 2 - squared[first[:, None], first] / 4)[None]


def best_subset(gram: Floats, size: int) -> Mask:
    """The subset with the least sum of `gram`. Among many models, the best ones start a search."""
    starts = np.argsort(np.diag(gram), kind="stable")[: max(_EFFORT // (size * len(gram)), 1)]
    return _search(gram, size, np.sort(starts))


@kernel
def _search(gram: Floats, size: int, starts: Ints) -> Mask:
    """From each start in turn, add the best model until there are enough, and then swap one for
    another for as long as that helps."""
    count, own = len(gram), np.array([gram[i, i] for i in range(len(gram))])
    best, least = np.zeros(count, np.bool_), np.inf
    for start in starts:
        kept, cost = np.zeros(count, np.bool_), own.copy()  # what each would add to the sum
        total, new = 0.0, start
        for _ in range(size):
            total += _flip(gram, kept, cost, new)
            new = _best_addition(kept, cost)
        unchanged, old = 0, 0
        while unchanged < count:
            unchanged, old = unchanged + 1, (old + 1) % count
            if not kept[old]:
                continue
            limit = cost[old] - 2 * gram[old, old] - 1e-12 * (abs(total) + gram[old, old])
            better = 0
            for other in range(count):
                better += (cost[other] - 2 * gram[old, other] < limit) & (not kept[other])
            if better:
                total += _flip(gram, kept, cost, old)
                new = _best_addition(kept, cost)
                total += _flip(gram, kept, cost, new)
                unchanged = unchanged if new == old else 0
        if start == starts[0] or total < least - 1e-12 * abs(least):
            best, least = kept, total
    return best


@kernel
def _best_addition(kept: Mask, cost: Floats) -> int:
    best, least = 0, np.inf
    for model in range(len(kept)):
        if cost[model] < least and not kept[model]:
            best, least = model, cost[model]
    return best


@kernel
def _flip(gram: Floats, kept: Mask, cost: Floats, model: int) -> float:
    """Take a model in or out. Returns the change in the subset's sum."""
    sign = -1.0 if kept[model] else 1.0
    change: float = 2 * gram[model, model] - cost[model] if kept[model] else cost[model]
    kept[model] = not kept[model]
    for other in range(len(cost)):
        cost[other] += 2 * sign * gram[model, other]
    return change
