"""A study's design in brief: the factors' levels, and the combinations that no run has."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stook.core.model.arrays import Mask
from stook.core.model.studies.design import Design
from stook.core.model.studies.levels import level_text

_SHOWN_LEVELS, _MOST_GAPS = 8, 30
_MOST_COMBINATIONS = 20_000_000


@dataclass(frozen=True)
class DesignOutline:
    cases: int = 0
    models: tuple[str, ...] = ()
    attributes: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A row an attribute: its name, its role, its number of levels, and some of them as text."""
    crossed: tuple[str, ...] = ()
    """The factors whose combinations, with each model, were counted; none if they are too many."""
    possible: int = 0
    present: int = 0
    gaps: tuple[str, ...] = ()
    """The first of the missing combinations, each in as few words as cover it."""


def crossed_factors(design: Design) -> list[str]:
    """The factors that a full design would cross: no coordinate, and none with one level."""
    places = design.column("latitude"), design.column("longitude")
    factors = [name for name in design.naming or design.factors if name not in places]
    sizes = {name: len(design.cases[name].cat.categories) for name in factors}
    fits = math.prod(sizes.values()) <= _MOST_COMBINATIONS
    return [name for name in factors if sizes[name] > 1 and fits]


def outline_of(design: Design, settings: pd.DataFrame, has: dict[str, Mask]) -> DesignOutline:
    """The outline, given the crossed factors' combinations that occur, and which each model has."""
    tables = {
        "factor": (design.cases, design.factors),
        "covariate": (design.cases, design.covariates),
        "parameter": (design.members, design.parameters),
        "trait": (design.models, design.traits),
    }
    rows = [(n, role, *_levels(table[n])) for role, (table, names) in tables.items() for n in names]
    attributes = pd.DataFrame(rows, columns=["name", "role", "levels", "values"])
    axes = {"model": list(has)} | {name: design.levels(name) for name in settings}
    shape = tuple(map(len, axes.values()))
    if (
        settings.columns.empty
        or len(shape) < settings.shape[1] + 1
        or math.prod(shape) > _MOST_COMBINATIONS
    ):
        return DesignOutline(len(design.cases), tuple(has), attributes)
    codes = np.array([settings[name].cat.codes for name in settings])
    filled = np.zeros(shape, bool)
    for at, there in enumerate(has.values()):
        filled[at, *codes[:, there & (codes >= 0).all(axis=0)]] = True
    gaps = tuple(itertools.islice(_gaps(filled, axes), _MOST_GAPS))
    counts = filled.size, int(filled.sum())
    return DesignOutline(len(design.cases), tuple(has), attributes, tuple(settings), *counts, gaps)


def _levels(column: pd.Series) -> tuple[int, str]:
    levels = pd.Categorical(column).categories
    return len(levels), _brief([level_text(level) for level in _ends(levels)], len(levels))


def _ends(levels: pd.Index) -> pd.Index:
    return levels if len(levels) <= _SHOWN_LEVELS else levels[[0, 1, -1]]


def _brief(ends: Sequence[str], count: int) -> str:
    return ", ".join(ends if count == len(ends) else [*ends[:2], "…", ends[-1]])


def _gaps(filled: Mask, axes: dict[str, list[str]]) -> Iterator[str]:
    """The missing combinations, those of two factors first; none is said twice."""
    names, unsaid = list(axes), ~filled
    for size in range(2, filled.ndim + 1):
        for some in itertools.combinations(range(filled.ndim), size):
            if not unsaid.any():
                return
            others = tuple(axis for axis in range(filled.ndim) if axis not in some)
            absent = ~filled.any(others, keepdims=True) & unsaid.any(others, keepdims=True)
            unsaid &= ~absent
            *leading, last = sorted(some, key=lambda axis: filled.shape[axis])
            absent = np.asarray(absent).transpose(*others, *leading, last)[(0,) * len(others)]
            for place in np.argwhere(absent.any(axis=-1)):
                fixed = (
                    f"{names[a]} {axes[names[a]][i]}" for a, i in zip(leading, place, strict=True)
                )
                levels = pd.Index(axes[names[last]])[absent[*place]]
                count = f" ({len(levels):,} levels)" * (len(levels) > _SHOWN_LEVELS)
                lacking = _brief(list(_ends(levels)), len(levels))
                yield f"{', '.join(fixed)}: no {names[last]} {lacking}{count}"
