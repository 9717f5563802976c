"""The commands as functions, for scripts and notebooks: data frames in, a data frame out.

A table is a data frame, or the path of any file, folder or zip that the commands take.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from .energy.observed import PAPER, ErrorModel, Form
from .energy.pairs import pair_distances
from .ensemble.tables import Show, ensemble_table, omissions, study_ensemble, unused_dates
from .fit.pairs import Centre, Scoring
from .fit.study_fit import study_fit
from .fit.when import When
from .forecast import Forecast, Hindcast, Method, Options, Scheme, forecast, hindcast
from .importing.dataset.panel_table import read_table
from .importing.study import Inputs, temporary_study, tidy_rows
from .model.panel import Panel
from .model.regions import Regions, parse_regions, read_regions
from .readers.sheet import Kind
from .storage.study import Study
from .tables.source import Source

File: TypeAlias = str | PathLike[str]
Table: TypeAlias = pd.DataFrame | File


def read_simulations(*files: File, variable: str | None = None) -> pd.DataFrame:
    """Any model's files as model, case, member, variable, date, value, unit."""
    inputs = Inputs(
        [Path(file) for file in files], variables=_only(variable), needs_simulations=False
    )
    with temporary_study(inputs) as (study, report):
        _warn(report.remarks())
        return _joined(tidy_rows(study))


def compare_models(
    simulations: Table,
    observations: Table | None = None,
    *,
    variable: str | None = None,
    fair: bool = False,
    observed_as: Form = "paper",
) -> pd.DataFrame:
    """variable, case, date, a, b, distance: a row for each pair of models, and with `observed`."""
    with _study(simulations, observations, None, variable) as study:
        errors = ErrorModel(observed_as)
        return _joined(p for v in study.variables for p in pair_distances(study, v, errors, fair))


def judge_models(
    simulations: Table,
    observations: Table,
    cases: Table | None = None,
    *,
    variable: str | None = None,
    by: str | None = None,
    centre: Centre = "mean",
    when: When | None = None,
) -> pd.DataFrame:
    """Every index of fit for each variable and model; `by` is "case" or a covariate in `cases`.

    `when` is "end", "early", "middle", "late" or "all". By default, what accumulates is judged at
    the end of the season if it was observed then.
    """
    with _study(simulations, observations, cases, variable) as study:
        table, notes = study_fit(study, PAPER, Scoring(centre=centre, by=by, when=when))
    _warn(notes)
    return table


def weigh_models(
    simulations: Table,
    observations: Table | None = None,
    *,
    variable: str,
    show: Show = "weights",
    method: str | None = None,
    when: When | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """method, model, weight. Without observations, the methods are equal and dilution.

    `show` may instead be "skill", on left-out cases, or "prediction", which with observations is
    calibrated unless a `method` is given. `when` is as in `judge_models`.
    """
    with _study(simulations, observations, None, variable) as study:
        weighted = study_ensemble(study, PAPER, when, seed, observations is not None)
        _warn([*omissions(weighted.evidence), *([] if when else unused_dates(study, weighted))])
        return _joined(ensemble_table(study, weighted, show, method))


def forecast_yields(
    panel: Table,
    regions: dict[str, Any] | File,
    year: int,
    *,
    method: Method = "spatial",
    week: int | None = None,
    seed: int = 0,
) -> Forecast:
    """The result has joint `draws` in kg/ha, `table()` and `totals()`. `regions` is GeoJSON."""
    result = forecast(*_panel(panel, regions), year, Options(method, week, seed=seed))
    _warn(result.notes)
    return result


def hindcast_yields(
    panel: Table,
    regions: dict[str, Any] | File,
    years: Iterable[int],
    *,
    method: Method = "spatial",
    scheme: Scheme = "leave-one-year-out",
    week: int | None = None,
    seed: int = 0,
) -> Hindcast:
    """Forecast years without their yields. It has `table()`, `scores()` and `totals()`."""
    result = hindcast(
        *_panel(panel, regions), tuple(years), Options(method, week, seed=seed), scheme
    )
    _warn(result.notes)
    return result


@contextmanager
def _study(
    simulations: Table, observations: Table | None, cases: Table | None, variable: str | None
) -> Iterator[Study]:
    """Frames go through the same readers and checks as files, so that both mean the same."""
    tables: dict[Kind, Table | None] = {
        "simulations": simulations,
        "observations": observations,
        "cases": cases,
    }
    frames = {kind: table for kind, table in tables.items() if isinstance(table, pd.DataFrame)}
    runs, seen, facts = (
        [] if t is None or isinstance(t, pd.DataFrame) else [Path(t)] for t in tables.values()
    )
    inputs = Inputs(runs, seen, facts, variables=_only(variable), frames=frames)
    with temporary_study(inputs) as (study, report):
        _warn(report.remarks(), depth=2)
        yield study


def _panel(table: Table, regions: dict[str, Any] | File) -> tuple[Panel, Regions]:
    if isinstance(table, pd.DataFrame):
        source = Source(Path(), "panel", frame=table)
    else:
        source = Source(Path(table), Path(table).name)
    panel = read_table(source).panel(None)
    _warn(panel.notes, depth=1)
    if isinstance(regions, dict):
        return panel, parse_regions(regions, panel.regions)
    return panel, read_regions(Source(Path(regions), str(regions)), panel.regions)


def _only(variable: str | None) -> tuple[str, ...]:
    return () if variable is None else (variable,)


def _joined(pieces: Iterable[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(pieces, ignore_index=True)
    return table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))


def _warn(notes: Iterable[str], depth: int = 0) -> None:
    """At the user's line, which is `depth` calls further up than the public function's caller."""
    if text := "\n".join(notes):
        warnings.warn(text, stacklevel=3 + depth)
