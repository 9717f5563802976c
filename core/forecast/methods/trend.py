"""`trend`: a straight line through each region's yields, the baseline for every other method."""

import numpy as np

from stook.core.compute.work import Work
from stook.core.forecast.inputs import ForecastInputs, Prediction
from stook.core.forecast.options import Options
from stook.core.model.arrays import Floats

from .draws import correlated_normals

# A shorter record takes its slope and scatter from all regions together.
_OWN_LINE = 5


def predict(
    inputs: ForecastInputs, options: Options, rng: np.random.Generator, work: Work
) -> Prediction:
    """Draws from least squares' Student t intervals, correlated as the past residuals are."""
    mean, scale, freedom, residuals = fit_lines(inputs)
    normals = correlated_normals(residuals, options.size, rng)
    return Prediction(mean + scale * _student(normals, freedom))


def _student(normals: Floats, freedom: Floats) -> Floats:
    """Student's t at the normals' ranks, read from a table since its quantiles are slow to find."""
    from scipy import special  # slow to load

    grid, values = np.linspace(-7, 7, 1401), np.empty_like(normals)
    for count in np.unique(freedom):
        own, table = freedom == count, special.stdtrit(count, special.ndtr(grid))
        values[:, own] = np.interp(normals[:, own], grid, table)
    return values


def fit_lines(inputs: ForecastInputs) -> tuple[Floats, Floats, Floats, Floats]:
    """Each region's predictive mean, scale and degrees of freedom, and its past residuals."""
    yields = inputs.panel.yields
    seen = np.isfinite(yields)
    count = np.where(seen.any(axis=0), seen.sum(axis=0), np.nan)
    time = np.where(seen, (inputs.panel.years - inputs.year)[:, None], np.nan)
    mean_time, mean_yield = np.nansum(time, axis=0) / count, np.nansum(yields, axis=0) / count
    time, yields = time - mean_time, yields - mean_yield
    own = count >= _OWN_LINE

    def total(products: Floats) -> Floats:
        return np.where(own, np.nansum(products, axis=0), np.nansum(products))

    spread = np.maximum(total(time**2), 0.5)
    slope = total(time * yields) / spread
    residuals = yields - slope * time
    freedom = np.where(own, count - 2, max(np.nansum(count - 1) - 1, 1))
    variance = total(residuals**2) / freedom * (1 + 1 / count + mean_time**2 / spread)
    return mean_yield - slope * mean_time, np.sqrt(variance), freedom, residuals
