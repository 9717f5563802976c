"""Where a study's variation comes from: the models, each factor, their interactions, the members.

On a balanced design the shares are those of an analysis of variance. On any other, factors can
explain the same variation, so each gets the mean of what it adds over all orders of entry
(Lindeman, Merenda and Gold 1980). No share is then negative or depends on the columns' order.
"""

import functools
import itertools
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stook.core.compute.arrays import copied
from stook.core.compute.kernel import in_slices, kernel
from stook.core.model.arrays import Floats, Ints
from stook.core.model.errors import StookError

MODEL, MEMBERS, HIGHER = "model", "members", "higher interactions"
MOST_FACTORS = 7
_MOST_ROUNDS = 500
_NEGLIGIBLE = 1e-11
"""Of the total sum of squares."""
_SMALL = 1e-5
"""Of that of the interactions."""


def source_shares(
    means: Floats,
    factors: Mapping[str, Ints],
    variances: Floats | None = None,
    weights: Floats | None = None,
    by: Ints | None = None,
) -> pd.DataFrame:
    """Split the total sum of squares among its sources.

    A model counts once in a case, however many members it has there.

    Args:
        means: (cases, models), the mean of each model's members; NaN where it has none.
        factors: For each factor, the cases' levels, numbered from 0.
        variances: Like `means`: the members' variance, dividing by n. None for single runs.
        weights: The cases' weights, such as their areas.
        by: Numbers from 0 that put the cases in sets, such as years or places, to split apart.

    Returns:
        A row for each set, or one row, which adds up to 1; NaN where nothing varies. The
        columns are `MODEL`, the factors, their pairs ("model × site"), `HIGHER` and `MEMBERS`,
        without those that the design lacks.

    >>> means = np.array([[1.0, 3.0], [2.0, 4.0]])
    >>> source_shares(means, {"site": np.array([0, 1])}).round(2).to_dict("records")
    [{'model': 0.8, 'site': 0.2, 'model × site': 0.0}]
    """
    sets = np.zeros(len(means), np.int64) if by is None else by.astype(np.int64)
    layout = _Layout(factors, np.ones(len(means)) if weights is None else weights, sets)
    names = [MODEL] * (means.shape[1] > 1) + [f for f in sorted(factors) if layout.varies(f)]
    if len(names) > MOST_FACTORS + 1:
        raise StookError(
            f"The variation can be split among {MOST_FACTORS} factors at most. "
            "Filter on some of them, or spread over them."
        )
    centred = copied(means)
    level = layout.remove_means(centred, ())
    between = layout.total(centred, power=2)
    effects = _main_effects(layout, means, centred, names, between)
    squares = effects | _interactions(layout, centred, names, between - sum(effects.values()))
    if variances is not None and (within := layout.total(variances)).any():
        squares[MEMBERS] = within
    table = pd.DataFrame(squares, index=range(len(between))).clip(lower=0)
    total = table.sum(axis=1)
    return table.div(total.where(total > 1e-24 * level), axis=0)  # below that is rounding


@dataclass(frozen=True)
class _Groups:
    """The cases that share a set and the levels of some factors."""

    code: Ints
    """(cases,)"""
    sets: Ints
    """(groups,): the set that each lies in."""

    @functools.cached_property
    def count(self) -> int:
        """How many of the groups have a case."""
        occurs = np.zeros(len(self.sets), bool)
        occurs[self.code] = True
        return int(np.count_nonzero(occurs))


