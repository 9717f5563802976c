"""Folders of yields, predictors and geography, for seasons of any kind."""

import json
import shutil

import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
from pyproj import Transformer

from stook.core.forecast import Options, forecast
from stook.core.importing.dataset.contents import write_dataset
from stook.core.importing.dataset.corrections import Corrections
from stook.core.importing.dataset.loading import read_panel
from stook.core.importing.dataset.pipeline import DataSetImport
from stook.core.model.errors import StookError
from stook.core.model.panels.seasons import parse_season

REGIONS, YEARS = ["A", "B", "C"], range(2013, 2022)
DAYS = pd.date_range("2012-01-01", "2021-12-31")
STEPS = {
    "day": DAYS,
    "dekad": DAYS[DAYS.day.isin([1, 11, 21])],
    "eight": DAYS[DAYS.day_of_year % 8 == 1],
    "month": DAYS[DAYS.day == 1],
    "fortnight": DAYS[::14],
}


def yields(**more):
    rows = pd.DataFrame([(r, y) for r in REGIONS for y in YEARS], columns=["region", "year"])
    return rows.assign(**more, yield_kg_ha=np.random.default_rng(0).normal(3000, 300, len(rows)))


def dated(dates, **ranges):
    rows = pd.DataFrame([(r, d) for r in REGIONS for d in dates], columns=["region", "date"])
    rng = np.random.default_rng(1)
    return rows.assign(**{name: rng.uniform(*ends, len(rows)) for name, ends in ranges.items()})


@pytest.fixture
def folder(tmp_path):
    def written(**tables):
        shutil.rmtree(path := tmp_path / "data", ignore_errors=True)
        path.mkdir()
        for name, table in tables.items():
            table.to_csv(path / f"{name}.csv", index=False)
        return path

    return written


def known(panel, year, week=99):
    """What a forecast may see of the predictors."""
    due = [p.week <= week for p in panel.predictors]
    return np.r_[
        panel.values[panel.years < year].ravel(),
        panel.values[panel.years == year][..., due].ravel(),
    ]


def poisoned(rows, bad):
    numbers = rows.columns.difference(["region", "date"])
    return rows.assign(**{c: rows[c].mask(bad, rows[c] * 0.9 + 0.01) for c in numbers})


def sunday(year, week):
    return pd.Timestamp.fromisocalendar(year, 1, 7) + pd.Timedelta(weeks=week - 1)


@pytest.mark.parametrize("step", ["day", "dekad", "eight", "fortnight", "weather"])
@pytest.mark.parametrize(("year", "week"), [(2021, -3), (2016, 1)])
def test_no_period_is_known_before_its_last_day(folder, step, year, week):
    if step == "weather":
        rows = dated(DAYS, tmin=(0, 9), tmax=(15, 30), rain=(0, 4)).assign(lat=40.0)
    else:
        rows = dated(STEPS[step], evi=(0, 1))
    last_day = rows.groupby("region")["date"].shift(-1) - pd.Timedelta(days=1)

    def seen(table):
        files = folder(yields=yields(), series=table)
        return known(read_panel([files], Corrections(season=parse_season("40-26")))[0], year, week)

    clean, today = seen(rows), sunday(year, week)
    later = ~(last_day <= today)
    np.testing.assert_array_equal(clean, seen(poisoned(rows, later).assign(**rows.filter(["lat"]))))
    lately = ~later & (last_day > today - pd.Timedelta(days=21))
    changed = seen(poisoned(rows, lately).assign(**rows.filter(["lat"])))
    assert not np.array_equal(clean, changed, equal_nan=True)


@pytest.mark.parametrize("step", STEPS)
def test_a_winter_crop_takes_last_autumn_and_nothing_after_its_harvest(folder, step):
    rows = dated(STEPS[step])
    rows["evi"] = rows["date"].dt.year + (rows["date"].dt.month > 8)  # the harvest that it is for
    first = "07-05" if step == "day" else "07-01"  # week 26 may run to 4 July
    rows.loc[rows["date"].dt.strftime("%m-%d").between(first, "08-31"), "evi"] = -1
    calendar = pd.DataFrame({"region": REGIONS, "sos": [290, 300, 310], "eos": [170, 175, 180]})
    panel, _ = read_panel([folder(yields=yields(), series=rows, calendar=calendar)])
    weeks = [p.week for p in panel.predictors]
    assert -9 <= min(weeks) <= -7
    assert 25 <= max(weeks) <= 26
    values = panel.with_years(2013, 2021).values
    assert (values == np.array(YEARS)[:, None, None]).all()


