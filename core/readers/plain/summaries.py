"""Rows and columns that sum up the others: a mean is neither a case nor a model.

Some words, such as "RMSE", can name nothing else. Others, such as "Mean" or "Max", may as well be
a scenario, a model or a town, so they count only if their values are that statistic of the rest.
"""

import functools
import re
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import pyarrow as pa

from stook.core.model.arrays import Floats, Mask
from stook.core.model.block import OBSERVED
from stook.core.model.spelling import fold
from stook.core.model.words import quoted
from stook.core.readers.sheet import Column
from stook.core.tables.cells import is_date, is_number
from stook.core.tables.table import Piece, Table

from .headings import key, means_observed
from .summary_words import summary_rows as summary_rows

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
    r"(?i)(?<![a-z])(diff(erence)?|dev(iation)?|err(or)?|resid(ual)?|bias|ratio|rank)s?(?![a-z])|^n$"
)
_KEYS = ("model", "case", "site", "year", "member", "variable", "date", "days", "doy", "month")
_ROWS_COMPARED = 50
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
    if not means:
        return others
    piece = next(table.pieces([column.name for column in others + means], []), None)
    values = _numbers(piece(), [c.name for c in others + means]) if piece else None

    def is_mean(mean: Column) -> bool:
        alike = [column for column in others if column.variable == mean.variable]
        seen = [column.name for column in alike if column.model == OBSERVED]
        models = [column.name for column in alike if column.model != OBSERVED]
        return (
            values is None
            or values[mean.name].isna().all()
            or any(
                _agree(values[mean.name], values[names].agg(how, axis=1))
                for names in (models, seen, models + seen)
                for how in ("mean", "median")
            )
        )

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
            piece = piece.without(_rows_with(piece, name, found))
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
    found = {text for text in texts if _CERTAIN.fullmatch(key(text))}
    if doubtful := texts - found:
        found |= _shown_by_values(table, name, doubtful, columns)
    if len(found) == 1 and _EXTREME.fullmatch(key(min(found))):
        return set()  # "Max" irrigation may well yield as much as the best of the rest
    return found | {text for text in texts if found and _SPREAD.fullmatch(key(text))}


def _shown_by_values(
    table: Table, name: str, texts: set[str], columns: Sequence[Column]
) -> set[str]:
    """The names whose first rows hold that statistic of the rows that are otherwise like them."""
    keys = [column.name for column in columns if column.role in _KEYS and column.name != name]
    values = [column.name for column in columns if column.role == "value"]
    figures = values or [column.name for column in columns if column.role == "covariate"]

    def rows(wanted: Callable[[Piece], Mask], enough: float = np.inf) -> pd.DataFrame:
        """Their figures, indexed by the name and the keys."""
        parts: list[pd.DataFrame] = []
        for parse in table.pieces(dict.fromkeys([name, *keys, *figures]), []):
            piece = (whole := parse()).without(~wanted(whole))
            cells = [np.array(n.texts, object)[n.codes] for n in map(piece.names, [name, *keys])]
            parts.append(
                _numbers(piece, figures).set_axis(
                    pd.MultiIndex.from_arrays(cells, names=[name, *keys])
                )
            )
            if sum(map(len, parts)) >= enough:
                break
        return pd.concat(parts)

    def is_shown(text: str) -> bool:
        claimed = rows(lambda piece: _rows_with(piece, name, [text]), _ROWS_COMPARED)[
            :_ROWS_COMPARED
        ]
        # A mean of all years may leave the year blank, or say "all" there.
        shared = {
            k: claimed.index.unique(k)
            for k in keys
            if all(map(_is_ordinary, claimed.index.unique(k)))
        }

        def are_summed(piece: Piece) -> Mask:
            others = [
                t for t in piece.names(name).texts if _is_ordinary(t) and not means_observed(t)
            ]
            masks = [_rows_with(piece, *pair) for pair in ({name: others} | shared).items()]
            return functools.reduce(np.logical_and, masks)

        def group(frame: pd.DataFrame) -> list[str]:
            return ["\0".join(row) for row in frame.index.to_frame()[list(shared)].to_numpy()]

        summed = rows(are_summed)
        groups, word = summed.groupby(np.array(group(summed), object)), key(text)
        if claimed.size == 1 and not (groups.std() > 0).any(axis=None):
            return False  # one figure that all rows share shows nothing
        statistics = ["mean", "median"] if _MEAN.fullmatch(word) else ["std", "sem"]
        statistics = [word[:3]] if _EXTREME.fullmatch(word) else statistics
        return any(_agree(claimed, groups.agg(how).reindex(group(claimed))) for how in statistics)

    return set(filter(is_shown, texts))


def _is_ordinary(text: str) -> bool:
    """Whether a name is neither blank, nor "all", nor that of a statistic."""
    word = key(text)
    return word not in ("", "all") and not _is_statistic(word)


def _rows_with(piece: Piece, column: str, texts: Collection[str]) -> Mask:
    names, wanted = piece.names(column), set(texts)
    return np.array([text in wanted for text in names.texts], bool)[names.codes]


def _numbers(piece: Piece, columns: list[str]) -> pd.DataFrame:
    """These columns as numbers, with NaN for what is none: a mean may well read "4.2 ± 0.3"."""
    table = {}
    for column in columns:
        texts = piece.columns[column].cast(pa.string()).to_pandas()
        number = texts.str.replace(",", ".").str.extract(r"^\s*([-+.\deE]+)", expand=False)
        table[column] = pd.to_numeric(number, errors="coerce").astype(float)
    return pd.DataFrame(table, range(len(piece))).where(lambda numbers: numbers > -99)


def _agree(claimed: pd.DataFrame | pd.Series, computed: pd.DataFrame | pd.Series) -> bool:
    """Whether over two thirds of the figures, zeros aside, are equal but for rounding."""
    a, b = claimed.to_numpy(float).ravel(), computed.to_numpy(float).ravel()
    compared = np.isfinite(a + b) & ((a != 0) | (b != 0))
    close = np.abs(a - b) <= _rounding(a)
    return bool(3 * (close & compared).sum() > 2 * compared.sum())


def _rounding(figures: Floats) -> Floats:
    """How far rounding may have moved each figure: by its last digit, but 4 is taken for 4.0."""
    whole = np.maximum(0.051, np.minimum(0.51, np.abs(figures) / 50))
    digits = [figures == figures.round(places) for places in range(3)]
    return np.asarray(np.select(digits, [whole, 0.051, 0.01], 0.001) + np.abs(figures) / 1000)
