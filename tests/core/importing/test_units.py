from pathlib import Path

import pytest

FAULTS = Path(__file__).parents[2] / "fixtures" / "faults"


def test_a_ton_an_acre_is_a_short_ton(stook):
    table = stook("convert", FAULTS / "short_tons").table()
    assert (table["value"].round(3).tolist(), table["unit"].tolist()) == ([2.242], ["t/ha"])


# NIST Handbook 44, appendix C: a pound an acre is 1.120851 kg/ha.
@pytest.mark.parametrize(
    ("unit", "tonnes_a_hectare"),
    [
        ("tons per acre", 2.241702),
        ("tons/A", 2.241702),
        ("short ton ac-1", 2.241702),
        ("long tons/acre", 2.510707),
        ("tonnes/acre", 2.471054),
        ("metric tons/acre", 2.471054),
        ("tons/ha", 1),
        ("cwt/ac", 0.1120851),
        ("lb/A", 0.001120851),
        ("Mg ha-1", 1),
        ("mg/ha", 1),
        ("mg/m2", 0.00001),
        ("Mg m-2", 10_000),
        ("kgha-1", 0.001),
        ("t/ha DM", 1),
        ("t ha-1 yr-1", 1),
    ],
)
def test_a_yield_converts_from_any_mass_per_area(imported, unit, tonnes_a_hectare):
    (row,) = imported(f"model,case,variable,value,unit\nA,X,yield,1,{unit}").rows
    value, common = row.split("|")[-2:]
    assert (float(value), common) == (pytest.approx(tonnes_a_hectare, rel=1e-6), "t/ha")


def test_the_spellings_of_bushels_are_one_unit(imported):
    table = "model,case,variable,value,unit\nA,X,yield,40,bushels per acre\nB,X,yield,50,bu ac-1"
    assert imported(table).rows == ["A|X|yield|40|bu/ac", "B|X|yield|50|bu/ac"]


@pytest.mark.parametrize(
    "heading",
    ["yield_tons_acre", "Yield (short tons/acre)", "yield (tons per acre)", "Yield, ton DM/ac"],
)
def test_a_heading_may_spell_its_unit_in_any_of_these_ways(imported, heading):
    assert imported(f'model,case,"{heading}"\nA,X,1').rows == ["A|X|yield|2.24170231|t/ha"]
