"""Reading the regions' outlines from a GeoJSON file."""

import json
from collections.abc import Collection

from stook.core.model.errors import InputError
from stook.core.model.regions import Regions, parse_regions
from stook.core.tables.source import Source


def read_regions(source: Source, wanted: Collection[str] = ()) -> Regions:
    """Return the file's regions, known by whichever property matches most of `wanted`."""
    try:
        geojson = json.loads(source.text)
    except json.JSONDecodeError as error:
        raise InputError(source.name, f"this is not GeoJSON: {error.msg}.", error.lineno) from None
    return parse_regions(geojson, wanted, source.name)
