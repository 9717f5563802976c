"""One set of values, laid out and saved in many ways."""

import gzip
import io
import os
import threading
from pathlib import Path

import pandas as pd
import pytest

from stook.core.importing.study import Rule
from stook.core.importing.study.templates import TEMPLATES
from stook.core.readers.sheet import Column

CLEAN = """model,case,member,variable,date,value,unit
CERES,Orléans,1,yield,,4521.5,kg/ha
CERES,Orléans,2,lai,2020-04-03,1.25,m2/m2
NA,007,1,lai,2020-04-23,0.5,m2/m2
"""
ROWS = [
    "CERES|Orléans|1|yield|4.5215|t/ha",
    "CERES|Orléans|2|lai|2020-04-03|1.25|m2/m2",
    "NA|007|1|lai|2020-04-23|0.5|m2/m2",
]
HEADER, *LINES = CLEAN.splitlines(keepends=True)
FRAME = pd.read_csv(io.StringIO(CLEAN), dtype={"case": str, "model": str}, keep_default_na=False)
SEMICOLONS = CLEAN.replace(",", ";")


def dated(first, second):
    return CLEAN.replace("2020-04-03", first).replace("2020-04-23", second)


def workbook(**sheets):
    with pd.ExcelWriter(stream := io.BytesIO(), engine="xlsxwriter") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
    return stream.getvalue()


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("4521", "4.521"),
    "thousands commas": CLEAN.replace("4521.5", '"4,521.5"'),
    "letter case": HEADER.upper() + "".join(LINES).replace("lai", "LAI").replace("kg/ha", "KG/HA"),
    "spaces": CLEAN.replace(",", ", "),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "title": "Wheat trial, 2020\nModel,several\n\n" + CLEAN,
    "empty rows": HEADER + ",,,,,,\n\n  \n".join(LINES) + "\n,,,,,,\n",
    "total": CLEAN + "Total,,,,,4523.25,\n",
    "footnote": CLEAN + "\nSource: the 2020 trial\n",
    "repeated header": HEADER + HEADER.join(LINES),
    "R's write.csv": FRAME.to_csv(quoting=2),
    "R's write.table": FRAME.replace({"date": {"": "NA"}}).to_csv(sep=" ", index_label=False),
    "day first": dated("03/04/2020", "23/04/2020"),
    "month first": dated("4/3/20", "4/23/20"),
    "worded dates": dated("3-Apr-2020", '"April 23, 2020"'),
    "ordinal dates": dated("3rd April 2020", "23rd Apr 2020"),
    "serial dates": dated("43924", "43944.5"),
    "times of day": dated("2020-04-03 12:00:00", "2020-04-23T23:59:00Z"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-8 with a mark": CLEAN.encode("utf-8-sig"),
    "Windows code page": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "Parquet": FRAME.assign(date=pd.to_datetime(FRAME["date"])).to_parquet(),
    "Excel": workbook(Data=FRAME.assign(date=pd.to_datetime(FRAME["date"]) + pd.Timedelta("9h"))),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it_gives_the_same_rows(imported, way):
    assert imported(SAVED[way]).rows == ROWS


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_table_may_come_through_a_pipe(stook, write, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=(CLEAN, "utf-8"), daemon=True).start()
    assert stook("convert", pipe).table().equals(stook("convert", write({"a.csv": CLEAN})).table())


def test_sheets_beside_a_models_own_output_are_not_passed_over_in_silence(imported):
    output = pd.DataFrame({"day": ["2020-01-01"], "TAGP": [100]})
    book = workbook(Run=output, Field=pd.DataFrame({"case": ["X"], "yield": [4]}))
    assert 'left out the sheets "Field"' in imported({"b.xlsx": book}).remarks


@pytest.mark.parametrize("way", ["clean", "empty rows", "UTF-16", "gzip", "R's write.csv"])
def test_pieces_may_end_anywhere(imported, monkeypatch, way):
    monkeypatch.setattr("stook.core.tables.delimited.CHUNK", 64)
    assert imported(SAVED[way]).rows == ROWS


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        (
            "model,site,year,Grain yield (kg/ha),biomass_g_m2,Height\nA,X,2020.0,4000,900,80",
            ["A|X 2020|Height|80", "A|X 2020|biomass|9|t/ha", "A|X 2020|yield|4|t/ha"],
        ),
        ("model,case,yield\n,,kg/ha\nA,X,4000", ["A|X|yield|4|t/ha"]),
        ("case,variable,P,Q\nX,lai,1,2", ["P|X|lai|1|m2/m2", "Q|X|lai|2|m2/m2"]),
        (
            "case,DSSAT,Mine,obs\nX,1,2,3",
            ["DSSAT|X|value|1", "Mine|X|value|2", "observed|X|value|3"],
        ),
        ("case,yield_APSIM,yield_Mine\nX,1,2", ["APSIM|X|yield|1", "Mine|X|yield|2"]),
        (
            ",DSSAT,,APSIM,\ncase,yield,lai,yield,lai\nX,1,,,4",
            ["APSIM|X|lai|4|m2/m2", "DSSAT|X|yield|1"],
        ),
        ("model,case,variable,1,2\nA,X,yield,5,6", ["A|X|1|yield|5", "A|X|2|yield|6"]),
        (
            "model,case,leaf_biomass,stem_biomass\nA,X,1,2",
            ["A|X|leaf_biomass|1", "A|X|stem_biomass|2"],
        ),
        (
            "model,case,variable,simulated,observed\nA,X,yield,1,3\nB,X,yield,2,3",
            ["A|X|yield|1", "B|X|yield|2", "observed|X|yield|3"],
        ),
        ("model,case,year,doy,h\nA,X,2020,60,1", ["A|X|h|2020-02-29|1"]),
        ("model,case,year,month,day,h\nA,X,2020,2,29,1", ["A|X|h|2020-02-29|1"]),
        ("model;case;date;h\nA;average;12;4,521", ["A|average|h|4.521|12"]),
        (
            "model,case,variable,03/04/2020,23/04/2020\nA,X,h,1,2",
            ["A|X|h|2020-04-03|1", "A|X|h|2020-04-23|2"],
        ),
        ("model,case,DAS,h\nA,X,12,1", ["A|X|h|1|12"]),
        ("model,version,case,h\nA,old,X,1\nA,new,X,2", ["A new|X|h|2", "A old|X|h|1"]),
        ("model,case,anthesis date\nA,X,1970-02-01", ["A|X|anthesis date|31|days since 1970"]),
        ("model,case,anthesis date\nA,X,141", ["A|X|anthesis date (as a number)|141"]),
        ("model,site,variable,2015,2016\nA,X,h,1,2", ["A|X 2015|h|1", "A|X 2016|h|2"]),
        ("model,variable,2015,2016\nA,h,1,2", ["A|2015|h|1", "A|2016|h|2"]),
        ("case,variable,M1,M2,obs\nX,h,1,2,3", ["M1|X|h|1", "M2|X|h|2", "observed|X|h|3"]),
        ("model,case,variable,1,2,obs\nA,X,h,1,2,3", ["A|X|1|h|1", "A|X|2|h|2", "observed|X|h|3"]),
        (
            "model,case,yield_sim,yield_obs,biomass\nA,X,1,2,3",
            ["A|X|biomass|3", "A|X|yield|1", "observed|X|yield|2"],
        ),
        ("Unnamed: 0,model,region,year,iteration,h\n0,A,X,2015,7,1", ["A|X 2015|7|h|1"]),
        (
            "model,case,lai (m2 m-2),biomass (kg_ha),yield (g·m⁻²)\nA,X,1,2000,300",
            ["A|X|biomass|2|t/ha", "A|X|lai|1|m2/m2", "A|X|yield|3|t/ha"],
        ),
        ("model,case,stage,h\nA,X,heading,1", ["A|X|h|1"]),
    ],
)
def test_wide_tables_are_told_by_their_headings(imported, table, rows):
    assert imported(table).rows == rows


