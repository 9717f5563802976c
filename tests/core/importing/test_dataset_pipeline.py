import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import shapely

from stook.core.importing.dataset.corrections import Corrections
from stook.core.model.errors import StookError
from stook.core.workspace import life_cycle
from stook.core.workspace.datasets import DataSetUpload
from stook.core.workspace.life_cycle import preview

BATCH = "batch0001"
SQUARES = json.dumps(
    {
        "type": "FeatureCollection",
        "features": [
            {
                "properties": {"code": id},
                "geometry": shapely.box(x, 50, x + 1, 51).__geo_interface__,
            }
            for x, id in enumerate(["007", "NA", "Lake"])
        ],
    }
)
PANEL = "region,year,yield_kg_ha,Rain20,Rain21\n" + "".join(
    f"{region},{year},{3000 + year},1,2\n" for region in ("007", "NA") for year in range(2015, 2021)
)


def weather(start, end, **place):
    days = pd.DataFrame({"date": pd.date_range(start, end)}).assign(**place, tmin=9, tmax=25)
    return days.assign(rain=days["date"].dt.day % 5).to_csv(index=False)


@pytest.fixture
def given(workspace):
    def upload(files, into="", **said):
        workspace.uploads.discard(BATCH)
        for name, text in files.items():
            data = text if isinstance(text, bytes) else text.encode()
            workspace.uploads.receive(BATCH, name, io.BytesIO(data), len(data))
        return DataSetUpload(workspace, BATCH, into, corrections=Corrections(**said)).stamped()

    return upload


@pytest.fixture
def save(workspace, given):
    def saved(files, into="", **said):
        id = life_cycle.save(given(files, into, **said), "Mine")
        return id, workspace.dataset(id)

    return saved


def rows(data, crop=None):
    return data.panel(crop or data.crops[0]).to_frame().set_index(["region", "year"])


def test_the_preview_names_what_does_not_match_and_stores_nothing(given, workspace):
    found = preview(given({"oats.csv": PANEL + "Moon,2020,900,1,2", "map.json": SQUARES}))
    assert found.problem == ""
    assert (found.matched, found.without_outline) == (("007", "NA"), ("Moon",))
    assert found.without_data == ("Lake",)
    assert [
        "oats.csv",
        "Rain20 … Rain21",
        "predictor",
        "weeks 20 to 21",
    ] in found.understood.to_numpy().tolist()
    assert workspace.datasets.entries() == []


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"map.json": SQUARES}, "No file holds yields"),
        (
            {"a.csv": PANEL.replace("007", "7x").replace("NA", "N"), "m": SQUARES},
            'region "7x", "N"',
        ),
        ({"a.csv": PANEL, "b.csv": PANEL.replace("5015", "4000"), "m": SQUARES}, "files disagree"),
        (
            {"a.csv": PANEL, "m": SQUARES, "w": weather("2020-01-01", "2020-02-01", station="X")},
            'station "X"',
        ),
    ],
)
def test_what_cannot_be_a_data_set_is_refused_with_its_cause(
    given, save, workspace, files, problem
):
    assert problem in preview(given(files)).problem
    with pytest.raises(StookError, match=problem):
        save(files)
    assert workspace.datasets.entries() == []
    assert len(workspace.uploads.files(BATCH)) == len(files)


def test_columns_with_unusual_names_can_be_named(given, save):
    files = {"a.csv": PANEL.replace("region,year,yield_kg_ha", "lieu,an,rdt"), "m": SQUARES}
    assert "lieu" in preview(given(files)).columns
    _, data = save(files, region="lieu", year="an", yields="rdt", yield_unit="dt/ha", crop="blé")
    assert rows(data, "blé").loc[("007", 2015), "yield_kg_ha"] == 501_500


@pytest.mark.parametrize(("crop", "kg_ha"), [(None, 67.25), ("barley", 53.8)])
def test_aafcs_layout_is_in_bushels_of_wheat_unless_a_crop_is_named(given, save, crop, kg_ha):
    table = "Year,CARUID,Yield\n" + "".join(f"{year},007,40\n" for year in range(2015, 2021))
    files = {"a.csv": table, "m": SQUARES}
    assert ("taken as wheat's" in " ".join(preview(given(files, crop=crop)).notes)) == (not crop)
    assert rows(save(files, crop=crop)[1])["yield_kg_ha"].tolist() == pytest.approx(
        [40 * kg_ha] * 6, 1e-3
    )


