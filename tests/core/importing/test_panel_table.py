import numpy as np
import pytest

from stook.core.importing.dataset.corrections import Corrections
from stook.core.importing.dataset.panel_table import read_table
from stook.core.model.errors import StookError
from stook.core.tables.source import Source


@pytest.fixture
def read(tmp_path):
    def panel(text, name="panel.csv", **layout):
        (tmp_path / name).write_text(text.replace("|", "\n"), encoding="utf-8")
        return read_table(Source(tmp_path / name, name), Corrections(**layout)).panel(
            layout.get("crop")
        )

    return panel


@pytest.mark.parametrize(
    ("text", "layout", "kg_ha", "ha"),
    [
        ("region,year,yield_kg_ha,area_ha|007,2001,2500,10", {}, 2500, 10),
        ("County;Year;Grain yield (t/ha);Area (1000 ha)|007;2001;2,5;1,5", {}, 2500, 1500),
        ("region,year,yield,area|007,2001,2.5,10", {}, 2500, 10),
        ("region,year,yield,area|,,dt/ha,km2|007,2001,25,10", {}, 2500, 1000),
        ("Year,CARUID,Yield,Area|2001,007,40,100", {}, 2690, 40.47),
        ("Year,CARUID,Yield,Area|2001,007,40,100", {"crop": "Canola"}, 2241.7, 40.47),
        ("fips,year,barley_yield_bu_ac,harvested_acres|007,2001,40,100", {}, 2152, 40.47),
        ("region,year,yield,area|007,2001,45,1", {"yield_unit": "t/ha"}, 45000, 1),
        (
            "dép,année,rendement_q_ha,surface|007,2001,70,3",
            {"region": "dép", "year": "année", "yields": "rendement_q_ha", "area": "surface"},
            7000,
            3,
        ),
    ],
)
def test_yields_and_areas_arrive_in_kg_and_hectares(read, text, layout, kg_ha, ha):
    panel = read(text, **layout)
    assert (panel.regions, panel.years.tolist(), panel.predictors) == (("007",), [2001], ())
    assert (panel.yields.item(), panel.areas.item()) == pytest.approx((kg_ha, ha), rel=1e-3)


def test_any_other_number_is_a_predictor_unless_it_gives_the_harvest_away(read):
    panel = read(
        "region,name,year,yield_kg_ha,yield_bu_ac,production_t,wofost_yield,Rain20 (mm),enso|"
        "NA,North,2001,2500,37,9,2600,4,-1",
        known_from={"enso": 8},
    )
    weeks = {p.name: p.week for p in panel.predictors}
    assert weeks == {"wofost_yield": 20, "Rain20": 20, "enso": 8}
    assert '"yield_bu_ac", "production_t"' in " ".join(panel.notes)


def test_missing_codes_and_zeros_are_gaps(read):
    panel = read("region,year,yield_kg_ha,rain20|a,2001,-999,0|a,2002,0,-999|a,2003,900,NA")
    np.testing.assert_equal(panel.yields.ravel(), [np.nan, np.nan, 900])
    np.testing.assert_equal(panel.values.ravel(), [0, np.nan, np.nan])


def test_a_row_a_week_reads_as_a_column_a_week(read):
    panel = read("region,year,week,yield_kg_ha,rain|a,2001,20,900,4|A,2001,21,900,5|a,2002,20,,6")
    assert [(p.variable, p.week) for p in panel.predictors] == [("rain", 20), ("rain", 21)]
    np.testing.assert_equal(panel.values[:, 0], [[4, 5], [6, np.nan]])


def test_each_crop_of_a_table_has_its_own_bushel(read):
    text = "crop,region,year,yield_bu_ac|Barley,a,2001,10|Canola,a,2001,10"
    assert read(text, crop="barley").yields.item() == pytest.approx(538, abs=0.1)
    with pytest.raises(StookError, match=r'"Barley", "Canola". Choose one'):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("place,year,yield|a,2001,2", "no column names the region"),
        ("region,year,rain|a,2001,2", "no column holds the yield"),
        ("region,year,yield|a,2001,45", "could be bu/ac, dt/ha or t/ha"),
        ("region,year,yield|a,2001,2|a,20002,2", 'row 3, column "year": "20002" is not a year'),
        ("region,year,yield|a,2001,2|,2002,2", 'row 3, column "region": an empty cell'),
        ("region,year,yield|a,2001,2|a,2002,-3", 'row 3, column "yield": "-3" is negative'),
        ("region,year,yield|a,2001,2|a,2002,lost", 'row 3, column "yield": "lost" is not a number'),
        (
            "region,year,yield|a,2001,2|b,2001,2|a,2001,3",
            'row 4: region "a" in 2001 is also in row 2',
        ),
        ("region,year,oat_yield,rye_yield|a,2001,2,3", "are all yields"),
        ("crop,region,year,yield_bu_ac|teff,a,2001,2", 'bushel of "teff"'),
    ],
)
def test_a_bad_table_is_refused_with_its_place_and_cause(read, text, message):
    with pytest.raises(StookError, match=message):
        read(text)


def test_aafcs_own_layout_reads_as_the_tidy_panel_does(reference):
    own, tidy = (
        read_table(Source(reference / "prairies" / name, name)).panel()
        for name in ("aafc_layout_alberta.csv", "spring_wheat.csv")
    )
    alberta = [tidy.regions.index(region) for region in own.regions]
    assert own.predictors == tidy.predictors
    np.testing.assert_allclose(own.yields, tidy.yields[:, alberta], atol=1)
    np.testing.assert_allclose(own.areas, tidy.areas[:, alberta], rtol=1e-4)
    np.testing.assert_allclose(own.values, tidy.values[:, alberta], atol=1e-3)
