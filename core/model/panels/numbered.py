"""Predictors that only a number dates: `rain_7` may be a week's rain, or July's."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from stook.core.model.words import quoted

from .months import WEEKS
from .panel import Predictor, has_bare_number, name_predictors

_MONTHS = 12


def maybe_monthly(predictors: Sequence[Predictor]) -> list[list[Predictor]]:
    """Return each variable's predictors that only a number dates, if no number is over 12."""
    series = defaultdict(list)
    for predictor in filter(has_bare_number, predictors):
        series[predictor.variable].append(predictor)
    return [own for own in series.values() if max(map(_number, own)) <= _MONTHS]


def about_unsettled(columns: Collection[str], known_from: Mapping[str, int]) -> list[str]:
    """Return a note on any such columns of a data set that was stored before Stook asked."""
    names = [p.name for own in maybe_monthly(name_predictors(columns, known_from)) for p in own]
    note = (
        f"The numbers in {quoted(names, 4)} are taken as weeks. If they are months, forecasts use "
        "them too early: upload the files as a new data set, and say so."
    )
    return [note] * bool(names)


def _number(predictor: Predictor) -> int:
    return predictor.week if predictor.week > 0 else predictor.week + WEEKS
