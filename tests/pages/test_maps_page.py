"""The Maps page, against pandas on a small grid of three models and two scenarios."""

import numpy as np
import pandas as pd
import pytest

from stook.core.importing.study import Inputs
from stook.core.workspace.studies import import_into
from stook.core.workspace.workspace import open_workspace
from stook.pages import maps

PLACE = ["lat", "lon"]
PAST = "where=scenario=past"
CHANGE = "baseline=scenario=past"


@pytest.fixture(scope="module")
def runs():
    levels = {"model": [*"ABC"], "scenario": ["past", "warm"], "year": [2001, 2002]}
    levels |= {"lat": [10.0, 30.0, 50.0], "lon": [0.0, 20.0, 40.0, 60.0]}
    table = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    return table.assign(value=np.random.default_rng(0).gamma(20, 0.25, len(table)).round(3))


@pytest.fixture(scope="module")
def seen(runs):
    past = runs.query("model == 'A' and scenario == 'past'").drop(columns="model")
    return past.assign(value=np.random.default_rng(1).gamma(20, 0.25, len(past)).round(3))


@pytest.fixture(scope="module")
def gridded(tmp_path_factory, runs, seen):
    folder = tmp_path_factory.mktemp("grid")
    for name, table in (("runs.csv", runs), ("field.csv", seen)):
        table.rename(columns={"value": "yield (t/ha)"}).to_csv(folder / name, index=False)
    workspace = open_workspace(folder / "workspace")
    import_into(workspace, Inputs([folder / "runs.csv"], [folder / "field.csv"]), "Grid")
    return workspace


def by_model(runs, scenario):
    rows = runs[runs["scenario"] == scenario]
    return rows.pivot_table(index=[*PLACE, "year"], columns="model", values="value")


def drawn(view):
    return view.by_id["places"].figure["data"][0]["z"].ravel()


def test_values_are_each_places_means_and_their_mean_is_weighted(gridded, show, runs):
    means = by_model(runs, "past").groupby(PLACE).mean()
    view = show(maps.PAGE, gridded, PAST)
    np.testing.assert_allclose(drawn(view), means.mean(axis=1))
    np.testing.assert_allclose(drawn(show(maps.PAGE, gridded, f"{PAST}&of=B")), means["B"])
    size = np.cos(np.radians(means.index.get_level_values("lat")))
    mean = np.average(means.mean(axis=1), weights=size)
    assert (
        f"averages {mean:.2f} t/ha over 12 cells, weighted" in view.by_id["findings"].sentences[0]
    )
    np.testing.assert_allclose(view.by_id["each"].numbers()[[*"ABC"]], means)


def test_disagreement_is_the_mean_gap_between_two_models(gridded, show, runs):
    wide = by_model(runs, "warm")
    gaps = sum((wide[a] - wide[b]).abs() for a, b in ("AB", "AC", "BC")) / 3
    view = show(maps.PAGE, gridded, "where=scenario=warm&layer=disagreement")
    np.testing.assert_allclose(drawn(view), gaps.groupby(PLACE).mean())


def test_the_error_and_the_best_model_follow_the_observations(gridded, show, runs, seen):
    errors = by_model(runs, "past").sub(seen.set_index([*PLACE, "year"])["value"], axis=0)
    view = show(maps.PAGE, gridded, "layer=error")
    np.testing.assert_allclose(drawn(view), errors.groupby(PLACE).mean().mean(axis=1))
    best = (errors**2).groupby(PLACE).mean().idxmin(axis=1)
    view = show(maps.PAGE, gridded, "layer=best")
    assert view.by_id["places"].numbers()["best"].tolist() == best.tolist()
    assert f"in {best.value_counts().max()} of 12 cells" in view.by_id["findings"].sentences[0]


def test_change_is_the_median_with_the_agreement_on_its_sign(gridded, show, runs):
    past, warm = (by_model(runs, name).groupby(PLACE).mean() for name in ("past", "warm"))
    change = warm - past
    agreement = np.sign(change).eq(np.sign(change.median(axis=1)), axis=0).mean(axis=1)
    view = show(maps.PAGE, gridded, CHANGE)
    np.testing.assert_allclose(drawn(view), change.median(axis=1))
    assert f"in {(agreement == 1).sum()} of 12 cells" in view.by_id["findings"].sentences[-1]
    percent = show(maps.PAGE, gridded, f"{CHANGE}&in=percent")
    np.testing.assert_allclose(drawn(percent), (100 * change / past).median(axis=1))
    shares = show(maps.PAGE, gridded, f"{CHANGE}&layer=agreement")
    np.testing.assert_allclose(drawn(shares), 100 * agreement)


def test_a_chosen_place_is_the_nearest_and_shows_its_years(gridded, show, runs):
    chart = show(maps.PAGE, gridded, f"{PAST}&place=28,44").by_id["place"]
    assert chart.title == "At 30° N, 40° E"
    np.testing.assert_allclose(chart.numbers()[[*"ABC"]], by_model(runs, "past").loc[30, 40])


@pytest.mark.parametrize("place", ["nan,nan", "north", "1,2,3", "inf,0"])
def test_a_mistyped_place_is_none(gridded, show, place):
    assert "place" not in show(maps.PAGE, gridded, f"place={place}").by_id


def test_cases_with_no_coordinates_say_how_to_get_a_map(gridded, show):
    (notice,) = show(maps.PAGE, gridded, "over=lat").elements
    assert "spread over" in notice.text


def test_a_click_chooses_a_place_and_a_drag_filters_to_an_area(tab, serve, gridded):
    tab.open(f"{serve(gridded)}/maps?{PAST}").click_at("places", 42, 33)
    assert "At 30° N, 40° E" in tab.panel("place").inner_text()
    tab.drag("places", (10, 58), (50, 20))
    assert "over 4 cells" in tab.panel("findings").inner_text()
    assert "scenario is past" in tab.panel("findings").inner_text()
    tab.page.get_by_role("button", name="Remove: lon").click()
    assert "over 8 cells" in tab.settle().panel("findings").inner_text()
