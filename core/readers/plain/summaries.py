"""Rows and columns that sum up the others: a mean is neither a case nor a model.

Some words, such as "RMSE", can name nothing else. Others, such as "Mean" or "Max", may as well be
a scenario, a model or a town, so they count only if their values are that statistic of the rest.
"""

import functools
import itertools
import re
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import get_args
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import pyarrow as pa

from stook.core.model.arrays import Floats, Mask
from stook.core.model.block import END, OBSERVED
from stook.core.model.spelling import fold
from stook.core.model.variables import DAY_NUMBER
from stook.core.model.words import quoted
from stook.core.readers.sheet import Column, Role
from stook.core.tables.cells import coded, is_date, is_number, numbers
from stook.core.tables.table import Piece, Table

from .headings import key, means_observed

_OF_ALL = r"(grand|overall|general|sites?|trial|all)"
_OF_MODELS = r"(ensemble|ens|mme|(multi)?models?)"
_CENTRE = r"(means?|average|avg|median)"
_CERTAIN = re.compile(
    rf"(sub|{_OF_ALL})?(totals?|sum)|{_OF_ALL}{_CENTRE}|overall|all(sites|years|cases)"
    rf"|{_CENTRE}((of|over|across|all).*|s[de]m?|n\d+)|{_OF_MODELS}(sd|std|min|max)"
    r"|std(ev|dev|err(or)?)?|standard(deviation|error)|(lsd|hsd)\d*"
    r"|[nr]?rmse|p?bias|dindex|r2|m[ab]e|nse|count|summe|gesamt"
)
_MEAN = re.compile(
    rf"{_OF_MODELS}?{_CENTRE}(yield|values?)?|(multimodel)?ensemble|mme"
    r"|mittelwert|moyenne|promedio|média"
)
_EXTREME = re.compile(r"(min|max)(imum)?")
_SPREAD = re.compile(r"sd|sem?|cv|ef|range")
"""Beside another summary, these count whatever their values."""
_COMPARISON = re.compile(
    r"(?i)(?<![a-z])(diff(erence)?|dev(iation)?|err(or)?|resid(ual)?|bias|ratio|rank)s?(?![a-z])"
    r"|^n$|[ _.]([nr]?rmse|m[ab]e|nse|r2|version)$"
)
_KEYS = {*get_args(Role)} - {"value", "sd", "unit", "covariate", "parameter", "trait", "ignore"}
"""The roles of columns that say what a row is about."""
_ROWS_COMPARED = 1000
_VERDICTS: WeakKeyDictionary[Table, dict[str, set[str]]] = WeakKeyDictionary()
"""The summaries in each column, so that all pieces of a large table are treated alike."""
_JUDGING = threading.Lock()


@functools.lru_cache(2**14)
def _is_statistic(word: str) -> bool:
    return any(words.fullmatch(word) for words in (_CERTAIN, _MEAN, _EXTREME, _SPREAD))


def names_statistic(heading: str) -> bool:
    """Whether a heading is that of a statistic or of a comparison between columns.

    >>> [names_statistic(h) for h in ("Ensemble mean", "CV %", "DSSAT error", "APSIM")]
    [True, True, True, False]
    """
    return _is_statistic(key(heading)) or bool(_COMPARISON.search(heading))


