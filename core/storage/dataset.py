"""A forecast data set on disk: a panel for each crop, and their regions.

Its folder holds `manifest.json`; `table.parquet`, a row a crop, region and year;
`regions.geojson`; the raw `weather.parquet` and `ndvi.parquet`, if any were given;
`indices.parquet`, the predictors made from those, which all crops share; and `gaps.parquet`, a
count of the days that the weather lacks, if it lacks any. Where the crops' seasons differ, the last
two have a crop column.
"""

import functools
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from stook.core.model.errors import NotFoundError
from stook.core.model.panels.numbered import about_unsettled
from stook.core.model.panels.panel import Panel
from stook.core.model.panels.periods import Period
from stook.core.model.panels.regions import Regions, parse_regions
from stook.core.model.panels.seasons import Season, cut_to_season
from stook.core.model.panels.yield_copies import without_copies
from stook.core.model.words import quoted

from .revision import FORMAT, Manifest, RevisionFolder

KEYS = ["crop", "region", "year"]
_OUTLINES = "regions.geojson"


@dataclass(frozen=True, kw_only=True)
class Metadata:
    known_from: dict[str, int] = field(default_factory=dict)
    """The weeks that the user gave for predictors."""
    season: Season
    """The weeks for which raw records become predictors, for a crop that is not in `seasons`."""
    seasons: dict[str, Season] = field(default_factory=dict)
    """By crop, the season that the user or a crop calendar gave. All predictors are cut to it."""
    periods: dict[str, Period] = field(default_factory=dict)
    """By variable, how long the values of dated series last."""
    simulated: bool = False
    """Only in a copy of the first release's demo, which was made up."""
    credit: str = ""
    """Where fetched data came from."""
    notes: tuple[str, ...] = ()

    def season_of(self, crop: str) -> Season:
        return self.seasons.get(crop, self.season)


@dataclass(frozen=True)
class DataSetManifest(Manifest):
    crops: tuple[str, ...]
    about: Metadata


@dataclass(frozen=True)
class DataSet(RevisionFolder[DataSetManifest]):
    manifest_type = DataSetManifest

    @property
    def crops(self) -> tuple[str, ...]:
        return self.manifest.crops

    @property
    def about(self) -> Metadata:
        return self.manifest.about

    @property
    def regions(self) -> Regions:
        return _regions(self, self.digest)

    def panel(self, crop: str) -> Panel:
        """Return a crop's panel, without the regions that have no outline. Its notes name them."""
        if crop not in self.crops:
            raise NotFoundError(f'There is no crop "{crop}". There is: {quoted(self.crops)}.')
        return _panel(self, self.digest, crop)

    def season(self, crop: str) -> Season:
        """Return the weeks for which weather and NDVI are a crop's predictors."""
        return self.about.season_of(crop)

    def gaps(self, crop: str) -> pd.DataFrame:
        """Return how many days of weather a crop's seasons lack, by region, year and week."""
        return _for_crop(self.frame("gaps"), crop)

    def frame(self, name: str) -> pd.DataFrame:
        """Return one of the folder's tables, or an empty one if it has none of that name."""
        return self._table(name) if (self.folder / f"{name}.parquet").exists() else pd.DataFrame()

    @property
    def geojson(self) -> str:
        """The outlines, as they were given."""
        return (self.folder / _OUTLINES).read_text("utf-8")


def overlay(frames: Iterable[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    """Return the frames as one. A later value replaces an earlier one; a blank replaces none."""
    if not (given := [frame for frame in frames if len(frame)]):
        return pd.DataFrame(columns=keys)
    return pd.concat(given).groupby(keys, sort=False).last().copy().reset_index()


def crop_rows(
    table: pd.DataFrame, indices: pd.DataFrame, crop: str, about: Metadata
) -> pd.DataFrame:
    """Return one crop's panel as a table: the regions with a yield, from the first such year."""
    own = table[table["crop"] == crop].drop(columns="crop")
    if crop in about.seasons:
        own = cut_to_season(own, about.seasons[crop], set(about.known_from))
    grown, indices = own.dropna(subset="yield_kg_ha"), _for_crop(indices, crop)
    rows = overlay([own[KEYS[1:]], indices, own], KEYS[1:])  # its own values win, in its own order
    rows = rows[rows["region"].isin(grown["region"]) & (rows["year"] >= grown["year"].min())]
    return rows.dropna(axis=1, how="all")


def crop_panel(
    table: pd.DataFrame, indices: pd.DataFrame, crop: str, about: Metadata, regions: Regions
) -> Panel:
    """Return a crop's panel, without the regions that have no outline. Its notes name them."""
    rows = crop_rows(table, indices, crop, about)
    missing = regions.missing(rows["region"].unique())
    rows = rows[~rows["region"].isin(missing)]
    if rows.empty:
        raise NotFoundError(f"No region that grows {crop} has an outline in the GeoJSON.")
    note = f"The map and the totals leave out {quoted(missing)}: the GeoJSON has no outline."
    notes = [note] * bool(missing)
    notes += about_unsettled(table.columns, about.known_from)
    panel = replace(Panel.from_frame(rows, about.known_from, crop), notes=tuple(notes))
    return without_copies(panel, about.known_from)


def crops_in(table: pd.DataFrame) -> tuple[str, ...]:
    """Return the crops that have a yield."""
    return (
        tuple(table.dropna(subset="yield_kg_ha")["crop"].unique()) if "yield_kg_ha" in table else ()
    )


def store_dataset(
    folder: Path, frames: dict[str, pd.DataFrame], geojson: str, about: Metadata
) -> DataSet:
    """Write a data set's tables, by name, with its outlines and its manifest."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _OUTLINES).write_bytes(geojson.encode())
    for name, frame in frames.items():
        if len(frame):
            frame.to_parquet(folder / f"{name}.parquet", index=False, compression="zstd")
    data = DataSet(folder)
    data.write_manifest(DataSetManifest(FORMAT, "", crops_in(frames["table"]), about))
    return data


@functools.lru_cache(maxsize=8)
def _regions(data: DataSet, digest: str) -> Regions:
    return parse_regions(json.loads(data.geojson), set(data.frame("table")["region"]), _OUTLINES)


@functools.lru_cache(maxsize=8)
def _panel(data: DataSet, digest: str, crop: str) -> Panel:
    return crop_panel(data.frame("table"), data.frame("indices"), crop, data.about, data.regions)


def _for_crop(made: pd.DataFrame, crop: str) -> pd.DataFrame:
    """The rows that serve a crop, of a table made from the raw records."""
    return made[made["crop"] == crop].drop(columns="crop") if "crop" in made else made