def test_a_forecast_is_the_same_whatever_follows_its_week(folder):
    rows, said = dated(STEPS["dekad"], fpar=(10, 80)), Corrections(season=parse_season("Oct-Jun"))

    def draws(surveys, series):
        panel, regions = read_panel([folder(yields=surveys, fpar=series)], said)
        return forecast(panel, regions, 2020, Options(week=0, draws=100)).draws

    clean = draws(yields(), rows)
    wrong = yields().assign(yield_kg_ha=lambda t: t["yield_kg_ha"].mask(t["year"] >= 2020, 5000))
    assert (clean == draws(wrong, poisoned(rows, rows["date"] >= "2019-12-21"))).all()
    assert (clean != draws(yields(), poisoned(rows, rows["date"] >= "2019-12-01"))).any()


def test_two_seasons_a_year_are_two_crops_that_share_no_week(folder, tmp_path):
    surveys = pd.concat(
        [
            yields(crop="maize", season_name="Long", planting_month=3, harvest_month=8),
            yields(crop="maize", season_name="Short", planting_month=10, harvest_month=2),
        ]
    )
    days = dated(DAYS).assign(lat=0.5, tmin=12, tmax=28)
    days["rain"] = np.where(days["date"].dt.month.between(3, 8), 1, 2)
    rain = dated(STEPS["month"]).assign(evi=lambda t: t["date"].dt.month)
    contents = DataSetImport([folder(y=surveys, w=days, e=rain)], Corrections()).read()
    data = write_dataset(tmp_path / "stored", contents)
    assert data.crops == ("maize (Long)", "maize (Short)")
    long, short = (data.panel(crop).to_frame().query("year == 2018") for crop in data.crops)
    assert set(long.filter(like="evi").iloc[0]) == {3, 4, 5, 6, 7, 8}
    assert set(short.filter(like="evi").iloc[0]) == {10, 11, 12, 1, 2}
    assert (long["Rain20"].iloc[0], short["Rain45_prev"].iloc[0]) == (7, 14)
    assert "Rain20" not in short
    assert not any("prev" in name for name in long)

    without = folder(y=surveys.drop(columns=["planting_month", "harvest_month"]), w=days)
    with pytest.raises(StookError, match="not known in which weeks"):
        read_panel([without], Corrections(crop="maize long"))
    said = Corrections(crop="maize short", seasons={"long": (10, 35), "short": (-12, 8)})
    assert min(p.week for p in read_panel([without], said)[0].predictors) == -12


def test_months_that_run_through_a_new_year_are_of_the_year_before(folder):
    months = {"Oct": 10, "Nov": 11, "Dec": 12, "Jan": 1, "Feb": 2}
    wide = yields(**{f"rain_{name}": float(number) for name, number in months.items()})
    long = yields().merge(
        pd.DataFrame({"month": months.values(), "rain": months.values()}), "cross"
    )
    for table in (wide, long):
        panel, _ = read_panel([folder(panel=table)])
        values = dict(zip((p.week for p in panel.predictors), panel.values[0, 0], strict=True))
        assert values == {-9: 10, -4: 11, 0: 12, 4: 1, 8: 2}


def test_rows_of_a_calendar_year_give_their_autumn_to_the_next_harvest(folder):
    rows = (
        yields().drop(columns="yield_kg_ha").merge(pd.Series(range(1, 37), name="dekad"), "cross")
    )
    rows["lai"] = 100 * rows["year"] + rows["dekad"]
    panel, _ = read_panel([folder(y=yields(), lai=rows)], Corrections(season=(-3, 4)))
    expected = [201433, 201434, 201435, 201436, 201501, 201502]
    assert sorted(panel.values[panel.years == 2015][0, 0]) == expected


def test_a_year_written_as_two_is_asked_about(folder):
    files = folder(y=yields().assign(year=lambda t: t["year"].map(lambda y: f"{y}/{y - 1999}")))
    with pytest.raises(StookError, match='"2013/14" may be in either year'):
        read_panel([files])
    assert read_panel([files], Corrections(split_years="second"))[0].years[0] == 2014


