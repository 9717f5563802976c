"""Which cases are the baseline of which."""

from dataclasses import dataclass

import numpy as np

from stook.core.model.arrays import Ints, Mask
from stook.core.model.studies.design import Design
from stook.core.model.studies.factors import label_remainders
from stook.core.model.studies.levels import codes_of, combined
from stook.core.model.studies.operations import Condition

from .conditions import factor_named, meets


@dataclass(frozen=True)
class Matching:
    """A case's baseline is the baseline cases with its `same` key or, for want of those, with its
    `any_year` key. Each array has an entry for every case."""

    is_baseline: Mask
    same: Ints
    """Equal for cases that agree in every one of `factors`."""
    any_year: Ints
    """Equal for cases that agree in all of them but the year."""
    factors: tuple[str, ...]
    apart: tuple[str, ...]
    """The other factors in which a case differs from its baseline."""

    @property
    def changed(self) -> Mask:
        """The cases that have a baseline, and are none themselves."""
        return sharing(self.any_year, self.is_baseline) & ~self.is_baseline


def matching(design: Design, baseline: Condition) -> Matching:
    """Match the cases by every factor but the baseline's. Covariates take no part."""
    factor, size = factor_named(design, baseline.name), len(design.cases)
    is_baseline, year = meets(design.cases[factor], baseline), design.column("year")
    codes = {name: codes_of(design.cases[name]) for name in design.factors}

    def follows_from(name: str, others: list[str]) -> bool:
        known = combined((codes[other] for other in others), size)
        return bool(combined([known, codes[name]], size).max() == known.max())

    def cannot_be_same(name: str) -> bool:
        """Whether a factor restates the baseline's, as a CO₂ level may, or the baseline has one
        level of its own there, as the past has of the period or of the climate model."""
        if sharing(codes[name], is_baseline)[~is_baseline].any():
            coarser = name not in places and codes[name].max() <= codes[factor].max()
            return coarser and follows_from(name, [factor])
        own = codes[name][is_baseline]
        if name not in places and (own == own[:1]).all():
            return True
        return follows_from(name, [factor, *(other for other in factors if other != name)])

    places = set(map(design.column, ("site", "latitude", "longitude")))
    places = set() if factor in places else places
    factors, apart = [name for name in design.factors if name != factor], []
    for name in [name for name in factors if name != year]:
        if cannot_be_same(name):
            factors.remove(name)
            apart += [name] * bool(np.ptp(codes[name]))
    keys = [codes[name] for name in factors if name != year]
    if (remainders := label_remainders(design)) is not None:
        keys.append(codes_of(remainders))
    any_year = combined(keys, size)
    same = combined([any_year, codes[year]], size) if year and year in factors else any_year
    return Matching(is_baseline, same, any_year, tuple(factors), tuple(apart))


def sharing(keys: Ints, cases: Mask) -> Mask:
    """Which cases have the key of one of these `cases`."""
    theirs = np.zeros(keys.max(initial=0) + 1, bool)
    theirs[keys[cases]] = True
    return theirs.take(keys)
