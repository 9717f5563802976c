"""Distances among models and observations: by case, and for one case or all pooled."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END, OBSERVED, starts_of
from stook.core.model.errors import UnsharedError
from stook.core.model.studies.design import Design

from .members import persistence
from .observed import PAPER, ErrorModel
from .statistics.scalar import root
from .uncertainty import over_cases, over_members

NO_SHARED_VALUE = "These models share no value here. Choose another time or variable."
NO_SHARED_CASE = "No case has all these models. Choose one case, or leave a model out."
_COLUMNS = "a", "b", "distance", "low", "high", "e_ij"
Moment = Literal["end", "season", "curve"] | int
"""The end of the season, its days pooled, its days as one vector, or one day of it."""


def is_at(days: Ints, when: Moment) -> Mask:
    """Which of these days of the season, or `END`, belong to `when`."""
    return np.asarray((days == END) == (when == "end") if isinstance(when, str) else days == when)


@dataclass(frozen=True)
class ComparisonSpec:
    """What to compare: which variables, at what time, and among which models."""

    variables: tuple[str, ...]
    when: Moment
    models: tuple[str, ...]
    errors: ErrorModel = PAPER

    @property
    def joint(self) -> bool:
        return len(self.variables) > 1 or self.when == "curve"


@dataclass(frozen=True)
class Distances:
    """Square matrices over `names`, which end with `OBSERVED` if anything was observed."""

    names: tuple[str, ...]
    distance: Floats
    between: Floats
    """E_ij, with E_ii on the diagonal."""
    low: Floats
    high: Floats
    """The ends of an interval that also holds `distance`; NaN where nothing was sampled."""
    members: Ints

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name != OBSERVED)

    def pairs(self) -> pd.DataFrame:
        """The matrices as a table, with a row for each pair of names."""
        a, b = np.triu_indices(len(self.names))
        names = np.array(self.names)
        matrices = self.distance, self.low, self.high, self.between
        columns = names[a], names[b], *(matrix[a, b] for matrix in matrices)
        return pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))


@dataclass(frozen=True)
class Comparison:
    """Energy statistics among the models and observations, by case; NaN where a model lacks it.

    Each is a mean over the cells that the case's models share. What involves the observations is
    a mean over the observed ones among those, so some arrays have an axis (shared, observed).

    Where the cases are very many, it is `by_group`: what is called a case below is then the
    weighted mean of an independent group's complete cases.
    """

    names: tuple[str, ...]
    """The models asked for, then `OBSERVED`."""
    cases: Ints
    squared: Floats
    """(cases, names, names): the plain D²."""
    within: Floats
    """(cases, 2, names): the plain E_ii."""
    bias: Floats
    """(cases, 2, names): E_ii / (n − 1), the share of D² that is due to sampling."""
    cells: Ints
    """(cases, 2)"""
    unshared: Ints
    """(cases,): cells left out because some of the case's models lack them."""
    members: Ints
    mean: Floats
    followed: Floats
    """(cases, names, some members): their values, each model's from an origin of its own."""
    pairing: Floats
    """(cases, models, models): what the fair D² loses by paired members; empty for single runs."""
    observed: Ints
    """(cases, variables): in how many cases the distances to the observations rest on each."""
    size: Ints
    """(cases,): how many cases each stands for."""
    weights: Floats
    """(cases, 2): `cells`, each counted by its case's weight."""
    group: Ints
    """(cases,): the independent group that each belongs to."""
    groups: str = "cases"
    """What those groups are: "years", "sites" and so on."""
    weighted_by: str = ""
    """As `Design.weighted_by`."""
    by_group: bool = False

    @staticmethod
    def joined(pieces: list["Comparison"]) -> "Comparison":
        if not (pieces := [piece for piece in pieces if len(piece.cases)]):
            raise UnsharedError(NO_SHARED_VALUE)
        arrays: dict[str, Any] = {
            name: _stacked([getattr(piece, name) for piece in pieces]) for name in _ARRAYS
        }
        return replace(pieces[0], **arrays)

    def at(self, cases: Mask | Ints) -> "Comparison":
        """Only those cases."""
        if np.array_equal(every := np.arange(len(self.cases)), every[cases]):
            return self
        return replace(self, **{name: getattr(self, name)[cases] for name in _ARRAYS})

    def placed_in(self, design: Design) -> "Comparison":
        """The same cases with the weights and groups that their design gives them."""
        weight = 1.0 if design.weights is None else design.weights[self.cases, None]
        group = design.groups.codes[self.cases]
        return replace(self, weights=self.cells * weight, group=group).named_by(design)

    def named_by(self, design: Design, by_group: bool = False) -> "Comparison":
        """The same, with the design's words for its groups and weights."""
        groups, weighted_by = design.groups.plural, design.weighted_by
        return replace(self, groups=groups, weighted_by=weighted_by, by_group=by_group)

    def by_groups(self) -> "Comparison":
        """The weighted mean of each group. The cases must all have the same models."""
        if (np.diff(self.group) > 0).all():
            return self
        rows = self.at(np.argsort(self.group, kind="stable"))
        starts = starts_of(rows.group)
        sums: dict[str, Any] = {n: np.add.reduceat(getattr(rows, n), starts) for n in _SUMMED}
        total = np.where(sums["weights"] > 0, sums["weights"], 1)
        shares = rows.weights / np.repeat(total, np.diff(starts, append=len(rows.group)), axis=0)
        seen, observed = rows.cells[:, 1] > 0, sums["cells"][:, 1] > 0

        def mean(values: Floats, side: int = 0) -> Floats:
            weighted = (values.T * shares[:, side]).T
            if side:
                weighted[~seen] = 0
            found = np.add.reduceat(weighted, starts)
            found[~observed & bool(side)] = np.nan
            return np.asarray(found)

        squared, means = mean(rows.squared), mean(rows.mean)
        squared[:, -1] = squared[:, :, -1] = mean(rows.squared[:, -1], 1)
        means[:, -1] = mean(rows.mean[:, -1], 1)
        most = np.maximum.reduceat(rows.members, starts)
        fewest = np.minimum.reduceat(np.where(rows.members > 0, rows.members, most.max()), starts)
        return replace(
            rows.at(starts),
            squared=squared,
            within=np.stack([mean(rows.within[:, side], side) for side in (0, 1)], axis=1),
            bias=np.stack([mean(rows.bias[:, side], side) for side in (0, 1)], axis=1),
            members=np.minimum(most, fewest),
            mean=means,
            followed=mean(rows.followed),
            pairing=mean(rows.pairing),
            **sums,
        )

    @property
    def complete(self) -> Mask:
        """The cases that pooling uses: those that all the models share."""
        present = self.members[:, :-1] > 0
        return np.asarray((present == present.any(axis=0)).all(axis=1))

    def used(self, case: int | None) -> Ints:
        """The indices of the one case, or of those that pooling uses."""
        alone = (self.cases == case) & (not self.by_group)
        return np.flatnonzero(self.complete if case is None else alone)

    def count(self, case: int | None = None) -> int:
        """How many cases the distances of the one case, or the pooled ones, rest on."""
        return int(self.size[self.used(case)].sum())

    def group_count(self, observed: bool = False) -> int:
        """How many independent groups pooling uses: all, or those with an observation."""
        return len(np.unique(self.group[self.complete & (self.weights[:, int(observed)] > 0)]))

    def from_centre(self, name: str, fair: bool = False) -> Floats:
        """(cases, names): everything's distance from one model, or from the observations."""
        centre = self.names.index(name)
        return root(self.squared[:, centre] - fair * _paired(self.bias, [centre])[:, 0])

    def by_case(self, cases: Ints | slice, fair: bool = False) -> Floats:
        """(cases, names, names): D², not yet clipped."""
        return self.squared[cases] - _paired(self.bias[cases]) if fair else self.squared[cases]

    def matrices(self, cases: slice, fair: bool = False) -> tuple[Floats, Floats]:
        """(cases, names, names): the distances, and E_ij with E_ii on the diagonal."""
        between = _between(self.squared[cases], self.within[cases], fair * self.bias[cases])
        return root(self.by_case(cases, fair)), between

    def pairs(self, labels: Sequence[str], fair: bool = False) -> pd.DataFrame:
        """The distances as a table, with a row for each pair of names in each labelled case."""
        a, b = np.triu_indices(len(self.names))
        distance, between = (m[:, a, b] for m in self.matrices(slice(None), fair))
        case, pair = np.nonzero(~np.isnan(distance))
        names, cases = np.array(self.names), np.array(labels)
        keys = {"case": cases[case], "a": names[a[pair]], "b": names[b[pair]]}
        return pd.DataFrame(keys | {"distance": distance[case, pair], "e_ij": between[case, pair]})

    def in_case(self, case: int, fair: bool = False) -> Distances:
        if not len(self.used(case)):
            raise UnsharedError(
                "These models share no value in this case here. Choose another case or time."
            )
        return self._over(self.used(case), fair)

    def pooled(self, fair: bool = False, intervals: bool = True) -> Distances:
        """The root of the weighted mean D² over the cells that all the models share."""
        if not self.complete.any():
            raise UnsharedError(NO_SHARED_CASE)
        return self._over(np.flatnonzero(self.complete), fair, intervals)

    def pooling_weights(self, cases: Ints | Mask) -> Floats:
        """Those cases' `weights`. Where none of them has any, they count alike."""
        weights = self.weights[cases]
        return np.where(weights.any(axis=0), weights, self.cells[cases])

    def _over(self, cases: Ints, fair: bool, intervals: bool = True) -> Distances:
        """The distances pooled over these cases, with their intervals."""
        each, members = self.at(cases).squared, self.members[cases]
        squared = pool(each, cells := self.pooling_weights(cases))
        with np.errstate(invalid="ignore"):
            within, bias = (
                np.einsum("cs,csn->sn", cells, np.nan_to_num(v[cases])) / cells.sum(axis=0)[:, None]
                for v in (self.within, self.bias)
            )
        between = _between(squared, within, fair * bias)
        fewest = np.min(members, axis=0, where=members > 0, initial=members.max())
        shown = squared - fair * _paired(bias)
        blank: Floats = shown * np.nan
        ends = self._interval(cases, squared, _paired(bias), fewest) if intervals else None
        low, high = ends or (blank, blank)
        matrices = root(shown), between, root(np.minimum(low, shown)), root(np.maximum(high, shown))
        there = np.flatnonzero(members.any(axis=0))
        names = tuple(self.names[i] for i in there)
        distance, between, lower, upper = (m[np.ix_(there, there)] for m in matrices)
        return Distances(names, distance, between, lower, upper, fewest[there])

    def _interval(
        self, cases: Ints, squared: Floats, bias: Floats, members: Ints
    ) -> tuple[Floats, Floats]:
        """The ends of D²'s interval, which spans those against other members and other groups."""
        cells = self.pooling_weights(cases)
        weights = cells / np.where(cells.any(axis=0), cells.sum(axis=0), 1)
        shares = weights[:, :, None] * np.nan_to_num(self.bias[cases])
        lasting = persistence(self.followed[cases], weights[:, 0], members)
        noise = np.maximum((shares**2).sum(axis=0), lasting * shares.sum(axis=0) ** 2)
        with np.errstate(invalid="ignore", divide="ignore"):
            independent = (bias / _paired(np.sqrt(noise))) ** 2
        excess, models = bias.copy(), self.pairing.shape[1]
        excess[:models, :models] -= np.tensordot(weights[:, 0], self.pairing[cases], 1)
        low, high = over_members(squared, excess, bias, independent, members)

        groups = replace(self.at(cases), weights=weights).by_groups()
        scatter = np.array(over_cases(groups.squared, groups.weights[:, 0]))
        scatter[:, -1] = scatter[:, :, -1] = over_cases(groups.squared[:, -1], groups.weights[:, 1])
        return np.fmin(low, scatter[0] - excess), np.fmax(high, scatter[1] - excess)


