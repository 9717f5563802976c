"""ISIMIP's shares of each cell under each crop, as the area of the simulated crop."""

from collections.abc import Collection, Iterator

import numpy as np

from stook.core.readers.plain.factors import IRRIGATION
from stook.core.readers.sheet import Column, Sheet
from stook.core.tables.source import NothingToImport, Source

from .cube import Axis, Cube
from .dataset import FILL, Dataset
from .file_names import CROP

_CLASSES = {
    "temperate_cereals": "whe swh wwh bar rye oat",
    "tropical_cereals": "mil sor",
    "maize": "mai",
    "rice": "ric ri1 ri2",
    "pulses": "pea bea",
    "temperate_roots": "sgb",
    "tropical_roots": "cas",
    "oil_crops_soybean": "soy",
    "oil_crops_sunflower": "sun",
    "oil_crops_groundnut": "nut",
    "oil_crops_rapeseed": "rap",
    "c4per": "sgc sug",
}
_HECTARES = 1_236_434
"""Of a square degree at the equator."""


def is_input(data: Dataset) -> bool:
    """Whether the file is one of ISIMIP's inputs to the models, or has crop shares as those do."""
    stated = str(data.attrs.get("product")) == "input" and "isimip" in str(
        data.attrs.get("project")
    )
    return stated or "temperate_cereals_rainfed" in data.variables


def areas(
    source: Source,
    data: Dataset,
    map: dict[str, Axis],
    crops: Collection[tuple[str, str]],
) -> Iterator[Sheet]:
    """Yield each cell's area for each simulated crop and watering: its mean over the file's years.

    An area that changed with the years would pass for a change in yield.
    """
    shares = {
        (crop, water): share
        for crop, water in sorted(crops)
        for name, codes in _CLASSES.items()
        if crop in codes.split()
        and (share := f"{name}_{'rainfed' if water == 'noirr' else 'irrigated'}") in data.variables
    }
    if not (shares and len(map) == 2):
        cause = "it is one of ISIMIP's inputs to the models"
        is_land_use = any(f"{name}_rainfed" in data.variables for name in _CLASSES)
        raise NothingToImport(
            source.name, cause + ", and no file's name has one of its crops" * is_land_use + "."
        )
    north, east = (data.variables[dim].read().astype(float) for dim in map)
    sides = [
        np.abs(np.diff(degrees)).min() if len(degrees) > 1 else 0.5 for degrees in (north, east)
    ]
    cell = _HECTARES * np.prod(sides) * np.cos(np.radians(north))[:, None]
    for (crop, water), name in shares.items():
        variable = data.variables[name]
        years = np.moveaxis(variable.read(), [*(variable.dims.index(dim) for dim in map)], [-2, -1])
        share = np.where(years < FILL, years, 0).reshape(-1, len(north), len(east)).mean(axis=0)
        table = Cube(source, "area", share * cell, map)
        columns = (*(Column(dim, "factor") for dim in map), Column("area", "covariate"))
        note = f'the area of {crop}, {water}, is the mean of "{name}", in hectares.'
        yield Sheet(table, "cases", columns, factors={CROP: crop, IRRIGATION: water}, notes=(note,))
