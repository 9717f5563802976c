"""Finding the factors that nothing states: among the attributes of cases, and in their labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from .design import LABEL, Design
from .levels import as_factor

_USES = r"(?i)calib|eval|valid|train|test"


def with_likely_factors(design: Design) -> Design:
    """Make factors of the site, the year, and names or whole numbers whose levels repeat.

    Those last must tell apart cases that the factors so far do not; or they only describe them.
    One whose levels seldom repeat must tell apart all that are left.
    """
    cases, known = design.cases, filter(None, map(design.column, ("site", "year")))
    factors = list(dict.fromkeys([*design.factors, *known]))
    likely = [name for name in design.covariates if name not in factors and _repeats(cases[name])]
    seldom = {name: cases[name].nunique() > len(cases) / 2 for name in likely}
    for name in sorted(likely, key=lambda n: (seldom[n], pd.api.types.is_numeric_dtype(cases[n]))):
        adds = design.combinations([*factors, name]).max() > design.combinations(factors).max()
        if adds and (not seldom[name] or design.tells_apart([*factors, name])):
            factors.append(name)
    return replace(design, cases=cases.assign(**{name: as_factor(cases[name]) for name in factors}))


def _repeats(column: pd.Series) -> bool:
    if column.hasnans or not 1 < column.nunique() <= 0.8 * len(column):
        return False
    if pd.api.types.is_numeric_dtype(column):
        return bool((column % 1 == 0).all())
    return not pd.Series(column.unique()).astype(str).str.match(_USES).all()


def label_remainders(design: Design) -> pd.Series | None:
    """What labels say beyond the factors' levels, as "N80" in "Ulm 2001 N80".

    That is one more factor, if the others don't tell all cases apart and its levels repeat.
    """
    if LABEL not in design.cases or design.tells_apart(design.factors):
        return None
    remainders = labels_without(design, design.factors)
    return remainders if remainders.duplicated().any() else None


def labels_without(design: Design, factors: Sequence[str]) -> pd.Series:
    """The stored labels, without the words that are their levels of these factors."""
    labels = [f" {label} " for label in design.labels()]
    for name in factors:
        words = np.array([*design.levels(name), ""], object)[design.cases[name].array.codes]
        labels = [a.replace(f" {word} ", " ", 1) for a, word in zip(labels, words, strict=True)]
    return pd.Series(labels, dtype="str").str.strip()
