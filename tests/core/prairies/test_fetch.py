"""The fetcher, against a server on this machine that answers in place of the official ones."""

import functools
import io
import os
import re
import threading
import time
import zipfile
from dataclasses import replace
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest

from stook.core.importing.dataset.contents import DataSetContents, write_dataset
from stook.core.prairies import download, geography, sources
from stook.core.prairies.download import Downloader, SourceError
from stook.core.prairies.fetch import MIRROR, NAME, download_prairies
from stook.core.workspace.prairies import fetch_prairies

YEAR = date.today().year
YEARS = range(YEAR - 6, YEAR - 1)
REGIONS = list(geography.centres().index)


def yield_table():
    rows = [["UID", "crop", "region_name_en", *(f"Year{year + 1}" for year in YEARS)]]
    for region in [*REGIONS, "4700", "3501"]:
        rows.append([region, "Spring Wheat", "Somewhere", 40, 38, 30, 41, 50])
        rows.append([region, "Lentils", "Somewhere", 1000, "", 0, "F", 1200])
        rows.append([region, "Mustard", "Somewhere", *[900] * 5])
    return "\n".join(",".join(map(str, row)) for row in rows).encode("utf-8-sig")


@functools.cache
def ndvi_table():
    """Only the rows that should be read hold 0.5."""
    lines = ['"REF_DATE","GEO","DGUID","Land use","UOM","VALUE"']
    for day in pd.date_range(f"{YEAR - 3}-04-10", f"{YEAR - 3}-10-10", freq="W-MON"):
        for region in REGIONS:
            for level, right in (("S0501", region[:2] != "47"), ("A0003", region[:2] == "47")):
                for use in ("Cropland", "Pasture"):
                    value = 0.5 if right and use == "Cropland" else 0.1
                    lines.append(
                        f'"{day:%F}","A, B","2021{level}{region}","{use}","Index","{value}"'
                    )
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("32100383_MetaData.csv", "Cube Title")
        archive.writestr("32100383.csv", "\n".join(lines).encode("utf-8-sig"))
    return packed.getvalue()


@functools.cache
def crop_table():
    """Spring wheat yields 2,000 kg/ha, but 3,000 in the second of Saskatchewan's older regions."""
    provinces = {"46": "Manitoba", "47": "Saskatchewan", "48": "Alberta"}
    today = [
        f"{int(r[2:])} - {provinces[r[:2]]}" + " (corresponds to Census Division)" * (r[:2] == "47")
        for r in REGIONS
    ]
    older = [name for name in today if "Sask" not in name]
    older += [f"{number} - Saskatchewan" for number in range(1, 21)]
    lines = ["REF_DATE,GEO,Harvest disposition,Type of crop,SCALAR_FACTOR,VALUE"]
    for year in YEARS:
        for name in older if year == YEARS[0] else today:
            values = {
                "Average yield (kilograms per hectare)": 2000 + 1000 * (name == older[-19]),
                "Harvested area (hectares)": 900,
                "Seeded area (hectares)": 1000,
                "Seeded area (acres)": 2471,
            }
            place = f"{year},Small Area Data Region {name}"
            lines += [f'{place},{what},"Wheat, spring",units,{x}' for what, x in values.items()]
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("32100002.csv", "\n".join(lines).encode("utf-8-sig"))
    return packed.getvalue()


def power_answer(days, header="-BEGIN HEADER-\nNASA/POWER\n-END HEADER-\n"):
    """Days of T2M_MIN, T2M_MAX and PRECTOTCORR, indexed by date, as the service writes them."""
    table = days.set_index([days.index.year, days.index.day_of_year]).rename_axis(["YEAR", "DOY"])
    return (header + table.to_csv(na_rep="-999.0", float_format="%.2f")).encode()


@functools.cache
def steady_weather(start, end, rain):
    dates = pd.date_range(max(start, f"{YEARS[0]}0101"), end)
    days = pd.DataFrame({"T2M_MIN": 10.0, "T2M_MAX": 24.0, "PRECTOTCORR": rain}, dates)
    return power_answer(days[:-1].reindex(dates))


SOURCES = {"32100002-eng.zip": "crops", "32100383-eng.zip": "ndvi", "point": "power"}


