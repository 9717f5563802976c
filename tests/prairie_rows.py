"""Rows for tests that need a season under way, with NDVI, which the bundled data lacks."""

from stook.core.prairies.demo import DEMO


def under_way():
    """The bundled canola to week 30 of 2012, renumbered so that this is 2026, with no survey."""
    rows = DEMO.panel("canola").to_frame().query("year <= 2012")
    rows = rows.assign(year=rows["year"] + 14, NDVI28_30=0.3 + rows["SoilWater30"] / 200)
    unknown = ["yield_kg_ha", "area_ha", *rows.filter(regex="3[1-9]$")]
    rows.loc[rows["year"] == 2026, unknown] = None
    return rows
