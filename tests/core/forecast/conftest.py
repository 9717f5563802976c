import json

import numpy as np
import pandas as pd
import pytest
import shapely

from stook.core.model.panels.panel import Panel
from stook.core.model.panels.regions import parse_regions

WEEKS = (22, 26, 30, 34)


@pytest.fixture(scope="session")
def grid():
    """Square regions R0, R1... in rows of four; the two left columns are the province West."""

    def make(count, islands=()):
        features = []
        for i in range(count):
            x, y = i % 4 + (100 * (i + 1) if i in islands else 0), i // 4
            features.append(
                {
                    "id": f"R{i}",
                    "properties": {"province": "West" if i % 4 < 2 else "East"},
                    "geometry": shapely.box(x, y, x + 1, y + 1).__geo_interface__,
                }
            )
        return parse_regions({"features": features})

    return make


@pytest.fixture(scope="session")
def simulate(grid):
    """A panel from 1991 on, and its regions.

    Yield gains 30 kg/ha a year, 300 for each sd of rain26 and 200 for each of ndvi34. Nothing
    else matters. What is left has an sd of 150, of which a part is common to the whole year.
    """

    def make(regions=8, years=24, seed=0):
        rng = np.random.default_rng(seed)

        def field():
            return 0.6 * rng.normal(size=(years, 1)) + 0.8 * rng.normal(size=(years, regions))

        columns = {f"{name}{week}": field() for name in ("rain", "heat", "ndvi") for week in WEEKS}
        year, region = np.meshgrid(np.arange(years), np.arange(regions), indexing="ij")
        columns["yield_kg_ha"] = (
            rng.normal(3000, 300, regions)
            + 30 * year
            + 300 * columns["rain26"]
            + 200 * columns["ndvi34"]
            + 150 * field()
        )
        columns["area_ha"] = 1000.0 * (1 + region) + year
        frame = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
        frame = frame.assign(region=[f"R{i}" for i in region.ravel()], year=1991 + year.ravel())
        return Panel.from_frame(frame), grid(regions)

    return make


@pytest.fixture
def files(simulate, tmp_path):
    panel, regions = simulate(regions=4, years=12)
    panel.to_frame().to_csv(tmp_path / "panel.csv", index=False)
    pairs = zip(regions.ids, regions.outlines, strict=True)
    features = [{"id": region, "geometry": json.loads(outline)} for region, outline in pairs]
    (tmp_path / "map.json").write_text(json.dumps({"features": features}))
    return tmp_path / "panel.csv", "--regions", tmp_path / "map.json"
