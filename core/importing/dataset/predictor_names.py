"""Predictors' names as a data set keeps them: `rain_7` may be a week's rain, or July's."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from stook.core.model.errors import InputError, Remedy
from stook.core.model.panels.months import months_in, named_by_month
from stook.core.model.panels.numbered import maybe_monthly
from stook.core.model.panels.panel import PREVIOUS, Predictor, name_predictors
from stook.core.model.words import quoted

from .corrections import Numbered

_QUESTION = Remedy(
    "Set the meaning of the numbers", "numbered", {"months": "Months", "weeks": "Weeks"}
)
_TURN = 40
"""A fall by this many weeks is the turn of a year, as from November to February."""


def kept_names(
    place: str, names: Sequence[str], numbered: Numbered | None, held: Collection[str]
) -> dict[str, str]:
    """Return the name under which each predictor is kept, which shows what its number counts.

    `held` are the data set's columns so far. They show what a variable's numbers count, and one
    for the same variable and weeks lends its spelling.
    """
    given, known = name_predictors(names), [p for p in name_predictors(held) if p.first is not None]
    kept = {name: name for name in names}
    for own in maybe_monthly(given):
        counted = numbered or _counted([p for p in known if _alike(p) == _alike(own[0])])
        if not counted:
            cause = f"the numbers in {quoted([p.name for p in own], 4)} may be months or weeks."
            raise InputError(place, cause, remedy=_QUESTION)
        name_as = named_by_month if counted == "months" else _named_by_week
        for p in own:
            plain = name_predictors([p.name.removesuffix(PREVIOUS)])[0]
            kept[p.name] = name_as(p.variable, plain.first or 1, plain.week) + PREVIOUS * (
                p.week < 1
            )
    autumn = _of_the_year_before(list(kept.values()), known)
    kept = {name: new + PREVIOUS * (new in autumn) for name, new in kept.items()}
    spellings = {(_alike(p), p.first, p.week): p.name for p in known}
    return {
        name: p.name if p.name in held else spellings.get((_alike(p), p.first, p.week), p.name)
        for name in names
        for p in name_predictors([kept[name]])
    }


def before_new_year(weeks: Sequence[int]) -> int:
    """Return how many of these weeks come before a new year, if they run on through one.

    >>> [before_new_year(weeks) for weeks in ([43, 48, 53, 4, 8], [4, 8, 48], [30, 26])]
    [3, 0, 0]
    """
    falls = np.flatnonzero(np.diff(weeks) < 0) + 1
    if len(falls) != 1 or weeks[-1] >= weeks[0]:
        return 0
    return int(falls[0]) if weeks[falls[0] - 1] - weeks[falls[0]] >= _TURN else 0


def _of_the_year_before(names: Sequence[str], held: Sequence[Predictor]) -> set[str]:
    """The names that precede January in their series (Oct, Nov, Dec, Jan), or did so before."""
    series = defaultdict(list)
    for p in name_predictors(names):
        if p.first is not None and p.week > 0:
            series[p.variable].append(p)
    found = {
        p.name for own in series.values() for p in own[: before_new_year([p.week for p in own])]
    }
    known = {p.name for p in held}
    return found | {name for name in names if name + PREVIOUS in known and name not in known}


def _named_by_week(variable: str, first: int, last: int) -> str:
    return f"{variable}_w{first}" + f"_{last}" * (first != last)


def _alike(predictor: Predictor) -> str:
    return predictor.variable.lower()


def _counted(series: Sequence[Predictor]) -> Numbered | None:
    if not series:
        return None
    return "months" if all(months_in(p.name) for p in series) else "weeks"
