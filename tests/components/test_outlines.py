import pytest
import shapely

from stook.components.figures.forecast.outlines import base_map
from stook.core.model.panels.regions import parse_regions


def drawn(*shapes):
    features = [{"id": str(i), "geometry": s and s.__geo_interface__} for i, s in enumerate(shapes)]
    regions = parse_regions({"features": features})
    return base_map(regions, regions.ids)


@pytest.mark.parametrize(
    "boxes",
    [
        [(10, 59.5, 12, 60.5), (12, 59.5, 14, 60.5)],
        [(179, -17, 180, -16), (-180, -17, -179, -16)],
        [(5e5, 5e6, 6e5, 5.1e6), (6e5, 5e6, 7e5, 5.1e6)],
    ],
    ids=["far north", "across the date line", "in metres"],
)
def test_two_squares_on_the_ground_are_two_squares_on_the_map(boxes):
    found = drawn(*(shapely.box(*box) for box in boxes))
    assert found.bounds == pytest.approx((-1, -0.5, 1, 0.5), abs=0.04)
    assert found.spots["0"][0] == pytest.approx(-0.5, abs=0.05)


def test_a_vast_region_runs_off_the_map_but_stays_on_it():
    found = drawn(*(shapely.box(x, 0, x + 1, 1) for x in range(4)), shapely.box(0, 1, 4, 20))
    assert found.cropped
    assert found.bounds[3] < 0.5
    assert found.spots["4"][2] > 0.05


def test_a_region_without_a_geometry_is_not_drawn():
    assert list(drawn(shapely.box(0, 0, 1, 1), None).outlines) == ["0"]
