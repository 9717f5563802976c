"""Units, duplicates, gaps and mismatches: what an import makes of them, and what it says."""

import numpy as np
import pandas as pd
import pytest

from stook.core.importing.study import Inputs, Rule, import_study
from stook.core.model.units import factor
from stook.core.readers.sheet import Column

RUNS = "model,case,yield (t/ha)\nA,North,4\nA,South,5\n"


@pytest.mark.parametrize(
    ("unit", "target", "expected"),
    [
        ("kg DM ha-1", "t/ha", 0.001),
        ("g m⁻²", "t/ha", 0.01),
        ("Mg/ha", "t/ha", 1),
        ("ton/ha", "kg/ha", 1000),
        ("lb/acre", "kg/ha", 1.120851),
        ("lbs/ac", "kg/ha", 1.120851),
        ("MT/ha", "t/ha", 1),
        ("mm", "cm", 0.1),
        ("degC", "K", None),
        ("bu/ac", "t/ha", None),
        ("9**9**9**9", "t/ha", None),
    ],
)
def test_units_convert_by_a_factor_or_not_at_all(unit, target, expected):
    assert factor(unit, target) == (expected and pytest.approx(expected, rel=1e-5))


def test_values_with_no_unit_take_one_only_if_their_size_agrees(imported, refusal):
    kilos = "model,case,yield (kg/ha)\nA,North,4000"
    assert imported(kilos, "case,yield\nNorth,4500").rows[1] == "observed|North|yield|4.5|t/ha"
    assert imported(kilos, "case,yield\nNorth,4.5").rows[1] == "observed|North|yield|4.5|t/ha"
    assert 'seen.csv: "yield" has no unit here' in refusal(kilos, "case,yield\nNorth,450")
    told = imported(kilos, "case,yield\nNorth,450", units={"Yield": "g/m2"})
    assert told.rows[1] == "observed|North|yield|4.5|t/ha"


def test_files_with_no_unit_are_not_merged_across_a_factor_of_a_thousand(imported, refusal):
    files = {"A.csv": "case,yield\nX,4000", "B.csv": "case,yield\nX,4"}
    assert refusal(files).startswith('B.csv: "yield" has no unit, and reaches 4 here but 4000 in A')
    assert "seen.csv" in refusal(files["A.csv"], files["B.csv"])
    stated = files | {"C.csv": "case,yield (kg/ha)\nX,5000"}
    assert imported(stated).rows == ["A|X|yield|4|t/ha", "B|X|yield|4|t/ha", "C|X|yield|5|t/ha"]


def test_units_that_do_not_convert_are_never_merged(imported, refusal):
    table = "model,case,variable,value,unit\nA,X,{0},1,t/ha\nB,X,{0},2,bu/ac".format
    assert "is in bu/ac here and in t/ha elsewhere" in refusal(table("yield"))
    assert imported(table("N")).rows == ["A|X|N (t/ha)|1|t/ha", "B|X|N (bu/ac)|2|bu/ac"]
    apart = imported("model,case,size (g)\nA,X,0.04", "case,size\nX,40")
    assert apart.rows == ["A|X|size (g)|0.04|g", "observed|X|size (no unit)|40"]


def test_stage_codes_on_different_scales_are_refused_unless_said_to_be_one(imported, refusal):
    table = "model,case,stage\nA,X,2\nB,X,90"
    assert '"stage" reaches 90 in B, but only 2 in A' in refusal(table)
    told = imported(table, units={"stage": "code"})
    assert told.rows == ["A|X|stage|2|code", "B|X|stage|90|code"]
    assert '"stage" reaches 90 in B, but only 2 in A' in told.remarks


def test_models_in_one_table_with_no_unit_are_not_merged_across_a_thousand(imported, refusal):
    table = "model,case,yield\nA,X,4.5\nB,X,{}".format
    assert '--unit "yield=t/ha"' in refusal(table(4400))
    assert len(imported(table(4400), units={"yield": "kg/ha"}).rows) == 2
    assert "only 0.2 in B" in imported(table(0.2)).remarks


def test_a_year_and_day_in_five_digits_is_not_taken_for_a_serial_date(refusal):
    assert '"15141" is not a date' in refusal("model,case,date,lai\nA,X,15141,1")