def test_a_region_without_an_outline_is_named_and_returns_with_one(save):
    id, data = save({"a.csv": PANEL + "Moon,2020,900,1,2", "m": SQUARES})
    assert "Moon" in data.panel("crop").notes[0]
    _, data = save({"m": SQUARES.replace("Lake", "Moon")}, id)
    assert "Moon" in data.panel("crop").regions


def test_appended_rows_add_and_correct_but_never_erase(given, save):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", PANEL)
        archive.writestr("map.geojson", SQUARES)
    id, first = save({"all.zip": packed.getvalue()}, crop="spring wheat")
    digest, week = first.digest, {"week.csv": "region,year,Rain20,Rain21\nna,2021,7,\n007,2020,,9"}
    assert preview(given(week, id)).changes[["change", "count"]].to_numpy().tolist() == [
        ["Adds", 1],
        ["Replaces", 1],
    ]
    save(week, id)
    _, data = save({"wheat survey.csv": "region,year,yield (bu/ac)\nNA,2021,40"}, id)
    assert data.crops == ("spring wheat",)
    assert data.digest != digest
    table = rows(data)[["yield_kg_ha", "Rain20", "Rain21"]]
    assert table.loc["007", 2020].tolist() == [5020, 1, 9]
    np.testing.assert_allclose(table.loc["NA", 2021], [2690, 7, np.nan], atol=0.1)
    assert (data.folder / "uploads/1/all.zip").read_bytes() == packed.getvalue()


def test_predictors_serve_every_crop_but_a_yield_must_name_its_own(save):
    id, _ = save({"canola.csv": PANEL, "barley.csv": PANEL, "m": SQUARES})
    _, data = save({"week.csv": "region,year,Rain20\nNA,2021,7"}, id)
    assert [rows(data, crop).loc[("NA", 2021), "Rain20"] for crop in data.crops] == [7, 7]
    with pytest.raises(StookError, match="Say which"):
        save({"survey.csv": "region,year,yield_kg_ha\nNA,2021,3000"}, id)


def test_weather_added_later_continues_the_soil_budget_of_its_station(save):
    base = {"a.csv": PANEL.replace("Rain", "x"), "m": SQUARES}
    place = {"station": "Farm", "lat": 50.5, "lon": 1.5}
    whole = rows(save(base | {"w.csv": weather("2020-01-01", "2021-07-25", **place)})[1])
    id, _ = save(base | {"w.csv": weather("2020-01-01", "2021-07-07", **place)})
    _, data = save({"more.csv": weather("2021-07-08", "2021-07-25", station="FARM")}, id)
    pd.testing.assert_frame_equal(rows(data), whole)
    assert whole["SoilWater29"].dropna().index.tolist() == [("NA", 2020), ("NA", 2021)]


def test_the_preview_says_what_would_go_unused(given):
    files = {"a.csv": PANEL, "m": SQUARES, "new.csv": "region,year,Hail20\nNA,2021,1\nElse,2021,1"}
    files["w.csv"] = weather("2020-01-01", "2020-12-31", station="In", lat=50.5, lon=0.5)
    files["x.csv"] = weather("2020-01-01", "2020-01-02", station="Out", lat=10, lon=10)
    notes = " ".join(preview(given(files)).notes)
    assert all(name in notes for name in ('"Hail20"', '"Else"', '"Out"'))


def test_the_command_turns_raw_records_into_a_panel(stook, tmp_path):
    files = {
        "days.csv": weather("2020-01-01", "2020-12-31", region="NA"),
        "ndvi.csv": "region,year,week,ndvi\nNA,2020,20,0.2\nNA,2020,21,0.3\nNA,2020,22,0.7",
        "map.geojson": SQUARES,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    days, ndvi, regions = (tmp_path / name for name in files)
    (row,) = (
        stook("indices", days, ndvi, "--regions", regions, "--weeks", "20-22").table().itertuples()
    )
    # Week 20 of 2020 is 11 to 17 May.
    assert (row.region, row.year, row.Rain20, row.GDD20, row.NDVI20_22) == ("NA", 2020, 13, 84, 0.4)
    assert 'needs the latitude of "NA"' in stook("indices", days).err
