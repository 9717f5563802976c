"""Which region each weather station reports for."""

import pandas as pd
import shapely

from stook.core.model.errors import StookError
from stook.core.model.panels.regions import Regions
from stook.core.model.words import quoted


def locate(weather: pd.DataFrame, regions: Regions | None) -> tuple[pd.DataFrame, list[str]]:
    """Give every row a region and a latitude. Also names the stations that lie in no region.

    What one row says of a station holds for its other rows. The outlines, and the latitude of the
    region's other stations, supply the rest.
    """
    keys = ["region", "station"]
    sites = weather.groupby(keys, as_index=False)[["lat", "lon"]].last()
    sites["home"] = sites["region"].mask(sites["region"] == "")
    facts = ["home", "lat", "lon"]
    named = sites[sites["station"] != ""]
    sites[facts] = sites[facts].fillna(named.groupby("station")[facts].transform("first"))
    if regions:
        shapes = shapely.from_geojson(regions.outlines)
        points = shapely.points(sites[["lon", "lat"]].to_numpy(float))
        site, shape = shapely.STRtree(shapes).query(points, "intersects")
        around = pd.Series(dict(zip(site, (regions.ids[i] for i in shape), strict=True)), dtype=str)
        namesake = sites["station"].where(sites["station"].isin(regions.ids))
        sites["home"] = sites["home"].fillna(around).fillna(namesake)
        middles = pd.Series(shapely.bounds(shapes)[:, 1::2].mean(axis=1), regions.ids)
        sites["lat"] = sites["lat"].fillna(sites.groupby("home")["lat"].transform("mean"))
        sites["lat"] = sites["lat"].fillna(sites["home"].map(middles[middles.abs() <= 90]))

    if len(lost := sites[sites["home"].isna() & (sites["lon"].isna() | (regions is None))]):
        raise StookError(
            f"The region of station {quoted(lost['station'].tolist(), 5)} is unknown. Add a "
            "region column, or give lat and lon columns and the regions' GeoJSON."
        )
    outside = sites.loc[sites["home"].isna(), "station"].tolist()
    sites = sites.dropna(subset="home")
    if len(lost := sites[sites["lat"].isna()]):
        raise StookError(
            f"Evapotranspiration needs the latitude of {quoted(lost['home'].tolist(), 5)}. Add a "
            "lat column, or GeoJSON in degrees that holds the region."
        )
    if sites.empty:
        raise StookError("No weather station lies in any of the regions. Check lat and lon.")
    placed = weather.drop(columns=["lat", "lon"]).merge(sites, on=keys)
    return placed.assign(region=placed["home"])[weather.columns], outside
