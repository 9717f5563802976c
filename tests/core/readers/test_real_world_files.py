"""The crops, rotations and typing habits of the models' own collections, through the command."""

import csv
import shutil
from pathlib import Path

import pandas as pd
import pytest

SAMPLES = Path(__file__).parent / "fixtures"
FAULTS = Path(__file__).parents[2] / "fixtures" / "faults"
SUMMARY = "RUNNO,TRNO,R#,P#,CR,MODEL,EXNAME,TNAM,SDAT,PDAT,HDAT,CWAM,HWAM,HWAH\n"


def values(table, variable, model=None, **keys):
    """Simulated, unless a model is named. `date=""` is the end of the season."""
    rows = table.astype({"date": object}).fillna({"date": ""}).query("variable == @variable")
    rows = rows[rows["model"] == model] if model else rows[rows["model"] != "observed"]
    for name, key in keys.items():
        rows = rows[rows[name] == key]
    return pytest.approx(rows.sort_values(["case", "date"], kind="stable")["value"].tolist())


def daily(model, crop, runs):
    """A PlantGro file. Each run is its number and its one row, by column."""
    text = "*GROWTH ASPECTS OUTPUT FILE\n"
    for number, row in runs:
        text += (
            f"\n*RUN {number:3}        : test\n MODEL          : {model}\n"
            f" EXPERIMENT     : TEST2001 {crop} test\n TREATMENT  1   : test\n\n"
            f"@{' '.join(f'{name:>6}' for name in row)[2:]}\n"
            f"{' '.join(f'{cell:>6}' for cell in row.values())[1:]}\n"
        )
    return text


def day(year=2020, doy=200, dap=100, **results):
    return {"YEAR": year, "DOY": doy, "DAP": dap, "LAID": 3, "CWAD": 9000, **results}


@pytest.fixture
def folder(tmp_path):
    """Write files, by name, into one folder."""

    def write(files):
        (tmp_path / "runs").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / "runs" / name).write_text(text, "utf-8")
        return tmp_path / "runs"

    return write


@pytest.fixture
def convert(stook):
    return lambda *files: stook("convert", *files).table()


def test_a_tomatos_yield_is_its_fruit(convert):
    table = convert(FAULTS / "dssat_tomato")
    assert values(table, "yield") == [5, 5]
    assert values(table, "yield", "observed") == [4.5]


@pytest.mark.parametrize(
    ("model", "crop", "expected"),
    [
        ("CRGRO048 - x", "PR", 5),
        ("CRGRO048 - x", "CU", 5),
        ("CRGRO048 - x", "SR", 5),
        ("CRGRO048 - Tomato", "SN", 5),
        ("CRGRO048 - Soybean", "SB", 0.4),
    ],
)
def test_a_daily_file_alone_tells_fruit_from_seed(convert, folder, model, crop, expected):
    files = {"PlantGro.OUT": daily(model, crop, [(1, day(GWAD=400, PWAD=5000))])}
    assert values(convert(folder(files)), "yield") == [expected]


def test_evaluate_pairs_a_tomatos_fruit_not_its_seeds(convert, folder):
    text = "RUN,EXCODE,TN,CR,HWAMS,HWAMM,PWAMS,PWAMM\n1,TEST2001TM,1,TM,400,350,5000,4500\n"
    table = convert(folder({"evaluate.csv": text}))
    assert values(table, "yield") == [5]
    assert values(table, "yield", "observed") == [4.5]


def test_a_potatos_observed_yield_is_its_dry_tubers(convert):
    assert values(convert(FAULTS / "dssat_potato"), "yield", "observed") == [10]


@pytest.mark.parametrize(
    ("model", "crop", "by_day", "observed"),
    [
        ("PTSUB048", "PT", {"UWAD": 8000, "TWAD": 12000}, "UWAH TWAH\n1 7000 11000"),
        ("TRARO048", "TR", {"UWAD": 8000, "TWAD": 12000}, "UWAH TWAH\n1 7000 11000"),
        ("TNARO048", "TN", {"UWAD": 8000, "TWAD": 12000}, "UWAH TWAH\n1 7000 11000"),
        ("PIALO048", "PI", {"FWAD": 8000, "CWAD": 12000}, "FWAH YDWAH BADMH\n1 50 7 11"),
        ("SCCAN048", "SC", {"SMDMD": 10, "SUCMD": 8, "BADMD": 12}, "STKH SUCH BADMH\n1 9 7 11"),
    ],
)
def test_each_crop_has_its_own_codes(convert, folder, model, crop, by_day, observed):
    growth = daily(model, crop, [(1, day(**by_day))])
    table = convert(folder({"PlantGro.OUT": growth, f"TEST2001.{crop}A": f"@TRNO {observed}\n"}))
    for variable, simulated in (("yield", 8), ("biomass", 12)):
        assert values(table, variable) == [simulated]
        assert values(table, variable, "observed") == [simulated - 1]