_ARRAYS = [field.name for field in fields(Comparison)[1:-3]]
_SUMMED = "cells", "unshared", "observed", "size", "weights"


def pool(squared: Floats, cells: Floats | Ints) -> Floats:
    """The mean of (cases, names, names) D², weighted by (…, cases, 2) weights of cells."""
    with np.errstate(invalid="ignore"):
        shared, observed = np.moveaxis(cells / cells.sum(axis=-2, keepdims=True), -1, 0)
    pooled = np.tensordot(shared, squared, axes=1)
    pooled[..., -1, :] = pooled[..., :, -1] = observed @ np.nan_to_num(squared[:, -1])
    return np.asarray(pooled)


def _stacked(arrays: list[np.ndarray]) -> np.ndarray:
    """Join arrays by case. Those of cases with fewer members are filled up with zeros."""
    whole = np.max([array.shape for array in arrays], axis=0)
    room = ([(0, 0), *((0, n) for n in (whole - array.shape)[1:])] for array in arrays)
    return np.concatenate(list(map(np.pad, arrays, room)))


def _between(squared: Floats, within: Floats, bias: Floats) -> Floats:
    """E_ij from D² and E_ii, with each model's own E_ii plus its `bias` on the diagonal."""
    between, own = (squared + _paired(within)) / 2, within + bias
    i = np.arange(between.shape[-1])
    between[..., i, i] = own[..., (i == i[-1]).astype(int), i]
    return between


def _paired(values: Floats, rows: list[int] | None = None) -> Floats:
    """(…, 2, names) to the (…, rows, names) sums v_i + v_j, with 0 where i = j."""
    j = np.arange(values.shape[-1])
    i = (j if rows is None else np.array(rows))[:, None]
    side = ((i == j[-1]) | (j == j[-1])).astype(int)
    return np.where(i == j, 0, values[..., side, i] + values[..., side, j])