def test_a_monthly_index_with_no_region_serves_every_region(folder):
    enso = pd.DataFrame({"month": STEPS["month"].strftime("%Y-%m"), "soi": STEPS["month"].month})
    table = read_panel([folder(y=yields(), enso=enso)])[0].to_frame()
    assert table["soi_Mar"].tolist() == [3] * len(yields())


def test_ndvi_by_half_month_is_known_only_once_that_is_over(folder):
    rows = dated(DAYS[DAYS.day.isin([1, 16])]).assign(ndvi=lambda t: t["date"].dt.month / 100)
    table = read_panel([folder(y=yields(), n=rows)])[0].to_frame().query("year == 2021")
    assert table[["ndvi_w27", "ndvi_w28"]].iloc[0].tolist() == [0.06, 0.07]  # 11 and 18 July


def test_one_more_dekad_joins_its_series(folder, tmp_path):
    rows = dated(STEPS["dekad"][:-18], ndvi=(0, 1))
    contents = DataSetImport([folder(y=yields(), n=rows)], Corrections()).read()
    data = write_dataset(tmp_path / "stored", contents)
    more = pd.DataFrame({"region": ["A"], "date": ["2021-07-01"], "ndvi": [0.123]})
    after = DataSetImport([folder(n=more)], Corrections(), data).read()
    assert list(after.table) == list(contents.table)
    assert after.table.query("region == 'A' and year == 2021")["ndvi_w28"].item() == 0.123


def test_variables_may_be_stacked_in_one_column(folder):
    wide = dated(STEPS["eight"], evi=(0, 1), lst=(280, 310))
    stacked = wide.melt(["region", "date"])
    one, other = (read_panel([folder(y=yields(), s=t)])[0].to_frame() for t in (wide, stacked))
    pd.testing.assert_frame_equal(one, other)


SQUARES = [shapely.box(x, 40, x + 1, 41) for x in (-4, -3, 0)]


@pytest.mark.parametrize(
    ("name", "crs"),
    [("map.shp", "EPSG:3035"), ("map.gpkg", "EPSG:25830"), ("map.geojson", "EPSG:3857")],
)
def test_outlines_in_any_projection_come_back_in_degrees(folder, name, crs):
    path, moved = folder(y=yields()), Transformer.from_crs(4326, crs, always_xy=True).transform
    shapes = shapely.to_wkb(shapely.transform(SQUARES, moved, interleaved=False))
    for layer, ids in {"rivers": ["x", "y", "z"], "regions": REGIONS}.items():
        if layer == "regions" or name.endswith("gpkg"):
            fields = [np.array(ids, object)], ["code"]
            pyogrio.raw.write(
                str(path / name), shapes, *fields, layer=layer, geometry_type="Polygon", crs=crs
            )
    _, regions = read_panel([path])
    bounds = shapely.bounds(shapely.from_geojson(regions.outlines))
    np.testing.assert_allclose(bounds, shapely.bounds(SQUARES), atol=1e-5)
    assert (regions.ids, regions.borders) == (tuple(REGIONS), ((0, 1),))
    if name == "map.shp":
        (path / "map.dbf").unlink()
        with pytest.raises(StookError, match=r"needs its \.dbf"):
            read_panel([path])


def test_centre_points_give_neighbours_and_an_island_has_none(folder):
    points = pd.DataFrame({"region": REGIONS, "lat": [40, 40, 28], "lon": [-4, -3, -16]})
    more = pd.DataFrame({"region": ["D", "E"], "lat": [41, 41], "lon": [-4, -3]})
    _, regions = read_panel([folder(y=yields(), centres=pd.concat([points, more]))])
    assert regions.kind == "points"
    named = pd.concat([points, more]).rename(columns={"region": "name"}).assign(id=range(5))
    assert read_panel([folder(y=yields(), centres=named)])[1].outlines == regions.outlines
    assert regions.neighbours(REGIONS).tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]
    cells = shapely.from_geojson(regions.outlines[:3])
    assert shapely.contains_xy(cells, points["lon"], points["lat"]).all()