def test_sugarcanes_stalks_are_never_compared_with_its_sucrose(convert, folder):
    rows = (
        "1,1,1,1,SC,SCCAN048,TEST2001,a,2020090,2020100,2021100,50000,-99,15000\n"
        "2,1,1,1,SC,SCSAM048,TEST2001,a,2020090,2020100,2021100,50000,-99,35000\n"
    )
    table = convert(folder({"summary.csv": SUMMARY + rows}))
    assert values(table, "yield") == [15]
    assert values(table, "stalk dry mass") == [35000]


def test_a_forage_has_no_daily_yield_of_zero(convert, folder):
    table = convert(folder({"PlantGro.OUT": daily("PRFRM048", "AL", [(1, day(GWAD=0))])}))
    assert values(table, "yield") == []


def test_a_sequences_replicates_are_members(convert):
    rows = convert(FAULTS / "dssat_sequence").query("variable == 'yield'")
    assert rows[["case", "member", "value"]].to_numpy().tolist() == [
        ["TEST2001 1 2020", 1, 3.0],
        ["TEST2001 1 2020", 2, 3.2],
        ["TEST2001 1 2021", 1, 3.1],
        ["TEST2001 1 2021", 2, 3.3],
    ]


def test_a_run_never_sown_has_failed_and_the_others_keep_their_members(stook, folder):
    text = (FAULTS / "dssat_sequence/summary.csv").read_text()
    runs = [(2, day(2021, 220, GWAD=3100)), (1, day(2020, 222, GWAD=3200))]
    files = {
        "summary.csv": text.replace("2020120,2020250,6000,3000,3000", "-99,2020250,0,0,0"),
        "PlantGro.OUT": daily("CRGRO048", "SQ", [*runs, (2, day(2021, 220, GWAD=3300))]),
    }
    result = stook("convert", folder(files))
    assert "Failed run: CRGRO048 TEST2001 1 2020, run 1" in result.err
    assert values(result.table(), "yield", member=1) == [3.1, 3.1]
    assert values(result.table(), "yield", member=2, case="TEST2001 1 2020") == [3.2, 3.2]


def test_a_sequences_daily_file_alone_has_the_same_cases(convert, folder):
    runs = [(1, day(2020, 220)), (3, day(2021, 220)), (1, day(2020, 223)), (3, day(2021, 225))]
    table = convert(folder({"PlantGro.OUT": daily("CRGRO048", "SQ", runs)}))
    assert set(zip(table["case"], table["member"], strict=True)) == {
        (f"TEST2001 1 {year}", member) for year in (2020, 2021) for member in (1, 2)
    }


def test_a_rotation_keeps_its_crops_apart(stook, folder):
    files = {
        "summary.csv": SUMMARY
        + "1,1,1,1,CO,CRGRO048,TEST2001,a,2020090,2020100,2020250,9000,3000,3000\n"
        + "2,1,2,1,FA,CRGRO048,TEST2001,a,2020251,-99,2021099,0,0,0\n"
        + "3,1,3,1,WH,CSCER048,TEST2001,a,2021100,2021100,2021250,8000,4000,4000\n",
        "Evaluate.OUT": "*EVALUATION : TEST2001SQ\n\n"
        "@RUN EXCODE        TN RN CR   THAMS   THAMM   HWAMS   HWAMM\n"
        "   1 TEST2001SQ     1  1 CO      61     -99    3000     -99\n"
        "   2 TEST2001SQ     1  2 FA       0     -99       0     -99\n"
        "   3 TEST2001SQ     1  0 WH     2   -99    83   -99  4000  4100\n",
        "TEST2001.SQA": "@TRNO   HWAM\n     1  2900\n     3  4100\n",
    }
    result = stook("convert", folder(files))
    assert result.err == ""
    assert values(result.table(), "THAM") == [61]
    assert values(result.table(), "yield", "observed", case="TEST2001 1 2021") == [4.1]


