"""A real data set for the Prairies, built from the official sources."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd

from stook.core.agronomy.agroclimate import SEASON
from stook.core.compute.work import LOCAL, Work
from stook.core.importing.dataset.contents import DataSetContents
from stook.core.model.units import HA_PER_ACRE, KG_PER_POUND, kg_ha_per_bu_ac
from stook.core.storage.dataset import KEYS, Metadata, overlay

from . import geography, sources
from .crop_table import CROPS, read_crop_table
from .download import Downloader, Request, SourceError

NAME = "Prairies (official data)"
MIRROR = "STOOK_MIRROR"
"""The environment variable that gives `Downloader.mirror`."""
_CREDIT = (
    "Yields and areas: Statistics Canada, table 32-10-0002 (Statistics Canada Open Licence); for "
    "Manitoba and Alberta in years after its last, Agriculture and Agri-Food Canada (Open "
    "Government Licence – Canada). Saskatchewan's rows before 2017 are computed: its 20 older "
    "regions were mapped onto today's 17 by the 2006 census's cropland. Weather: NASA POWER, from "
    "1981. Outlines and any NDVI: Statistics Canada. None of these publishers endorses Stook or "
    "its forecasts."
)
_KG_HA = {crop: kg_ha_per_bu_ac(crop) for crop in CROPS.values()} | {
    "lentils": KG_PER_POUND / HA_PER_ACRE
}


def download_prairies(
    downloader: Downloader, today: date, ndvi: bool = True, work: Work = LOCAL
) -> DataSetContents:
    """Return the official yields, weather and NDVI up to today, with the bundled outlines.

    All the weather is NASA POWER's: the bundled stations' would differ from it like a trend.
    """
    notes = []

    def optional(
        request: Request, read: Callable[[Path], pd.DataFrame], share: float
    ) -> pd.DataFrame:
        try:
            return downloader.get(
                request, read, _step(work, f"Downloading {request.source}", share)
            )
        except SourceError as error:
            notes.append(f"{error} The data set does without it.")
            return pd.DataFrame()

    table = downloader.get(
        sources.CROP_TABLE, read_crop_table, _step(work, "Downloading yields", 0)
    )
    later = optional(sources.YIELDS, lambda path: _metric(sources.read_yields(path)), 0.05)
    weekly = optional(sources.NDVI, sources.read_ndvi, 0.1) if ndvi else pd.DataFrame()
    weather = _weather(downloader, today, work)

    notes += [
        f"{source} could not be reached, so its copy of {day} was used."
        for source, day in downloader.outdated.items()
    ]
    if len(weekly) and weekly["year"].max() < weather["date"].max().year - 1:
        notes.append(
            f"The NDVI table ends in {weekly['year'].max()}; later years have weather only."
        )
    about = Metadata(season=SEASON, credit=_CREDIT, notes=tuple(notes))
    return DataSetContents(_continued(table, later), weather, weekly, geography.outlines(), about)


def _step(work: Work, label: str, share: float) -> Work:
    """Report a step, and return the `Work` in which waiting keeps its place on the bar."""
    work.progress(label, share)
    return replace(work, progress=lambda waiting, _: work.progress(waiting or label, share))


def _weather(downloader: Downloader, today: date, work: Work) -> pd.DataFrame:
    """Each region's days. An older copy of its whole record takes the last two years anew."""
    places, regions = geography.centres(), []
    for done, (region, lat, lon) in enumerate(places[["lat", "lon"]].itertuples()):
        label = f"Downloading weather for region {region}"
        step = _step(work, label, 0.3 + 0.65 * done / len(places))
        whole, recent = sources.weather_requests(region, lat, lon, today)
        days = downloader.get(whole, sources.read_weather, step)
        if downloader.age(whole) >= recent.keeps:
            days = overlay([days, downloader.get(recent, sources.read_weather, step)], ["date"])
        regions.append(days.assign(region=region, station="", lat=lat, lon=lon))
    return pd.concat(regions, ignore_index=True)


def _continued(table: pd.DataFrame, aafc: pd.DataFrame) -> pd.DataFrame:
    """Statistics Canada's rows, then AAFC's later years outside Saskatchewan, in the crops' order.

    AAFC's numbers for Saskatchewan may be those of other regions, which share them.
    """
    if len(aafc):
        last = table.dropna(subset="yield_kg_ha")["year"].max()
        later = aafc[(aafc["year"] > last) & ~aafc["region"].str.startswith("47")]
        table = overlay([later, table], KEYS)
    order = {crop: place for place, crop in enumerate(CROPS.values())}
    table = table.sort_values(KEYS).sort_values("crop", key=lambda c: c.map(order), kind="stable")
    return table.round(1).reset_index(drop=True)


def _metric(published: pd.DataFrame) -> pd.DataFrame:
    rows = published[published["crop"].isin(_KG_HA)]
    if rows.empty:
        raise ValueError('it has no crop such as "Spring Wheat"')
    yields = rows["published"] * rows["crop"].map(_KG_HA)
    if not 200 < yields.median() < 15_000:
        raise ValueError("its yields are not in bushels an acre")
    table = rows[["crop", "region", "year"]].assign(
        yield_kg_ha=yields, area_ha=rows["acres"] * HA_PER_ACRE
    )
    return table.dropna(axis=1, how="all")