def without_summary_columns(table: Table, columns: list[Column]) -> list[Column]:
    """The models' columns but for those computed from the others, unless no model would be left."""
    others = [column for column in columns if not names_statistic(column.model or "")]
    if all(column.model == OBSERVED for column in others):
        return columns
    means = [column for column in columns if _MEAN.fullmatch(key(column.model or ""))]
    if not means or not table.sampled:
        return others
    piece = next(table.pieces([column.name for column in others + means], []))()
    skipped = np.arange(len(piece)) % (1 + len(piece) // _ROWS_COMPARED) > 0
    values = _numbers(piece.without(skipped), others + means)

    def is_mean(mean: Column) -> bool:
        alike = [c for c in others if (c.variable, c.case) == (mean.variable, mean.case)]
        seen = [column.name for column in alike if column.model == OBSERVED]
        models = [column.name for column in alike if column.model != OBSERVED]
        parts = itertools.product((models, seen, models + seen), ("mean", "median"))
        return any(_agree(values[mean.name], values[of].agg(how, axis=1)) for of, how in parts)

    return [c for c in columns if c in others or (c in means and not is_mean(c))]


def label_columns(columns: Sequence[Column]) -> list[str]:
    """The first column of a table of several models, where people write "RMSE" under the data."""
    several = len({column.model for column in columns if column.role == "value"}) > 1
    return [columns[0].name] if several and columns[0].role != "member" else []


def without_summary_rows(
    piece: Piece,
    naming: Sequence[str],
    columns: Sequence[Column],
    renamed: Collection[str],
    note: Callable[[str], object],
) -> Piece:
    """The piece without the rows that a `naming` column marks as statistics of other rows.

    Names that the user has `renamed` (in folded form) are kept.
    """
    labels = [n for n in label_columns(columns) if not pa.types.is_primitive(piece.columns[n].type)]
    for name in dict.fromkeys([*naming, *labels]):
        if not (texts := _statistics_among(piece.names(name).texts, renamed)):
            continue
        with _JUDGING:
            verdicts = _VERDICTS.setdefault(piece.table, {})
            if name not in verdicts:
                verdicts[name] = _summaries(piece.table, name, columns, renamed)
        found = [text for text in texts if text in verdicts[name]]
        if kept := [text for text in texts if text not in found and _MEAN.fullmatch(key(text))]:
            note(f"{piece.table.place}: kept the rows {quoted(kept)}, whose values are their own.")
        if found:
            note(f"{piece.table.place}: left out the rows {quoted(found)}, which sum up others.")
            piece = piece.without(_rows_where(piece, name, found.__contains__))
    return piece


def _statistics_among(texts: Iterable[str], renamed: Collection[str]) -> list[str]:
    return [t for t in texts if len(t) < 40 and _is_statistic(key(t)) and fold(t) not in renamed]


def _summaries(
    table: Table, name: str, columns: Sequence[Column], renamed: Collection[str]
) -> set[str]:
    """Those of the names of statistics in a whole column that are meant as such."""
    names = {text for parse in table.pieces([name], []) for text in parse().names(name).texts}
    texts = set(_statistics_among(names, renamed))
    others, is_key = names - texts, any(c.role in _KEYS for c in columns if c.name == name)
    if (any(others) or not is_key) and all(not t or is_number(t) or is_date(t) for t in others):
        return texts
    if any(len(text) == 2 and text.isalpha() for text in others):  # SD beside ND is a state
        texts = {text for text in texts if len(text) > 2}
    found = {t for t in texts if _CERTAIN.fullmatch(key(t)) or _sums_up(table, name, t, columns)}
    if len(found) == 1 and _EXTREME.fullmatch(key(min(found))):
        return set()  # "Max" irrigation may well yield as much as the best of the rest
    return found | {text for text in texts if found and _SPREAD.fullmatch(key(text))}


def _sums_up(table: Table, name: str, text: str, columns: Sequence[Column]) -> bool:
    """Whether the first rows with this name hold that statistic of the rows otherwise like them."""
    keys = [name] + [c.name for c in columns if c.role in _KEYS and c.name != name]
    values = [column for column in columns if column.role == "value" and column.name != name]
    figures = values or [column for column in columns if column.role == "covariate"]
    numeric = [column.name for column in figures]

    def rows(tests: dict[str, Callable[[str], bool]]) -> Iterator[pd.DataFrame]:
        """Piece by piece, the keys and figures of the rows whose names pass these tests."""
        for piece in (parse() for parse in table.pieces({*keys, *numeric}, [])):
            passed = [_rows_where(piece, column, test) for column, test in tests.items()]
            piece = piece.without(~np.logical_and.reduce(passed))
            names = {k: np.array(piece.names(k).texts, object)[piece.names(k).codes] for k in keys}
            yield _numbers(piece, figures).assign(all_rows="", **names)

    first = itertools.islice((frame for frame in rows({name: text.__eq__}) if len(frame)), 8)
    claimed = pd.concat(first)[:_ROWS_COMPARED]
    # A mean of all years may leave the year blank, or say "all" there.
    shared = [k for k in keys[1:] if any(map(_is_ordinary, claimed[k]))]
    tests = {k: set(claimed[k]).__contains__ for k in shared}
    summed = pd.concat(rows({name: lambda t: _is_ordinary(t) and not means_observed(t), **tests}))
    by, word = ["all_rows", *shared], key(text)
    groups = summed.groupby(by)[numeric]
    if claimed[numeric].size == 1 and not (groups.std() > 0).any(axis=None):
        return False  # one figure that all rows share shows nothing
    statistics = ["mean", "median"] if _MEAN.fullmatch(word) else ["std", "sem"]
    statistics = [word[:3]] if _EXTREME.fullmatch(word) else statistics
    computed = (claimed[by].join(groups.agg(how), by) for how in statistics)
    return any(_agree(claimed[numeric], frame[numeric]) for frame in computed)


def _is_ordinary(text: str) -> bool:
    """Whether a name is neither blank, nor "all", nor that of a statistic."""
    word = key(text)
    return word not in ("", "all") and not _is_statistic(word)


def _rows_where(piece: Piece, column: str, test: Callable[[str], bool]) -> Mask:
    names = piece.names(column)
    return np.array([test(text) for text in names.texts], bool)[names.codes]


def _numbers(piece: Piece, columns: Iterable[Column]) -> pd.DataFrame:
    """These columns as numbers, with NaN for what is none: a mean may well read "4.2 ± 0.3"."""
    table = {}
    for column in columns:
        cells = coded(piece.columns[column.name])
        texts = [text.partition("±")[0].strip() for text in cells.texts]
        if column.unit == DAY_NUMBER and all(not text or is_date(text) for text in texts):
            table[column.name] = np.where((days := piece.dates(column.name)) == END, np.nan, days)
        else:
            figures = pa.array([text if is_number(text) else "" for text in texts], pa.string())
            table[column.name] = numbers(figures, piece.table.decimal or "point")[cells.codes]
    return pd.DataFrame(table, range(len(piece)))


def _agree(claimed: pd.DataFrame | pd.Series, computed: pd.DataFrame | pd.Series) -> bool:
    """Whether over two thirds of the figures, zeros aside, are equal but for rounding.

    With no figures at all there is nothing to keep, so they agree.
    """
    a, b = claimed.to_numpy(float).ravel(), computed.to_numpy(float).ravel()
    compared = np.isfinite(a + b) & ((a != 0) | (b != 0))
    close = np.abs(a - b) <= _rounding(a)
    return bool((a.size and np.isnan(a).all()) or 3 * (close & compared).sum() > 2 * compared.sum())


def _rounding(figures: Floats) -> Floats:
    """How far rounding may have moved each figure: by its last digit, but 4 is taken for 4.0."""
    whole = np.clip(np.abs(figures) / 50, 0.06, 0.6)
    digits = [figures == figures.round(places) for places in range(3)]
    return np.select(digits, [whole, 0.06, 0.01], 0.001 + np.abs(figures) / 10**6)
