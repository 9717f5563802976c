import pytest

COLUMNS = ["region", "year", "mean", "q05", "q10", "q50", "q90", "q95"]


@pytest.fixture
def prairies(reference):
    folder = reference / "prairies"
    panel = folder / "spring_wheat.csv", "--regions", folder / "regions.geojson"
    return *panel, "--years", "2000-2020", "--against", folder / "aafc_predictions.csv"


def test_forecast_writes_regions_totals_or_drivers(stook, files):
    command = "forecast", *files, "--year", 2002, "--as-of-week", 26
    table = stook(*command).table()
    assert list(table) == COLUMNS
    assert table["region"].tolist() == ["R0", "R1", "R2", "R3"]
    totals = stook(*command, "--table", "totals").table()
    assert totals["mean"][0] == pytest.approx(table["mean"] @ [1010, 2010, 3010, 4010] / 10040)
    drivers = stook(*command, "--table", "drivers", "--predictor", "rain").table()
    assert (list(drivers), set(drivers["driver"])) == (["region", "driver", "effect"], {"rain"})
    why = stook(*command, "--table", "why", "--predictor", "rain").table().set_index("area")
    assert "June rain" in set(why.loc["All regions", "driver"])


def test_hindcast_writes_rows_scores_or_comparisons(stook, files):
    command = "hindcast", *files, "--years", "2001-2002", "--method", "trend"
    table = stook(*command).table()
    assert list(table) == [*COLUMNS, "observed"]
    rmse = ((table["mean"] - table["observed"]) ** 2).mean() ** 0.5
    assert stook(*command, "--table", "scores").table()["rmse"][0] == pytest.approx(rmse)
    assert len(stook(*command, "--compare", "left-out", "--by", "year").table()) == 10


def test_the_prairie_trend_and_aafc_score_as_published(stook, prairies):
    scores = stook("hindcast", *prairies, "--method", "trend").table().iloc[0]
    assert scores[["n", "rmse", "rival_rmse"]].round().tolist() == [722, 482, 447]


def test_the_drought_of_2002_is_forecast_from_the_years_before(stook, prairies):
    table = stook(
        "hindcast", *prairies[:3], "--years", "2002", "--scheme", "forward", "--by", "year"
    )
    assert table.table()["skill"][0] > 0.6