@pytest.mark.parametrize("code", ["", "NA", "?", "*", "-99", "-99.0", "-999.99", "-9999", "-9.9"])
def test_missing_value_codes_never_become_numbers(imported, code):
    assert imported(f"model;case;yield\nA;X;{code}\nA;Y;4,5").rows == ["A|Y|yield|4.5"]


def test_a_standard_deviation_is_brought_to_the_unit_of_its_values(imported, refusal):
    seen = "case,yield (t/ha),yield_sd ({})\nNorth,4,250".format
    assert imported(RUNS, seen("kg/ha")).study.observations["sd"].tolist() == [0.25]
    assert "is in %, but its values are in t/ha" in refusal(RUNS, seen("%"))


def test_a_column_headed_only_sd_is_of_the_variable_before_it(imported):
    both = imported(RUNS, "case,yield,sd,h,sd\nNorth,4,0.5,80,7").study.observations
    assert both.set_index("variable")["sd"].to_dict() == {"yield": 0.5, "h": 7}
    assert 'left out the columns "sd"' in imported(RUNS, "case,yield,h,sd\nNorth,4,80,7").remarks


def test_a_temperature_of_minus_nine_is_a_number(imported):
    assert imported("model,case,tmin\nA,X,-9").rows == ["A|X|tmin|-9"]


def test_missing_members_are_counted_and_the_rest_used(imported):
    result = imported("model,case,member,yield,lai\nA,X,1,4,1\nA,X,2,,\nA,X,3,5,")
    assert result.report.failed == ("A, member 2, in X has no values",)
    assert result.report.coverage.set_index("variable")["members"].to_dict() == {
        "yield": 2,
        "lai": 1,
    }


def test_statistics_of_the_ensemble_are_not_models(imported):
    result = imported(RUNS + "e.mean,North,4\ne.median,North,4\n")
    assert result.study.models == ("A",)
    assert "e.mean and e.median" in result.remarks


def test_what_matches_no_simulation_is_listed_with_the_nearest_names(imported):
    seen = "case,variable,date,value\nNorht,yield,,4\nSouth,yeild,,5\n"
    seen += "South,yield,2020-01-01,5\nSOUTH,Yield,,5"
    result = imported(RUNS, seen)
    assert [str(name) for name in result.report.unmatched] == [
        'No simulation has the case "Norht" (1 observation). Did you mean "North"?',
        'No simulation has the variable "yeild" (1 observation). Did you mean "yield"?',
        "No simulation has yield in South on 2020-01-01 (1 observation).",
    ]
    assert result.report.matched == 1


def test_observations_match_on_the_date_whatever_the_time_of_day(imported):
    result = imported(
        "model,case,date,lai\nA,X,2020-05-01,1", "case,date,lai\nX,2020-05-01 14:30,2"
    )
    assert result.report.matched == 1


def test_repeats_in_one_file_are_replicates_and_count_once_across_files(imported):
    replicates = "case,yield (t/ha)\nNorth,4\nNorth,4\nNorth,4.2"
    again = {"a.csv": "case,yield (kg/ha)\nNorth,4200", "b.csv": replicates, "c.csv": replicates}
    result = imported(RUNS, again)
    assert result.study.observations["value"].tolist() == [4, 4, 4.2]
    assert "3 observations share their case, variable and date" in result.remarks


def test_files_that_disagree_on_an_observation_must_number_their_replicates(imported, refusal):
    message = refusal(RUNS, {"a.csv": "case,yield\nNorth,4", "b.csv": "case,yield\n\nNorth,4.4"})
    assert message.startswith(
        'b.csv, row 3: the yield of "observed" in "North" is 4.4 here, but 4 in a.csv, row 2.'
    )
    numbered = {"a.csv": "case,rep,yield\nNorth,1,4", "b.csv": "case,rep,yield\nNorth,2,4.4"}
    assert imported(RUNS, numbered).study.observations["value"].tolist() == [4, 4.4]


def test_a_repeated_simulated_value_counts_once_unless_it_differs(imported, refusal):
    assert imported(RUNS + "A,North,4\n").rows == imported(RUNS).rows
    assert refusal(RUNS + "\nA,North,4.1\n").startswith(
        'runs.csv, row 5: the yield of "A" in "North" is 4.1 here, but 4 in runs.csv, row 2.'
    )


