import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stook.core.forecast import Options, forecast, hindcast
from stook.core.prairies import demo, geography
from stook.core.prairies.demo import DEMO, bundled, opening_calls, published_contents

REBUILD = "run python -m stook.core.prairies.demo"


def test_the_bundled_tables_follow_from_the_published_data():
    made = published_contents()
    assert (DEMO.about, DEMO.crops) == (made.about, demo.CROPS), REBUILD
    pd.testing.assert_frame_equal(DEMO.frame("table"), made.table, obj=REBUILD)
    some = replace(made, weather=made.weather.query("region in ('4601', '4870')")).indices()
    kept = DEMO.frame("indices").query("region in ('4601', '4870')").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept, some, atol=1e-3, obj=REBUILD)


def test_the_bundled_files_are_the_published_ones(reference):
    folder = reference / "prairies-open"
    assert (geography.FOLDER / "yields.csv").read_bytes() == (folder / "yields.csv").read_bytes()
    values = ["tmin", "tmax", "rain"]
    published = pd.read_parquet(folder / "weather.parquet")[values]
    np.testing.assert_array_equal(DEMO.frame("weather")[values], published)


def test_the_results_folder_holds_just_the_opening_views():
    held = {file.name for file in (geography.FOLDER / "results").iterdir()}
    assert held == set(opening_calls()), REBUILD


def test_the_bundled_forecasts_are_the_forecasters():
    function, args = opening_calls()["lentils-2012-week-30.msgpack"]
    kept = bundled(function, *args)
    fresh = forecast(DEMO.panel("lentils"), DEMO.regions, 2012, Options(week=kept.week))
    np.testing.assert_allclose(kept.table["q10"], fresh.table()["q10"], 0.01, err_msg=REBUILD)
    np.testing.assert_allclose(kept.table["mean"], fresh.table()["mean"], 0.003, err_msg=REBUILD)


def test_the_bundled_hindcasts_are_the_forecasters():
    function, args = opening_calls()["spring-wheat-hindcasts-week-30.msgpack"]
    kept = bundled(function, *args).query("year == 1997")
    fold = hindcast(DEMO.panel("spring wheat"), DEMO.regions, [1997], Options(week=30), "forward")
    np.testing.assert_allclose(kept["mean"], fold.rows["mean"], 0.003, err_msg=REBUILD)


def test_commands_take_the_bundled_data_and_saved_data_sets(stook, workspace):
    with workspace.datasets.adding("My plains") as draft:
        shutil.copytree(DEMO.folder, draft.folder, dirs_exist_ok=True)
    options = "--crop", "Canola", "--method", "trend", "--workspace", workspace.root
    table = stook("forecast", "prairies", "--year", 2002, *options).table()
    past = DEMO.frame("table").query("crop == 'canola' and region == '4711' and year < 2002")
    line = np.polyval(np.polyfit(past["year"], past["yield_kg_ha"], 1), 2002)
    assert table.set_index("region").loc[4711, "mean"] == pytest.approx(line, 1e-4)
    assert stook("forecast", "My plains", "--year", 2002, *options).table().equals(table)
    past = stook("hindcast", "prairies", "--years", "2002", "--scheme", "forward", *options)
    assert past.table()["mean"].tolist() == table["mean"].tolist()
    assert '"flaxseed"' in stook("forecast", "prairies", "--year", 2002).err
    assert '"My plains"' in stook("forecast", "Plains", "--year", 2002, *options).err
