"""The yield forecaster: against NUTS, against general routines, and as the map grows.

Needs STOOK_REFERENCE_DATA. A fold by NUTS takes tens of minutes, so it is stopped after two and
the ratio is a lower bound; with --full it runs to its end.
"""

import contextlib
import json
import os
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
from forecast_panels import enlarged
from statsmodels.robust.resistant_linear_model import RLMDetSMM
from timing import best_time, report

from stook.core.compute.work import Work
from stook.core.forecast import Options, forecast, hindcast
from stook.core.forecast.methods.iccyf.robust import mm_regression
from stook.core.importing.dataset.outlines import read_regions
from stook.core.importing.dataset.panel_table import read_table
from stook.core.model.regions import parse_regions
from stook.core.tables.source import Source

FOLDER = Path(os.environ["STOOK_REFERENCE_DATA"]) / "prairies"
YEARS = tuple(range(2000, 2021))


def against_nuts(panel, regions, patience):
    ours = best_time(lambda: hindcast(panel, regions, YEARS), 1)
    started = []

    def stop_in_time(label, share):
        if "NUTS" in label:
            started.append(time.perf_counter())
            if started[-1] - started[0] > patience:
                raise TimeoutError

    def one_fold():
        # The last year going forward has as many yields as a year left out does.
        with contextlib.suppress(TimeoutError):
            work = Work(progress=stop_in_time)
            print(forecast(panel, regions, YEARS[-1], Options(nuts=True), work=work).convergence)

    theirs = len(YEARS) * best_time(one_fold, 1)
    peer = "NUTS, at least" if started[-1] - started[0] > patience else "NUTS"
    report("spatial hindcast, 37 regions × 21 years", ours, peer, theirs)


def against_statsmodels():
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(33), rng.normal(size=(33, 7))])
    y = design.sum(axis=1) + rng.standard_t(3, 33)
    ours = best_time(lambda: mm_regression(design, y, rng))
    report("one MM regression, 33 × 8", ours, "statsmodels", best_time(RLMDetSMM(y, design).fit, 3))


def growth(panel):
    for count in (37, 100, 200, 400):
        large, geojson = enlarged(panel, count)
        large = large, parse_regions(json.loads(geojson))
        for method in ("spatial", "iccyf"):
            seconds = best_time(lambda: forecast(*large, 2020, Options(method)), 1)  # noqa: B023
            print(f"{method} forecast, {count} regions: {seconds:.1f} s")
        tracemalloc.start()
        forecast(*large, 2020)
        print(f"  spatial's peak memory: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()


if __name__ == "__main__":
    panel = read_table(Source(FOLDER / "spring_wheat.csv", "spring_wheat.csv")).panel()
    regions = read_regions(Source(FOLDER / "regions.geojson", "regions.geojson"), panel.regions)
    against_statsmodels()
    against_nuts(panel, regions, np.inf if "--full" in sys.argv else 120)
    for week in (39, 26):
        seconds = best_time(lambda: hindcast(panel, regions, YEARS, Options("iccyf", week)), 1)  # noqa: B023
        print(f"iccyf hindcast, 37 regions × 21 years, week {week}: {seconds:.0f} s")
    growth(panel)
