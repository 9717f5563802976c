"""The fetcher, against a server on this machine that answers as the official ones are said to."""

import functools
import io
import json
import os
import threading
import time
import zipfile
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest
import shapely

from stook.core.prairies import geography, sources
from stook.core.prairies.download import Downloader, SourceError
from stook.core.prairies.fetch import MIRROR, NAME, download_prairies
from stook.core.workspace.prairies import fetch_prairies

YEAR = date.today().year
YEARS = range(YEAR - 6, YEAR - 1)
REGIONS = list(geography.centres().index)


def yield_table():
    rows = [["UID", "crop", "region_name_en", *(f"Year{year}" for year in YEARS)]]
    for region in [*REGIONS, "4700", "3501"]:
        rows.append([region, "Spring Wheat", "Somewhere", 40, 38, 30 + int(region) % 17, 41, 50])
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


def boundaries():
    """Unit-high strips side by side, with slivers between, and one for the far north."""
    places = {"4718": shapely.box(-110, 56, -102, 60)}
    for i, division in enumerate(geography.divisions()):
        places[division] = shapely.box(-120 + 0.4 * i, 50, -119.603 + 0.4 * i, 51)
    features = [
        {"type": "Feature", "properties": {"CDUID": id}, "geometry": shape.__geo_interface__}
        for id, shape in places.items()
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


@functools.cache
def weather(start, end):
    days = pd.date_range(start, end).strftime("%Y%m%d")
    values = {"T2M_MAX": 24, "T2M_MIN": 10, "PRECTOTCORR": 2}
    series = {name: dict.fromkeys(days, x) | {days[-1]: -999.0} for name, x in values.items()}
    return json.dumps(
        {"properties": {"parameter": series}, "header": {"fill_value": -999}}
    ).encode()


class Official(BaseHTTPRequestHandler):
    """`server.faults[source]` lists what goes wrong with its next answers."""

    def do_GET(self):
        url = urlsplit(self.path)
        query, source = dict(parse_qsl(url.query)), url.path.split("/")[1].split(".")[0]
        self.server.asked.append((source, self.headers.get("Range")))
        faults = self.server.faults.get(source, [])
        fault = faults.pop(0) if faults else None
        if isinstance(fault, int):
            return self.send_error(fault)
        if fault == "silence":
            return time.sleep(0.6)
        bodies = {"agriculture": yield_table, "www150": ndvi_table, "geo": boundaries}
        body = weather(query["start"], query["end"]) if source == "power" else bodies[source]()
        body = fault if isinstance(fault, bytes) else body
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


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Every test here, and every job that it starts, is pointed at this server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Official) as server:
        server.asked, server.faults, server.version = [], {}, '"1"'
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
    assert wheat.loc[("4711", YEARS[0]), "yield_kg_ha"] == pytest.approx(40 * 67.25, abs=0.1)
    assert set(wheat["NDVI28_30"].dropna()) == {0.5}
    assert set(wheat["Rain30"].dropna()) == {14}
    lentils = data.panel("lentils").yields[:5, 0]
    np.testing.assert_allclose(lentils, [1120.9, np.nan, np.nan, np.nan, 1345], atol=0.1)
    exported = pd.read_csv(tmp_path / "out" / "panel.csv")
    assert len(exported.query("crop == 'spring wheat'")) == len(wheat)

    asked = len(server.asked)
    assert fetch_prairies(workspace) == entry.id
    assert len(server.asked) == asked


def test_divisions_dissolve_into_regions_without_the_far_north(downloader):
    outlines = downloader.get(sources.BOUNDARIES, sources.read_boundaries)
    assert sorted(outlines) == REGIONS
    assert outlines["4607"].geom_type == "Polygon"  # of three divisions
    assert outlines["4607"].area == pytest.approx(1.2, rel=0.02)
    assert outlines["4716"].bounds[3] < 52


def test_the_older_yield_layout_gives_the_published_panels_yields(reference, server, downloader):
    server.faults["agriculture"] = [(reference / "prairies/aafc_open_yields.csv").read_bytes()]
    fetched = sources.read_yields(reference / "prairies/aafc_open_yields.csv")
    known = pd.read_csv(reference / "prairies/spring_wheat.csv", dtype={"region": str})
    both = fetched.query("crop == 'spring wheat'").merge(
        known[["region", "year", "yield_kg_ha", "area_ha"]]
    )
    assert len(both) > 600
    assert (67.25 * both["published"] - both["yield_kg_ha"]).abs().median() < 1
    assert (0.404686 * both["acres"] - both["area_ha"]).abs().median() < 1
    contents = download_prairies(downloader, date(1988, 1, 5), ndvi=False)
    assert contents.about.notes == ("The yield table has nothing for Saskatchewan.",)


def test_a_busy_or_silent_server_is_tried_again(server, downloader):
    server.faults["agriculture"], downloader.timeout = [503, "silence"], 0.5
    downloader.pauses = (0,) * 6
    assert len(downloader.get(sources.YIELDS, sources.read_yields))
    assert len(server.asked) >= 3


@pytest.mark.parametrize("changed", [False, True])
def test_a_broken_download_goes_on_in_a_later_run_unless_the_file_changed(
    server, downloader, changed
):
    server.faults["www150"] = ["break", 500, 500]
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
    assert [source for source, _ in server.asked] == ["power"] * (2 * 37 - 10)


def test_an_old_copy_serves_when_its_source_is_down_and_outlives_a_bad_answer(server, downloader):
    before = downloader.get(sources.YIELDS, sources.read_yields)
    os.utime(downloader.folder / sources.YIELDS.file, (10**9, 10**9))
    server.faults["agriculture"] = [b"<html>Closed for maintenance</html>", 404]
    with pytest.raises(SourceError, match="changed its layout"):
        downloader.get(sources.YIELDS, sources.read_yields)
    assert downloader.get(sources.YIELDS, sources.read_yields).equals(before)
    assert downloader.outdated[sources.YIELDS.source].year == 2001


@pytest.mark.parametrize(
    ("source", "answer", "message"),
    [
        ("agriculture", b"GEO,crop,2020\n4601,Oats,3", "yield table seems .* it has no 'UID'"),
        ("agriculture", b"UID,crop,Year2020\n4601,Canola,2300", "not in bushels"),
        ("agriculture", b"UID,crop,Year2020\n4601,CAN,40", "no crop such as"),
        ("geo", b'{"error": {"code": 400}}', "boundary service seems .* no 'features'"),
        ("geo", b'{"features": []}', "lacks census division 4601"),
        ("www150", b"<html>", "NDVI table seems .* not a zip"),
        ("power", b'{"properties": {"parameter": {}}}', "POWER's .* no 'T2M_MIN'"),
    ],
)
def test_a_changed_layout_is_named(server, downloader, source, answer, message):
    server.faults[source] = [answer]
    with pytest.raises(SourceError, match=message):
        download_prairies(downloader, date.today())


def test_the_button_fetches_only_when_pressed_and_a_failure_can_be_retried(
    server, workspace, serve, tab
):
    tab.open(f"{serve(workspace)}/forecast?view=data")
    assert server.asked == []
    server.faults["geo"] = [404]
    tab.click("Get the real data")
    tab.page.get_by_text("boundary service could not be downloaded").wait_for()
    tab.click("Retry")
    assert tab.page.get_by_label("Data set").first.input_value() == NAME
    assert len(tab.traces("regional-map")[0]["z"]) == 37
    assert "Simulated" not in tab.page.locator("#body").inner_text()
