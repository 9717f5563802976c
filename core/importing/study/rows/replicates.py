"""Observations that look like replicates within a table, but are none."""

import numpy as np
import pandas as pd

from stook.core.importing.study.layout.table_layout import TableLayout
from stook.core.importing.study.names import name_key
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.errors import InputError
from stook.core.readers.plain.headings import is_treatment, means_observed
from stook.core.readers.sheet import Column
from stook.core.tables.cells import is_missing
from stook.core.tables.table import Piece

from .case_keys import CaseKeys


class FalseReplicatesError(InputError):
    """It is no fault after all if the column proves to be a factor of the simulations."""


def refuse_false_replicates(
    layout: TableLayout, piece: Piece, seen: Mask, case: CaseKeys, *keys: Ints
) -> None:
    """Refuse two years' or treatments' observations of one case, which would be averaged."""
    treatments = [name for name in layout.named("value") if is_treatment(name, surely=True)]
    for column in layout.named("covariate") + treatments:
        names, rows = piece.names(column), np.nonzero(seen)[1]
        given = names.codes[rows]
        meanings = pd.Series([None if is_missing(text) else name_key(text) for text in names.texts])
        table = pd.DataFrame({"given": given, "meant": meanings.to_numpy()[given]}).dropna()
        parts = [
            np.broadcast_to(part, seen.shape)[seen][table.index] for part in (case.codes(), *keys)
        ]
        first = table.groupby(parts).transform("first")
        if (other := first["meant"] != table["meant"]).any():
            at = other.idxmax()
            cause = (
                f'this case is observed with "{names.texts[first["given"][at]]}" above, and with '
                f'"{names.texts[given[at]]}" here. Give each case a name of its own, or give this '
                'column the role "factor". If they are replicates, number them in a column "rep".'
            )
            raise FalseReplicatesError(*piece.fault(int(rows[at]), column, cause).args)


def without_repeats(values: Floats, columns: list[Column], *keys: Ints) -> Floats:
    """The values with NaN for the repeats in an observed column, which each run's row has."""
    for at, column in enumerate(columns):
        if column.model and means_observed(column.model):
            parts = [np.broadcast_to(part, values.shape)[at] for part in (*keys, values)]
            values = values.copy()
            values[at, pd.DataFrame(dict(enumerate(parts))).duplicated().to_numpy()] = np.nan
    return values