class _Layout:
    """The cases' levels, weights and sets. Sums of squares come as one for each set."""

    def __init__(self, factors: Mapping[str, Ints], weights: Floats, sets: Ints) -> None:
        self.factors, self.weights, self.sets = factors, np.asarray(weights, float), sets
        self.size = int(sets.max(initial=0)) + 1
        self._grouped: dict[tuple[str, ...], _Groups] = {}

    def groups(self, names: tuple[str, ...]) -> _Groups:
        if names not in self._grouped:
            self._grouped[names] = self._groups(names)
        return self._grouped[names]

    def _groups(self, names: tuple[str, ...]) -> _Groups:
        code = self.sets
        for name in names:
            code = code * (int(self.factors[name].max()) + 1) + self.factors[name]
            if code.max() > 2 * len(code):
                code = pd.factorize(code)[0]
        sets = np.zeros(code.max(initial=0) + 1, np.int64)
        if self.size > 1:
            sets[code] = self.sets
        return _Groups(code, sets)

    def count(self, *names: str) -> int:
        """How many combinations of these factors' levels occur."""
        return self.groups(tuple(sorted(names))).count

    def varies(self, name: str) -> bool:
        return self.count(name) > self.count()

    def nests(self, outer: str, inner: str) -> bool:
        """Whether each level of `inner` lies within one of `outer`, as sites do in countries."""
        return MODEL not in (outer, inner) and self.count(outer, inner) == self.count(inner)

    def crosses(self, first: str, second: str) -> bool:
        """Whether every level of the one occurs with every level of the other."""
        return MODEL in (first, second) or (
            self.count(first, second) * self.count() >= self.count(first) * self.count(second)
        )

    def holds(self, outer: str, inner: str) -> bool:
        """Whether `inner` is `outer`, or divides it further."""
        return outer == inner or (self.nests(outer, inner) and not self.nests(inner, outer))

    def total(self, values: Floats, power: int = 1) -> Floats:
        return np.bincount(
            self.sets, self.weights * _row_sums(values, power == 2), self.size
        ).astype(float)

    def means(self, values: Floats, names: Collection[str]) -> tuple[Floats, Ints, Floats]:
        """The means by group (and model, if named), the cases' groups, and the sum of squares."""
        groups = self.groups(tuple(name for name in names if name != MODEL))
        shape = len(groups.sets), values.shape[1] if MODEL in names else 1
        means = np.zeros(shape)
        squares = _group_means(values, self.weights, groups.code, means)
        return means, groups.code, np.bincount(groups.sets, squares, self.size).astype(float)

    def explained(self, values: Floats, first: str, second: str) -> Floats:
        """The sum of squares of the means by two sources."""
        if first == MODEL and self.count(second) == len(values):  # each value is its own mean
            return self.total(values, power=2)
        return self.means(values, [first, second])[2]

    def remove_means(self, values: Floats, names: Collection[str]) -> Floats:
        """Subtract the groups' means in place, and return the sum of squares that this removes."""
        means, code, squares = self.means(values, names)
        in_slices(lambda some: _subtract(values[some], code[some], means), *values.shape)
        return squares

    def remove_effects(
        self, values: Floats, terms: Sequence[Collection[str]], negligible: Floats
    ) -> Floats:
        """Subtract the terms' effects in place, and return the sum of squares that they explain.

        It is least squares by backfitting, which needs no matrix of levels × levels.
        """
        explained = np.zeros(self.size)
        for _ in range(_MOST_ROUNDS):
            gain = sum(self.remove_means(values, term) for term in terms)
            explained += gain
            if np.all(gain <= negligible):
                break
        return explained


def _main_effects(
    layout: _Layout, means: Floats, centred: Floats, names: list[str], total: Floats
) -> dict[str, Floats]:
    """Each source's own sum of squares. All their effects are subtracted from `centred`."""

    def remove(values: Floats, some: Collection[str]) -> Floats:
        return layout.remove_effects(values, [[n] for n in sorted(some)], _NEGLIGIBLE * total)

    alone = {name: layout.means(centred, [name])[2] for name in names}
    together = remove(centred, names)
    if np.all(np.abs(sum(alone.values()) - together) <= 100 * _NEGLIGIBLE * total):
        return alone  # balanced: the order of entry makes no difference

    known = {frozenset([name]): squares for name, squares in alone.items()}
    known |= {frozenset(): np.zeros(layout.size), frozenset(names): together}
    effects: dict[str, Floats] = {name: np.zeros(layout.size) for name in names}
    for (before, name), share in _entries(layout, names).items():
        for some in {before, before | {name}} - set(known):
            layout.remove_means(values := copied(means), ())
            known[some] = remove(values, some)
        effects[name] += share * (known[before | {name}] - known[before])
    return effects


