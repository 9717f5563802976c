"""A study's sources of variation: in all, and by year, day or place."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.energy.distances import ComparisonSpec
from stook.core.model.arrays import Ints
from stook.core.model.studies.design import LABEL, Design
from stook.core.model.studies.levels import codes_of, combined, first_rows, plain
from stook.core.storage.study import Study

from .case_means import case_means
from .statistics.sources import MEMBERS, MODEL, source_shares

PLACE = "place"
Apart = Literal["year", "day", "place"]


@cached(title="Sources of uncertainty")
def variation(
    study: Study, spec: ComparisonSpec, apart: Apart | None = None, *, work: Work = LOCAL
) -> pd.DataFrame:
    """The `source_shares`: one row, or one for each year, day or place, which index the rows.

    The latitude and the longitude are one factor, `PLACE`.
    """
    design = study.design
    found = case_means(study, replace(spec, when="curve") if apart == "day" else spec, work=work)
    by, index = None, pd.RangeIndex(1)
    if apart == "day":
        by, days = pd.factorize(found.days, sort=True)
        index = pd.Index(days, name=apart)
    elif apart == "year":
        years = design.cases[design.column("year")]
        by = combined([codes_of(years)[found.cases]], len(found.cases))
        index = pd.Index(plain(years.iloc[found.cases[first_rows(by)]]), name=apart)
    elif apart == "place" and design.places:
        by = design.places.of_case[found.cases]
        index = pd.RangeIndex(by.max() + 1, name=apart)
    weights = None if design.weights is None else design.weights[found.cases]
    factors = _factors(design, found.cases)
    shares = source_shares(found.mean, factors, found.variance, weights, by).set_axis(index)
    if apart == "day" and by is not None:  # the longest seasons alone would give other shares
        shares = shares[np.bincount(by) >= np.bincount(by).max() / 2]
    return shares.dropna(how="all") if apart else shares


def _factors(design: Design, cases: Ints) -> dict[str, Ints]:
    """The levels of each factor in these cases. `LABEL` tells apart what none of them does."""
    places, factors = design.places, {}
    for name in design.factors:
        if places and name in places.names:
            factors[PLACE] = places.of_case[cases]
        else:
            taken = name in (MODEL, MEMBERS) or (places and name == PLACE)
            factors[f"{name} (factor)" if taken else name] = codes_of(design.cases[name])[cases]
    if LABEL in design.cases and design.combinations(design.factors).max() + 1 < len(design.cases):
        factors[LABEL] = cases
    return factors
