"""Predictors' names as a data set keeps them: `rain_7` may be a week's rain, or July's."""

from collections.abc import Collection, Sequence

from stook.core.model.errors import InputError, Remedy
from stook.core.model.months import months_in, named_by_month
from stook.core.model.numbered import maybe_monthly
from stook.core.model.panel import Predictor, name_predictors
from stook.core.model.words import quoted

from .corrections import Numbered

_QUESTION = Remedy(
    "Set the meaning of the numbers", "numbered", {"months": "Months", "weeks": "Weeks"}
)


def kept_names(
    place: str, names: Sequence[str], numbered: Numbered | None, held: Collection[str]
) -> dict[str, str]:
    """Return the name under which each predictor is kept, which shows what its number counts.

    `held` are the data set's columns so far. They show what a variable's numbers count, and one
    for the same variable and weeks lends its spelling.
    """
    given, known = name_predictors(names), [p for p in name_predictors(held) if p.first]
    kept = {name: name for name in names}
    for own in maybe_monthly(given):
        counted = numbered or _counted([p for p in known if _alike(p) == _alike(own[0])])
        if not counted:
            cause = f"the numbers in {quoted([p.name for p in own], 4)} may be months or weeks."
            raise InputError(place, cause, remedy=_QUESTION)
        name_as = named_by_month if counted == "months" else _named_by_week
        kept |= {p.name: name_as(p.variable, p.first or p.week, p.week) for p in own}
    spellings = {(_alike(p), p.first, p.week): p.name for p in known}
    return {
        name: p.name if p.name in held else spellings.get((_alike(p), p.first, p.week), p.name)
        for name in names
        for p in name_predictors([kept[name]])
    }


def _named_by_week(variable: str, first: int, last: int) -> str:
    return f"{variable}_w{first}" + f"_{last}" * (first != last)


def _alike(predictor: Predictor) -> str:
    return predictor.variable.lower()


def _counted(series: Sequence[Predictor]) -> Numbered | None:
    if not series:
        return None
    return "months" if all(months_in(p.name) for p in series) else "weeks"
