import numpy as np
import pandas as pd
import shapely

from stook.core.forecast import Options, forecast, hindcast
from stook.core.forecast.scores import summarise
from stook.core.prairies import geography
from stook.core.prairies.demo import DEMO, bundled, opening_calls, simulated_contents

REBUILD = "run python -m stook.core.prairies.demo"


def test_the_bundled_panel_is_what_the_generator_makes():
    made = simulated_contents()
    for name, frame in (("table", made.table), ("indices", made.indices())):
        pd.testing.assert_frame_equal(
            DEMO.frame(name), frame.reset_index(drop=True), atol=0.11, rtol=1e-3, obj=REBUILD
        )


def test_the_bundled_results_are_the_forecasters():
    results = [bundled(function, *args) for function, args in opening_calls()]
    assert all(result is not None for result in results), REBUILD
    issue = results[0][-1]
    fresh = forecast(
        DEMO.panel(DEMO.crops[0]), DEMO.regions, 2026, Options(week=issue.week)
    ).table()
    np.testing.assert_allclose(issue.table["mean"], fresh["mean"], rtol=0.003, err_msg=REBUILD)


def test_the_bundled_hindcasts_are_the_forecasters():
    """One fold of the record, and the comparisons' quickest runs."""
    _, record, _, _, methods, predictors = (bundled(f, *args) for f, args in opening_calls())
    given = DEMO.panel(DEMO.crops[0]), DEMO.regions
    fold = hindcast(*given, [2010], Options(week=30), "forward").rows
    kept = record[record["year"] == 2010]
    np.testing.assert_allclose(kept["mean"], fold["mean"], rtol=0.003, err_msg=REBUILD)

    rmse = pd.concat([methods, predictors]).query("region == ''").set_index("value")["rmse"]
    trend = hindcast(*given, record["year"].unique().tolist(), Options("trend"), "forward").scores()
    expected = [trend["rmse"][0], *[summarise(record)["rmse"][0]] * 2]
    np.testing.assert_allclose(rmse[["trend", "spatial", "both"]], expected, 0.003, err_msg=REBUILD)


def test_each_outline_holds_its_centre_and_none_overlap():
    outlines, centres = geography.schematic_outlines(), geography.centres()
    shapes = [outlines[region] for region in centres.index]
    assert shapely.contains_xy(shapes, centres["lon"], centres["lat"]).all()
    assert shapely.area(shapes).sum() - shapely.union_all(shapes).area < 1e-6
