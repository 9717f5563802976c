"""Tables of results as people lay them out, in workbooks and as text."""

import csv
import io
import tracemalloc
from pathlib import Path

import pytest
import python_calamine
import xlsxwriter

FIXTURES = Path(__file__).parents[2] / "fixtures"
FAULTS = FIXTURES / "faults"
NORTH_AND_SOUTH = {"DSSAT": [4.5, 5.1], "APSIM": [4.8, 5.3], "observed": [4.6, 5.2]}
WORKBOOKS = {
    "yield_text_commas": (
        "A|B|C",
        "t/ha",
        {
            "DSSAT": [4.521, 5.102, 3.615],
            "APSIM": [4.813, 5.377, 3.94],
            "observed": [4.6, 5.25, 3.7],
        },
    ),
    "observed_yield": ("N 2019|S 2019", "t/ha", NORTH_AND_SOUTH | {"STICS": [4.4, 5]}),
    "two_header_rows": ("N 2019|S 2019", "t/ha", NORTH_AND_SOUTH),
    "yield_mean_row": (
        "A|B|C",
        "t/ha",
        {"DSSAT": [4.5, 5.1, 3.6], "APSIM": [4.8, 3.9], "observed": [4.6, 5.25, 3.7]},
    ),
    "yield_no_corner": ("North|South", "", NORTH_AND_SOUTH),
    "yield_with_dates": ("N|S", "", NORTH_AND_SOUTH),
}


def yields(table):
    """The cases, the unit and each model's values."""
    table = table[table["variable"] == "yield"].astype({"unit": object}).fillna({"unit": ""})
    cases, units = ("|".join(map(str, table[name].unique())) for name in ("case", "unit"))
    return cases, units, table.groupby("model")["value"].agg(list).to_dict()


