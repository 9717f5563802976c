"""What a design becomes when the levels of some factors become members."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stook.core.model.arrays import Ints
from stook.core.model.errors import StookError
from stook.core.model.studies.design import LABEL, ONLY_CASE, Design
from stook.core.model.studies.factors import label_remainders, labels_without
from stook.core.model.studies.levels import codes_of, combined, first_rows, rows_of
from stook.core.model.words import quoted

from .conditions import factor_named


@dataclass(frozen=True)
class Spreading:
    design: Design
    case: Ints
    """The new case of each old one."""
    level: Ints
    """Each old case's index into `levels`."""
    levels: NDArray[np.object_]
    """The combinations of the factors' levels, as text."""


def spreading(design: Design, names: Sequence[str]) -> Spreading:
    """Join the cases that differ only in these factors.

    A numeric covariate becomes its mean over them, and any other stays where they all agree.
    """
    over = list(dict.fromkeys(factor_named(design, name) for name in names))
    coordinates = [design.column("latitude"), design.column("longitude")]
    gone = [*over, *coordinates] if design.column("site") in over else over
    kept = [name for name in design.factors if name not in gone]
    keys = [codes_of(design.cases[name]) for name in kept]
    if (remainders := label_remainders(design)) is not None:
        keys.append(codes_of(remainders))
    case, (level, levels) = combined(keys, len(design.cases)), design.grouped(over)
    first = first_rows(case)
    if combined([case, level], len(case)).max() + 1 < len(case):
        raise StookError(
            f"Some cases have the same level of every factor, so it is not known which to join "
            f"over {quoted(over)}. Make a factor of what tells them apart."
        )
    if len(first) == len(case) and len(levels) > 1:
        raise StookError(
            f"No two cases differ only in {quoted(over)}. Spread over one of {quoted(kept)} too."
        )
    cases = rows_of(design.cases[kept], first)
    for name in (name for name in design.covariates if name not in gone):
        cases[name] = _joined(design.cases[name], case, first)
    across_places = design.places and (design.column("site") in over or {*coordinates} & {*over})
    if design.places and across_places and (area := design.column("area")) in cases:
        cases[area] *= np.bincount(
            case[first_rows(combined([case, design.places.of_case], len(case)))]
        )
    if LABEL in design.cases:
        labels = labels_without(design, over)
        if labels[first].is_unique and (labels.array == labels.array[first][case]).all():
            cases.insert(0, LABEL, labels[first].replace("", ONLY_CASE).array)
    texts = Design(levels).labels()
    members = _members(design.members, texts)
    joined = Design(cases, members, design.models, whole=design.whole or design)
    naming = tuple(name for name in design.naming if name in kept)
    return Spreading(
        replace(joined, naming=naming * joined.tells_apart(naming)), case, level, texts
    )


def member_ids(levels: NDArray[np.object_], members: NDArray[np.object_]) -> NDArray[np.object_]:
    """The ids that members get at each level.

    >>> member_ids(np.array(["2001", "2002"], object), np.array(["a", "b"], object)).tolist()
    ['2001 a', '2001 b', '2002 a', '2002 b']
    """
    return np.asarray((levels[:, None] + np.where(members == "", "", " " + members)).ravel())


def _joined(column: pd.Series, case: Ints, first: Ints) -> object:
    if pd.api.types.is_numeric_dtype(column):
        groups = column.groupby(case)
        lowest = groups.min()  # a mean of equal numbers can be off in its last digit
        return lowest.where(lowest == groups.max(), groups.mean()).array
    codes = codes_of(column)
    return column[first].mask(np.bincount(case, codes != codes[first][case]) > 0).array


def _members(members: pd.DataFrame, levels: NDArray[np.object_]) -> pd.DataFrame:
    """Each member's parameters, again at every level."""
    if members.empty:
        return members
    again = members.iloc[np.tile(np.arange(len(members)), len(levels))].reset_index(drop=True)
    return again.assign(member=member_ids(levels, members["member"].to_numpy(object)))
