"""Summaries, words for observations, pairs and headers, as the `convert` command reads them."""

import pytest
import xlsxwriter


@pytest.fixture
def converted(stook, tmp_path):
    """Sorted lines of model, case, variable and value."""

    def run(text, name="yield.csv"):
        (path := tmp_path / name).write_text(text)
        return lines(stook("convert", path))

    return run


def lines(result):
    table = result.table()[["model", "case", "variable", "value"]]
    return sorted(f"{m}|{c}|{v}|{value:g}" for m, c, v, value in table.itertuples(index=False))


def names(rows, part):
    return sorted({row.split("|")[["model", "case", "variable"].index(part)] for row in rows})


@pytest.mark.parametrize("chunk", [16, 2**20])
@pytest.mark.parametrize(
    ("rows", "cases"),
    [
        ("A,Dry,3 A,Mean,4 A,Wet,5 B,Dry,3.1 B,Mean,4.4 B,Wet,5", ["Dry", "Mean", "Wet"]),
        ("A,Dry,3 A,Wet,5 A,Mean,4 B,Dry,3.12 B,Wet,5 B,Mean,4.1", ["Dry", "Wet"]),
        ("A,Min,3 A,Mean,4 A,Max,5", ["Max", "Mean", "Min"]),
        ("A,Low,3 A,High,5 A,Max,5", ["High", "Low", "Max"]),
        ("A,North,3 A,South,5 A,Min,3 A,Max,5 A,Median,4", ["North", "South"]),
        ("A,North,3 A,South,5 A,Total,7", ["North", "South"]),
    ],
)
def test_a_case_is_a_summary_only_if_its_values_are(converted, monkeypatch, chunk, rows, cases):
    monkeypatch.setattr("stook.core.tables.delimited.CHUNK", chunk)
    assert names(converted("model,case,yield\n" + rows.replace(" ", "\n")), "case") == cases


def test_a_country_beside_a_mean_is_kept(converted):
    rows = converted("model,case,yield\nA,NO,3\nA,SE,3.1\nA,Mean,3.05")
    assert {"NO", "SE"} <= set(names(rows, "case"))


@pytest.mark.parametrize("name", ["Ensemble", "Mean", "MME", "Ensemble mean"])
@pytest.mark.parametrize(("x", "y", "kept"), [(4.5, 6.5, False), (4.1, 6.9, True)])
def test_a_model_is_a_summary_only_if_its_values_are(converted, name, x, y, kept):
    wide = f"Site,DSSAT,APSIM,{name},Observed\nX,4,5,{x},3\nY,6,7,{y},3"
    cells = zip(["DSSAT", "APSIM", name, "Observed"], [4, 5, x, 3], [6, 7, y, 3], strict=True)
    long = "model,case,yield\n" + "".join(f"{m},X,{a}\n{m},Y,{b}\n" for m, a, b in cells)
    assert converted(wide) == converted(long)
    assert (f"{name}|X|yield|{x}" in converted(wide)) == kept


@pytest.mark.parametrize(
    "heading",
    ["Field data", "Measurements", "Ground truth", "Actual", "Reported yield", "Field (t/ha)"],
)
def test_other_words_for_observations(converted, heading):
    rows = converted(f"Site,DSSAT (t/ha),APSIM (t/ha),{heading}\nX,4,5,4.4")
    assert rows == ["APSIM|X|yield|5", "DSSAT|X|yield|4", "observed|X|yield|4.4"]


@pytest.mark.parametrize("headings", ["Calculated,Experimental", "Prediction,Truth", "Sim,Meas"])
def test_other_words_for_pairs(converted, headings):
    assert converted(f"Site,{headings}\nX,4,5", "A.csv") == ["A|X|value|4", "observed|X|value|5"]


def test_actual_is_a_variable_or_a_model_elsewhere(converted):
    assert names(converted("model,case,Actual yield,Potential yield\nA,X,4,5"), "model") == ["A"]
    assert "Actual" in names(converted("Site,DSSAT,Actual,Observed\nX,4,5,6"), "model")


@pytest.mark.parametrize(
    "headings",
    [
        "Observed yield,Simulated yield,Observed protein,Simulated protein",
        "Observed yield,DSSAT yield,Observed protein,DSSAT protein",
        "yield_obs,yield_DSSAT,protein_obs,protein_DSSAT",
        "Observed,Simulated,Observed protein,Simulated protein",
    ],
)
def test_pairs_of_any_variable_stand_beside_known_ones(converted, headings):
    rows = converted(f"Site,{headings}\nX,4,5,12,13", "DSSAT_yield.csv")
    assert [row.partition("|")[2] for row in rows] == [
        "X|protein|13", "X|yield|5", "X|protein|12", "X|yield|4",
    ]  # fmt: skip


