"""The yield forecaster's speed: against gradient boosting and general routines, and as it grows.

Needs STOOK_REFERENCE_DATA. Name a part to run it: `peers` (the default), `growth` or `nuts`.
forecast_accuracy.py scores the forecasts.
"""

import json
import sys
import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np
from forecast_accuracy import aafc_wheat, in_fortnights, spain
from forecast_panels import enlarged
from forecast_peers import peer_hindcast
from statsmodels.robust.resistant_linear_model import RLMDetSMM
from timing import best_time, report

from stook.core.forecast import Options, forecast, hindcast
from stook.core.forecast.methods.iccyf.robust import mm_regression
from stook.core.model.panels.panel import name_predictors
from stook.core.model.panels.regions import parse_regions


def once(function, *args):
    return best_time(partial(function, *args), 1)


def with_regions(panel, count):
    large, geojson = enlarged(panel, count)
    return large, parse_regions(json.loads(geojson))


def against_boosting():
    panel, regions = with_regions(in_fortnights(spain()[0]).with_years(2001, 2020), 900)
    surveyed = np.flatnonzero(np.isfinite(panel.yields))
    panel.yields.flat[np.random.default_rng(0).permutation(surveyed)[11_000:]] = np.nan
    years = tuple(range(2014, 2021))
    ours = once(hindcast, panel, regions, years, Options(), "forward")
    for peer in ("boosting", "histogram boosting"):
        theirs = once(peer_hindcast, peer, panel, regions, years)
        report("spatial hindcast, 7 years, 900 regions, 11,000 rows", ours, peer, theirs)


def against_statsmodels():
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(33), rng.normal(size=(33, 7))])
    y = design.sum(axis=1) + rng.standard_t(3, 33)
    ours = best_time(lambda: mm_regression(design, y, rng))
    report("one MM regression, 33 × 8", ours, "statsmodels", best_time(RLMDetSMM(y, design).fit, 3))


def peers():
    against_boosting()
    against_statsmodels()


def growth():
    panel, regions = aafc_wheat()
    for options in (Options(), Options("iccyf")):
        seconds = once(hindcast, panel, regions, tuple(range(2000, 2021)), options)
        print(f"{options.method} hindcast, 37 regions × 21 years: {seconds:.0f} s")
    for count in (200, 2000):
        predictors = name_predictors([f"unrelated{i}_index" for i in range(count)])
        values = np.random.default_rng(0).normal(size=(*panel.yields.shape, count))
        wide = replace(panel, predictors=predictors, values=values)
        print(f"spatial, {count} unrelated predictors: {time_and_memory(wide, regions)}")
    for count in (37, 100, 200, 400):
        large = with_regions(panel, count)
        iccyf = once(forecast, *large, 2020, Options("iccyf"))
        print(f"{count} regions: spatial {time_and_memory(*large)}; iccyf {iccyf:.1f} s")


def time_and_memory(panel, regions):
    seconds = once(forecast, panel, regions, 2020)
    tracemalloc.start()
    forecast(panel, regions, 2020)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds:.1f} s, {peak / 1e6:.0f} MB"


def nuts():
    """This part takes a few minutes."""
    data, results = aafc_wheat(), []
    ours = best_time(lambda: results.append(forecast(*data, 2020)), 1)
    theirs = best_time(lambda: results.append(forecast(*data, 2020, Options(nuts=True))), 1)
    report("spatial forecast, 37 regions × 33 years", ours, "NUTS", theirs)
    quick, sampled = (result.draws for result in results)
    gaps, sds = np.abs(sampled.mean(axis=0) - quick.mean(axis=0)), quick.std(axis=0)
    print(results[1].convergence)
    print(f"Means differ by {gaps.mean():.0f} kg/ha, {gaps.max():.0f} at most; sd {sds.mean():.0f}")
    print(f"The sds differ by at most {np.abs(sampled.std(axis=0) / sds - 1).max():.0%}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["peers"]:
        {"peers": peers, "growth": growth, "nuts": nuts}[part]()
