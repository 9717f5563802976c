"""Predictors' names as a data set keeps them: `rain_7` may be a week's rain, or July's."""

from collections.abc import Collection, Sequence

from ..errors import InputError, Question
from ..words import quoted
from .columns import Numbered
from .months import months_in, named_by_month
from .panel import Predictor, has_bare_number, name_predictors

_MONTHS = 12
_QUESTION = Question("meaning of the numbers", "numbered", {"months": "Months", "weeks": "Weeks"})


def kept_names(
    place: str, names: Sequence[str], numbered: Numbered | None, held: Collection[str]
) -> dict[str, str]:
    """The name under which each predictor is kept. Numbers that are months become their names.

    `held` are the data set's columns so far. They show what a variable's numbers count, and one
    for the same variable and weeks lends its spelling.
    """
    given, known = name_predictors(names), [p for p in name_predictors(held) if p.first]
    kept = {name: name for name in names}
    for variable in dict.fromkeys(p.variable for p in given):
        own = [p for p in given if p.variable == variable and has_bare_number(p)]
        if own and max(p.week for p in own) <= _MONTHS:
            counted = numbered or _counted([p for p in known if _alike(p) == _alike(own[0])])
            if not counted:
                cause = f"the numbers in {quoted([p.name for p in own], 4)} may be months or weeks."
                raise InputError(place, cause, question=_QUESTION)
            if counted == "months":
                kept |= {p.name: named_by_month(variable, p.first or p.week, p.week) for p in own}
    spellings = {(_alike(p), p.first, p.week): p.name for p in known}
    return {
        name: p.name if p.name in held else spellings.get((_alike(p), p.first, p.week), p.name)
        for name in names
        for p in name_predictors([kept[name]])
    }


def _alike(predictor: Predictor) -> str:
    return predictor.variable.lower()


def _counted(series: Sequence[Predictor]) -> Numbered | None:
    if not series:
        return None
    return "months" if all(months_in(p.name) for p in series) else "weeks"
