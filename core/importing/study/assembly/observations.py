"""Observations from all files as one table, in which each counts once."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from stook.core.importing.study.names import name_key
from stook.core.importing.study.rows.collector import STUDY, CollectedRows
from stook.core.importing.study.rows.keys import run_key
from stook.core.importing.study.rows.spill import SeriesSummary
from stook.core.model.block import END

from .conflicts import Conflict, differ
from .variables import MergedVariable

_KEY = ["variable", "case", "time"]
_NUMBERS = dict.fromkeys(["series", "case", "member"], int)
_COLUMNS = _NUMBERS | {"time": np.int32, "value": float, "sd": float}


def observed_rows(collected: CollectedRows) -> pd.DataFrame:
    """Every observed row, still under the import's numbers and in its file's unit."""
    empty = pd.DataFrame(columns=[*_COLUMNS, "file"]).astype(_COLUMNS)
    return pd.concat(collected.observed or [empty], ignore_index=True)


def series_summaries(rows: pd.DataFrame) -> dict[int, SeriesSummary]:
    times, values = rows["time"].to_numpy(), rows["value"].abs().to_numpy()
    return {
        series: SeriesSummary(times[at].min() != END, times[at].max() == END, values[at].max())
        for series, at in rows.groupby("series").indices.items()
    }


def settled(
    rows: pd.DataFrame, collected: CollectedRows, variables: list[MergedVariable], replacing: bool
) -> pd.DataFrame:
    """The rows as `Study.observations` has them: under its names and units, each once."""
    simulated = {case for variable in variables for case in variable.cases}
    moved = {case: _simulated_case(collected, case, simulated) for case in collected.loose}
    rows = rows.assign(read_as=rows["case"], case=rows["case"].replace(moved))
    owner = {series: at for at, variable in enumerate(variables) for series in variable.factors}
    time, value, sd = (rows[name].to_numpy(copy=True) for name in ("time", "value", "sd"))
    for series, at in rows.groupby("series").indices.items():
        variable = variables[owner[series]]
        value[at], sd[at] = (variable.converted(series, column[at]) for column in (value, sd))
        if series in variable.from_days:
            for case, within in rows.iloc[at].groupby("case").indices.items():
                time[at[within]] = variable.as_dates(collected, series, case, time[at[within]])
    rows = rows.assign(time=time, value=value, sd=sd, variable=rows["series"].map(owner))
    rows["echo"] = rows["series"].isin(collected.echoes)
    rows = _not_superseded(rows, collected, replacing)
    if rows.duplicated(_KEY).any():
        rows = _without_copies(rows, variables)
        if repeats := int(rows.duplicated(_KEY).sum()):
            groups = len(rows[rows.duplicated(_KEY)].drop_duplicates(_KEY))
            collected.report.notes.append(
                f"{repeats + groups} observations share their case, variable and date with "
                f"another. They count as replicates of {groups}."
            )
    of = [variables[at] for at in rows["variable"]]
    return pd.DataFrame(
        {
            "case": pd.array([collected.cases.labels[case] for case in rows["case"]], "str"),
            "variable": pd.array([variable.name for variable in of], "str"),
            **{name: rows[name].to_numpy() for name in ("time", "value", "sd")},
            "unit": pd.array([variable.unit for variable in of], "str"),
            "clock": pd.array([variable.clock or "" for variable in of], "str"),
            "echo": rows["echo"].to_numpy(),
        }
    )


def _simulated_case(collected: CollectedRows, case: int, simulated: Collection[int]) -> int:
    """The case of a file that names none: the only simulated one, or the one in its path."""
    labels, path = collected.cases.labels, name_key(collected.cases.labels[case])
    words = " ".join(path.replace("/", " ").replace("-", " ").split())
    within = [c for c in simulated if f" {name_key(labels[c]).replace('-', ' ')} " in f" {words} "]
    return max(
        simulated if len(simulated) == 1 else within, key=lambda c: len(labels[c]), default=case
    )


def _not_superseded(rows: pd.DataFrame, collected: CollectedRows, replacing: bool) -> pd.DataFrame:
    """Settle what both a saved study and the files that are added to it have observed.

    When `replacing`, added observations take the place of the saved ones of their variable and
    case: those within the season, or those at its end. A model's echo of an observation takes
    the place only of another echo, in a case in which none of the study's runs stay.
    """
    saved = rows["file"] == str(STUDY)
    if not saved.any():
        return rows

    def shares(with_rows: pd.Series, when: pd.Series) -> pd.Series:
        return with_rows.groupby([rows["variable"], rows["case"], when]).transform("any")

    replaced = saved & shares(~saved & ~rows["echo"], rows["time"] == END) & replacing
    repeated = rows["echo"] & shares(saved, rows["time"]) & rows["case"].isin(collected.kept_cases)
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
        twins = rows[(rows[_KEY] == row[_KEY]).all(axis=1)]
        run, cases = run_key(0, row["member"]), tuple(twins["read_as"])
        raise Conflict(variables[row["variable"]], row["case"], run, row["time"], cases)
    return rows[kept | rows.index.isin(new.index[new])]
