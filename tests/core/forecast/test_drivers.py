from dataclasses import replace

import numpy as np
import pytest

from stook.core.forecast import Options, forecast
from stook.core.forecast.drivers import driver_names
from stook.core.model.panels.panel import name_predictors
from stook.core.prairies.demo import DEMO

PANEL = DEMO.panel("barley")
PANEL = PANEL.with_regions(np.isin(PANEL.regions, ["4712", "4713", "4840", "4841"]))


@pytest.mark.parametrize(
    ("names", "drivers"),
    [
        (["SumEGDD_C23", "AvgSI28"], ["June heat", "July water stress"]),
        (["AvgPrcnAWHC20", "NDVI28_30"], ["May soil water", "July NDVI"]),
        (["fpar_w48_prev", "tmax_Mar"], ["November FPAR", "March daytime temperature"]),
        (["rain_May", "precip_May"], ["May rain", "May precip"]),
        (["rain_days_May", "grain_May", "SI20"], ["May rain days", "May grain", "May SI"]),
    ],
)
def test_drivers_have_plain_names_only_where_the_meaning_is_sure(names, drivers):
    assert driver_names(name_predictors(names)) == drivers


def test_a_provinces_drivers_add_up_to_its_difference_from_a_usual_season():
    values = PANEL.values.copy()
    values[PANEL.years == 2002] = np.nanmean(values[PANEL.years < 2002], axis=0)
    drought, usual = (
        forecast(panel, DEMO.regions, 2002, Options(week=30))
        for panel in (PANEL, replace(PANEL, values=values))
    )
    means = [
        f.totals().query("quantity == 'yield'").set_index("total")["mean"] for f in (drought, usual)
    ]
    sums = drought.why().groupby("area")["effect"].sum()[means[0].index]
    assert (sums < -200).all()
    np.testing.assert_allclose(sums, (means[0] - means[1]), 0.03)


def test_production_takes_the_seeded_area_less_what_is_usually_not_harvested():
    seeded = PANEL.areas / 0.8
    seeded[PANEL.years == 2002] = [1000, 2000, 3000, np.nan]
    result = forecast(replace(PANEL, seeded=seeded), DEMO.regions, 2002, Options("trend"))
    areas = [800, 1600, 2400, PANEL.areas[PANEL.years == 2001][0, 3]]
    assert result.areas.tolist() == pytest.approx(areas)
    assert result.totals()["mean"].iloc[-1] == pytest.approx(result.table()["mean"] @ areas / 1000)
