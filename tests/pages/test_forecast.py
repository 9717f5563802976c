import json

import pandas as pd
import pytest
import shapely

from stook.components.panels import Chart, Notice, Table
from stook.components.selection import Selection
from stook.components.view import View
from stook.core.job import Job
from stook.core.jobs import Jobs
from stook.core.panels.dataset import Contents, write_dataset
from stook.core.panels.demo import DEMO
from stook.core.workspace import Workspace
from stook.pages.forecast import PAGE

LAYERS = ("forecast", "usual", "chance", "cv", "change", "rmse", "skill")


@pytest.fixture(autouse=True)
def without_jobs(monkeypatch):
    """Fits run in this process, which spares each the start of its own."""

    def at_once(workspace, function, *args, patience):
        return function(*args, work=workspace.work(lambda *_: None))

    monkeypatch.setattr(Workspace, "result", at_once)


@pytest.fixture
def store(workspace):
    def add(rows, name=str):
        features = [
            {
                "id": id,
                "properties": {"name": name(id)},
                "geometry": shapely.box(x, 0, x + 1, 1).__geo_interface__,
            }
            for x, id in enumerate(rows["region"].unique())
        ]
        with workspace.panels.adding("Mine") as draft:
            write_dataset(
                draft.folder,
                Contents(rows.assign(crop="teff"), geojson=json.dumps({"features": features})),
            )

    return add


@pytest.fixture
def rows():
    columns = ["region", "year", "yield_kg_ha", "area_ha", "Rain26", "Rain30", "NDVI28_30"]
    return DEMO.panel("canola").to_frame().query("region < '4604' and year >= 2020")[columns]


def errors(view):
    return [
        panel.text for panel in view.panels if isinstance(panel, Notice) and panel.kind == "error"
    ]


@pytest.mark.parametrize("layer", LAYERS)
def test_every_layer_of_the_demo_has_a_value_for_every_region(show, workspace, layer):
    view = show(PAGE, workspace, f"layer={layer}")
    assert len(view.by_id["regional-map"].figure["data"][0]["z"]) == 37


@pytest.mark.parametrize("query", ["", "view=validation"])
def test_every_export_of_the_demo_says_that_it_is_simulated(show, workspace, query):
    view = show(PAGE, workspace, query)
    cards = [panel for panel in view.panels if isinstance(panel, Chart | Table)]
    assert len(cards) > 5
    for card in cards:
        assert card.caption.startswith("Simulated data")
        assert set(card.numbers()["note"]) == {"Simulated data"}
    for name, file in view.files.items():
        content = file.make()
        assert name.startswith("simulated-")
        assert "Simulated data" in (content if isinstance(content, str) else content.to_csv())


def test_the_files_hold_the_maps_numbers_in_the_chosen_unit(show, workspace):
    view = show(PAGE, workspace, "unit=t/ha&layer=chance&basis=t/ha&below=3.2")
    table, geojson, _ = (file.make() for file in view.files.values())
    assert (
        table["chance_below_percent"].tolist() == view.by_id["regional-map"].figure["data"][0]["z"]
    )
    assert ((table["q50"] < 3.2) == (table["chance_below_percent"] > 50)).all()
    features = pd.DataFrame(feature["properties"] for feature in json.loads(geojson)["features"])
    assert features["mean"].tolist() == pytest.approx(table["mean"].tolist(), abs=1e-4)
    assert set(features["unit"]) == {"t/ha"}


def test_an_earlier_forecast_shows_nothing_of_the_later_ones(show, workspace, store, rows):
    store(rows)
    view = show(PAGE, workspace, "year=2025&week=26&method=trend")
    assert view.by_id["totals"].frame["week"].tolist() == [26]


def test_a_comparison_waits_to_be_asked_for_and_then_stays(show, workspace, store, rows):
    store(rows)
    assert "predictors-scores" not in show(PAGE, workspace, "view=validation").by_id
    show(PAGE, workspace, "view=validation&run=predictors")
    scores = show(PAGE, workspace, "view=validation").by_id["predictors-scores"].frame
    assert scores["run"].tolist() == ["None", "Weather", "NDVI", "Both"]


@pytest.mark.parametrize(
    "awkward",
    [
        lambda rows: rows[["region", "year", "yield_kg_ha"]],
        lambda rows: rows[rows["region"] == "4601"],
        lambda rows: rows[rows["year"] >= 2022],
        lambda rows: rows[(rows["region"] != "4602") | (rows["year"] == 2025)],
        lambda rows: rows.assign(yield_kg_ha=2000.0),
        lambda rows: rows.rename(columns={"Rain26": "ENSO", "Rain30": "PDO", "NDVI28_30": "Peak"}),
    ],
    ids=["yields only", "one region", "four surveys", "a new region", "constant", "no weeks"],
)
@pytest.mark.parametrize("query", ["layer=skill", "year=2025&layer=change&scheme=forward"])
def test_awkward_panels_still_get_a_map_and_a_bulletin(
    show, workspace, store, rows, awkward, query
):
    store(awkward(rows))
    view = show(PAGE, workspace, query)
    assert "regional-map" in view.by_id, errors(view)
    assert "nan" not in " ".join(view.by_id["findings"].sentences)
    assert all(len(file.make()) for file in view.files.values())
    assert "monthly" in show(PAGE, workspace, f"view=validation&{query}").by_id


def test_names_stay_text(show, workspace, store, rows):
    store(rows, lambda id: f"<img src=x>{id}")
    view = show(PAGE, workspace, "method=trend")
    assert "<img" not in json.dumps(
        [p.figure for p in view.panels if isinstance(p, Chart)], default=str
    )
    assert "<img src=x>" not in list(view.files.values())[-1].make()


def test_a_link_to_a_deleted_data_set_says_so(show, workspace):
    assert "no such data set" in errors(show(PAGE, workspace, "data=gone"))[0]


def test_the_map_comes_at_once_but_hindcasts_wait_for_other_jobs(
    workspace, store, rows, monkeypatch
):
    def shown():
        return {panel.id for panel in View(PAGE, workspace, Selection("method=trend")).panels}

    store(rows)
    with monkeypatch.context() as busy:
        busy.setattr(Jobs, "active", lambda _: [Job("another")])
        assert {"regional-map", "hindcasts"} <= shown()
    assert "hindcasts" not in shown()
