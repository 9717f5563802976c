import io
import zipfile

import pandas as pd
from python_calamine import CalamineWorkbook

from stook.core.tables.writing import spreadsheet_csv, write_csv, write_workbook

FRAME = pd.DataFrame(
    {"=name": ["=1+1", "007"], "date": pd.to_datetime(["2020-03-04", None]), "x": [-0.1, None]}
)


def test_csv_keeps_names_exactly_and_quotes_only_when_it_must():
    write_csv([FRAME, FRAME[:1].assign(**{"=name": 'a,"b"'})], stream := io.BytesIO())
    lines = stream.getvalue().decode().splitlines()
    assert lines == ["=name,date,x", "=1+1,2020-03-04,-0.1", "007,,", '"a,""b""","2020-03-04",-0.1']


def test_a_download_holds_no_formula():
    lines = spreadsheet_csv(FRAME).decode("utf-8-sig").splitlines()
    assert lines == ["'=name,date,x", "'=1+1,2020-03-04,-0.1", "007,,"]


def test_a_workbook_keeps_text_as_text():
    write_workbook({"t": FRAME}, stream := io.BytesIO())
    rows = CalamineWorkbook.from_filelike(io.BytesIO(stream.getvalue())).get_sheet_by_name(
        "t", load_merged_cells=False
    )
    assert rows.to_python() == [
        ["=name", "date", "x"],
        ["=1+1", "2020-03-04", -0.1],
        ["007", "", ""],
    ]


def test_a_workbook_holds_no_array_formula_and_keeps_each_cells_type():
    mixed = pd.DataFrame({"{=A1}": ["{=1+1}", 2, True], "n": [1, 2, float("inf")]}, index=[7, 5, 6])
    write_workbook({"t": mixed}, stream := io.BytesIO())
    assert b"<f" not in zipfile.ZipFile(stream).read("xl/worksheets/sheet1.xml")
    rows = CalamineWorkbook.from_filelike(io.BytesIO(stream.getvalue())).get_sheet_by_name(
        "t", load_merged_cells=False
    )
    assert rows.to_python() == [["{=A1}", "n"], ["{=1+1}", 1], [2, 2], [True, "inf"]]
