"""Observations as distributions: a point, raw replicates, or a Gaussian."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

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
    cells = observations.assign(given=observations["sd"] ** 2).groupby(["case", "time"])
    mean, among, given = cells["value"].mean(), cells["value"].var(), cells["given"].mean()
    assumed = (mean * errors.assumed_percent / 100) ** 2
    variance = among.add(given, fill_value=0).fillna(assumed)
    gaussian = np.full(len(mean), errors.form == "gaussian")
    if errors.form == "paper":
        gaussian = (mean.index.get_level_values("time") == END) | (errors.assumed_percent > 0)
    value, sd = mean.where(gaussian, cells["value"].median()), np.sqrt(variance).where(gaussian, 0)
    return pd.DataFrame({"value": value, "sd": sd}).reset_index()