def test_each_sheet_of_a_workbook_may_be_a_model_or_the_observations(imported):
    def sheet(value):
        return pd.DataFrame({"case": ["X"], "yield": [value]})

    book = workbook(
        One=sheet(1.125), Two=sheet(2), Observed=sheet(3), Notes=pd.DataFrame({"a": []})
    )
    assert imported({"b.xlsx": book}).rows == [
        "One|X|yield|1.125",
        "Two|X|yield|2",
        "observed|X|yield|3",
    ]


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["A/X/run_1", "A/X/run_2", "B/Y/run_1"], ["A|X|1", "A|X|2", "B|Y|1"]),
        (["X/dssat/01", "X/apsim/01", "Y/apsim/02"], ["dssat|X|01", "apsim|X|01", "apsim|Y|02"]),
        (
            ["CERES_Pusa_1", "CERES_Pusa_2", "APSIM_Gaya_1"],
            ["CERES|Pusa|1", "CERES|Pusa|2", "APSIM|Gaya|1"],
        ),
        (["model=A/case=X/p", "model=B/case=X/p"], ["A|X", "B|X"]),
        (["A/2015", "A/2016", "B/2015"], ["A|2015", "A|2016", "B|2015"]),
        (["A/1", "A/2015"], ["A|all|1", "A|all|2015"]),
        (["CERES_2015", "CERES_2016"], ["CERES|2015", "CERES|2016"]),
        (["CERES/Pusa", "CERES/Gaya"], ["CERES|Pusa", "CERES|Gaya"]),
        (["run1"], ["run1|all"]),
        (["first", "second"], ["first|all", "second|all"]),
    ],
)
def test_paths_name_what_the_columns_do_not(imported, paths, names):
    files = {f"{path}.csv": f"date,h\n2020-01-01,{n}" for n, path in enumerate(paths)}
    expected = [f"{name}|h|2020-01-01|{n}" for n, name in enumerate(names)]
    assert imported(files).rows == sorted(expected)


