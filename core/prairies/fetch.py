"""A real data set for the Prairies, built from the official sources."""

from datetime import date

import pandas as pd

from stook.core.agronomy.agroclimate import SEASON
from stook.core.compute.work import LOCAL, Work
from stook.core.importing.dataset.contents import DataSetContents
from stook.core.model.units import HA_PER_ACRE, KG_PER_POUND, kg_ha_per_bu_ac
from stook.core.storage.dataset import Metadata

from . import geography, sources
from .download import Downloader

NAME = "Prairies (official data)"
MIRROR = "STOOK_MIRROR"
"""The environment variable that gives `Downloader.mirror`."""
_CREDIT = (
    "Yields: Agriculture and Agri-Food Canada (Open Government Licence – Canada). NDVI and "
    "boundaries: Statistics Canada (Statistics Canada Open Licence). Weather: NASA POWER."
)
# The Prairie crops whose unit the table's specification gives.
_IN_BUSHELS = (
    "spring wheat", "durum wheat", "winter wheat", "canola", "barley", "oats", "flax", "flaxseed",
    "peas", "soybeans", "corn",
)  # fmt: skip
_KG_HA = {crop: kg_ha_per_bu_ac(crop) for crop in _IN_BUSHELS} | {
    "lentils": KG_PER_POUND / HA_PER_ACRE
}


def download_prairies(
    downloader: Downloader, today: date, ndvi: bool = True, work: Work = LOCAL
) -> DataSetContents:
    """Return the official yields, weather, NDVI and boundaries, up to today."""
    work.progress("Downloading yields", 0)
    table = downloader.get(sources.YIELDS, lambda path: _metric(sources.read_yields(path)))
    work.progress("Downloading boundaries", 0.03)
    geojson = geography.as_geojson(downloader.get(sources.BOUNDARIES, sources.read_boundaries))
    work.progress("Downloading NDVI, which is a large file", 0.1)
    weekly = downloader.get(sources.NDVI, sources.read_ndvi) if ndvi else pd.DataFrame()

    places, days = geography.centres(), []
    spin_up = int(table["year"].min()) - 1  # a year for the soil to forget how it began
    for done, (region, lat, lon) in enumerate(places[["lat", "lon"]].itertuples()):
        work.progress(f"Downloading weather for region {region}", 0.3 + 0.65 * done / len(places))
        for request in sources.weather_requests(region, lat, lon, spin_up, today):
            own = downloader.get(request, sources.read_weather)
            days.append(own.assign(region=region, station="", lat=lat, lon=lon))
    weather = pd.concat(days, ignore_index=True)

    notes = [
        f"{source} could not be reached, so its copy of {day} was used."
        for source, day in downloader.outdated.items()
    ]
    if absent := sorted(set(places["province"]) - set(table["region"].map(places["province"]))):
        notes.append(f"The yield table has nothing for {' or '.join(absent)}.")
    if ndvi and weekly["year"].max() < weather["date"].max().year - 1:
        notes.append(
            f"The NDVI table ends in {weekly['year'].max()}; later years have weather only."
        )
    about = Metadata(season=SEASON, credit=_CREDIT, notes=tuple(notes))
    return DataSetContents(table, weather, weekly, geojson, about)


def _metric(published: pd.DataFrame) -> pd.DataFrame:
    rows = published[published["crop"].isin(_KG_HA)]
    if rows.empty:
        raise ValueError('it has no crop such as "Spring Wheat"')
    rows = rows.sort_values("crop", key=lambda crops: crops.map(list(_KG_HA).index), kind="stable")
    yields = rows["published"] * rows["crop"].map(_KG_HA)
    if not 200 < yields.median() < 15_000:
        raise ValueError("its yields are not in bushels an acre")
    table = rows[["crop", "region", "year"]].assign(
        yield_kg_ha=yields, area_ha=rows["acres"] * HA_PER_ACRE
    )
    return table.dropna(axis=1, how="all").round(1)