class Official(BaseHTTPRequestHandler):
    """`server.faults[source]` lists what goes wrong with its next answers."""

    def do_GET(self):
        url = urlsplit(self.path)
        query, source = dict(parse_qsl(url.query)), SOURCES.get(url.path.split("/")[-1], "aafc")
        self.server.asked.append((source, self.headers.get("Range")))
        self.server.times.append(download.time.monotonic())
        faults = self.server.faults.get(source, [])
        fault = faults.pop(0) if faults else None
        if isinstance(fault, int):
            return self.send_error(fault)
        if isinstance(fault, dict):
            self.send_response(429)
            for header in (fault | {"Content-Length": "0"}).items():
                self.send_header(*header)
            return self.end_headers()
        if fault == "silence":
            return time.sleep(0.6)
        body = fault if isinstance(fault, bytes) else self.server.bodies[source](query)
        same = self.headers.get("If-Range") == self.server.version
        start = int(self.headers["Range"][6:-1]) if same else 0
        self.send_response(206 if start else 200)
        self.send_header("ETag", self.server.version)
        self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        self.wfile.write(body[start : len(body) // 2 if fault == "break" else None])
        return None

    def log_message(self, *arguments):
        pass


class Clock:
    """Time in which a sleep is over at once."""

    slept, time = 0, staticmethod(time.time)

    def monotonic(self):
        return self.slept

    def sleep(self, seconds):
        self.slept += seconds + 1e-9


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Every test here, and every job that it starts, is pointed at this server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Official) as server:
        server.asked, server.faults, server.version = [], {}, '"1"'
        server.times, server.rain = [], 2
        server.bodies = {
            "crops": lambda _: crop_table(),
            "aafc": lambda _: yield_table(),
            "ndvi": lambda _: ndvi_table(),
            "power": lambda query: steady_weather(query["start"], query["end"], server.rain),
        }
        monkeypatch.setattr(download, "time", Clock())
        monkeypatch.setenv(MIRROR, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def downloader(server, tmp_path):
    return Downloader(tmp_path / "downloads", os.environ[MIRROR], timeout=20, pauses=(0, 0))


def test_the_command_builds_a_data_set_and_asks_for_nothing_twice(
    stook, server, workspace, tmp_path
):
    result = stook("fetch", "prairies", "--workspace", workspace.root, "--export", tmp_path / "out")
    assert result.status == 0
    assert f"The NDVI table ends in {YEAR - 3}" in result.err
    (entry,) = workspace.datasets.entries()
    data = workspace.dataset(entry.id)
    assert data.crops == ("spring wheat", "lentils")
    wheat = data.panel("spring wheat").to_frame().set_index(["region", "year"])
    assert list(wheat.index.levels[0]) == REGIONS
    yields = wheat["yield_kg_ha"]
    assert yields["4601", YEARS[-1]] == 2000  # not AAFC's
    assert yields["4601", YEARS[-1] + 1] == pytest.approx(50 * 67.25, abs=0.2)
    assert np.isnan(yields["4711", YEARS[-1] + 1])
    shared = (0.9131 * 2000 + 0.3113 * 3000) / (0.9131 + 0.3113)
    assert yields["4701", YEARS[0]] == pytest.approx(shared, abs=0.1)
    assert wheat.loc[("4711", YEARS[1]), ["area_ha", "seeded_ha"]].tolist() == [900, 1000]
    assert data.geojson == geography.outlines()
    assert set(wheat["NDVI28_30"].dropna()) == {0.5}
    assert set(wheat["Rain30"].dropna()) == {14}
    assert data.panel("lentils").yields[0, 0] == pytest.approx(1345, abs=0.1)
    exported = pd.read_csv(tmp_path / "out" / "panel.csv")
    assert len(exported.query("crop == 'spring wheat'")) == len(wheat)

    asked = len(server.asked)
    assert fetch_prairies(workspace) == entry.id
    assert len(server.asked) == asked


def test_a_whole_fetch_of_the_real_files_gives_the_published_table(reference, server, workspace):
    """The service's real header carries the stations' real days, in place of its own."""
    folder = reference / "prairies-open"
    header = (folder / "raw/power_daily_point.csv").read_text().partition("YEAR,DOY")[0]
    names = {"tmin": "T2M_MIN", "tmax": "T2M_MAX", "rain": "PRECTOTCORR"}
    days = pd.read_parquet(folder / "weather.parquet").astype({"date": "datetime64[s]"})
    days = days[days["date"].dt.year.between(2001, 2002)].set_index("date")
    centres = geography.centres()
    at = {(str(lat), str(lon)): id for id, lat, lon in centres[["lat", "lon"]].itertuples()}

    def weather(query):
        own = days[days["region"].astype(str) == at[query["latitude"], query["longitude"]]]
        return power_answer(own[list(names)].rename(columns=names), header)

    server.faults["ndvi"] = [404]
    server.bodies |= {
        "crops": lambda _: (folder / "raw/32100002-eng.zip").read_bytes(),
        "aafc": lambda _: (folder / "raw/aafc_yields_to_2023.csv").read_bytes(),
        "power": weather,
    }
    data = workspace.dataset(fetch_prairies(workspace))
    published = pd.read_csv(folder / "yields.csv", dtype={"region": str}, index_col=[0, 1, 2])
    table = data.frame("table").set_index(["crop", "region", "year"]).reindex(published.index)
    np.testing.assert_allclose(table["yield_kg_ha"], published["yield_kg_ha"], atol=1)
    np.testing.assert_allclose(table["area_ha"], published["area_ha"], rtol=0.002, atol=1)
    week = days[days["region"].astype(str) == "4711"].loc["2002-07-22":"2002-07-28", "rain"]
    wheat = data.panel("spring wheat").to_frame().set_index(["region", "year"])
    assert wheat.loc[("4711", 2002), "Rain30"] == pytest.approx(week.sum(), abs=0.05)
    assert "NDVI table could not be downloaded" in data.about.notes[0]


def test_a_real_answer_of_the_weather_service_reads(reference, tmp_path):
    real = (reference / "prairies-open/raw/power_daily_point.csv").read_bytes()
    (tmp_path / "day").write_bytes(real.replace(b"WS10M", b"PRECTOTCORR"))  # it has no rain
    (day,) = sources.read_weather(tmp_path / "day").to_dict("records")
    assert day == {"tmin": -25.37, "tmax": -22.7, "rain": 1.93, "date": pd.Timestamp(1983, 1, 1)}


def test_the_weather_service_is_asked_slowly_and_its_rate_limit_is_waited_out(server, downloader):
    server.faults["power"] = [None, *[{}] * 5, {"Retry-After": "200"}]
    contents = download_prairies(downloader, date.today(), ndvi=False)
    gaps = np.diff([t for t, ask in zip(server.times, server.asked, strict=True) if "power" in ask])
    assert len(gaps) + 1 == 37 + 6
    assert gaps.min() > 2  # under 30 a minute
    np.testing.assert_allclose(gaps[1:7], [60] * 5 + [200], atol=0.1)
    assert set(contents.weather["region"]) == set(REGIONS)


def test_a_rate_limit_that_does_not_pass_is_named(server, downloader):
    server.faults["power"] = [{"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"}]
    with pytest.raises(SourceError, match=r"POWER.*answered 429"):
        download_prairies(downloader, date.today(), ndvi=False)


def test_fetching_again_renews_the_last_years_and_splices_no_other_weather(server, workspace):
    entry = workspace.datasets.get(fetch_prairies(workspace, ndvi=False))
    contents = DataSetContents.of(workspace.dataset(entry.id))
    gauge = contents.weather[:400].assign(station="gauge", rain=9.0)
    own = replace(
        contents,
        table=contents.table.assign(enso=1.0),
        weather=pd.concat([contents.weather, gauge]),
    )
    with workspace.datasets.replacing(entry) as draft:
        write_dataset(draft.folder, own)
    for copy in (workspace.root / "downloads").glob("weather-*"):
        os.utime(copy, (10**9, 10**9))
    server.rain = 3
    data = workspace.dataset(fetch_prairies(workspace, ndvi=False))
    days = data.frame("weather")
    assert (days["rain"] == 2 + (days["date"].dt.year >= YEAR - 1)).all()
    assert "added from elsewhere is left out" in data.about.notes[-1]
    assert "enso" in data.frame("table")


def test_the_older_yield_layout_gives_the_published_panels_yields(reference):
    fetched = sources.read_yields(reference / "prairies/aafc_open_yields.csv")
    known = pd.read_csv(reference / "prairies/spring_wheat.csv", dtype={"region": str})
    both = fetched.query("crop == 'spring wheat'").merge(
        known[["region", "year", "yield_kg_ha", "area_ha"]]
    )
    assert len(both) > 600
    assert (67.25 * both["published"] - both["yield_kg_ha"]).abs().median() < 1
    assert (0.404686 * both["acres"] - both["area_ha"]).abs().median() < 1


def test_a_busy_or_silent_server_is_tried_again(server, downloader):
    server.faults["aafc"], downloader.timeout = [503, "silence"], 0.5
    downloader.pauses = (0,) * 6
    assert len(downloader.get(sources.YIELDS, sources.read_yields))
    assert len(server.asked) >= 3


@pytest.mark.parametrize("changed", [False, True])
def test_a_broken_download_goes_on_in_a_later_run_unless_the_file_changed(
    server, downloader, changed
):
    server.faults["ndvi"] = ["break", 500, 500]
    with pytest.raises(SourceError, match=r"NDVI table could not be downloaded.*answered 500"):
        downloader.get(sources.NDVI, sources.read_ndvi)
    server.version = '"2"' if changed else server.version
    assert downloader.get(sources.NDVI, lambda path: path.read_bytes()) == ndvi_table()
    assert int(server.asked[-1][1][6:-1]) > len(ndvi_table()) / 3


def test_a_failed_source_is_named_and_the_next_run_takes_up_from_there(stook, server, workspace):
    server.faults["power"] = [None] * 10 + [404]
    result = stook("fetch", "prairies", "--workspace", workspace.root)
    assert result.status == 2
    assert "NASA POWER's daily weather could not be downloaded" in result.err
    assert workspace.datasets.entries() == []
    server.asked.clear()
    fetch_prairies(workspace)
    assert [source for source, _ in server.asked] == ["power"] * (37 - 10)


def test_an_old_copy_serves_when_its_source_is_down_and_outlives_a_bad_answer(server, downloader):
    before = downloader.get(sources.YIELDS, sources.read_yields)
    os.utime(downloader.folder / sources.YIELDS.file, (10**9, 10**9))
    server.faults["aafc"] = [b"<html>Closed for maintenance</html>", 404]
    with pytest.raises(SourceError, match="changed its layout"):
        downloader.get(sources.YIELDS, sources.read_yields)
    assert downloader.get(sources.YIELDS, sources.read_yields).equals(before)
    assert downloader.outdated[sources.YIELDS.source].year == 2001


@pytest.mark.parametrize(
    ("source", "answer", "message"),
    [
        ("aafc", b"GEO,crop,2020\n4601,Oats,3", "yield table seems .* it has no 'UID'"),
        ("aafc", b"UID,crop,Year2020\n4601,Canola,2300", "not in bushels"),
        ("aafc", b"UID,crop,Year2020\n4601,CAN,40", "no crop such as"),
        ("crops", b"<html>", "crop table seems .* not a zip"),
        ("ndvi", b"<html>", "NDVI table seems .* not a zip"),
        ("power", b"YEAR,DOY,T2M\n2020,1,3", "POWER's .* no 'T2M_MIN'"),
    ],
)
def test_a_changed_layout_is_named(server, downloader, source, answer, message):
    server.faults[source] = [answer]
    if source in ("aafc", "ndvi"):  # a data set can do without these
        assert re.search(message, download_prairies(downloader, date.today()).about.notes[0])
    else:
        with pytest.raises(SourceError, match=message):
            download_prairies(downloader, date.today())


def test_the_button_fetches_only_when_pressed_and_a_failure_can_be_retried(
    server, workspace, serve, tab
):
    download_prairies(Downloader(workspace.root / "downloads", os.environ[MIRROR]), date.today())
    (workspace.root / "downloads" / sources.CROP_TABLE.file).unlink()  # the paced files stay
    server.asked.clear()
    tab.open(f"{serve(workspace)}/forecast?view=data")
    assert server.asked == []
    server.faults["crops"] = [404]
    tab.click("Get the official data")
    tab.page.get_by_text("crop table could not be downloaded").wait_for()
    tab.click("Retry")
    assert tab.page.get_by_label("Data set").first.input_value() == NAME
    assert len(tab.traces("regional-map")[0]["z"]) == 37
