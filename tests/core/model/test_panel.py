import numpy as np
import pandas as pd
import pytest

from stook.core.model.panels.panel import Panel, name_predictors


@pytest.mark.parametrize(
    ("name", "variable", "week"),
    [
        ("SumEGDD_C15", "SumEGDD_C", 15),
        ("NDVI28_30", "NDVI", 30),
        ("ndvi_w28-w30", "ndvi", 30),
        ("rain_wk07_mm", "rain_mm", 7),
        ("Week 12 rain", "rain", 12),
        ("snow12", "snow", 12),
        ("t2m_20", "t2m", 20),
        ("days_above30_26", "days_above30", 26),
        ("NDVI_MAX", "NDVI_MAX", 40),
        ("nino3.4", "nino3.4", 40),
        ("Nino34", "Nino34", 40),
        ("SPI3", "SPI3", 40),
        ("spi3_wk26", "spi3", 26),
        ("z500", "z500", 40),
        ("depth60", "depth60", 40),
    ],
)
def test_a_name_tells_from_which_week_it_is_known(name, variable, week):
    predictor = name_predictors([name, "last40"])[0]
    assert (predictor.variable, predictor.week) == (variable, week)


def test_the_user_can_say_when_a_predictor_is_known():
    assert name_predictors(["nino34", "rain30"], {"nino34": 10})[0].week == 10


def test_rows_in_any_order_fill_a_grid_with_gaps():
    frame = pd.DataFrame(
        {"region": ["r10", "r2", "r2"], "year": [2001, 2003, 2001], "yield_kg_ha": [1.0, 2, 3]}
    )
    panel = Panel.from_frame(frame)
    assert panel.regions == ("r2", "r10")
    np.testing.assert_equal(panel.yields, [[3, 1], [np.nan, np.nan], [2, np.nan]])
    assert panel.to_frame()["yield_kg_ha"].tolist() == [3, 2, 1]