def test_observations_that_name_no_case_take_it_from_their_path(imported):
    table = "date,lai\n2020-01-01,{}".format
    result = imported(
        {"A/X.csv": table(1), "A/Y.csv": table(2), "B/Y.csv": table(2), "Y_obs.csv": table(3)}
    )
    assert result.rows[-1] == "observed|Y|lai|2020-01-01|3|m2/m2"


def test_a_mapping_overrides_what_was_recognised(imported):
    columns = (
        Column("plot", "case"),
        Column("GY", "value", "yield", "g/m2"),
        Column("n", "ignore"),
    )
    rule = Rule(columns=columns, names="out-{member}-{model}")
    result = imported({"out-a-M.csv": "plot,n,GY\nx1,2,450"}, tables=(rule,), cases={"X1": "North"})
    assert result.rows == ["M|North|a|yield|4.5|t/ha"]


def test_a_pattern_for_runs_leaves_the_observations_their_own_cases(imported):
    files = {"A/X.csv": "date,lai\n2020-01-01,1", "A/observed.csv": "case,date,lai\nX,2020-01-01,2"}
    assert imported(files, tables=(Rule(names="{model}/{case}"),)).report.matched == 1


def test_the_manuals_mapping_file_does_what_it_says(stook, write):
    manual = (Path(__file__).parents[3] / "docs" / "importing.md").read_text("utf-8")
    mapping = write({"m.json": manual.split("```json")[1].split("```")[0]}) / "m.json"
    folder = write({"runs/CSCER048_a.csv": "GY;TotalDM\n450,5;9000", "old/x.csv": "?"})
    assert stook("convert", folder, "--mapping", mapping).out.splitlines()[1:] == [
        "CERES,North,a,biomass,,9,t/ha",
        "CERES,North,a,yield,,4.505,t/ha",
    ]


def test_the_templates_import_as_they_are(imported):
    result = imported(TEMPLATES)
    assert (result.report.matched, result.report.unmatched) == (3, ())
    assert result.study.cases.loc["North 2021"].tolist() == ["2020-10-18", 412, "calibration"]


def test_converting_twice_changes_nothing(stook, write, tmp_path):
    folder = write(TEMPLATES | {"more.csv": "model,case,das,height\nNA,007,5,1.5"})
    assert stook("convert", folder, "--out", tmp_path / "once.csv").status == 0
    assert stook("convert", tmp_path / "once.csv").out == (tmp_path / "once.csv").read_text()


@pytest.mark.parametrize("days", [1, 3])
def test_files_of_one_run_each_keep_their_own_values(imported, days):
    runs = [(model, site, n) for model in "AB" for site in (1, 2) for n in range(50)]
    files = {
        f"{model}/Site {site}/run_{n}.csv": "das,height\n"
        + "".join(f"{day},{at}.{day}\n" for day in range(1, days + 1))
        for at, (model, site, n) in enumerate(runs)
    }
    assert imported(files).rows == sorted(
        f"{model}|Site {site}|{n}|height|{at}.{day}|{day}"
        for at, (model, site, n) in enumerate(runs)
        for day in range(1, days + 1)
    )


@pytest.mark.parametrize(
    ("headings", "variable"),
    [
        ("Yield (t/ha),Observed yield (t/ha)", "yield|{}|t/ha"),
        ("height,height_obs", "height|{}"),
        ("simulated LAI,measured LAI", "lai|{}|m2/m2"),
    ],
)
def test_a_column_headed_as_observed_holds_observations(imported, headings, variable):
    rows = imported(f"Site,Model,{headings}\nX,A,2.1,1.5\nX,B,1.8,1.5\n").rows
    values = {"A": 2.1, "B": 1.8, "observed": 1.5}
    assert rows == [f"{model}|X|{variable.format(value)}" for model, value in values.items()]
