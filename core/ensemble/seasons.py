"""A variable's summaries as an ensemble needs them: with every case's end of the season."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stook.core.compute.work import Work
from stook.core.energy.observed import ErrorModel
from stook.core.energy.summary import Summary, summaries
from stook.core.fit.when import season_part
from stook.core.model.arrays import Ints
from stook.core.model.block import END
from stook.core.storage.study import Study


def whole_seasons(
    study: Study, variable: str, errors: ErrorModel, *, work: Work
) -> Iterator[Summary]:
    """`summaries`, in which the last day of what accumulates stands in for a missing end."""
    accumulates = study.stored(variable).variable.after_end == "keep"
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
