"""Observations from all files as one table, in which each counts once."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stook.core.importing.study.design.matching import CaseMatcher
from stook.core.importing.study.rows.collector import STUDY, CollectedRows
from stook.core.importing.study.rows.spill import SeriesSummary
from stook.core.model.arrays import Ints
from stook.core.model.block import END

from .conflicts import Conflict, differ
from .variables import MergedVariable

_KEY = ["variable", "case", "time"]
_COLUMNS = dict.fromkeys(["series", "case", "member", "time", "file"], "i4") | {
    "value": "f8",
    "sd": "f8",
}
_NONE = pd.DataFrame(
    {name: np.zeros(0, _COLUMNS[name]) for name in ("case", "time", "value", "sd")}
    | {name: pd.Categorical(pd.array([], "str")) for name in ("variable", "unit", "clock")}
    | {"echo": np.zeros(0, bool)}
)
_SAVED = 0
"""The number of the study among the files."""


def observed_rows(collected: CollectedRows) -> pd.DataFrame:
    """Every observed row, still under the import's numbers and in its file's unit."""
    files, done = {STUDY: _SAVED}, 0
    size = sum(len(rows.records.values) for rows in collected.observed)
    columns = {name: np.empty(size, kind) for name, kind in _COLUMNS.items()}
    for series, (case, _, member, time, values), sd, table in collected.observed:
        given = series, case, member, time, files.setdefault(table, len(files)), values, sd
        for column, cells in zip(columns.values(), given, strict=True):
            column[done : done + len(values)] = cells
        done += len(values)
    return pd.DataFrame(columns, copy=False)


def series_summaries(rows: pd.DataFrame) -> dict[int, SeriesSummary]:
    times, values = rows["time"].to_numpy(), rows["value"].to_numpy()
    return {series: SeriesSummary.of(times[at], values[at]) for series, at in _by_series(rows)}


def _by_series(rows: pd.DataFrame) -> Iterator[tuple[int, Ints | slice]]:
    series = rows["series"].to_numpy()
    if len(series) and (series == series[0]).all():
        yield int(series[0]), slice(None)
    elif len(series):
        yield from rows.groupby("series").indices.items()


def settled(
    rows: pd.DataFrame,
    collected: CollectedRows,
    matcher: CaseMatcher,
    variables: list[MergedVariable],
    replacing: bool,
) -> pd.DataFrame:
    """The rows under the study's names and units, each once. The cases are the matcher's."""
    if rows.empty:
        return _NONE
    at, case = matcher.matched(rows["case"].to_numpy(), observed=True)
    rows = rows if len(at) == len(rows) else rows.take(at).reset_index(drop=True)
    owner = np.zeros(len(collected.series), np.int16)
    for number, variable in enumerate(variables):
        owner[list(variable.factors)] = number
    changing = [
        (series, its)
        for series, its in _by_series(rows)
        if (variable := variables[owner[series]]).factors[series] != 1
        or series in variable.from_days
    ]
    time, value, sd = (rows[name].to_numpy(copy=bool(changing)) for name in ("time", "value", "sd"))
    for series, its in changing:
        variable = variables[owner[series]]
        value[its], sd[its] = (variable.converted(series, column[its]) for column in (value, sd))
        if series in variable.from_days:
            time[its] = variable.as_dates(series, case[its], time[its])
    echoes = np.isin(np.arange(len(owner)), list(collected.echoes))
    by_series = {"variable": owner.take(rows["series"]), "echo": echoes.take(rows["series"])}
    given = {"case": case, "time": time, "value": value, "sd": sd, **by_series}
    rows = pd.DataFrame(given | {name: rows[name] for name in ("member", "file")}, copy=False)
    rows = _not_superseded(rows, matcher, replacing)
    if _has_repeats(rows):
        rows = _without_copies(rows, variables)
        if repeats := int(rows.duplicated(_KEY).sum()):
            groups = len(rows[rows.duplicated(_KEY)].drop_duplicates(_KEY))
            collected.report.notes.append(
                f"{repeats + groups} observations share their case, variable and date with "
                f"another. They count as replicates of {groups}."
            )
    of, described = rows["variable"].to_numpy(), {}
    for column, name in (("variable", "name"), ("unit", "unit"), ("clock", "clock")):
        each = pd.Categorical(pd.array([getattr(v, name) or "" for v in variables], "str"))
        used = np.bincount(of, minlength=len(variables)) > 0
        each = each.set_categories(each[used].remove_unused_categories().categories)
        described[column] = pd.Categorical.from_codes(
            each.codes.take(of), dtype=each.dtype, validate=False
        )
    return rows.drop(columns=["member", "file"]).assign(**described).reset_index(drop=True)


def _has_repeats(rows: pd.DataFrame) -> bool:
    seen = np.zeros(rows["case"].to_numpy().max(initial=0) + 1, bool)
    seen[rows["case"].to_numpy()] = True
    once_a_case = np.count_nonzero(seen) == len(rows)
    return not once_a_case and bool(rows.duplicated(_KEY).any())


def _not_superseded(rows: pd.DataFrame, matcher: CaseMatcher, replacing: bool) -> pd.DataFrame:
    """Settle what both a saved study and the files that are added to it have observed.

    When `replacing`, added observations take the place of the saved ones of their variable and
    case: those within the season, or those at its end. A model's echo of an observation takes
    the place only of another echo, in a case in which none of the study's runs stay.
    """
    saved = rows["file"] == _SAVED
    if not saved.any() or saved.all():
        return rows

    def shares(with_rows: pd.Series, when: pd.Series) -> pd.Series:
        return with_rows.groupby([rows["variable"], rows["case"], when]).transform("any")

    kept = np.isin(rows["case"], np.flatnonzero(matcher.cases.having("saved")))
    replaced = saved & shares(~saved & ~rows["echo"], rows["time"] == END) & replacing
    repeated = rows["echo"] & shares(saved, rows["time"]) & kept
    return rows[~replaced & (saved | ~repeated)]


def _without_copies(rows: pd.DataFrame, variables: list[MergedVariable]) -> pd.DataFrame:
    """The rows without those that repeat another file's. Repeats within one are replicates."""
    ordinary = ~rows["echo"].groupby([rows[name] for name in _KEY]).transform("all")
    rows = rows[~rows["echo"] | (~ordinary & ~rows.duplicated(_KEY))]
    source = rows.groupby([*_KEY, "file"], sort=False)
    ranked = rows.assign(
        size=source["value"].transform("size"), spread=source["sd"].transform("count")
    )
    ranked = ranked.sort_values(["size", "spread"], ascending=False, kind="stable")
    kept = (ranked.groupby(_KEY)["file"].transform("first") == ranked["file"]).sort_index()
    pairs = rows[~kept].reset_index().merge(rows[kept], on=_KEY, suffixes=("", " kept"))
    agrees = pd.Series(~differ(pairs["value"].to_numpy(), pairs["value kept"].to_numpy()))
    # Files that number their replicates differently hold different replicates.
    rivals = (pairs["member"] == pairs["member kept"]).groupby(pairs["index"]).any()
    new = ~agrees.groupby(pairs["index"]).any()
    if (new & rivals).any():
        row = rows.loc[(new & rivals).idxmax()]
        keys = int(row["case"]), 0, int(row["member"]), int(row["time"])
        raise Conflict(variables[row["variable"]], *keys)
    return rows[kept | rows.index.isin(new.index[new])]
