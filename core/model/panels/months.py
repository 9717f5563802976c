"""Months in predictors' names, and the weeks of the year that they cover."""

import re
from calendar import month_abbr, month_name

MONTH_ENDS = (4, 8, 13, 17, 22, 26, 30, 35, 39, 43, 48, 53)
"""The last week of each month, as AAFC counts them."""
WEEKS = 52
FIRST_WEEK = 1 - WEEKS
"""Weeks of the harvest year count on backwards: week 0 is the last of the year before."""

_NUMBERS = {
    name.lower(): number
    for names in (month_abbr, month_name)
    for number, name in enumerate(names)
    if number
} | {"sept": 9}
# A word starts after a sign, or with the capital in `rainMay`; `summary` holds no March.
_START, _END = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))", r"(?:(?![A-Za-z])|(?=[A-Z][a-z]))"
_NUMBERED = r"(?<!\d)(?:(?:month|mo)[ _]?(?:0?[1-9]|1[0-2])|m(?:0[1-9]|1[0-2]))(?!\d)"
_MONTH = rf"{_START}(?i:{'|'.join(_NUMBERS)}|{_NUMBERED}){_END}"
_SPAN = re.compile(rf"(?P<first>{_MONTH})(?:[ _–-]*(?:to[ _])?(?P<last>{_MONTH}))?")


def months_in(name: str) -> tuple[str, int, int] | None:
    """A name without its months, and the first and last week that they cover.

    >>> [months_in(name) for name in ("rain_May", "JulyRain (mm)", "snow_Nov-Mar", "tmax_month7")]
    [('rain', 18, 22), ('Rain (mm)', 27, 30), ('snow', 1, 13), ('tmax', 27, 30)]
    >>> months_in("summary"), months_in("seeds_per_m2"), months_in("t2m05")
    (None, None, None)
    """
    if not (match := _SPAN.search(name)):
        return None
    first, last = (_number(month) for month in (match["first"], match["last"] or match["first"]))
    rest = (name[: match.start()].rstrip(" _.-") + name[match.end() :]).strip(" _.-")
    start = MONTH_ENDS[first - 2] + 1 if 1 < first <= last else 1
    return rest, start, MONTH_ENDS[last - 1]


def month_of(week: int) -> str:
    """The month that most of a week is in, as the monthly forecasts count it."""
    return month_name[1 + sum(week + WEEKS * (week < 1) > end for end in MONTH_ENDS)]


def month_ends(first: int, last: int) -> list[int]:
    """The weeks from `first` to `last` that end a month.

    >>> month_ends(-5, 10)
    [-4, 0, 4, 8]
    """
    before = (min(end, WEEKS) - WEEKS for end in MONTH_ENDS)
    return [end for end in (*before, *MONTH_ENDS) if first <= end <= last]


def week_words(week: int) -> str:
    """A week of the harvest year, in words.

    >>> week_words(26), week_words(-4)
    ('week 26', 'week 48 of the year before')
    """
    return f"week {week}" if week > 0 else f"week {week + WEEKS} of the year before"


def named_by_month(variable: str, first: int, last: int) -> str:
    """The name of a predictor that covers these months.

    >>> named_by_month("rain", 5, 5), named_by_month("rain", 5, 7)
    ('rain_May', 'rain_May_Jul')
    """
    return "_".join([variable, *dict.fromkeys((month_abbr[first], month_abbr[last]))])


def month_number(text: str) -> int:
    """The number of a month that is given by its name or number; 0 for any other text.

    >>> [month_number(text) for text in ("July", "jul", "07", "7.0", "13", "summer")]
    [7, 7, 7, 7, 0, 0]
    """
    match = re.fullmatch(r"0?([1-9]|1[0-2])([.,]0*)?", text)
    return int(match[1]) if match else _NUMBERS.get(text.lower().rstrip("."), 0)


def _number(month: str) -> int:
    return _NUMBERS.get(month.lower()) or int(re.sub(r"\D", "", month))
