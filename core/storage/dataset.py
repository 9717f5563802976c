"""A forecast data set on disk: a panel for each crop, and their regions. It never changes in place.

Its folder holds `manifest.json`; `table.parquet`, a row a crop, region and year;
`regions.geojson`; the raw `weather.parquet` and `ndvi.parquet`, if any were given;
`indices.parquet`, the predictors made from those, which all crops share; and `gaps.parquet`, a
count of the days that the weather lacks, if it lacks any.
"""

import functools
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from stook.core.agronomy.agroclimate import SEASON, ndvi_means, weather_indices
from stook.core.agronomy.stations import locate
from stook.core.agronomy.weather_gaps import count_missing
from stook.core.agronomy.yield_copies import without_copies
from stook.core.importing.dataset.predictor_names import about_unsettled
from stook.core.model.errors import NotFoundError, StookError
from stook.core.model.panel import Panel
from stook.core.model.regions import Regions, read_regions
from stook.core.model.words import quoted
from stook.core.tables.source import Source

FORMAT = 1
KEYS = ["crop", "region", "year"]
RECORD_KEYS = {"weather": ["region", "station", "date"], "ndvi": ["region", "year", "week"]}


@dataclass(frozen=True)
class About:
    known_from: dict[str, int] = field(default_factory=dict)
    """The weeks that the user gave for predictors."""
    season: tuple[int, int] = SEASON
    """The weeks for which raw records become predictors."""
    simulated: bool = False
    credit: str = ""
    """Where fetched data came from."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Contents:
    """What a data set is made from. A frame that was never given is empty."""

    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    weather: pd.DataFrame = field(default_factory=pd.DataFrame)
    ndvi: pd.DataFrame = field(default_factory=pd.DataFrame)
    geojson: str = ""
    about: About = About()

    def indices(self) -> pd.DataFrame:
        """region, year, and the predictors that the raw records give."""
        records = [(weather_indices, self.weather), (ndvi_means, self.ndvi)]
        made = [make(raw, self.about.season) for make, raw in records if len(raw)]
        return overlay(made, KEYS[1:])

    def gaps(self) -> pd.DataFrame:
        """See `count_missing`."""
        return count_missing(self.weather, self.about.season) if len(self.weather) else self.weather

    def panel_table(self) -> pd.DataFrame:
        """Every crop's panel in one table or, without yields, the predictors alone."""
        indices = self.indices()
        crops = {crop: crop_rows(self.table, indices, crop) for crop in crops_in(self.table)}
        if crops:
            return pd.concat(crops, names=["crop"]).copy().reset_index("crop")
        if indices.empty:
            raise StookError("The files hold no whole week of weather or NDVI in the season.")
        return overlay([indices, self.table.drop(columns="crop")], KEYS[1:])

    def with_crop(self, crop: str, name: str | None) -> "Contents":
        """These contents with a crop renamed, or removed if there is no name.

        Under another crop's name it joins that one, and its values replace the other's.
        """
        if name is not None and not (name := " ".join(name.split())):
            raise StookError("Give the crop a name.")
        if not (own := self.table["crop"] == crop).any():
            raise NotFoundError(f'There is no crop "{crop}". It may have been renamed.')
        renamed = self.table.assign(crop=self.table["crop"].mask(own, name))
        table = overlay([renamed, renamed[own]], KEYS) if name else self.table[~own]
        if not crops_in(table):
            raise StookError("A data set needs one crop with yields. Delete the data set instead.")
        return replace(self, table=table.dropna(axis=1, how="all"))

    def updated(self, new: "Contents", regions: Regions | None) -> tuple["Contents", list[str]]:
        """These contents with newer ones laid over them; and any stations that lie in no region."""
        weather, outside = self.weather, list[str]()
        if len(new.weather):
            weather, outside = locate(pd.concat([self.weather, new.weather]), regions)
        merged = Contents(
            overlay([self.table, new.table], KEYS),
            overlay([weather], RECORD_KEYS["weather"]),
            overlay([self.ndvi, new.ndvi], RECORD_KEYS["ndvi"]),
            new.geojson or self.geojson,
            new.about,
        )
        return merged, outside


@dataclass(frozen=True)
class Manifest:
    format: int
    digest: str
    crops: tuple[str, ...]
    about: About


_MANIFEST = TypeAdapter(Manifest)


