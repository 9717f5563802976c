"""How good hindcasts were."""

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats
from stook.core.model.errors import StookError


def crps(draws: Floats, observed: Floats) -> Floats:
    """E|X − y| − ½ E|X − X′| for each column of draws."""
    size = len(draws)
    ordered = np.sort(draws, axis=0).astype(float)
    half_spread = (2 * np.arange(size) - size + 1) @ ordered / size**2
    return np.asarray(np.abs(ordered - observed).mean(axis=0) - half_spread)


def summarise(
    rows: pd.DataFrame, by: str | None = None, rival: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Scores of the surveyed rows of a hindcast.

    n; rmse, bias (forecast − observed) and crps in kg/ha; mape, coverage80 and coverage90 in
    percent; trend_rmse; skill = 1 − MSE ÷ the trend's, and crps_skill likewise. Skill compares
    the rows that both could forecast. `rival` (region, year, predicted) is another forecaster:
    only its rows are scored, and rival_rmse is added.
    """
    rows = rows.dropna(subset="observed")
    if rows.empty:
        raise StookError("None of these years has a surveyed yield to score against.")
    if rival is not None and (rows := rows.merge(rival, on=["region", "year"])).empty:
        raise StookError("The other forecaster has none of these regions and years.")
    observed, paired = rows["observed"], rows["trend_mean"].notna()
    error = rows["mean"] - observed
    losses = pd.DataFrame(
        {
            "square": error**2,
            "bias": error,
            "mape": 100 * error.abs() / observed.where(observed > 0),
            "crps": rows["crps"],
            "coverage80": 100.0 * observed.between(rows["q10"], rows["q90"]),
            "coverage90": 100.0 * observed.between(rows["q05"], rows["q95"]),
            "paired_square": error.where(paired) ** 2,
            "paired_crps": rows["crps"].where(paired),
            "trend_square": (rows["trend_mean"] - observed) ** 2,
            "trend_crps": rows["trend_crps"],
            "rival_square": (rows.get("predicted", np.nan) - observed) ** 2,
        }
    )
    groups = losses.groupby(rows[by] if by else np.zeros(len(rows)), sort=by == "year")
    means = groups.mean()
    trend = means[["trend_square", "trend_crps"]].replace(0, np.nan)
    scores = means.assign(
        n=groups.size(),
        rmse=means["square"] ** 0.5,
        trend_rmse=means["trend_square"] ** 0.5,
        rival_rmse=means["rival_square"] ** 0.5,
        skill=1 - means["paired_square"] / trend["trend_square"],
        crps_skill=1 - means["paired_crps"] / trend["trend_crps"],
    )
    columns = ["n", "rmse", "bias", "mape", "crps", "coverage80", "coverage90"]
    columns += ["trend_rmse", "skill", "crps_skill", *([] if rival is None else ["rival_rmse"])]
    return scores[columns].reset_index(drop=not by)
