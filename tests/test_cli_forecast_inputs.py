"""Forecast inputs as people really keep them: gaps, slips, months, traces and bad outlines."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely

FAULTS = Path(__file__).parent / "fixtures" / "faults"
MONTHS = FAULTS / "month_columns"
RAIN = "Total Precip (mm)"


@pytest.fixture
def saved(tmp_path):
    def save(frame, name="panel.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


@pytest.fixture
def alberta(stook, saved, tmp_path):
    """The daily weather of `blank_rain`, and what forecasts 2021 from any version of it."""
    weather = pd.read_csv(FAULTS / "blank_rain" / "weather.csv.gz")
    yields = FAULTS / "blank_rain" / "yields.csv"
    regions = pd.read_csv(yields)["region"].unique()
    weather["region"] = weather["Station Name"].map(
        dict(zip(weather["Station Name"].unique(), regions, strict=True))
    )
    features = [
        {"id": int(region), "geometry": shapely.box(x, 50, x + 1, 51).__geo_interface__}
        for x, region in enumerate(regions)
    ]
    (outlines := tmp_path / "regions.geojson").write_text(json.dumps({"features": features}))

    def forecast(days, method="spatial"):
        made = stook("indices", saved(days, "weather.csv"), yields)
        options = "--regions", outlines, "--year", 2021, "--method", method
        result = stook("forecast", saved(made.table()), *options)
        return result.table().set_index("region"), made.err + result.err

    return weather, forecast


@pytest.mark.parametrize("method", ["spatial", "iccyf"])
def test_a_blank_dry_day_hardly_moves_the_forecast(alberta, method):
    weather, forecast = alberta
    clean, _ = forecast(weather, method)
    day = (weather["region"] == 4830) & (weather["Date/Time"] == "2021-07-14")
    blanked, notes = forecast(weather.assign(**{RAIN: weather[RAIN].mask(day)}), method)
    np.testing.assert_allclose(blanked["mean"], clean["mean"], rtol=0.01)
    assert "missing on 1 of" in notes


@pytest.mark.parametrize("gap", ["2% of days", "July"])
def test_larger_gaps_leave_every_region_near_its_forecast(alberta, gap):
    weather, forecast = alberta
    clean, _ = forecast(weather)
    gaps = {
        "2% of days": np.random.default_rng(0).random(len(weather)) < 0.02,
        "July": (weather["region"] == 4830) & (weather["Date/Time"] >= "2021-07"),
    }
    blanked, notes = forecast(weather.assign(**{RAIN: weather[RAIN].mask(gaps[gap])}))
    np.testing.assert_allclose(blanked["mean"], clean["mean"], rtol=0.05)
    assert blanked["mean"].between(blanked["q10"], blanked["q90"]).all()
    assert ("2021 lacks" in notes) == (gap == "July")


@pytest.mark.parametrize("year", [1988, 2002])
def test_gaps_in_real_stations_droughts_are_filled_within_what_is_known(
    stook, saved, reference, year
):
    raw = pd.read_parquet(reference / "prairies-open" / "raw" / "station_weather.parquet")
    raw = raw[pd.to_datetime(raw["date"]).dt.year.between(year - 5, year)]
    complete = raw.dropna().groupby("station").size().nlargest(6).index
    days = raw[raw["station"].isin(complete)].rename(columns={"station": "region"})
    days = days.assign(tmax=(2 * days["tmean"] - days["tmin"]).clip(lower=days["tmin"]), lat=52)
    july = pd.to_datetime(days["date"]).between(f"{year}-06-25", f"{year}-07-31")
    lost = (np.random.default_rng(year).random(len(days)) < 0.02) | july

    whole, gappy = (
        stook("indices", saved(rows)).table().set_index(["region", "year"])
        for rows in (days, days[~lost])
    )
    for index in ("Rain", "SoilWater", "WaterDeficit"):
        known, filled = (
            table.filter(regex=f"^{index}").stack().dropna() for table in (whole, gappy)
        )
        assert filled.between(0, 1.05 * known.max()).all()
    # Five weeks without a record leave the soil no wetter than it has been known to be then.
    known, filled = (table["SoilWater32"].groupby("year").mean() for table in (whole, gappy))
    assert 0.5 * known[year] < filled[year] < max(known)


def test_a_trace_of_rain_is_none_and_other_words_are_refused(stook, saved):
    days = pd.DataFrame({"date": pd.date_range("2020-05-11", "2020-05-24")})
    days = days.assign(
        region="A", lat=50, tmin=5, tmax=20, rain=["T", "1.5", "Trace", "tr"] * 3 + ["t", "2"]
    )
    result = stook("indices", saved(days))
    assert result.table()[["Rain20", "Rain21"]].iloc[0].tolist() == [3, 3.5]
    assert "missing" not in result.err
    assert 'row 15, column "rain": "wet"' in stook("indices", saved(days.replace("2", "wet"))).err


@pytest.fixture
def in_june(stook, saved):
    def forecast(panel, *options, regions=MONTHS / "regions.geojson"):
        options += "--regions", regions, "--year", 2020, "--as-of-week", 23
        return stook("forecast", saved(panel), *options)

    return forecast


def test_numbers_that_may_be_months_are_asked_about(in_june):
    result = in_june(pd.read_csv(MONTHS / "panel.csv"))
    assert result.status == 2
    assert "--numbered months or --numbered weeks" in result.err


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (["rain_5", "rain_6", "rain_7"], ["--numbered", "months"]),
        (["rain_May", "rain_Jun", "rain_Jul"], []),
        (["May rain (mm)", "June rain (mm)", "July rain (mm)"], []),
        (["rain_m05", "rain_m06", "rain_m07"], []),
    ],
)
def test_in_june_mays_rain_is_known_and_julys_is_not(in_june, names, options):
    panel = pd.read_csv(MONTHS / "panel.csv")
    panel.columns = ["region", "year", *names, "yield_t_ha"]

    def wetter(name):
        wet = panel.assign(**{name: panel[name] + 50 * (panel["year"] == 2020)})
        return in_june(wet, *options).table()

    usual = in_june(panel, *options).table()
    assert wetter(names[2]).equals(usual)
    assert not wetter(names[0]).equals(usual)


def test_numbers_said_to_be_weeks_are_weeks(in_june):
    panel = pd.read_csv(MONTHS / "panel.csv")
    rows = in_june(panel, "--numbered", "weeks").table()
    assert rows["mean"][0] == pytest.approx(4200, abs=150)


@pytest.mark.parametrize(
    "copy",
    [
        {"surveyed_kg_ha": lambda p: 1000 * p["yield_t_ha"]},
        {"rendement": lambda p: (14.87 * p["yield_t_ha"]).round(1)},
        {"ln_y": lambda p: np.log(p["yield_t_ha"])},
        {"score": lambda p: p["yield_t_ha"] / p.groupby("region")["yield_t_ha"].transform("mean")},
        {"yield_copy_20": lambda p: p["yield_t_ha"]},
        {"tonnes": lambda p: p["yield_t_ha"] * p["area_ha"]},
    ],
    ids=lambda copy: next(iter(copy)),
)
def test_what_follows_from_the_yield_is_no_predictor(stook, saved, copy):
    panel, rng = pd.read_csv(MONTHS / "panel.csv"), np.random.default_rng(0)
    panel = panel[["region", "year", "yield_t_ha"]].assign(
        area_ha=rng.uniform(500, 900, len(panel)),
        crop_model=panel["yield_t_ha"] + rng.normal(0, 0.15, len(panel)),
    )
    options = "--regions", MONTHS / "regions.geojson", "--year", 2020, "--table", "drivers"
    result = stook("forecast", saved(panel.assign(**copy)), *options)
    assert set(result.table()["driver"]) == {"crop_model"}
    assert f'"{next(iter(copy))}"' in result.err.split("Not predictors")[1]


SQUARE = [[-105, 50], [-104, 50], [-104, 51], [-105, 51], [-105, 50]]


@pytest.mark.parametrize(
    "rings",
    [
        None,
        [SQUARE, [[-104.5, 50.5]]],
        [SQUARE[:-1], []],
        [[SQUARE[i] for i in (0, 2, 1, 3, 0)]],
        [[*SQUARE[:2], [None, None], [-104, 51, 600], *SQUARE[3:]]],
    ],
    ids=["sliver.geojson", "a hole of one point", "unclosed", "a bow tie", "odd points"],
)
def test_a_faulty_outline_is_repaired(in_june, tmp_path, rings):
    outlines = json.loads((FAULTS / "sliver.geojson").read_text())
    if rings:
        outlines["features"][0]["geometry"] = {"type": "Polygon", "coordinates": rings}
    (file := tmp_path / "regions.geojson").write_text(json.dumps(outlines))
    result = in_june(pd.read_csv(MONTHS / "panel.csv"), "--numbered", "months", regions=file)
    assert result.table()["region"].tolist() == ["A", "B"]
    assert "No neighbour" not in result.err


def test_a_doubtful_name_is_settled_by_the_encoding(stook, tmp_path):
    for name in ("panel.csv", "regions.geojson"):
        text = (MONTHS / name).read_text().replace("\nA,", "\nŁódź,").replace('"A"', '"Łódź"')
        (tmp_path / name).write_text(text, "windows-1250")
    given = tmp_path / "panel.csv", "--regions", tmp_path / "regions.geojson", "--year", 2020
    given += "--numbered", "months", "--method", "trend"
    assert "--encoding" in stook("forecast", *given).err
    assert "Łódź" in set(stook("forecast", *given, "--encoding", "windows-1250").table()["region"])


@pytest.fixture
def prairies(stook, saved, reference):
    """The real spring wheat's yields, and what runs a command on any version of them."""
    folder = reference / "prairies"

    def run(command, rows, *options):
        return stook(command, saved(rows), "--regions", folder / "regions.geojson", *options)

    return pd.read_csv(folder / "spring_wheat.csv"), run