def test_without_geography_provinces_still_have_totals_and_points_can_follow(folder, tmp_path):
    table = yields().assign(province=lambda t: t["region"].map({"A": "N", "B": "N", "C": "S"}))
    panel, regions = read_panel([files := folder(y=table)])
    assert (regions.kind, regions.borders) == ("none", ())
    totals = forecast(panel, regions, 2021, Options(draws=100)).totals()
    assert set(totals["total"]) == {"N", "S", "All regions"}
    data = write_dataset(tmp_path / "stored", DataSetImport([files], Corrections()).read())
    points = pd.DataFrame({"region": REGIONS, "latitude": 50, "longitude": [1, 2, 3]})
    (a, *_) = json.loads(DataSetImport([folder(p=points)], Corrections(), data).read().geojson)[
        "features"
    ]
    assert (a["properties"], a["geometry"]["coordinates"]) == ({"province": "N"}, [1, 50])


def test_the_seeded_area_is_kept_apart_and_is_no_predictor(folder):
    panel, _ = read_panel([folder(y=yields(harvested_ha=90, seeded_acres=247.105))])
    assert (panel.areas[0, 0], round(panel.seeded[0, 0], 2), panel.predictors) == (90, 100, ())


def test_all_of_the_benchmarks_kinds_of_file_are_read(folder):
    def laid_out(rows):
        rows = rows.rename(columns={"region": "adm_id"}).assign(crop_name="maize")
        return rows.assign(date=rows["date"].dt.strftime("%Y%m%d")) if "date" in rows else rows

    places = pd.DataFrame({"region": REGIONS})
    weather = dict.fromkeys(("prec", "rad", "tavg", "et0", "vpd", "cwb"), (0, 5))
    tables = {
        "yield": yields().rename(columns={"year": "harvest_year", "yield_kg_ha": "yield"}),
        "meteo": dated(DAYS, tmin=(5, 10), tmax=(20, 30), **weather),
        "soil_moisture": dated(DAYS, ssm=(2, 6), rsm=(200, 300)),
        "ndvi": dated(STEPS["eight"], ndvi=(0, 1)),
        "crop_calendar": places.assign(sos=280.4, eos=120.7),
        "crop_mask": places.assign(crop_area=1200.5, crop_area_percentage=3.1),
        "location": places.assign(latitude=-30, longitude=[25, 26, 27], region_area=900),
        "soil": places.assign(awc=15, bulk_density=1.4, drainage_class=5),
    }
    panel, _ = read_panel([folder(**{f"{k}_maize_ZA": laid_out(t) for k, t in tables.items()})])
    made = {"Rain", "GDD", "SoilWater", "WaterDeficit"}
    assert set(panel.variables) == made | {"rad", "vpd", "ssm", "rsm", "ndvi"}
    weeks = [p.week for p in panel.predictors]
    assert (min(weeks), max(weeks), panel.crop) == (-12, 18, "maize")
    assert np.isfinite(panel.with_years(2013, 2021).values).all()


def test_spains_folder_needs_no_correction(reference, stook):
    files = reference / "cybench-spain-wheat"
    panel, regions = read_panel([files])
    assert (panel.crop, len(panel.regions), regions.kind) == ("winter wheat", 46, "points")
    table = panel.to_frame().set_index(["region", "year"])
    assert table.loc[("ES111", 2020), ["yield_kg_ha", "area_ha"]].tolist() == [3040, 1870]
    fpar = pd.read_csv(files / "fpar_wheat_ES.csv", index_col=["adm_id", "date"])["fpar"]
    assert table.loc[("ES412", 2020), "fpar_w50_prev"] == fpar["ES412", 20191201]
    assert table.loc[("ES412", 2020), "fpar_w28"] == fpar["ES412", 20200701]
    result = stook("hindcast", files, "--years", "2020", "--as-of-week=-2", "--draws", "100")
    assert (result.status, len(result.out.splitlines())) == (0, 47)


def test_statistics_canadas_shapefile_reads_from_its_zip(reference):
    shapes = reference / "prairies-open/raw/CropsSADRegions_2017_Gen.zip"
    _, regions = read_panel([reference / "prairies/aafc_layout_alberta.csv", shapes])
    (outline,) = regions.positions(["4870"])
    assert shapely.from_geojson(regions.outlines[outline]).contains(shapely.Point(-118.8, 55.2))
