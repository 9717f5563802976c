import numpy as np
import pandas as pd
import pytest
import shapely
from plotly.graph_objects import Figure

from stook.components.figures.places.ground import Ground
from stook.components.figures.places.maps import category_map, map_sheet, value_map
from stook.components.figures.places.scales import Scale
from stook.components.figures.places.world import Window, outlines
from stook.components.figures.theme import to_json
from stook.core.model.studies.design import Design


def grid(latitudes, longitudes):
    north, east = np.meshgrid(latitudes, longitudes, indexing="ij")
    cases = pd.DataFrame({"lat": north.ravel(), "lon": east.ravel()}).astype("category")
    return Ground.of(Design(cases))


def at(trace, latitude, longitude):
    row, column = (latitude - trace["y0"]) / trace["dy"], (longitude - trace["x0"]) / trace["dx"]
    return trace["z"][round(row), round(column)]


@pytest.mark.parametrize(
    ("longitudes", "drawn"),
    [([-1, 0, 2], [-1, 0, 2]), ([0, 1, 358], [0, 1, -2]), ([-179, 178, 179], [181, 178, 179])],
)
def test_each_cell_is_drawn_where_it_lies(longitudes, drawn):
    ground = grid([10, 11, 13], longitudes)
    values = np.arange(9.0)
    drawing = value_map(ground, values, Scale.of_amounts(values, "yield"), hatched=values > 3)
    Figure(drawing)
    image = drawing["data"][0]
    assert [at(image, y, x) for y in (10, 11, 13) for x in drawn] == values.tolist()
    assert image["z"].shape == (4, 4)


def test_a_fine_grid_travels_as_an_image_of_means():
    ground = grid(np.arange(0, 60, 0.1), np.arange(0, 100, 0.1))
    values = ground.places.latitude
    drawing = value_map(ground, values, Scale.of_amounts(values, "yield"))
    assert len(to_json(drawing)) < 1_500_000
    assert at(drawing["data"][0], 30.05, 50) == pytest.approx(30.05)


def test_a_merged_pixel_takes_its_most_frequent_category():
    raster = grid([0, 1], [0, 1, 2, 3]).raster((2, 1))
    modes = raster.modes(np.array([2, 1, -1, -1, 1, 0, -1, -1]))
    np.testing.assert_array_equal(modes, [[1, np.nan]])


def test_hatching_covers_the_marked_cells_only():
    ground = grid(range(4), range(5))
    marked = np.random.default_rng(0).random(20) < 0.5
    strokes = shapely.MultiLineString(ground.raster((9, 9)).hatching(marked))
    middles = shapely.points(ground.east, ground.places.latitude)
    assert (shapely.distance(strokes, middles) < 0.01).tolist() == marked.tolist()


def test_sites_without_coordinates_are_left_off():
    cases = pd.DataFrame({"site": [*"ABC"], "lat": [48, np.nan, -30], "lon": [9, np.nan, 150]})
    ground, values = Ground.of(Design(cases)), np.arange(3.0)
    scale = Scale.around_zero(values, "change")
    drawings = (
        value_map(ground, values, scale, hatched=values > 1),
        category_map(ground, np.array([0, 1, 0]), {"x": "#000000", "y": "#ffffff"}),
        map_sheet(ground, {"x": values, "y": values}, scale, ["?a=1", "?a=2"]),
    )
    for drawing in drawings:
        assert Figure(drawing).data[0].text == ("C<br>", "A<br>")


def test_the_land_holds_cities_and_no_sea():
    rings, borders = outlines(Window(-180, -90, 180, 90), 0.1)
    land = [shapely.Polygon(ring) for ring in rings]
    on_land = [(2.35, 48.86), (77.2, 28.6), (-104.6, 50.4), (149.1, -35.3), (-177, 67), (0, -80)]
    at_sea = [(-30, 40), (51, 42), (18, 35), (-150, 0)]
    inside = [shapely.contains_xy(land, x, y).sum() % 2 for x, y in on_land + at_sea]
    assert inside == [1] * len(on_land) + [0] * len(at_sea)
    assert shapely.MultiLineString(borders).distance(shapely.Point(7.8, 48.57)) < 0.2  # Strasbourg


def test_a_scale_that_values_run_beyond_says_so():
    values = np.append(np.linspace(0, 8, 999), 500)
    assert Scale.from_zero(values, "gap").axis()["colorbar"]["ticktext"] == [*"0246", "≥ 8"]
