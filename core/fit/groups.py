"""Ways to split observed cells into groups that are scored apart."""

import numpy as np
import pandas as pd
from natsort import natsorted

from stook.core.model.arrays import Ints
from stook.core.model.errors import StookError

from .matched import Matched
from .seasons import PARTS

BY_CASE = "case"
BY_SEASON = "part of season"
_NOT_GIVEN = "not given"
_MOST_LEVELS = 8


def groupings(facts: pd.DataFrame) -> list[str]:
    """What a study with these facts about its cases can be grouped by."""
    return list(dict.fromkeys([BY_CASE, *facts.columns, BY_SEASON]))


def grouped(found: Matched, facts: pd.DataFrame, by: str | None) -> tuple[Ints, tuple[str, ...]]:
    """Each cell's group, and the groups' names."""
    if by is None:
        return np.zeros(len(found.case), np.int64), ("all",)
    if by == BY_CASE:
        return found.case, found.cases
    if by in facts.columns:
        labels, order = _levels(facts[by].reindex(found.cases))
        labels = labels.iloc[found.case]
    elif by == BY_SEASON:
        order = [*PARTS[:-1], "end of season", _NOT_GIVEN]  # which is where −1 falls
        labels = pd.Series(np.array(order)[found.part])
    else:
        raise StookError(f'Cannot group by "{by}". Choose from: {", ".join(groupings(facts))}.')
    groups = pd.Categorical(labels, order).remove_unused_categories()
    return groups.codes.astype(np.int64), tuple(groups.categories)


def _levels(facts: pd.Series) -> tuple[pd.Series, list[str]]:
    """Each case's label, and the labels in order. A measurement is cut into thirds."""
    given = facts.dropna()
    if not pd.api.types.is_numeric_dtype(given):
        labels = given.astype(str)
        order = natsorted(labels.unique())
    else:
        labels = given.map("{:.15g}".format)
        if given.nunique() > _MOST_LEVELS and "year" not in str(facts.name).lower():
            thirds = given.groupby(given.rank(method="min").sub(1).mul(3) // len(given))
            low, high = (thirds.transform(end).map("{:.6g}".format) for end in ("min", "max"))
            labels = low.where(low == high, low + " to " + high)
        order = list(labels[given.sort_values().index].unique())
    labels = labels.astype(object).reindex(facts.index, fill_value=_NOT_GIVEN)
    return labels, list(dict.fromkeys([*order, _NOT_GIVEN]))
