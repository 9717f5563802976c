"""A data set in memory: joining uploads to it, and making its predictors from weather and NDVI."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from stook.core.agronomy.agroclimate import SEASON, ndvi_means, weather_indices
from stook.core.agronomy.stations import locate
from stook.core.agronomy.weather_gaps import count_missing
from stook.core.model.errors import NotFoundError, StookError
from stook.core.model.panels.regions import Regions
from stook.core.model.panels.seasons import Season, cut_to_season
from stook.core.storage.dataset import (
    KEYS,
    DataSet,
    Metadata,
    crop_rows,
    crops_in,
    overlay,
    store_dataset,
)

from .crops import UNNAMED

RECORD_KEYS = {"weather": ["region", "station", "date"], "ndvi": ["region", "year", "week"]}


@dataclass(frozen=True)
class DataSetContents:
    """What a data set is made from. A frame that was never given is empty."""

    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    weather: pd.DataFrame = field(default_factory=pd.DataFrame)
    ndvi: pd.DataFrame = field(default_factory=pd.DataFrame)
    geojson: str = ""
    about: Metadata = field(default_factory=lambda: Metadata(season=SEASON))

    @classmethod
    def of(cls, data: DataSet) -> "DataSetContents":
        """Return all that a stored data set was made from."""
        table, weather, ndvi = map(data.frame, ("table", "weather", "ndvi"))
        return cls(table, weather, ndvi, data.geojson, data.about)

    def indices(self) -> pd.DataFrame:
        """Return the predictors that the weather and NDVI give, by region and year."""
        records = [(weather_indices, self.weather), (ndvi_means, self.ndvi)]
        return self._by_season(
            lambda season: overlay((f(raw, season) for f, raw in records if len(raw)), KEYS[1:])
        )

    def gaps(self) -> pd.DataFrame:
        """Return how many days the weather lacks, as `count_missing` gives it."""
        if self.weather.empty:
            return self.weather
        return self._by_season(lambda season: count_missing(self.weather, season))

    def _by_season(self, make: Callable[[Season], pd.DataFrame]) -> pd.DataFrame:
        """One table for all crops or, if their seasons differ, with a crop column."""
        seasons = {crop: self.about.season_of(crop) for crop in crops_in(self.table)}
        made = {season: make(season) for season in {*seasons.values()} or {self.about.season}}
        if len(made) == 1:
            return made.popitem()[1]
        each = (made[season].assign(crop=crop) for crop, season in seasons.items())
        return pd.concat(each, ignore_index=True)

    def by_crop(self) -> dict[str, pd.DataFrame]:
        """Return each crop's panel as a table."""
        table, indices = self.table, self.indices()
        return {crop: crop_rows(table, indices, crop, self.about) for crop in crops_in(table)}

    def panel_table(self) -> pd.DataFrame:
        """Return every crop's panel in one table or, without yields, the predictors alone."""
        if crops := self.by_crop():
            return pd.concat(crops, names=["crop"]).copy().reset_index("crop")
        own = self.table.drop(columns="crop")
        if UNNAMED in self.about.seasons:
            own = cut_to_season(own, self.about.seasons[UNNAMED], set(self.about.known_from))
        if (rows := overlay([self.indices(), own], KEYS[1:])).empty:
            raise StookError("The files hold no whole week of weather or NDVI in the season.")
        return rows

    def with_crop(self, crop: str, name: str | None) -> "DataSetContents":
        """Return these contents with a crop renamed, or removed if there is no name.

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
        seasons = dict(self.about.seasons)
        if (season := seasons.pop(crop, None)) and name:
            seasons.setdefault(name, season)
        about = replace(self.about, seasons=seasons)
        return replace(self, table=table.dropna(axis=1, how="all"), about=about)

    def updated(
        self, new: "DataSetContents", regions: Regions | None
    ) -> tuple["DataSetContents", list[str]]:
        """Return these contents with newer ones laid over them, and any stations in no region."""
        weather, outside = self.weather, list[str]()
        if len(new.weather):
            weather, outside = locate(pd.concat([self.weather, new.weather]), regions)
        merged = DataSetContents(
            overlay([self.table, new.table], KEYS),
            overlay([weather], RECORD_KEYS["weather"]),
            overlay([self.ndvi, new.ndvi], RECORD_KEYS["ndvi"]),
            new.geojson or self.geojson,
            new.about,
        )
        return merged, outside


def write_dataset(folder: Path, contents: DataSetContents) -> DataSet:
    """Compute the contents' predictors, and store both in a folder."""
    given = {"table": contents.table, "weather": contents.weather, "ndvi": contents.ndvi}
    made = {"indices": contents.indices(), "gaps": contents.gaps()}
    return store_dataset(folder, given | made, contents.geojson, contents.about)
