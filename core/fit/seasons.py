"""The parts of a season: its thirds, and its end."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stook.core.compute.work import Work
from stook.core.energy.observed import ErrorModel
from stook.core.energy.summary import Summary, summaries
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END
from stook.core.model.errors import StookError
from stook.core.model.words import quoted
from stook.core.storage.study import Study

from .scoring import IN_WORDS, When

PARTS: tuple[When, ...] = ("early", "middle", "late", "end")
"""The thirds of a case's simulated days, and then the values that have no date."""
AT_END = PARTS.index("end")


def season_part(time: Ints, first: Floats, last: Floats) -> Ints:
    """Indices into `PARTS`, given each season's first and last day; −1 for a day of no season.

    >>> season_part(np.array([0, 29, 30, 89, END]), np.zeros(5), np.full(5, 89)).tolist()
    [0, 0, 1, 2, 3]
    """
    third = np.clip(3 * (time - first) // (last - first + 1), 0, 2)
    return np.where(time == END, AT_END, np.nan_to_num(third, nan=-1)).astype(np.int64)


def is_in(parts: Ints, when: When) -> Mask:
    """Which of these `season_part` results belong to `when`."""
    if when not in IN_WORDS:
        raise StookError(f'"{when}" is not one of the parts of a season, {quoted(IN_WORDS)}.')
    return np.ones(len(parts), bool) if when == "all" else parts == PARTS.index(when)


def whole_seasons(
    study: Study, variable: str, errors: ErrorModel, *, work: Work
) -> Iterator[Summary]:
    """`summaries`, in which the last day of what accumulates stands in for a missing end."""
    accumulates = study.variable(variable).after_end == "keep"
    for summary in summaries(study, variable, errors, work=work):
        yield _with_ends(summary) if accumulates else summary


def _with_ends(summary: Summary) -> Summary:
    open_ended = (np.diff(summary.case, append=-1) != 0) & (summary.time != END)
    if not open_ended.any():
        return summary
    rows = np.repeat(np.arange(len(open_ended)), 1 + open_ended)
    added, longer = np.diff(rows, prepend=-1) == 0, summary.select(rows)
    longer.count[added, -1], longer.mean[added, -1] = 0, np.nan  # an observation keeps its date
    return replace(longer, time=np.where(added, END, longer.time))


def parts_of(summary: Summary) -> Ints:
    """Each cell's `season_part`."""
    starts = np.flatnonzero(np.diff(summary.case, prepend=-1))
    days = np.where(summary.time == END, np.nan, summary.time)
    first, last = (
        np.repeat(extreme.reduceat(days, starts), np.diff(starts, append=len(days)))
        for extreme in (np.fmin, np.fmax)
    )
    return season_part(summary.time, first, last)