@pytest.mark.parametrize(
    "table",
    [
        "Site,Anthesis obs (DAP),Anthesis sim (DAP)\nA,60,63\nB,70,67",
        "Site,Observed anthesis date,Simulated anthesis date\n"
        "A,2020-06-01,2020-06-04\nB,2020-06-05,2020-06-02",
        "Site,Heading obs,Heading sim\nA,2020-06-01,2020-06-04\nB,2020-06-05,2020-06-02",
        "Observed,Simulated,Residual\n4,7,3\n5,2,-3\nRMSE,3,",
        "Observed,Simulated\n4,7\n5,2\nMean,",
        ",Observed,Simulated\n,4,7\n,5,2\nMean,4.5,4.5",
        ",Observed,Simulated\n1,4,7\n2,5,2\nMean,4.5,4.5",
        "Plot,Observed,Simulated\n1,4,7\n1,5,2\nRMSE,,3",
        "Date,Observed,Simulated\n2020-06-01,4,7\n2020-06-05,5,2\nRMSE,,3",
    ],
)
def test_pairs_that_differ_by_three_have_that_rmse(stook, tmp_path, table):
    (path := tmp_path / "pairs.csv").write_text(table)
    assert stook("fit", path).table()[["n", "rmse"]].to_numpy().tolist() == [[2, 3]]


@pytest.mark.parametrize("sheet", ["Yield", "Grain yield (kg ha-1)"])
def test_a_lone_sheet_names_the_variable(stook, tmp_path, sheet):
    with xlsxwriter.Workbook(path := tmp_path / "trial.xlsx") as book:
        page = book.add_worksheet(sheet)
        page.write_row(0, 0, ["Site", "DSSAT", "Observed"])
        page.write_row(1, 0, ["X", *([4000, 5000] if "kg" in sheet else [4, 5])])
    assert lines(stook("convert", path)) == ["DSSAT|X|yield|4", "observed|X|yield|5"]


def test_a_header_of_two_rows_may_have_units_below(converted):
    rows = converted("Site,Yield,\n,DSSAT,Observed\n,kg/ha,kg/ha\nX,4000,5000", "trial.csv")
    assert rows == ["DSSAT|X|yield|4", "observed|X|yield|5"]


@pytest.mark.parametrize(
    "table",
    [
        "Site,2019,,2020,\n,DSSAT,Observed,DSSAT,Observed\nLyon,1,2,3,4",
        ",2019,,2020,\nSite,DSSAT,Observed,DSSAT,Observed\nLyon,1,2,3,4",
        "Site,DSSAT,,Observed,\n,2019,2020,2019,2020\nLyon,1,3,2,4",
        "model,site,yield_2019,yield_2020\nDSSAT,Lyon,1,3\nobserved,Lyon,2,4",
    ],
)
def test_years_above_or_below_models_are_cases(converted, table):
    assert converted(table) == [
        "DSSAT|Lyon 2019|yield|1", "DSSAT|Lyon 2020|yield|3",
        "observed|Lyon 2019|yield|2", "observed|Lyon 2020|yield|4",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ("Model,Lyon,Paris\nDSSAT,1,3\nObserved,2,4", "yield.csv"),
        ("Site,Lyon,Paris\nDSSAT,1,3\nObserved,2,4", "yield.csv"),
        ("Wheat yield\n,Lyon,Paris\nDSSAT,1,3\nObserved,2,4", "trial.csv"),
        ("Model,Variable,Lyon,Paris\nDSSAT,yield,1,3\nObserved,yield,2,4", "trial.csv"),
        ("Lyon,,Paris,\nDSSAT,Observed,DSSAT,Observed\n1,2,3,4", "yield.csv"),
    ],
)
def test_sites_as_columns_are_cases(converted, table, name):
    assert converted(table, name) == [
        "DSSAT|Lyon|yield|1", "DSSAT|Paris|yield|3",
        "observed|Lyon|yield|2", "observed|Paris|yield|4",
    ]  # fmt: skip


def test_a_site_in_a_heading_comes_before_the_year_in_a_row(converted):
    rows = converted("Model,Year,Site A,Site B\nDSSAT,2019,1,3", "trial.csv")
    assert rows == ["DSSAT|Site A 2019|value|1", "DSSAT|Site B 2019|value|3"]


def test_parts_of_the_crop_stay_variables(converted):
    assert names(converted("Model,Grain,Straw\nA,1,3"), "variable") == ["Grain", "Straw"]