def test_a_region_without_weather_shares_its_neighbours_drought(prairies):
    panel, run = prairies
    panel = panel[panel["region"].between(4711, 4717)].filter(regex="^(?!NDVI)")
    lost = panel.copy()
    lost.loc[lost.eval("year == 2002 and region == 4712"), panel.columns[4:]] = np.nan
    measured, filled, usual = (
        run("forecast", rows, "--year", 2002, *options).table().set_index("region")["mean"][4712]
        for rows, options in ((panel, ()), (lost, ()), (panel, ("--method", "trend")))
    )
    assert abs(filled - measured) < 0.5 * (usual - measured)


def scaled(panel, rows, factor):
    return panel.assign(yield_kg_ha=panel["yield_kg_ha"] * np.where(panel.eval(rows), factor, 1))


def test_a_year_that_is_a_tenth_of_itself_is_named_and_set_aside(prairies):
    panel, run = prairies
    clean, result = (
        run("forecast", each, "--year", 2012, "--table", "totals")
        for each in (panel, scaled(panel, "year == 1990", 0.1))
    )
    expected, found = (
        each.table().query("total == 'All regions'").iloc[0][["q10", "q90"]].tolist()
        for each in (clean, result)
    )
    assert found == pytest.approx(expected, abs=40)
    assert "Set aside: the yield of 1990 in every region" in result.err