def _entries(layout: _Layout, names: list[str]) -> dict[tuple[frozenset[str], str], float]:
    """In what share of the orders each source enters right after each set of others.

    A factor enters before one that is nested in it, which would else leave it nothing.
    """
    first = [pair for pair in itertools.permutations(names, 2) if layout.holds(*pair)]
    orders = [
        order
        for order in itertools.permutations(names)
        if all(order.index(outer) < order.index(inner) for outer, inner in first)
    ]
    counts = Counter((frozenset(o[:i]), name) for o in orders for i, name in enumerate(o))
    return {entry: count / len(orders) for entry, count in counts.items()}


def _interactions(
    layout: _Layout, rest: Floats, names: list[str], left: Floats
) -> dict[str, Floats]:
    """Split what the main effects have `left`, among pairs of sources and `HIGHER`."""
    every, negligible = list(itertools.combinations(names, 2)), _SMALL * np.abs(left)
    terms = [(a, b) for a, b in every if not (layout.nests(a, b) or layout.nests(b, a))]

    def own(a: str, b: str) -> Floats:
        """A pair's squares beyond those of coarser pairs: model × site beyond model × country."""
        coarser = [
            term
            for term in terms
            if term != (a, b)
            and any(layout.holds(c, a) and layout.holds(d, b) for c, d in (term, term[::-1]))
        ]
        if not coarser:
            return layout.explained(rest, a, b)
        layout.remove_effects(finer := copied(rest), coarser, negligible)
        return layout.explained(finer, a, b)

    pairs = {f"{a} × {b}": own(a, b) for a, b in terms}
    claimed, most = sum(pairs.values(), np.zeros(layout.size)), np.maximum(left, 0)
    # Where the design is not balanced, pairs overlap, and claim more than they explain together.
    if not all(layout.crosses(a, b) for a, b in every):
        most = layout.remove_effects(copied(rest), terms, negligible)
    scale = np.divide(most, claimed, out=np.ones(layout.size), where=claimed > most)
    pairs = {name: squares * scale for name, squares in pairs.items()}
    higher = left - claimed * scale
    unnamed = layout.count(*layout.factors) < len(rest)  # cases that no factor tells apart
    return pairs | ({HIGHER: higher} if len(names) > 2 or unnamed else {})


@kernel
def _row_sums(values: Floats, squared: bool) -> Floats:
    sums = np.zeros(len(values))
    for case in range(len(values)):
        for value in values[case]:
            sums[case] += (value * value if squared else value) if value == value else 0.0
    return sums


@kernel
def _group_means(values: Floats, weights: Floats, code: Ints, means: Floats) -> Floats:
    """Fill `means`, which has one column or one a model. Returns each group's sum of squares."""
    mass = np.zeros(means.shape)
    for case in range(len(values)):
        row, group, weight = values[case], code[case], weights[case]
        if means.shape[1] > 1:
            sums, masses = means[group], mass[group]
            for model in range(len(row)):
                sums[model] += weight * row[model] if row[model] == row[model] else 0.0
                masses[model] += weight if row[model] == row[model] else 0.0
        else:  # apart, so that both loops vectorise
            total, count = 0.0, 0.0
            for model in range(len(row)):
                total += row[model] if row[model] == row[model] else 0.0
                count += row[model] == row[model]
            means[group, 0] += weight * total
            mass[group, 0] += weight * count
    squares = np.zeros(len(means))
    for group in range(len(means)):
        for column in range(means.shape[1]):
            if mass[group, column] > 0:
                means[group, column] /= mass[group, column]
                squares[group] += mass[group, column] * means[group, column] ** 2
    return squares


@kernel
def _subtract(values: Floats, code: Ints, means: Floats) -> None:
    step = min(means.shape[1] - 1, 1)
    for case in range(len(values)):
        for model in range(values.shape[1]):
            values[case, model] -= means[code[case], model * step]
