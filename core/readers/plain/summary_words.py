"""Rows and columns that sum up the others: a mean is neither a case nor a model."""

import re

import numpy as np

from stook.core.model.arrays import Mask
from stook.core.tables.cells import Coded

from .headings import key

_OF_ALL = r"(grand|overall|general|ensemble|ens|mme|(multi)?models?|sites?|trial|all)"
_CENTRE = r"(means?|average|avg|median)"
_SURE = re.compile(
    rf"(sub|{_OF_ALL})?(totals?|sum|means?|avg)|{_OF_ALL}{_CENTRE}|overall"
    rf"|{_CENTRE}((of|over|across|all).*|s[de]m?|n\d+|yield|values?)|all(sites|years|cases)"
    r"|mme|ensemble(sd|std|min|max)|std(ev|dev|err(or)?)|standard(deviation|error)|(lsd|hsd)\d*"
    r"|[nr]?rmse|pbias|dindex|mittelwert|summe|gesamt|moyenne|promedio|média"
)
_LIKELY = re.compile(
    r"average|median|min(imum)?|max(imum)?|range|count|std|s[de]|sem|cv|bias|r2|m[ab]e|nse|ef"
)
"""These may as well name a scenario, a state or a country."""
_SCENARIO = re.compile(r"dry|wet|drought|low|high|poor|good|early|late|cold|cool|warm|hot", re.I)
_COMPARISON = re.compile(
    r"(?i)(?<![a-z])(diff(erence)?|dev(iation)?|err(or)?|resid(ual)?|bias|ratio|rank)s?(?![a-z])"
    r"|^n$|^ensemble$"
)


def is_summary_column(heading: str) -> bool:
    """Whether a column among models is computed from them.

    >>> [is_summary_column(h) for h in ("Ensemble mean", "CV %", "DSSAT error", "APSIM")]
    [True, True, True, False]
    """
    word = key(heading)
    return bool(_SURE.fullmatch(word) or _LIKELY.fullmatch(word) or _COMPARISON.search(heading))


def summary_rows(names: Coded, ends_table: bool) -> Mask | None:
    """The rows that a column of names marks as statistics of other rows; None if there are none.

    A word such as "average" or "SD" counts only below a mean, among numbers, or at the table's
    end; and not among names of its other meaning.
    """
    words = [key(text) if len(text) < 40 else text for text in names.texts]
    sure = np.array([bool(_SURE.fullmatch(word)) for word in words], bool)
    likely = np.array([bool(_LIKELY.fullmatch(word)) for word in words], bool)
    if likely.any():
        others = [t for t, skip in zip(names.texts, sure | likely, strict=True) if t and not skip]
        likely &= [not _is_a_name(word, others) for word in words]
        if not sure.any() and not all(map(str.isdecimal, others)):
            blank = np.array([not word for word in words])
            last = np.flatnonzero(~(likely | blank)[names.codes]).max(initial=0)
            likely[names.codes[: last + 1 if ends_table else None]] = False
    return (sure | likely)[names.codes] if (sure | likely).any() else None


def _is_a_name(word: str, others: list[str]) -> bool:
    """SD beside ND is a state, and "average" beside "dry" a scenario."""
    if len(word) == 2 and word.isalpha():
        return not others or any(len(name) == 2 and name.isalpha() for name in others)
    return not others or any(_SCENARIO.fullmatch(name.split()[0]) for name in others)
