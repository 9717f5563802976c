"""The paper's six kinds of distortion, applied to the user's own observations."""

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats, Ints
from stook.core.model.block import OBSERVED

from .bootstrap import TIE
from .indices import fit_indices
from .verdicts import Thresholds, accepted

POTATO = np.ravel(
    [
        [39.55, 84.86, 189.25, 433.87, 765.99, 1530.53],
        [1335.61, 1839.71, 3038.83, 3989.99, 5289.21, 6919.66],
    ]
)
"""Weekly dry weights in kg/ha, constructed to have the moments of the paper's observations."""
_SLIGHT = ("1: +9%, then −9%", "3: +5%")


def distorted(observed: Floats, time: Ints, seed: int = 0) -> pd.DataFrame:
    """`observed`, by time and then by size, and one column a distortion."""
    random, n = np.random.default_rng(seed), len(observed)
    observed, first = observed[np.lexsort((observed, time))], np.arange(n) < n / 2
    shift = abs(observed.mean()) / POTATO.mean()  # the paper's shifts, as shares of the mean
    shares = random.uniform(1.1, 1.9, n)
    shares[np.argmax(np.abs(observed))] = 3.4
    return pd.DataFrame(
        {
            OBSERVED: observed,
            _SLIGHT[0]: observed + np.where(first, 200, -200) * shift,
            "2: ×1.5, then ×0.5": observed * np.where(first, 1.5, 0.5),
            _SLIGHT[1]: observed + 100 * shift,
            "4: ×2.5": observed * 2.5,
            "5: high, one outlier": observed * shares,
            "6: high and shuffled": random.permutation(observed) * random.uniform(2, 4, n),
        },
        pd.RangeIndex(1, n + 1, name="observation"),
    )


def distortion_table(series: pd.DataFrame) -> pd.DataFrame:
    """distortion, slight (whether the paper wants it accepted), and every index."""
    observed, series = series[OBSERVED], series.drop(columns=OBSERVED)
    kinds = {"distortion": series.columns, "slight": series.columns.isin(_SLIGHT)}
    table = pd.DataFrame(kinds | fit_indices(series, observed))
    table.loc[table["me"].abs() < TIE * table["rmse"], ["me", "pbias"]] = 0  # rounding noise
    return table


def fooled(table: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
    """For each index that has a threshold, whether it accepts each gross distortion."""
    return (accepted(table, thresholds) == 1).mul(~table["slight"], axis=0)
