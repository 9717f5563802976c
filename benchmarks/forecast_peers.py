"""What an analyst would try first: a scikit-learn regression of the departures from the trend."""

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stook.core.forecast import anomalies
from stook.core.forecast.implausible_yields import without_implausible
from stook.core.forecast.inputs import inputs_for
from stook.core.forecast.methods.trend import fit_lines

PEERS = {
    "ridge": lambda: make_pipeline(StandardScaler(), RidgeCV(np.logspace(0, 5, 11))),
    "histogram boosting": lambda: HistGradientBoostingRegressor(random_state=0),
    "boosting": lambda: GradientBoostingRegressor(random_state=0),
}


def peer_hindcast(peer, panel, regions, years):
    """Forward forecasts by region and year, refitted each year on what Stook's methods see."""
    neighbours, forecasts = regions.neighbours(panel.regions), {}
    panel = without_implausible(panel, neighbours)[0]
    for year in years:
        inputs = inputs_for(panel, neighbours, year, None, forward=True)
        trend, _, _, residuals = fit_lines(inputs)
        rows = np.nan_to_num(anomalies.departures(inputs.panel, inputs.now)[0])
        known = np.isfinite(residuals)
        fitted = PEERS[peer]().fit(rows[known], residuals[known])
        forecasts[year] = pd.Series(trend + fitted.predict(rows[inputs.now]), inputs.panel.regions)
    return pd.concat(forecasts).swaplevel()