def as_text(book, folder):
    rows = python_calamine.load_workbook(book).get_sheet_by_index(0, load_merged_cells=False)
    with (path := folder / f"{book.stem}.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows.to_python())
    return path


def workbook(rows, **cells):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
        for place, value in cells.items():
            sheet.write(place, value)
    return data.getvalue()


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("name", WORKBOOKS)
def test_a_table_of_results_gives_its_models_and_cases(stook, tmp_path, name, text):
    book = FAULTS / "workbooks" / f"{name}.xlsx"
    table = stook("convert", as_text(book, tmp_path) if text else book).table()
    assert yields(table) == WORKBOOKS[name]
    assert set(table["variable"]) <= {"yield", "biomass"}


def test_two_rows_of_headings_name_the_variable_and_the_model(stook):
    table = stook("convert", FAULTS / "workbooks" / "two_header_rows.xlsx").table()
    biomass = table[(table["variable"] == "biomass") & (table["case"] == "S 2019")]
    assert dict(biomass[["model", "value"]].values) == {"DSSAT": 12, "APSIM": 13, "observed": 12.5}


def test_the_upper_heading_may_be_any_variable_with_its_unit_below(imported):
    table = ",Height,,Tillers,\n,cm,,1/m2,\nSite,DSSAT,Observed,DSSAT,Observed\nX,80,82,300,"
    rows = ["DSSAT|X|Height|80|cm", "DSSAT|X|Tillers|300|1/m2", "observed|X|Height|82|cm"]
    assert imported(table).rows == rows


def test_a_covariate_headed_as_a_date_may_be_a_serial_number(imported):
    files = {"runs.csv": "model,case,h\nA,X,1", "cases.csv": "case,sowing,rain\nX,44122,44122"}
    assert imported(files).study.cases.loc["X"].tolist() == ["2020-10-18", 44122]


def test_the_observed_sd_is_kept_and_the_mean_is_said_to_be_left_out(stook):
    result = stook("convert", FAULTS / "workbooks" / "yield_mean_row.xlsx")
    assert result.table()["sd"].dropna().tolist() == [0.3, 0.4, 0.2]
    assert 'left out the rows "Mean"' in result.err
    assert 'left out the columns "Ensemble mean"' in result.err


def test_a_stored_number_does_not_settle_the_decimal_mark_of_text(imported, refusal):
    book = {"a.xlsx": workbook([["model", "case", "h"], ["A", "X", "4,521"], ["A", "Y", 4.125]])}
    assert "--decimal comma" in refusal(book)
    assert imported(book, decimal="comma").rows == ["A|X|h|4.521", "A|Y|h|4.125"]
    assert imported(book, decimal="point").rows == ["A|X|h|4521", "A|Y|h|4.125"]


@pytest.mark.parametrize(
    "table",
    [
        "Site,DSSAT,APSIM,Observed\nX,1,2,3\nAverage,1,2,3\nSD,0,0,0",
        "Site,DSSAT,APSIM,Observed\nX,1,2,3\nMin,1,2,3\nMax,1,2,3\nOverall mean,1 ± 0,2 ± 0,3",
        "Site,DSSAT,APSIM,Observed\nX,1,2,3\n,,,\nRMSE,2,1,\nLSD (0.05),,,0.4",
        "Site,DSSAT,APSIM,Mean,SD,Observed,Total\nX,1,2,1.5,0.7,3,6",
        "Site,DSSAT,APSIM,Observed mean,Observed SE,DSSAT error,Diff (%),n\nX,1,2,3,0.2,-2,9,4",
        "Site,Lat,N rate,Maturity date,No.,DSSAT,APSIM,Measured wheat yield\nX,49,0,141,7,1,2,3",
        "Site,DSSAT,APSIM,Observed\nX,1,2,3\nMean (n=1),1,2,3\nMAE,2,1,\nNSE,0.1,0.2,",
        "model,case,yield\nDSSAT,X,1\nAPSIM,X,2\nObserved yield,X,3",
        "Site,DSSAT,APSIM,Obs rep 1,Obs rep 2\nX,1,2,,3",
        "Site,DSSAT yield,APSIM yield,Observed\nX,1,2,3",
        "Site,Yield,,,Biomass\n,DSSAT,APSIM,Observed,Observed\nX,1,2,3,",
        "Standort;DSSAT;APSIM;Gemessen\nX;1;2;3\nMittelwert;1;2;3",
        ",DSSAT,APSIM,Observed\nX,1,2,3",
        ",case,yield\nDSSAT,X,1\nAPSIM,X,2\nobserved,X,3\nEnsemble mean,X,1.5",
    ],
)
def test_only_models_and_cases_become_models_and_cases(imported, table):
    rows = imported({"yield.csv": table}).rows
    assert rows == ["APSIM|X|yield|2", "DSSAT|X|yield|1", "observed|X|yield|3"]


def test_the_mean_of_each_site_and_of_the_members_is_left_out(imported):
    by_year = "model,site,year,h\nA,X,2019,1\nA,X,Average,1\nA,Y,2019,2"
    assert imported(by_year).rows == ["A|X 2019|h|1", "A|Y 2019|h|2"]
    assert imported("model,case,member,h\nA,X,1,1\nA,X,mean,1").rows == ["A|X|1|h|1"]


@pytest.mark.parametrize("cases", [["ND", "NE", "SD"], ["dry", "wet", "average"], ["Max", "Minot"]])
def test_a_name_that_only_sounds_like_a_statistic_is_a_case(imported, cases):
    rows = imported("model,case,h\n" + "".join(f"A,{case},1\n" for case in cases)).rows
    assert rows == sorted(f"A|{case}|h|1" for case in cases)


def test_a_mean_that_is_renamed_is_kept(imported):
    rows = imported("model,case,h\nA,Hot,1\nA,Mean,2", cases={"mean": "Usual"}).rows
    assert rows == ["A|Hot|h|1", "A|Usual|h|2"]


def test_a_title_gives_the_unit_of_its_own_variable_only(imported):
    table = "{}\nSite,DSSAT,APSIM,Observed\nX,4000,5000,4500".format
    assert imported(table("Grain yield (kg/ha)")).rows[0] == "APSIM|X|yield|5|t/ha"
    assert imported(table("Straw yield (kg/ha)")).rows[0] == "APSIM|X|value|5000"


# By hand: the errors are 0.3, -0.2, 0.6 and -0.3; APSIM's are -0.2, 0.4, -0.2 and 0.4.
@pytest.mark.parametrize(
    ("file", "errors"),
    [("two_columns", [0.3808]), ("plots", [0.3808]), ("yield", [0.3162, 0.3808])],
)
def test_each_row_of_bare_pairs_is_a_case(stook, file, errors):
    path = FAULTS / "pairs" / f"{file}.csv"
    assert set(stook("convert", path).table()["case"]) == {1, 2, 3, 4}
    fit = stook("fit", path).table()
    assert fit["rmse"][~fit["model"].str.startswith("multi-model")].round(4).tolist() == errors


@pytest.mark.parametrize(
    "table",
    [
        "Predicted,Measured\n1,2\n\n1,2\n",
        "yld(t/ha)_sim,yld(t/ha)_obs\n1,2\n1,2",
        "Predicted,Actual\n1,2\n1,2",
        "Sample,sim,obs\n1,1,2\n2,3,4",
        "Model,Observed\n1,2\n1,2",
        "Simulated height,Observed height\n1,2\n1,2",
        "model,sim,obs\nA,1,2\nA,1,2",
        "Plot,sim,obs\n7,1,2\n7,1,2",
    ],
)
@pytest.mark.parametrize("chunk", [8, 2**20])
def test_two_rows_of_pairs_are_two_cases_even_if_equal(imported, monkeypatch, table, chunk):
    monkeypatch.setattr("stook.core.tables.delimited.CHUNK", chunk)
    result = imported(table)
    assert (result.report.matched, [row.split("|")[1] for row in result.rows]) == (2, list("1212"))


def test_files_of_pairs_keep_their_rows_apart(imported):
    table = "Observed,DSSAT\n{0},1\n{0},2".format
    rows = imported({"site1.csv": table(3), "site2.csv": table(4)}).rows
    assert [row.split("|")[1] for row in rows[:4]] == ["site1 1", "site1 2", "site2 1", "site2 2"]


def test_pairs_with_dates_are_one_series(imported):
    rows = imported({"lai.csv": "date,sim,obs\n2020-05-01,1,2\n2020-06-01,3,4"}).rows
    assert {row.split("|")[1] for row in rows} == {"all"}


@pytest.mark.parametrize("place", ["Z1048576", "XFD1048576", "XFD2"])
def test_a_stray_cell_far_away_costs_nothing(imported, place):
    book = workbook([["model", "case", "h"], ["A", "X", 1]], **{place: "x"})
    tracemalloc.start()
    rows, peak = imported({"a.xlsx": book}).rows, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (rows, peak < 10**8) == (["A|X|h|1"], True)


@pytest.mark.parametrize("extension", ["xlsx", "xls", "ods"])
def test_a_workbook_saved_by_libreoffice(imported, extension):
    """It has merged cells, a row of means, #N/A and a date."""
    book = FIXTURES / "libreoffice" / f"trial.{extension}"
    rows = imported({book.name: book.read_bytes()}).rows
    assert [row for row in rows if row.startswith("observed")] == [
        "observed|Łódź 2019|biomass|11.5|t/ha",
        "observed|Łódź 2019|lai|2019-05-04|2.25|m2/m2",
        "observed|Łódź 2019|yield|4.6|t/ha",
        "observed|Łódź 2020|yield|5.2|t/ha",
    ]
    assert "DSSAT|Łódź 2019|lai|2019-05-04|2.125|m2/m2" in rows
    assert len(rows) == 14


def test_opendocument_with_a_stray_cell_at_its_far_corner(imported):
    book = FIXTURES / "libreoffice" / "stray_cell.ods"
    assert imported({book.name: book.read_bytes()}).rows == ["A|X|h|1"]


def test_a_code_beside_the_common_name_stays_a_variable_of_its_own(imported):
    head = "model,case,variable,value,unit\n"
    assert imported(f"{head}A,X,HWAH,4500,").rows == ["A|X|yield|4500"]
    both = imported(f"{head}A,X,yield,4.4,t/ha\nA,X,HWAH,4500,")
    assert both.rows == ["A|X|HWAH|4500", "A|X|yield|4.4|t/ha"]


def test_a_side_table_with_a_blank_corner_is_skipped(imported):
    result = imported({"a/runs.csv": "model,case,h\nA,X,1", "a/soil.csv": ",a,b\nph,1,2\nph,3,4"})
    assert (result.rows, len(result.report.skipped)) == (["A|X|h|1"], 1)


def test_a_piece_of_nothing_but_means_is_not_called_an_empty_table(stook, tmp_path, monkeypatch):
    monkeypatch.setattr("stook.core.tables.delimited.CHUNK", 64)
    values = {"A": 1, "B": 3, "Mean": 2}
    rows = [f"{model},c{n},{n + value}\n" for model, value in values.items() for n in range(30)]
    (file := tmp_path / "runs.csv").write_text("model,case,yield (t/ha)\n" + "".join(rows))
    result = stook("convert", file)
    assert set(result.table()["model"]) == {"A", "B"}
    assert "no rows" not in result.err
