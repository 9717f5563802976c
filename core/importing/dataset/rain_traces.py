"""Tables in which weather services write `T` for a trace of rain, too little to measure."""

import re
from collections.abc import Collection

import pandas as pd
import pyarrow as pa

from stook.core.agronomy.periods import RAIN
from stook.core.model.errors import InputError
from stook.core.tables import cells
from stook.core.tables.table import Table

_TRACE = r"(?i)t|tr\.?|trace"


def frame_with_traces(
    table: Table, numbers: Collection[str], dates: Collection[str], texts: Collection[str]
) -> pd.DataFrame:
    """`Table.frame`, with 0 for a trace in any column of rain or snow."""
    rains = list(filter(RAIN.search, numbers))
    try:
        return table.frame(numbers, dates, texts)
    except InputError as error:  # reading numbers as text is slower, so it waits until now
        if error.column not in rains:
            raise
    frame = table.frame([c for c in numbers if c not in rains], dates, [*texts, *rains])
    for column in rains:
        amounts = frame[column].mask(frame[column].str.fullmatch(_TRACE), "0")
        try:
            frame[column] = cells.numbers(pa.array(amounts.tolist(), pa.string()), table.decimal)
        except cells.CellError as error:
            raise error.at(table.place, frame.index[error.position], column) from None
    return frame


def holds_amounts(table: Table, column: str) -> bool:
    """`Table.holds_numbers`, also for a dry place's column of rain that is mostly traces."""
    traced = RAIN.search(column) and any(re.fullmatch(_TRACE, c) for c in table.sample(column))
    return bool(traced) or table.holds_numbers(column)
