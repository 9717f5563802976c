"""A folder in the layout of the field's public benchmark, dropped in a browser."""

import io

import pandas as pd

from stook.core.forecast import Options, forecast
from stook.core.importing.dataset.loading import read_panel


def test_spains_folder_gives_a_forecast_with_no_correction(tab, serve, workspace, reference):
    folder = reference / "cybench-spain-wheat"
    tab.open(f"{serve(workspace)}/forecast?view=data")
    tab.upload(folder)
    assert "46 regions matched" in tab.panel("matches").inner_text()
    assert tab.page.get_by_label("Season (weeks)").first.input_value() == "49-28"
    tab.click("Save and forecast")
    assert tab.page.get_by_label("Year", exact=True).first.input_value() == "2023"
    shown = pd.read_csv(io.BytesIO(tab.download("CSV", "regions")), index_col="region")
    expected = forecast(*read_panel([folder]), 2023, Options(week=28)).table().set_index("region")
    assert len(tab.traces("regional-map")[0]["z"]) == 46
    pd.testing.assert_series_equal(shown["mean"], expected["mean"], check_like=True, rtol=1e-3)
