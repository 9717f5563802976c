"""What any model gives for one member in one trial, and that as rows for Stook."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from trials import Trial

UNITS = {
    "yield": "t/ha",
    "biomass": "t/ha",
    "lai": "m2/m2",
    "stage": "",
    "days to anthesis": "d",
    "days to maturity": "d",
}
_DAYS = {"spring": 190, "winter": 300}


@dataclass(frozen=True)
class Season:
    daily: pd.DataFrame
    """lai and biomass (t/ha), by days after sowing."""
    grain: float
    """t/ha of dry matter."""
    emergence: float
    """Days after sowing, like the next two."""
    anthesis: float
    maturity: float


def rows(trial: Trial, season: Season) -> pd.DataFrame:
    """variable, date, value. A row with no date is an end-of-season value.

    The models' own stages are on different scales, so `stage` is drawn between their events:
    0 at emergence, 1 at anthesis and 2 at maturity.
    """
    days, daily = np.arange(_DAYS[trial.habit] + 1), season.daily
    series = {
        "date": (np.datetime64(trial.sowing) + days).tolist(),
        "lai": np.interp(days, daily.index, daily["lai"], left=0, right=0),
        "biomass": np.interp(days, daily.index, daily["biomass"], left=0),
        "stage": np.interp(days, [season.emergence, season.anthesis, season.maturity], [0, 1, 2]),
    }
    by_day = pd.DataFrame(series).round(dict.fromkeys(UNITS, 2)).melt("date")
    return pd.concat([by_day, final_rows(season)])


def final_rows(season: Season) -> pd.DataFrame:
    """The end-of-season values alone."""
    final = {
        "yield": round(season.grain, 3),
        "days to anthesis": season.anthesis,
        "days to maturity": season.maturity,
    }
    return pd.DataFrame(final.items(), columns=["variable", "value"]).assign(date=None)
