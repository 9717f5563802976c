"""Forward hindcasts of `spatial`, beside the trend, ridge regression and gradient boosting.

Needs STOOK_REFERENCE_DATA. Name a part to run it: `peers` (the default), `crops` or `coverage`.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from forecast_peers import peer_hindcast

from stook.core.forecast import Options, hindcast
from stook.core.importing.dataset.loading import read_panel
from stook.core.model.panels.panel import Panel
from stook.core.prairies.demo import CROPS, DEMO

DATA = Path(os.environ["STOOK_REFERENCE_DATA"])
BUNDLED_YEARS = tuple(range(2000, 2013))
KEYS = ["region", "year"]


def aafc_wheat():
    return read_panel([DATA / "prairies/spring_wheat.csv", DATA / "prairies/regions.geojson"])


def spain():
    return read_panel([DATA / "cybench-spain-wheat"])


def in_fortnights(panel):
    """The panel with two-week means of its predictors, from January to mid-July."""
    frame, means = panel.to_frame(), {}
    for p in panel.predictors:
        if 0 < p.week <= 28:
            means.setdefault(f"{p.variable}{p.week + p.week % 2}", []).append(p.name)
    columns = {name: frame[own].mean(axis=1) for name, own in means.items()}
    return Panel.from_frame(frame[[*KEYS, "yield_kg_ha", "area_ha"]].assign(**columns))


def forward(panel, regions, years, week=None):
    """The surveyed rows that the trend forecasts too, which needs an earlier yield."""
    rows = hindcast(panel, regions, tuple(years), Options(week=week), "forward").rows
    rows = rows.dropna(subset=["observed", "trend_mean"]).set_index(KEYS)
    return rows.assign(inside=rows["observed"].between(rows["q10"], rows["q90"]))


def report(title, panel, regions, years, peers, only=None):
    rows = forward(panel, regions, years)
    rows = rows if only is None else rows[rows.index.isin(only)]
    forecasts = {"spatial": rows["mean"], "trend": rows["trend_mean"]}
    for peer in peers:
        forecasts[peer] = peer_hindcast(peer, panel, regions, years).reindex(rows.index)
    errors = pd.DataFrame(forecasts).sub(rows["observed"], axis=0)
    scores = ", ".join(f"{name} {rmse:.0f}" for name, rmse in np.sqrt((errors**2).mean()).items())
    print(
        f"{title}, {len(rows)} rows. RMSE: {scores}. spatial's bias {errors['spatial'].mean():.0f},"
        f" coverage {rows['inside'].mean():.0%}"
    )


def peers():
    rivals = "ridge", "histogram boosting"
    published = pd.read_csv(DATA / "prairies/aafc_predictions.csv", dtype={"region": str})
    only = pd.MultiIndex.from_frame(published[KEYS])
    report("AAFC's spring wheat", *aafc_wheat(), range(2000, 2021), rivals, only)
    report("Bundled spring wheat", DEMO.panel(CROPS[0]), DEMO.regions, BUNDLED_YEARS, rivals)
    panel, regions = spain()
    report("Spain, two-week means", in_fortnights(panel), regions, range(2010, 2021), rivals)
    report("Spain, as read", panel, regions, range(2010, 2021), rivals)


def crops():
    for crop in CROPS:
        report(crop, DEMO.panel(crop), DEMO.regions, BUNDLED_YEARS, ["ridge"])


def coverage():
    for week in (22, 26, 30, 35):
        rows = {c: forward(DEMO.panel(c), DEMO.regions, BUNDLED_YEARS, week) for c in CROPS}
        inside = pd.concat(rows)["inside"]
        each = inside.groupby(level=0).mean()
        print(f"Week {week}: {inside.mean():.0%}; by crop {each.min():.0%} to {each.max():.0%}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["peers"]:
        {"peers": peers, "crops": crops, "coverage": coverage}[part]()
