"""Changing a data set: what the preview asks and lists, and the ways back."""

import io
import itertools
import json
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
import shapely

from stook.components.selection import Selection
from stook.core.importing.dataset.contents import DataSetContents, write_dataset
from stook.core.model.errors import StookError
from stook.core.workspace import life_cycle
from stook.core.workspace.datasets import change_crop
from stook.core.workspace.workspace import Workspace
from stook.pages.forecast.page import PAGE
from stook.pages.forecast.upload import upload_in

WEEKS = range(20, 41)


def outlines(*regions):
    features = [
        {"id": region, "geometry": shapely.box(x, 50, x + 1, 51).__geo_interface__}
        for x, region in enumerate(regions)
    ]
    return json.dumps({"features": features})


def history():
    """Three regions, surveyed from 2011 to 2020. 2021 has reached week 28."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(itertools.product("ABC", range(2011, 2022)), columns=["region", "year"])
    rows["yield_kg_ha"] = rng.normal(2500, 300, len(rows)).round()
    rows["area_ha"] = rows["region"].map({"A": 1000, "B": 2000, "C": 5000})
    rows[[f"Rain{week}" for week in WEEKS]] = rng.gamma(2, 5, (len(rows), len(WEEKS))).round(1)
    late = ["yield_kg_ha", "area_ha", *(f"Rain{week}" for week in WEEKS if week > 28)]
    rows.loc[rows["year"] == 2021, late] = np.nan
    return rows


def weather(start, end, **place):
    days = pd.DataFrame({"date": pd.date_range(start, end)})
    return days.assign(**place, tmin=10, tmax=28, rain=0.5)


@pytest.fixture(autouse=True)
def without_jobs(monkeypatch):
    def at_once(workspace, function, *args, patience):
        return function(*args, work=workspace.work(lambda *_: None))

    monkeypatch.setattr(Workspace, "result", at_once)


class Uploader:
    """Drops files on the page, for a new data set at first and then to add to that."""

    def __init__(self, workspace, show):
        self.workspace, self.show, self.id, self.count = workspace, show, "", 0

    def drop(self, files, said=""):
        self.count += 1
        self.batch = f"batch{self.count:04}"
        for name, content in files.items():
            text = content if isinstance(content, str) else content.to_csv(index=False)
            data = text.encode()
            self.workspace.uploads.receive(self.batch, name, io.BytesIO(data), len(data))
        self.query = f"view=data&batch={self.batch}&into={self.id}&{said}"
        return self.page(self.query)

    def save(self, insist=False):
        upload = replace(upload_in(self.workspace, Selection(self.query)), insisting=insist)
        self.id = life_cycle.save(upload, "Mine")

    def add(self, files, said=""):
        self.drop(files, said)
        self.save()
        return self

    def page(self, query="method=trend"):
        return self.show(PAGE, self.workspace, query).by_id

    @property
    def entry(self):
        return self.workspace.datasets.get(self.id)

    @property
    def data(self):
        return self.workspace.dataset(self.entry.id)

    def rows(self):
        return self.data.panel(self.data.crops[0]).to_frame().set_index(["region", "year"])


@pytest.fixture
def new(workspace, show):
    return Uploader(workspace, show)


@pytest.fixture
def wheat(new):
    return new.add({"spring_wheat.csv": history(), "map.geojson": outlines(*"ABC")})


@pytest.mark.parametrize(
    ("rows", "doubt"),
    [
        ("region,year,Rain29\nA,2031,4", "2031"),
        ("region,year,Rain29\nA,2025,4", "2025, but the data set runs from 2011 to 2021"),
        ("region,year,Rain29\nA,1921,4", "1921"),
        ("region,year,Rain40\nA,2021,4", "week 40 of 2021, straight after week 28"),
        ("region,year,Rain41\nA,2022,4", "seasons end by week 40"),
        ("region,year,week,Rain\nA,2021,40,4", "week 40 of 2021"),
        ("region,year,week,ndvi\nA,2021,40,0.4", "week 40 of 2021"),
        ("region,year,yield_kg_ha\nA,2021,2.5\nB,2021,2.4\nC,2021,2.6", "around 2.5 kg/ha"),
        ("region,year,yield_t_ha\nB,2020,2400", '2020 in "B"'),
        ("region,year,area_ha\nA,2021,1\nB,2021,2", "areas of 2021"),
        ("region,year,area_ha\nA,2019,0.5", "Areas of 2019 are far from those that they replace"),
        ("region,year,Rain29\nA,2021,4000", '"Rain" in 2021'),
        ("crop,region,year,Rain29\nSprng weat,A,2021,4", '"Sprng weat" is not among the crops'),
    ],
)
def test_a_likely_slip_is_asked_about_and_can_be_undone(wheat, workspace, rows, doubt):
    before = wheat.data.digest
    assert doubt in wheat.drop({"new.csv": rows})["doubts"].text
    with pytest.raises(StookError, match="Nothing was added"):
        wheat.save()
    wheat.save(insist=True)
    assert wheat.data.digest != before
    workspace.datasets.undo(wheat.id)
    assert wheat.data.digest == before


def test_a_week_that_is_still_to_come_is_asked_about(wheat, monkeypatch):
    today = type("Today", (date,), {"today": staticmethod(lambda: date(2021, 7, 14))})
    monkeypatch.setattr("stook.core.importing.dataset.review.questions.date", today)
    cards = wheat.drop({"new.csv": "region,year,Rain29\nA,2021,4"})
    assert "week 29 of 2021, which is still to come" in cards["doubts"].text


@pytest.mark.parametrize(
    "rows",
    [
        "region,year,Rain29,Rain30\nA,2021,4,0",
        "region,year,week,rain\nA,2021,29,4",
        "region,year,Rain20\nA,2022,4",
        "region,year,yield_t_ha\nA,2021,1.1\nB,2021,0.9\nC,2021,1.3",
        "crop,region,year,yield_kg_ha\nSpring wheat,A,2021,2400",
        "crop,region,year,yield_kg_ha\nWHEAT,A,2021,2400",
        'crop,region,year,Rain29\n"Wheat, spring",A,2021,4',
    ],
)
def test_ordinary_rows_join_the_data_set_without_a_question(wheat, rows):
    before = wheat.rows()
    cards = wheat.drop({"new.csv": rows})
    assert "doubts" not in cards
    wheat.save()
    assert wheat.data.crops == ("spring wheat",)
    assert wheat.rows().columns.equals(before.columns)
    added = wheat.rows().count().sum() - before.count().sum()
    assert cards["changes"].frame["count"].tolist() == [added]


def test_spring_wheat_joins_wheat_but_not_winter_wheat(new):
    new.add({"wheat.csv": history(), "map.geojson": outlines(*"ABC")})
    rows = "crop,region,year,yield_kg_ha\nSpring wheat,A,2021,2400"
    assert '"Spring wheat" join "wheat"' in new.drop({"new.csv": rows})["notes"].text
    whole = {"more/new.csv": history().assign(crop="Spring wheat")}
    assert 'a crop of its own, beside "wheat"' in new.drop(whole)["doubts"].text
    change_crop(new.workspace, new.id, "wheat", "winter wheat")
    assert "is not among the crops" in new.drop({"new.csv": rows})["doubts"].text


def test_the_preview_lists_what_is_added_replaced_and_removed(wheat):
    old = wheat.rows().loc[("B", 2020), "yield_kg_ha"]
    rows = "region,year,yield_kg_ha,Rain29\nB,2020,2000,\nA,2021,,4\nB,2021,,5"
    changes = wheat.drop({"new.csv": rows, "map.geojson": outlines(*"ABD")})["changes"].frame
    assert changes.to_numpy().tolist() == [
        ["Adds", "Predictor values of spring wheat", 2, '"Rain", 2021, week 29, in "A", "B"'],
        ["Adds", "Outlines", 1, '"D"'],
        [
            "Replaces",
            "Yields of spring wheat",
            1,
            f'2020, in "B". The largest: {old:,.0f} becomes 2,000',
        ],
        ["Removes", "Outlines", 1, '"C"'],
    ]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ({"station": "Farm", "lat": 50.2, "lon": 0.5}, {"region": "A"}),
        ({"region": "A"}, {"station": "Farm", "lat": 50.5, "lon": 0.5}),
        ({"station": "Farm", "region": "A", "awhc": 90}, {"station": "Airport", "region": "A"}),
    ],
)
def test_the_soil_budget_goes_on_when_the_weather_changes_its_source(new, show, earlier, later):
    base = {"a.csv": history().iloc[:, :4], "map.geojson": outlines(*"ABC")}
    whole = Uploader(new.workspace, show)
    whole.add(base | {"w.csv": weather("2020-01-01", "2021-07-25", **earlier)})
    new.add(base | {"w.csv": weather("2020-01-01", "2021-07-07", **earlier)})
    new.add({"more.csv": weather("2021-07-08", "2021-07-25", **later)})
    pd.testing.assert_frame_equal(new.rows(), whole.rows())
    assert new.rows().loc[("A", 2021), "SoilWater29"] < 10


def test_the_page_and_the_bulletin_say_how_much_weather_is_missing(new, show, workspace):
    days = weather("2019-01-01", "2021-07-11", region="A")
    days.loc[days["date"].isin(pd.to_datetime(["2021-06-02", "2021-07-08"])), "rain"] = np.nan
    new.add({"a.csv": history().iloc[:, :4], "map.geojson": outlines(*"ABC"), "w.csv": days})
    view = show(PAGE, workspace, "")
    said = "In 2021 up to week 27, rain or temperature is missing on 2 of 70 station-days (2.9%)"
    assert said in view.by_id["notes"].text
    assert said in list(view.files.values())[-1].make()
    assert "1 of 63" in new.page("week=26")["notes"].text


def test_months_are_asked_about_once(new):
    rows = history().iloc[:, :7].set_axis([*history().columns[:4], "r_5", "r_6", "r_7"], axis=1)
    files = {"a.csv": rows, "map.geojson": outlines(*"ABC")}
    assert "may be months or weeks" in new.drop(files)["problem"].text
    assert "weeks 22 to 30" in set(new.drop(files, "numbered=months")["columns"].frame["detail"])
    new.add(files, "numbered=months").add({"new.csv": "region,year,r_5\nA,2022,40"})
    assert new.rows().loc[("A", 2022), "r_May"] == 40


def test_an_upload_that_was_left_is_found_again_with_its_corrections(new, workspace):
    rows = history().rename(columns={"year": "an"})
    assert "problem" in new.drop({"a.csv": rows, "map.geojson": outlines(*"ABC")})
    workspace.uploads.join(new.batch, "none", f"forecast?{new.query}")
    new.page(f"{new.query}&year-column=an")
    (left,) = workspace.uploads.unfinished()
    cards = new.page(left.address.removeprefix("forecast?"))
    assert "problem" not in cards
    assert cards["crops"].frame["surveyed"].tolist() == ["2011 to 2020"]


def test_files_that_change_after_the_preview_are_not_saved(new, workspace):
    new.drop({"a.csv": history(), "b.csv": history(), "map.geojson": outlines(*"ABC")})
    upload = upload_in(workspace, Selection(new.query))
    workspace.uploads.remove(new.batch, "b.csv")
    with pytest.raises(StookError, match="changed since the preview"):
        life_cycle.save(upload, "Mine")
    assert workspace.datasets.entries() == []


def test_numbers_that_nobody_was_asked_about_get_a_note(new, workspace):
    rows = history().iloc[:, :5].rename(columns={"Rain20": "r_7"})
    new.add({"a.csv": rows, "map.geojson": outlines(*"ABC")}, "numbered=weeks")
    assert "notes" not in new.page()
    with workspace.datasets.adding("Older") as draft:
        write_dataset(
            draft.folder, DataSetContents(rows.assign(crop="oat"), geojson=outlines(*"ABC"))
        )
    assert '"r_7" are taken as weeks' in new.page()["notes"].text


def test_a_mistyped_crop_is_corrected(wheat):
    wheat.add({"new.csv": "crop,region,year,yield_kg_ha\nWeat,A,2021,2400"}, "grown=spring+wheat")
    assert wheat.rows().loc[("A", 2021), "yield_kg_ha"] == 2400


def test_a_survey_beside_another_forecasters_yields_is_no_predictor(new):
    rows = history().dropna()
    other = rows[["region", "year"]].assign(
        aafc_predicted_kg_ha=rows["yield_kg_ha"] + 30 * rows["Rain20"],
        surveyed_kg_ha=rows["yield_kg_ha"],
        sondage=rows["yield_kg_ha"] / 1000,
    )
    cards = new.drop({"a.csv": history(), "b.csv": other, "map.geojson": outlines(*"ABC")})
    roles = cards["columns"].frame.set_index("column")["role"]
    assert roles[other.columns[2:]].tolist() == ["predictor", "ignored", "ignored"]
    new.save()
    assert new.data.panel("crop").variables == ("Rain", "aafc_predicted_kg_ha")


def test_a_crop_is_renamed_joined_and_removed(wheat, workspace):
    wheat.add({"oats.csv": history()})
    change_crop(workspace, wheat.id, "oat", "Avoine")
    assert wheat.data.crops == ("spring wheat", "Avoine")
    wheat.drop({"new.csv": "crop,region,year,yield_kg_ha\nHafer,A,2021,2222"})
    wheat.save(insist=True)
    change_crop(workspace, wheat.id, "Hafer", "Avoine")
    assert wheat.data.panel("Avoine").yields[-1, 0] == 2222

    changes = wheat.page("view=data&remove-crop=Avoine")["changes"].frame
    assert changes.iloc[0, :3].tolist() == ["Removes", "Yields of Avoine", 31]
    change_crop(workspace, wheat.id, "Avoine", None)
    assert wheat.data.crops == ("spring wheat",)
    with pytest.raises(StookError, match="needs one crop"):
        change_crop(workspace, wheat.id, "spring wheat", None)


@pytest.mark.parametrize("name", ["manifest.json", "table.parquet", "regions.geojson"])
def test_a_damaged_data_set_alone_is_marked(wheat, name):
    file = wheat.data.folder / name
    file.write_bytes(file.read_bytes()[:40])
    assert "This data set is damaged" in wheat.page()["page-error"].text
    cards = wheat.page("view=data")
    assert "This data set is damaged" in str(cards["data-set"].content)
    assert "new" in cards
    assert "regional-map" in wheat.page("data=demo")


def test_a_year_set_aside_is_named_and_in_no_five_year_mean(new):
    rows = history()
    slipped = rows.assign(yield_kg_ha=rows["yield_kg_ha"] / np.where(rows["year"] == 2018, 10, 1))
    cards = new.add({"a.csv": slipped, "map.geojson": outlines(*"ABC")}).page()
    assert cards["notes"].text.count("Set aside: the yield of 2018") == 1
    usual = rows.query("year > 2015 and year != 2018").groupby("region")["yield_kg_ha"].mean()
    assert cards["regions"].frame["five_year_mean"].tolist() == pytest.approx(usual.tolist())


def test_a_partial_survey_stands_beside_the_forecast_that_it_is_compared_with(new):
    rows = history()
    rows.loc[(rows["region"] == "A") & (rows["year"] == 2020), "yield_kg_ha"] = np.nan
    new.add({"a.csv": rows, "map.geojson": outlines(*"ABC")})
    cards = new.page("method=trend&year=2020")
    regions = cards["regions"].numbers().dropna(subset="observed")
    total = cards["production"].frame.iloc[0]
    shown = [f"production_{name}" for name in ("mean_where_surveyed", "observed")]
    assert set(shown) <= set(cards["production"].headings)
    forecast, survey = total[shown]
    assert forecast == pytest.approx(regions["mean"] @ regions["last_known_area_ha"] / 1000)
    assert survey == pytest.approx(regions["observed"] @ regions["observed_area_ha"] / 1000)
    assert total["production_departure_percent"] == pytest.approx(100 * (forecast / survey - 1))
    there = f"where the forecast is {1000 * forecast / regions['last_known_area_ha'].sum():,.0f}"
    assert there in cards["findings"].sentences[1]