def test_days_after_sowing_meet_dates_by_the_sowing_date(imported, refusal):
    runs, seen = "model,case,date,lai\nA,X,2020-01-11,1", "case,DAS,lai\nX,10,2"
    assert 'a "sowing" date for "X"' in refusal(runs, seen)
    assert (
        imported({"a.csv": runs, "cases.csv": "case,sowing\nX,1 Jan 2020"}, seen).report.matched
        == 1
    )
    assert imported("model,case,date,das,lai\nA,X,2020-01-11,10,1", seen).report.matched == 1


def test_only_the_variables_asked_for_are_imported(imported, refusal):
    wide = "model,case,Yield,h\nA,X,1,2"
    assert imported(wide, variables=["YIELD"]).rows == ["A|X|yield|1"]
    assert imported("model,case,variable,value\nA,X,g,1\nA,X,h,2", variables=["h"]).rows == [
        "A|X|h|2"
    ]
    assert refusal(wide, variables=["lai"]) == 'No model simulates "lai". The files have: yield, h.'


def test_models_and_observations_can_be_added_or_replaced(imported, refusal):
    base = imported(RUNS, "case,yield (t/ha),h (cm)\nNorth,4.4,80\nSouth,5.5,").study
    added = imported("model,case,yield (kg/ha),h (m)\nB,north,3000,0.7", base=base)
    assert added.rows[2:5] == ["B|North|h|70|cm", "B|North|yield|3|t/ha", "observed|North|h|80|cm"]
    assert len(added.rows) == 7

    newer, seen = "model,case,yield (t/ha)\nA,North,9", "case,yield (t/ha)\nSouth,6"
    assert "--replace" in refusal(newer, base=base)
    assert "--replace" in refusal(None, seen, base=base)
    assert imported(newer, seen, base=base, replacing=True).rows == [
        "A|North|yield|9|t/ha",
        "observed|North|h|80|cm",
        "observed|North|yield|4.4|t/ha",
        "observed|South|yield|6|t/ha",
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("long", [1, 20, 2000])
def test_blocks_agree_with_a_pandas_pivot_in_any_order_of_rows(tmp_path, monkeypatch, seed, long):
    monkeypatch.setattr("stook.core.importing.study.assembly.blocks._DAILY_RANGE", long * 50)
    monkeypatch.setattr("stook.core.importing.study.rows.spill._IN_MEMORY", long * 1000)
    monkeypatch.setattr("stook.core.tables.delimited.CHUNK", 2**13)
    monkeypatch.setattr("stook.core.importing.study.rows.spill._BATCH", 500)
    rng, dates = np.random.default_rng(seed), pd.date_range("2020-01-01", periods=9).astype(str)
    levels = {
        "model": ["A", "B"],
        "case": ["X", "Y", "Z"],
        "member": range(12),
        "variable": ["g", "h"],
        "date": dates,
    }
    rows = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    rows = rows.assign(value=rng.normal(size=len(rows))).sample(frac=0.8, random_state=seed)
    (rows.sort_index() if seed == 0 else rows).to_csv(tmp_path / "runs.csv", index=False)
    study, _ = import_study(tmp_path / "study", Inputs([tmp_path / "runs.csv"]))
    for (variable, case), part in rows.groupby(["variable", "case"]):
        expected = part.pivot(index="date", columns=["model", "member"], values="value").sort_index(
            axis=1
        )
        block = study.block(variable, case)
        np.testing.assert_array_equal(block.values, expected)
        assert block.members.tolist() == [str(member) for _, member in expected.columns]


def test_two_years_under_one_case_name_are_no_replicates(imported, refusal):
    seen = "case,year,yield (t/ha)\nNorth,2015,4\nSouth,2016,5\nNorth,{},6\n"
    assert 'row 4, column "year": this case is observed with "2015"' in refusal(
        RUNS, seen.format(2016)
    )
    assert "replicates" in imported(RUNS, seen.format(2015)).remarks
    assert "replicates" in imported(RUNS, seen.format("")).remarks


@pytest.mark.parametrize("column", ["N rate (kg/ha)", "Irrigation", "sowing_date", "depth"])
def test_treatments_under_one_case_name_are_no_replicates(refusal, column):
    seen = f"case,{column},variable,value\nNorth,1,yield,4\nNorth,2,yield,6\n"
    assert f'row 3, column "{column}": this case is observed with "1"' in refusal(RUNS, seen)


def test_treatments_are_found_in_wide_tables_and_among_simulations(imported, refusal):
    seen = "case,N rate,yield (t/ha)\nNorth,0,4\nNorth,120,6\n"
    assert 'with "0" above, and with "120" here' in refusal(RUNS, seen)
    apart = Rule(files="seen.csv", columns=[Column("N rate", "case")])
    cases = imported(RUNS, seen, tables=[apart]).study.unmatched["case"]
    assert cases.tolist() == ["North 0", "North 120"]
    runs = "model,case,tillage,yield\nA,X,none,4\nobserved,X,plough,4\nobserved,X,disc,6\n"
    assert 'row 4, column "tillage"' in refusal(runs)


@pytest.mark.parametrize(
    ("columns", "first", "second"),
    [
        ("sampler", "1", "2"),
        ("crop", "Wheat", "wheat"),
        ("N rate", "60", "60.0"),
        ("irrigation", "rainfed", "NA"),
        ("rep,density", "1,212", "2,198"),
    ],
)
def test_replicates_may_differ_in_what_is_no_treatment(imported, columns, first, second):
    seen = f"case,{columns},variable,value\nNorth,{first},yield,4\nNorth,{second},yield,6\n"
    assert imported(RUNS, seen).study.observations["value"].tolist() == [4, 6]


def by_calendar_year(december, january):
    days = [(2014, 300, 0.1), (2014, 365, december), (2015, 1, january), (2015, 180, 12)]
    return "model,site,year,doy,biomass (t/ha)\n" + "".join(
        f"A,Ulm,{year},{day},{value}\n" for year, day, value in days
    )


def test_a_crop_is_not_cut_in_two_at_new_year(imported, refusal):
    winter = by_calendar_year(0.8, 0.81)
    assert 'The crop of "Ulm 2014" grows on into "Ulm 2015"' in refusal(winter)
    joined = imported(winter, cases={"Ulm 2014": "Ulm 2015"}).study
    assert joined.block("biomass", "Ulm 2015").values.ravel().tolist() == [0.1, 0.8, 0.81, 12]


@pytest.mark.parametrize(("december", "january"), [(0, 0), (11, 0), (11, 0.05), (0.005, 0.005)])
def test_crops_of_consecutive_years_are_two_cases(imported, december, january):
    cases = imported(by_calendar_year(december, january)).study.cases
    assert list(cases.index) == ["Ulm 2014", "Ulm 2015"]


@pytest.mark.parametrize("members", [["1", "11", "111"], ["11", "1", "111"], ["11", "12", "21"]])
def test_names_that_repeat_a_digit_stay_apart(imported, members):
    rows = "".join(f"A,North,{member},yield,{at},\n" for at, member in enumerate(members))
    block = imported("model,case,member,variable,value,unit\n" + rows).study.block("yield", "North")
    assert dict(zip(block.members, block.values[0], strict=True)) == {
        member: at for at, member in enumerate(members)
    }


@pytest.mark.parametrize("odd", ["007", "0x1F", "-1", "2000000", "99999999999", "best"])
def test_a_member_among_numbered_ones_keeps_its_name(imported, odd):
    members = [*map(str, range(40)), odd]
    files = {
        f"{model}.csv": "model,case,member,variable,value\n"
        + "".join(f"{model},North,{member},x,{members.index(member)}\n" for member in its_own)
        for model, its_own in (("A", members[:-1]), ("B", members))
    }
    block = imported(files).study.block("x", "North")
    assert block.counts.tolist() == [40, 41]
    assert [members[int(value)] for value in block.values[0]] == block.members.tolist()


def test_a_gap_at_new_year_parts_two_crops(imported):
    days = [(year, day) for year in (2014, 2015) for day in range(25, 340)]
    rows = "".join(f"A,Ulm,{year},{day},{0.05 + day / 10_000}\n" for year, day in days)
    assert len(imported("model,site,year,doy,lai\n" + rows).study.cases) == 2
