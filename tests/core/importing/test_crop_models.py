"""A study's ensemble as a predictor of regional yields."""

import numpy as np
import pandas as pd
import pytest
import shapely
from scipy import stats

from stook.core.forecast.added_skill import AddedSkill
from stook.core.importing.dataset.contents import DataSetContents, write_dataset
from stook.core.importing.dataset.crop_models import with_crop_models
from stook.core.importing.dataset.outlines import geojson_of_places
from stook.core.model.block import END
from stook.core.model.errors import StookError
from stook.core.model.panels.panel import CROP_MODELS, Panel
from stook.core.model.panels.regions import parse_regions
from stook.core.workspace.datasets import add_crop_models
from stook.pages.forecast.page import PAGE

REGIONS, YEARS = ["4601", "4602", "4603", "4604"], range(2001, 2015)
RNG = np.random.default_rng(0)
ROWS = pd.DataFrame([(r, y) for r in REGIONS for y in YEARS], columns=["region", "year"])
ROWS["yield_kg_ha"] = RNG.normal(3000, 500, len(ROWS))
ROWS["Rain30"] = RNG.normal(size=len(ROWS))
PANEL = Panel.from_frame(ROWS)
SQUARES = parse_regions(
    {
        "features": [
            {"id": id, "geometry": shapely.box(x, 50, x + 1, 51).__geo_interface__}
            for x, id in enumerate(REGIONS)
        ]
    }
)
LABELS = ROWS["region"] + " " + ROWS["year"].astype(str)
SIMULATED = ROWS["yield_kg_ha"] / 1000 + RNG.normal(0, 0.2, len(ROWS))


def runs(labels=LABELS, values=SIMULATED):
    """Two models whose means average to the values, however many members each has."""
    pairs = zip(labels, values, strict=True)
    return {"yield": {c: {"A": [x + 1], "B": [x - 3, x - 1, x + 1]} for c, x in pairs}}


def predictor(study, **more):
    panel = with_crop_models(PANEL, SQUARES, study, "yield", **more)
    return panel.predictors[-1], panel.to_frame()[CROP_MODELS]


def test_models_count_alike_and_observations_have_no_say(make_study):
    seen = [(c, "yield", END, y / 1000) for c, y in zip(LABELS, ROWS["yield_kg_ha"], strict=True)]
    for observations in ((), seen):
        added, values = predictor(make_study(runs(), observations))
        np.testing.assert_allclose(values, SIMULATED, rtol=1e-6)
    assert (added.week, predictor(make_study(runs()), week=26)[0].week) == (30, 26)


def test_a_model_that_lacks_a_year_does_not_move_the_mean(make_study):
    simulations = runs()
    del simulations["yield"]["4601 2005"]["B"]
    _, values = predictor(make_study(simulations))
    np.testing.assert_allclose(values, SIMULATED + (ROWS["region"] == "4601"), rtol=1e-6)


def test_cases_are_placed_by_their_coordinates(make_study):
    names = [f"c{i}" for i in ROWS.index]
    cases = ROWS[["year"]].assign(lat=50.5, lon=ROWS["region"].astype(int) - 4600.5)
    _, values = predictor(make_study(runs(names), cases=cases.set_axis(names)))
    np.testing.assert_allclose(values, SIMULATED, rtol=1e-6)


def test_a_study_that_cannot_serve_is_refused_with_the_cause(make_study):
    with pytest.raises(StookError, match="would hand a forecast the answer"):
        predictor(make_study(runs(values=ROWS["yield_kg_ha"] / 900)))
    with pytest.raises(StookError, match="names the regions"):
        predictor(make_study(runs("X" + LABELS)))
    with pytest.raises(StookError, match="no region and year that has a yield"):
        predictor(make_study(runs(LABELS.str.replace(" 20", " 19"))))


def test_the_verdict_is_a_paired_t_test_of_the_years():
    verdicts = set()
    for shift in np.linspace(-60, 60, 25):
        years = pd.DataFrame({"n": 5, "without_models": RNG.uniform(300, 500, 8)})
        years["with_models"] = years["without_models"] + RNG.normal(shift, 40, 8)
        test = stats.ttest_rel(years["without_models"] ** 2, years["with_models"] ** 2)
        expected = "unclear" if test.pvalue > 0.1 else "better" if test.statistic > 0 else "worse"
        assert AddedSkill(years).verdict == expected
        verdicts.add(expected)
    assert len(verdicts) == 3


@pytest.mark.parametrize(
    ("values", "claim"),
    [(SIMULATED, "models add skill"), (SIMULATED.sample(frac=1, random_state=1), "add no skill")],
)
def test_the_command_says_whether_they_add_skill(stook, tmp_path, values, claim):
    ROWS.to_csv(tmp_path / "panel.csv", index=False)
    simulations = pd.DataFrame({"model": "A", "case": LABELS, "yield": values.to_numpy()})
    simulations.to_csv(tmp_path / "runs.csv", index=False)
    study = "--study", tmp_path / "runs.csv", "--draws", 200
    assert claim in stook("hindcast", tmp_path / "panel.csv", "--years", "2007-2014", *study).err


def test_a_saved_study_is_added_to_a_data_set_and_judged_on_its_page(workspace, make_study, show):
    with workspace.studies.adding("Runs") as study:
        make_study(runs(), folder=study.folder)
    with workspace.datasets.adding("Mine") as data:
        geojson = geojson_of_places(pd.DataFrame({"region": REGIONS}))
        write_dataset(data.folder, DataSetContents(ROWS.assign(crop="oats"), geojson=geojson))
    assert "crop-models" in show(PAGE, workspace, f"view=data&models-study={study.id}").by_id
    assert add_crop_models(workspace, data.id, "", study.id, "", 26) == data.id
    panel = workspace.dataset(data.id).panel("oats")
    np.testing.assert_allclose(panel.to_frame()[CROP_MODELS], SIMULATED, rtol=1e-6)
    assert [p.week for p in panel.predictors] == [30, 26]
    table = show(PAGE, workspace, "view=validation").by_id["crop-models"]
    assert table.caption.startswith("The crop models add skill")
