from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stook.core.forecast import Options, forecast
from stook.core.forecast.inputs import inputs_for
from stook.core.forecast.rest_of_season import with_rest
from stook.core.model.panels.panel import Panel
from stook.core.prairies.demo import DEMO


def supposed(rest):
    """Six years whose later rain is 10 to 60, in no order, and whose soil keeps half of a lead."""
    soil = np.array([40, 60, 50, 50, 30, 70, 42])
    columns = {"Rain20": 5.0, "Rain21": [30, 10, 60, 20, 50, 40, 999], "NDVI21": soil / 100}
    columns |= {"SoilWater20": soil, "SoilWater21": 25 + soil / 2}
    rows = pd.DataFrame({"region": "A", "year": range(2000, 2007), "yield_kg_ha": 1.0, **columns})
    inputs = inputs_for(Panel.from_frame(rows), np.zeros((1, 1), bool), 2006, 20, forward=True)
    filled, note = with_rest(inputs, rest)
    return filled.panel.to_frame().iloc[-1], note


@pytest.mark.parametrize(
    ("rest", "rain", "years"),
    [("dry", 15, "2001, 2003"), ("normal", 35, "2000, 2005"), ("wet", 55, "2002, 2004")],
)
def test_a_rest_is_the_mean_of_a_third_of_the_years(rest, rain, years):
    row, note = supposed(rest)
    assert row[["Rain20", "Rain21", "SoilWater21"]].tolist() == pytest.approx([5, rain, 46])
    assert np.isnan(row["NDVI21"])
    assert note.endswith(f"{years}.")


def test_a_rest_sees_nothing_of_the_real_one_and_dry_costs_yield():
    panel = DEMO.panel("spring wheat")
    panel = panel.with_regions(np.isin(panel.regions, ["4703", "4704", "4707", "4708"]))
    values = panel.values.copy()
    values[panel.years > 2002] = 0
    values[panel.years == 2002] *= [1 + 2 * (p.week > 22) for p in panel.predictors]
    dry, scrambled, wet = (
        forecast(own, DEMO.regions, 2002, Options(week=22, rest=rest)).draws
        for own, rest in ((panel, "dry"), (replace(panel, values=values), "dry"), (panel, "wet"))
    )
    np.testing.assert_array_equal(dry, scrambled)
    assert dry.mean() < 0.95 * wet.mean()


@pytest.mark.parametrize(
    ("options", "message"),
    [((), "an earlier week"), (("--as-of-week", 26, "--predictor", "GDD"), "needs rain")],
)
def test_the_command_says_why_no_rest_can_be_supposed(stook, options, message):
    given = "prairies", "--crop", "oats", "--year", 2002, "--rest", "dry", *options
    assert message in stook("forecast", *given).err
