import pytest

from stook.core.model.errors import InputError
from stook.core.readers.dssat import runs
from stook.core.readers.dssat import text as dssat_text

ONE, TWO = "TEST0101 1", "TEST0101 2"


@pytest.fixture(scope="module")
def trial(convert, samples):
    return convert(samples / "dssat")


def test_all_files_of_a_folder_name_the_same_model_and_cases(trial):
    assert trial.study.manifest.models == {"CSCER048": 1}
    assert trial.cases == [ONE, TWO]
    assert not trial.report.unmatched


def test_columns_and_widths_come_from_each_header(trial):
    assert trial.values("lai", "2002-04-10") == [0.75, 2.25]
    assert trial.values("biomass", "2002-04-10") == [1.2, 2.4]
    assert trial.values("NEWD", "2002-04-10") == [2.5]


def test_numbers_that_run_together_are_parted(trial):
    assert trial.values("yield", "2002-04-10", case=ONE) == [0.012]
    assert trial.values("HIAD", "2002-04-10") == [-0.01]
    assert trial.values("HIAD", "2002-07-09") == [0.388]


def test_missing_codes_overflow_and_the_date_zero_are_no_numbers(trial):
    assert trial.rows.query("variable == 'SLAD'")["value"].tolist() == [210]
    assert trial.values("days to emergence") == [10]


def test_latitude_is_a_fact_about_the_case_and_no_date(trial):
    assert trial.study.cases.loc[ONE, "latitude"] == 49.25
    assert trial.study.cases.loc[TWO, "treatment"] == "FULL NITROGEN"
    assert "XLAT" not in trial.study.variables


def test_evaluate_adds_only_what_no_other_file_has(trial):
    assert trial.values("maximum lai") == [1.2, 3.4]
    assert trial.values("T#AM") == [400, 600]
    assert trial.observed("T#AM") == [380]
    assert trial.observed("yield", case=ONE) == [2.9, 3.3]


def test_a_bare_day_of_year_falls_in_the_year_after_an_autumn_sowing(trial):
    assert trial.observed("days to anthesis") == [365 - 300 + 148, 365 - 300 + 149]


def test_a_bare_day_of_year_after_sowing_falls_in_the_same_year(convert, edited):
    folder = edited("dssat")
    (folder / "TEST0101.WHA").write_text("@TRNO  EDAT\n    2   312\n")
    assert convert(folder).observed("days to emergence", case=TWO) == [12]


def test_without_simulations_a_day_of_year_is_not_made_a_date(convert, samples):
    alone = convert(samples / "dssat" / "TEST0101.WHA")
    assert alone.observed("MDAT") == [188, 191]
    assert any("sowing date" in note for note in alone.report.notes)


def test_a_blank_cell_keeps_the_others_in_their_columns(trial):
    assert trial.observed("biomass") == [12]
    assert trial.observed("days to maturity", case=ONE) == [365 - 300 + 188]


def test_grain_weights_in_grams_and_milligrams_agree(trial):
    per_gram = {"g": 1, "mg": 1000}[trial.study.variables["HWUM"].unit]
    assert trial.values("HWUM", case=TWO) == [0.040 * per_gram]
    assert trial.observed("HWUM", case=TWO) == [0.041 * per_gram]


def test_each_table_of_a_t_file_is_read(trial):
    assert trial.observed("lai", "2002-04-10") == [0.8, 2.1]
    assert trial.observed("yield", "2002-07-11") == [4.9]


def test_stages_of_other_modules_are_not_taken_for_zadoks(convert, samples):
    both = convert(samples / "dssat", samples / "dssat_csv")
    assert set(both.rows.query("variable == 'zadoks'")["model"]) == {"CSCER048"}
    assert both.values("GSTD (MZCER)", "2002-04-21") == [8, 8]


def test_a_failed_run_is_reported_and_left_out_of_every_file(convert, edited):
    result = convert(edited("dssat", Summary={"2002192   12500": "9999999   12500"}))
    assert [TWO in run for run in result.report.failed] == [True]
    assert result.cases == [ONE]


def test_two_digit_years_follow_the_simulation(convert, edited):
    later = {" 2001": " 2035", " 2002": " 2036"}
    folder = edited(
        "dssat", Summary=later, PlantGro={" 2001 ": "   35 ", " 2002 ": "   36 "},
        TEST0101={" 021": " 361", " 2002192": " 2036192"},
    )  # fmt: skip
    result = convert(folder)
    assert result.values("lai", "2036-04-09") == [0.75, 2.25]
    assert result.observed("lai", "2036-04-09") == [0.8, 2.1]


def test_seasons_of_one_treatment_are_cases_in_every_file(convert, edited):
    folder = edited(
        "dssat",
        Summary={
            "2      2  1": "2      1  1",
            "2001295 2001300 2001310 2002151 2002192": "2002295 2002300 2002310 2003151 2003192",
        },
        Evaluate={"TEST0101WH     2": "TEST0101WH     1"},
    )
    result = convert(folder / "Summary.OUT", folder / "Evaluate.OUT")
    assert result.cases == [f"{ONE} 2001", f"{ONE} 2002"]
    assert result.values("T#AM", case=f"{ONE} 2002") == [600]


