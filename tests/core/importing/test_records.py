import pandas as pd
import pytest

from stook.core.importing.dataset.records import weather as records
from stook.core.model.errors import InputError
from stook.core.tables.formats import read_table


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "days.csv").write_text(text, "utf-8")
        return read_table(tmp_path / "days.csv")

    return write


@pytest.mark.parametrize(
    "text",
    [
        "region,date,tmin,tmax,rain\n007,2021-07-14,10,25,12.7",
        "Region;Date;Min Temp (°C);Max Temp (°C);Precip (mm/day)\n007;14.07.2021;10;25;12,7",
        "region,YEAR,DOY,T2M_MIN,T2M_MAX,PRECTOTCORR\n007,2021,195,10,25,12.7",
        "region,year,month,day,tmin_c,tmax_c,rain_mm\n007,2021,7,14,10,25,12.7",
        "region,day,tmin (F),tmax (°F),prcp (in)\n007,2021-07-14,50,77,0.5",
        "region,date,tmin_f,tmax_f,precip_in\n007,2021-07-14,50,77,0.5",
        "region,date,tasmin (K),tasmax (K),rain\n007,2021-07-14,283.15,298.15,12.7",
        "region,Date/Time,Min Temp (°C),Max Temp (°C),Total Rain (mm),Total Precip (mm)\n"
        "007,2021-07-14,10,25,2,12.7\n007,2021-07-14,10,25,2,12.7",
    ],
)
def test_one_day_reads_the_same_however_it_is_written(table, text):
    (day,) = records.read_weather(table(text)).itertuples()
    assert (day.region, day.date) == ("007", pd.Timestamp("2021-07-14"))
    assert (day.tmin, day.tmax, day.rain) == pytest.approx((10, 25, 12.7))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("A,2021-07-15,50,77,0", 'row 3, column "tmin": 50 is not .* Fahrenheit'),
        ("A,2021-07-15,20,10,0", "row 3: the day's low is above its high"),
        ("A,2021-07-15,10,20,-1", 'row 3, column "rain": -1 is not'),
        ("A,2021-07-14,10,20,5", "row 3: an earlier row gives other values"),
        (",2021-07-15,10,20,5", "row 3: it names no region or station"),
        ("A,,10,20,5", "row 3: its date is missing"),
    ],
)
def test_an_impossible_day_is_named(table, row, message):
    with pytest.raises(InputError, match=message):
        records.read_weather(table(f"region,date,tmin,tmax,rain\nA,2021-07-14,10,25,0\n{row}"))


def test_a_lacking_column_is_named(table):
    with pytest.raises(InputError, match="no rain column"):
        records.read_weather(table("region,date,tmin,tmax\nA,2021-07-14,10,25"))


@pytest.mark.parametrize(
    "text",
    [
        "region,year,week,ndvi\nA,2021,28,0.5\nA,2021,29,",
        "region,date,NDVI\nA,2021-07-12,0.4\nA,2021-07-18,0.6",
    ],
)
def test_ndvi_comes_by_week_or_by_date(table, text):
    assert records.read_ndvi(table(text)).to_numpy().tolist() == [["A", 2021, 28, 0.5]]


def test_scaled_ndvi_is_refused(table):
    with pytest.raises(InputError, match="5400 is not an NDVI"):
        records.read_ndvi(table("region,year,week,ndvi\nA,2021,28,5400"))


def test_a_panel_with_a_row_a_week_is_no_raw_record(table):
    weekly = table("region,year,week,yield,ndvi,rain\nA,2021,28,3000,0.5,4")
    assert not records.is_ndvi(weekly)
    assert not records.is_weather(weekly)