@pytest.mark.parametrize(
    ("fault", "variable", "expected"),
    [
        ("dssat_short_row", "lai", [0.5, 3]),
        ("dssat_short_row", "yield", [1]),
        ("dssat_text_column", "yield", [9, 7]),
        ("dssat_no_star", "lai", [0.5, 3]),
        ("dssat_day_504", "maximum lai", [2.5]),
    ],
)
def test_observations_are_read_as_people_type_them(convert, fault, variable, expected):
    assert values(convert(FAULTS / fault), variable, "observed") == expected


def test_typed_cells_may_be_blank_run_together_or_lack_a_name(convert, folder):
    text = (
        "@TRNO   DATE  LAID  SLAD  CWAD CULTI\n"
        "     1 20150  1.56263.93   611   -99\n"
        "     1 20160       250.0   900  CP80    77\n"
        "     1 21000  2.00\n"
    )
    table = convert(folder({"TEST2001.CIT": text}))
    assert values(table, "SLAD", "observed") == [263.93, 250]
    assert values(table, "biomass", "observed") == [0.611, 0.9]
    assert values(table, "lai", "observed", date="2020-12-31") == [2]


def test_a_date_of_2000_may_have_lost_its_zeros(convert, folder):
    table = convert(folder({"TEST0012.RIT": "@TRNO   DATE  LAID\n     1   221  0.55\n"}))
    assert table["date"].tolist() == ["2000-08-08"]


def test_a_day_of_year_may_count_on_past_new_year(convert, folder):
    growth = folder({"PlantGro.OUT": daily("TRARO048", "TR", [(1, day())])})
    table = convert(growth, FAULTS / "dssat_day_504")
    assert values(table, "days to maturity", "observed") == [504 - 100]


@pytest.mark.parametrize(
    ("sample", "good", "other", "old", "new"),
    [
        ("dssat", "TEST0101.WHT", "ELSE0101.WHT", "1100", "11OO"),
        ("stics", "oats.obs", "rye.obs", ";", ";;"),
        ("aquacrop", "Farm.OBS", "Hill.OBS", "9.1", "9.l"),
    ],
)
def test_a_bad_observation_file_stops_a_folder_only_if_its_trial_was_run(
    stook, tmp_path, sample, good, other, old, new
):
    runs = Path(shutil.copytree(SAMPLES / sample, tmp_path / sample))
    (runs / "mod_rapport.sti").unlink(missing_ok=True)
    expected, (start, _, end) = (
        stook("convert", runs).out,
        (runs / good).read_text().rpartition(old),
    )
    (runs / other).write_text(start + new + end)
    result = stook("convert", runs)
    assert result.out == expected
    assert f"{other}, row" in result.err
    (runs / other).replace(runs / good)
    assert stook("convert", runs).status == 2


@pytest.mark.parametrize(
    ("sample", "runs", "added"),
    [
        ("dssat", "*.OUT", "*.WH?"),
        ("dssat", "PlantGro.OUT", "*.WHA"),
        ("stics", "*.sti", "*.obs"),
        ("aquacrop", "*.OUT", "*.OBS"),
        ("apsim", "*.out", "field.txt"),
    ],
)
def test_observations_added_later_give_what_they_give_at_once(
    stook, workspace, tmp_path, sample, runs, added
):
    first, later = (sorted((SAMPLES / sample).glob(pattern)) for pattern in (runs, added))
    where = ("--workspace", tmp_path / "workspace")
    assert stook("import", *first, *later, "--name", "at once", *where).status == 0
    assert stook("import", *first, "--name", "later", *where).status == 0
    assert stook("import", *later, "--into", "later", *where).status == 0
    one, other = (in_grams(workspace.study(entry.id)) for entry in workspace.studies.entries())
    assert len(one)
    pd.testing.assert_frame_equal(one, other)