def test_repeated_runs_of_one_season_are_members(convert, edited):
    folder = edited("dssat", PlantGro={"TEST0101    2": "TEST0101    1"})
    result = convert(folder / "PlantGro.OUT")
    assert result.cases == [ONE]
    assert result.values("lai", "2002-04-10", member="2") == [2.25]


def test_only_typed_files_have_comments_after_a_row(convert, edited, trial):
    folder = edited(
        "dssat",
        Summary={"NO NITROGEN ": "NO NITROGEN!"},
        TEST0101={"1100": "1100 ! wet", "188": "188 ! late"},
    )
    assert convert(folder).rows.iloc[:, :7].equals(trial.rows.iloc[:, :7])


@pytest.mark.parametrize("padding", [13, 10])  # by letters, and as Fortran does by bytes
def test_an_accent_in_a_name_does_not_shift_the_columns(convert, edited, padding):
    result = convert(edited("dssat", Summary={"NO NITROGEN      ": "Łódź" + " " * padding}))
    assert result.study.cases.loc[ONE, "treatment"] == "Łódź"
    assert result.values("days to anthesis") == [215, 216]


def test_csv_mode_takes_the_model_from_the_summary(convert, samples):
    result = convert(samples / "dssat_csv")
    assert result.study.models == ("MZCER048",)
    assert result.values("lai", "2002-04-21") == [0.0549999997]
    assert result.values("yield") == [7, 4]
    assert result.study.cases["treatment"].tolist() == ["WET, LATE", "DRY"]


def test_glue_members_are_in_order_of_repetition(convert, samples):
    result = convert(samples / "glue")
    assert result.values("yield", member="2") == [6.5, 4.4]
    assert result.observed("yield") == [6, 4]


def test_a_typed_file_needs_no_last_line_end(convert, edited, trial):
    assert convert(edited("dssat", TEST0101={"4900\n": "4900", "191\n": "191"})).rows.equals(
        trial.rows
    )


def test_a_summary_of_failed_runs_alone_is_reported(convert, edited, samples):
    folder = edited("dssat", Summary={"2002190": "9999999", "2002192": "9999999"})
    result = convert(folder, samples / "dssat_csv")
    assert (len(result.report.failed), result.study.models) == (2, ("MZCER048",))


def test_potato_biomass_includes_the_tubers_on_every_day(convert, edited):
    folder = edited("dssat", PlantGro={"CSCER": "PTSUB", "HWAD": "UWAD", "NEWD": "TWAD"})
    result = convert(folder / "PlantGro.OUT")
    assert result.values("biomass", "2002-04-10") == [0.0025]
    assert result.values("yield", "2002-07-11") == [5.2]


def test_a_file_read_in_pieces_gives_the_same(convert, samples, trial, monkeypatch):
    monkeypatch.setattr(dssat_text, "CHUNK", 100)
    monkeypatch.setattr(runs, "_PIECE_ROWS", 1)
    assert convert(samples / "dssat").rows.equals(trial.rows)


def test_inputs_and_logs_in_the_folder_are_skipped(convert, edited, trial):
    folder = edited("dssat")
    (folder / "TEST0101.WHX").write_text("*EXP.DETAILS: TEST0101WH\n\n@N R O C\n 1 1 0 0\n")
    (folder / "RunList.OUT").write_text("RUN FILEX TRTNO YEAR\n  1 TEST0101.WHX 1\n")
    result = convert(folder)
    assert len(result.report.skipped) == 2
    assert result.rows.equals(trial.rows)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"PlantGro": {" 2400": " 24OO"}}, r'PlantGro.OUT, row 23, column "CWAD": "24OO" is not a'),
        ({"PlantGro": {"2002 100   170   165    2": "2002 366   170   165    2"}}, "row 23.*366"),
        ({"PlantGro": {"5200\n": "52"}}, "PlantGro.OUT, row 24: .*cut short"),
    ],
)
def test_faults_name_their_place(convert, edited, changes, message):
    with pytest.raises(InputError, match=message):
        convert(edited("dssat", **changes))


@pytest.mark.parametrize(
    "row",
    [
        "2002100;2002110;2002180;15.000;7.000;0,3",
        "2.002.100;2.002.110;2.002.180;15.000;7.000;1",
        "2002100;2002110;2002180;15.000;7.000;1,250",
    ],
)
def test_a_summary_saved_with_thousands_points_keeps_its_thousands(convert, tmp_path, row):
    header = "RUNNO;TRNO;CR;MODEL;EXNAME;TNAM;SDAT;PDAT;ADAT;CWAM;HWAM;HWUM"
    (tmp_path / "summary.csv").write_text(f"{header}\n1;4;MZ;MZCER048;TEST0201;WET;{row}\n")
    summary = convert(tmp_path / "summary.csv")
    assert summary.values("biomass") == [15]
    assert summary.values("yield") == [7]