@dataclass(frozen=True)
class DataSet:
    folder: Path

    @functools.cached_property
    def manifest(self) -> Manifest:
        return _MANIFEST.validate_json((self.folder / "manifest.json").read_bytes())

    @property
    def digest(self) -> str:
        """A hash of the content."""
        return self.manifest.digest

    @property
    def crops(self) -> tuple[str, ...]:
        return self.manifest.crops

    @property
    def about(self) -> About:
        return self.manifest.about

    @property
    def regions(self) -> Regions:
        return _regions(self, self.digest)

    def panel(self, crop: str) -> Panel:
        """The regions that have both yields and an outline. Its notes name any left out."""
        if crop not in self.crops:
            raise NotFoundError(f'There is no crop "{crop}". There is: {quoted(self.crops)}.')
        return _panel(self, self.digest, crop)

    def frame(self, name: str) -> pd.DataFrame:
        file = self.folder / f"{name}.parquet"
        return pq.ParquetFile(file).read().to_pandas() if file.exists() else pd.DataFrame()

    def contents(self) -> Contents:
        geojson = (self.folder / "regions.geojson").read_text("utf-8")
        table, weather, ndvi = map(self.frame, ("table", "weather", "ndvi"))
        return Contents(table, weather, ndvi, geojson, self.about)


def overlay(frames: Iterable[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    """All rows and columns. A later value replaces an earlier one; a blank replaces nothing."""
    if not (given := [frame for frame in frames if len(frame)]):
        return pd.DataFrame(columns=keys)
    return pd.concat(given).groupby(keys, sort=False).last().copy().reset_index()


def crop_rows(table: pd.DataFrame, indices: pd.DataFrame, crop: str) -> pd.DataFrame:
    """One crop's panel as a table: the regions with a yield, from the first year with one."""
    own = table[table["crop"] == crop].drop(columns="crop")
    grown = own.dropna(subset="yield_kg_ha")
    rows = overlay([own[KEYS[1:]], indices, own], KEYS[1:])  # its own values win, in its own order
    rows = rows[rows["region"].isin(grown["region"]) & (rows["year"] >= grown["year"].min())]
    return rows.dropna(axis=1, how="all")


def crops_in(table: pd.DataFrame) -> tuple[str, ...]:
    """Those with a yield."""
    return (
        tuple(table.dropna(subset="yield_kg_ha")["crop"].unique()) if "yield_kg_ha" in table else ()
    )


def write_dataset(folder: Path, contents: Contents) -> DataSet:
    folder.mkdir(parents=True, exist_ok=True)
    frames = {"table": contents.table, "weather": contents.weather, "ndvi": contents.ndvi}
    files = [folder / "regions.geojson"]
    files[0].write_bytes(contents.geojson.encode())
    for name, frame in (frames | {"indices": contents.indices(), "gaps": contents.gaps()}).items():
        if len(frame):
            files.append(folder / f"{name}.parquet")
            frame.to_parquet(files[-1], index=False, compression="zstd")
    digest = hashlib.sha256(repr(contents.about.known_from).encode())
    for file in files:
        digest.update(file.read_bytes())
    manifest = Manifest(FORMAT, digest.hexdigest(), crops_in(contents.table), contents.about)
    (folder / "manifest.json").write_bytes(_MANIFEST.dump_json(manifest, indent=1) + b"\n")
    return DataSet(folder)


@functools.lru_cache(maxsize=8)
def _regions(data: DataSet, digest: str) -> Regions:
    source = Source(data.folder / "regions.geojson", "regions.geojson")
    return read_regions(source, set(data.frame("table")["region"]))


@functools.lru_cache(maxsize=8)
def _panel(data: DataSet, digest: str, crop: str) -> Panel:
    table, known_from = data.frame("table"), data.about.known_from
    rows = crop_rows(table, data.frame("indices"), crop)
    missing = data.regions.missing(rows["region"].unique())
    rows = rows[~rows["region"].isin(missing)]
    if rows.empty:
        raise NotFoundError(f"No region that grows {crop} has an outline in the GeoJSON.")
    note = f"The map and the totals leave out {quoted(missing)}: the GeoJSON has no outline."
    notes = [note] * bool(missing) + about_unsettled(table.columns, known_from)
    panel = replace(Panel.from_frame(rows, known_from, crop), notes=tuple(notes))
    return without_copies(panel, known_from)
