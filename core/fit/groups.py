"""Ways to split observed cells into groups that are scored apart."""

import numpy as np
import pandas as pd

from stook.core.fit.statistics.bootstrap import renumbered
from stook.core.model.arrays import Ints
from stook.core.model.errors import StookError
from stook.core.model.studies.design import Design
from stook.core.model.studies.levels import as_factor, is_factor, name_among

from .matched import Matched
from .seasons import PARTS

BY_CASE = "case"
BY_SEASON = "part of season"
_NOT_GIVEN = "not given"
_MOST_LEVELS = 8
MOST_CASES = 100_000
"""How many cases can each be scored alone."""


def groupings(design: Design) -> list[str]:
    """What a study with this design can be grouped by."""
    each = [BY_CASE] * (len(design.cases) <= MOST_CASES)
    return list(dict.fromkeys([*each, *design.factors, *design.covariates, BY_SEASON]))


def grouped(found: Matched, design: Design, by: str | None) -> tuple[Ints, tuple[str, ...]]:
    """Each cell's group, and the groups' names."""
    if by is None:
        return np.zeros(len(found.case), np.int8), ("all",)
    if (name := name_among(by, groupings(design))) is None:
        why = f" past {MOST_CASES:,} cases" * (by == BY_CASE)
        raise StookError(
            f'Cannot group by "{by}"{why}. Choose from: {", ".join(groupings(design))}.'
        )
    case, cases = renumbered(found.case)[0], np.flatnonzero(np.bincount(found.case))
    if name == BY_CASE:
        return case, tuple(design.labels(cases))
    if name in design.cases:
        codes, names = _levels(design.cases[name].iloc[cases])
        codes = codes[case]
    else:
        codes, names = found.part, [*PARTS[:-1], "end of season"]
    codes = np.where(codes < 0, len(names), codes)
    used = np.flatnonzero(np.bincount(codes))
    return renumbered(codes)[0], tuple(np.array([*names, _NOT_GIVEN], object)[used])


def _levels(facts: pd.Series) -> tuple[Ints, list[str]]:
    """Each case's level or −1, and the levels' names. A measurement is cut into thirds."""
    factor = (facts.array if is_factor(facts) else as_factor(facts)).remove_unused_categories()
    codes, levels = factor.codes.astype(np.int64), factor.categories
    if not pd.api.types.is_numeric_dtype(levels) or pd.api.types.is_bool_dtype(levels):
        return codes, [str(level) for level in levels]
    if len(levels) <= _MOST_LEVELS or "year" in str(facts.name).lower():
        return codes, [f"{level:.15g}" for level in levels]
    sizes = np.bincount(codes[codes >= 0])
    third = renumbered(3 * (np.cumsum(sizes) - sizes) // sizes.sum())[0]
    spans = (levels[third == i] for i in range(third[-1] + 1))
    names = [" to ".join(dict.fromkeys([f"{span[0]:.6g}", f"{span[-1]:.6g}"])) for span in spans]
    return np.append(third, -1)[codes], names