def in_grams(study):
    """Its observations. A saved study keeps the unit of its grain weights."""
    rows, columns = study.observations, ["case", "variable", "time", "value"]
    in_milligrams = "HWUM" in study.variables and study.variables["HWUM"].unit == "mg"
    scale = rows["variable"].map({"HWUM": 1000 if in_milligrams else 1}).fillna(1)
    return rows.assign(value=rows["value"] / scale)[columns].sort_values(columns, ignore_index=True)


def test_aquacrop_without_a_year_meets_its_field_data(convert):
    table = convert(FAULTS / "aquacrop_noyear")
    assert values(table, "biomass", date="1901-06-01") == [4]
    assert values(table, "biomass", "observed", date="1901-06-01") == [3.8]
    assert values(table, "yield", date="") == [5]


def test_an_aquacrop_evaluation_without_a_year_adds_no_second_pair(convert, folder):
    text = (
        "AquaCrop 7.1 (August 2023) - Output created on (date) : 01-01-2025\n"
        "Evaluation of simulation results - Statistics\n"
        "  ASSESSMENT OF BIOMASS PRODUCTION ------------\n"
        "     1           3.800        -9.000         4.000       1 June \n"
        "     2          11.000        -9.000        12.000       1 August \n"
    )
    table = convert(folder({"TestPROevaluation.OUT": text}), FAULTS / "aquacrop_noyear")
    assert values(table, "biomass", "observed") == [3.8, 11]
    assert set(table["date"].dropna()) == {"1901-06-01", "1901-08-01"}


def test_apsim_names_may_be_quoted_and_text_may_begin_as_zeros(convert, folder):
    text = (
        "ApsimVersion = 7.7\n"
        "       FileName    Clock.Today  crop_type      lai\n"
        "             ()   (dd/mm/yyyy)         ()       ()\n"
        ' "North farm 1"     01/06/2004      0.000    0.000\n'
        ' "North farm 1"     02/06/2004       rice    0.250\n'
        '   "Hill farm"      02/06/2004       rice    0.500\n'
    )
    table = convert(folder({"All.out": text}))
    assert values(table, "lai", case="North farm 1") == [0, 0.25]
    assert values(table, "lai", date="2004-06-02") == [0.5, 0.25]


def test_apsim_observations_that_name_no_simulation_are_left_out(stook, folder):
    text = "SimulationName,Clock.Today,Wheat.LAI\nA,2020-05-01,2\nB,2020-05-01,4\n,,3\n"
    result = stook("convert", folder({"Observed.csv": text}))
    assert values(result.table(), "lai", "observed") == [2, 4]
    assert "name no simulation" in result.err


@pytest.mark.parametrize("saved", [{"quoting": csv.QUOTE_ALL}, {"sep": "\t"}, {"sep": ";"}])
def test_a_summary_saved_again_gives_the_same(convert, tmp_path, saved):
    original = FAULTS / "dssat_sequence/summary.csv"
    pd.read_csv(original).to_csv(tmp_path / "summary.csv", index=False, **saved)
    assert convert(tmp_path / "summary.csv").equals(convert(original))


def test_options_answer_the_questions_that_a_models_file_raises(stook, folder):
    runs = folder({"farm.csv": '"daily"\nDate;AbBiom\n03/04/2020;7,500\n04/04/2020;7,600\n'})
    assert stook("convert", runs).status == 2
    table = stook("convert", runs, "--dates", "day-first", "--decimal", "point").table()
    assert values(table, "biomass", date="2020-04-03") == [7.5]


def test_a_daily_csv_file_takes_its_treatment_from_the_summary(convert, folder):
    files = {
        "summary.csv": SUMMARY + "1,4,1,1,TM,CRGRO048,TEST2001,a,2020090,2020100,2020200,9,5,5\n",
        "plantgro.csv": "RUN,EXP,TRTNUM,YEAR,DOY,DAP,LAID,CWAD,GWAD,PWAD\n"
        "1,TEST2001,1,2020,200,100,3,9000,400,5000\n",
    }
    table = convert(folder(files))
    assert values(table, "yield", "CRGRO048", case="TEST2001 4", date="2020-07-18") == [5]


def test_a_summary_from_before_replicates_were_numbered_has_them_too(convert, tmp_path):
    original = FAULTS / "dssat_sequence/summary.csv"
    pd.read_csv(original).drop(columns="P#").to_csv(tmp_path / "summary.csv", index=False)
    assert convert(tmp_path / "summary.csv").equals(convert(original))