@pytest.mark.parametrize(
    ("rows", "factor"),
    [
        ("year == 2011", 10),
        ("year == 1988", 1 / 67.25),
        ("year == 2005 and region == 4711", 0.1),
        ("year == 2002 and region == 4711", 10),
        ("year == 1995 and region > 4800", 0.1),
        ("year == 1990 and 4700 < region < 4800", 0.1),
        ("year < 1993", 0.001),
    ],
)
def test_other_slips_count_as_no_survey(prairies, rows, factor):
    panel, run = prairies
    panel, options = panel.iloc[:, :4], ("--years", "2005-2012", "--method", "trend")
    slipped, blank = (run("hindcast", scaled(panel, rows, f), *options) for f in (factor, np.nan))
    pd.testing.assert_frame_equal(slipped.table(), blank.table())
    assert "Set aside" in slipped.err


@pytest.mark.parametrize("crop", ["spring wheat", "durum wheat", "canola", "oats"])
def test_real_droughts_are_not_set_aside(prairies, reference, crop):
    yields = pd.read_csv(reference / "prairies-open" / "yields.csv")
    options = "--crop", crop, "--method", "trend", "--years", "1988-2022", "--scheme", "forward"
    result = prairies[1]("hindcast", yields, *options, "--draws", 100)
    assert {1988, 2002} <= set(result.table().dropna(subset="observed")["year"])
    assert "Set aside" not in result.err
