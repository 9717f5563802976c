"""Observations as distributions: a point, raw replicates, or a Gaussian."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from stook.core.model.arrays import Ints
from stook.core.model.block import END

Form = Literal["paper", "gaussian", "median", "replicates"]


@dataclass(frozen=True)
class ErrorModel:
    """Which distribution stands for an observation."""

    form: Form = "paper"
    """`paper` is a Gaussian at the end of the season, and the median within it."""
    assumed_percent: float = 0.0
    """The sd of a Gaussian where none was measured, in percent of the value."""


PAPER = ErrorModel()


def distributions(observations: pd.DataFrame, errors: ErrorModel = PAPER) -> pd.DataFrame:
    """One variable's observations as case, time, value, sd: one row a cell, or a raw replicate.

    A Gaussian's variance is that among the replicates plus the mean of those given.
    """
    if errors.form == "replicates":
        return observations[["case", "time", "value"]].assign(sd=0.0)
    mean, median, variance, cases, times = _by_cell(observations)
    assumed = errors.assumed_percent and (mean * errors.assumed_percent / 100) ** 2
    variance = np.where(np.isnan(variance), assumed, variance)
    gaussian = np.full(len(mean), errors.form == "gaussian")
    if errors.form == "paper":
        gaussian = (times == END) | (errors.assumed_percent > 0)
    value, sd = np.where(gaussian, mean, median), np.where(gaussian, np.sqrt(variance), 0)
    return pd.DataFrame({"case": cases, "time": times, "value": value, "sd": sd}, copy=False)


def _in_order(cases: Ints, times: Ints) -> Ints | slice | None:
    """The rows by case and time, if each is plainly a cell of its own."""
    if ((cases[1:] > cases[:-1]) | ((cases[1:] == cases[:-1]) & (times[1:] > times[:-1]))).all():
        return slice(None)
    rows = np.full(cases.max() - cases.min() + 1, -1)
    rows[cases - cases.min()] = np.arange(len(cases))
    rows = rows[rows >= 0]
    return rows if len(rows) == len(cases) else None


def _by_cell(observations: pd.DataFrame) -> tuple[np.ndarray, ...]:
    """The mean, median, variance (or NaN), case and time of each observed cell, in order."""
    cases, times, value, sd = (observations[n].to_numpy() for n in ("case", "time", "value", "sd"))
    if (order := _in_order(cases, times)) is not None:  # millions of cells, with no replicates
        value = value[order]
        return value, value, sd[order] ** 2, cases[order], times[order]
    cells = observations.assign(given=sd**2).groupby(["case", "time"])
    mean, variance = (
        cells["value"].mean(),
        cells["value"].var().add(cells["given"].mean(), fill_value=0),
    )
    keys = (mean.index.get_level_values(level) for level in ("case", "time"))
    return tuple(np.asarray(each) for each in (mean, cells["value"].median(), variance, *keys))
