import json

import pytest
import shapely

from stook.core.importing.dataset.outlines import read_regions
from stook.core.model.errors import InputError
from stook.core.model.panels.regions import parse_regions
from stook.core.tables.source import Source


def square(x, **properties):
    geometry = shapely.box(x, 0, x + 1, 1).__geo_interface__
    return {"type": "Feature", "id": x, "properties": properties, "geometry": geometry}


def test_regions_match_the_property_that_holds_their_names():
    features = [square(0, code=4601.0, NAME="A", PRNAME="MB"), square(1, code="007"), square(7)]
    regions = parse_regions({"features": features}, ["007", "4601", "7"])
    assert regions.ids == ("4601", "007")
    assert (regions.names, regions.provinces) == (("A", "007"), ("MB", ""))
    with pytest.raises(InputError, match='region "7"'):
        regions.neighbours(["007", "7"])


def test_neighbours_touch_or_nearly_do_and_parts_are_joined():
    features = [square(x, n=n) for x, n in ((0, "a"), (1.005, "b"), (3, "c"), (4, "a"), (9, "d"))]
    regions = parse_regions({"features": features}, "abcd")
    assert regions.neighbours("cabd").astype(int).tolist() == [
        [0, 1, 0, 0],
        [1, 0, 1, 0],
        [0, 1, 0, 0],
        [0, 0, 0, 0],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("region,year\n", "row 1: this is not GeoJSON"),
        ("[1, 2]", "not a GeoJSON FeatureCollection"),
        ('{"features": [{"geometry": null}]}', "no id and no properties"),
        (json.dumps({"features": [{"id": "a", "geometry": {"type": "Polygon"}}]}), '"a" is broken'),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "map").write_text(text)
    with pytest.raises(InputError, match=message):
        read_regions(Source(tmp_path / "map", "map"))
