"""A full disk or a stopped job damages a model's output. No wrong number may come of it."""

import random
import re
import shutil
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent / "fixtures"
FAULTS = Path(__file__).parents[2] / "fixtures" / "faults"
# Each with a pattern that finds one of its rows of results.
FIXED_WIDTH = {
    "dssat/Summary.OUT": "NO NITROGEN",
    "dssat/PlantGro.OUT": "^ 2002 100",
    "dssat/Evaluate.OUT": "^ +1 TEST",
    "glue/EvaluateFrame_1.txt": "^ +2 ",
    "apsim/daily.out": r"\d\d/\d\d/\d{4}",
    "aquacrop/FarmPRMday.OUT": " 2018 ",
}
SEPARATED = {
    "dssat_csv/summary.csv": "WET",
    "dssat_csv/plantgro.csv": "^1,",
    "stics/mod_soats.sti": r"^ *\d{4};",
    "stics/mod_rapport.sti": "^rye",
    "monica/farm.csv": r"^\d{4}-",
    "expertn/Farm_CERES_1_1_0_0.xno": r"^\d{4}-.*\n(?!\d{4}-)",
    "pcse/wofost.csv": r"\d{4}-",
    "apsim_next/Report.csv": r"\d{4}-",
}
OUTPUTS = FIXED_WIDTH | SEPARATED


def row_in(name):
    """The file's text before, of and after that row; and the row's number."""
    text = (SAMPLES / name).read_bytes().decode("latin-1")
    start = text.rfind("\n", 0, re.search(OUTPUTS[name], text, re.MULTILINE).start() + 1) + 1
    end = start + len(text[start:].partition("\n")[0].rstrip())
    return text[:start], text[start:end], text[end:], text.count("\n", 0, start) + 1


@pytest.fixture
def refusal(stook, tmp_path):
    """What the command says of a sample's folder, with other text in that file."""

    def convert(name, text):
        folder = Path(name).parent
        shutil.copytree(SAMPLES / folder, tmp_path / folder, dirs_exist_ok=True)
        (tmp_path / name).write_bytes(text.encode("latin-1"))
        result = stook("convert", tmp_path / folder)
        assert (result.status, result.out) == (2, "")
        return result.err

    return convert


def test_a_summary_row_cut_within_its_yield_is_refused(stook):
    result = stook("convert", FAULTS / "dssat_cut_row")
    assert result.status == 2
    assert "Summary.OUT, row 5: this row ends early" in result.err


@pytest.mark.parametrize("name", OUTPUTS)
def test_zero_bytes_are_refused_by_their_row(name, refusal):
    before, row, after, number = row_in(name)
    for length in (2, 4096):
        text = before + row[:-3] + "\0" * length + (row[-3:] + after)[length:]
        assert f"{name}, row {number}: it has zero bytes" in refusal(name, text)


@pytest.mark.parametrize("name", FIXED_WIDTH)
def test_a_row_of_fixed_width_is_refused_wherever_it_is_cut(name, refusal):
    before, row, after, number = row_in(name)
    for end in (len(row) - 1, *random.Random(name).sample(range(12, len(row)), 4)):
        assert f"{name}, row {number}" in refusal(name, before + row[:end] + after)


@pytest.mark.parametrize("name", SEPARATED)
def test_a_row_that_lacks_cells_is_refused(name, refusal):
    before, row, after, number = row_in(name)
    end = [match.start() for match in re.finditer("[,;]", row.rstrip(",;"))][-1]
    assert f"{name}, row {number}" in refusal(name, before + row[: end - 1] + after)


@pytest.mark.parametrize("name", ["dssat_csv/summary.csv", "stics/mod_rapport.sti"])
def test_a_row_that_lacks_its_closing_separator_is_refused(name, refusal):
    before, row, after, number = row_in(name)
    assert f"row {number}: this row ends early" in refusal(name, before + row[:-2] + after)


def test_two_rows_run_together_are_refused(refusal):
    before, row, after, number = row_in("dssat/PlantGro.OUT")
    assert f"row {number}" in refusal("dssat/PlantGro.OUT", before + row[:-2] + after[1:])


def test_zero_bytes_over_a_header_do_not_get_the_file_skipped(refusal):
    text = (SAMPLES / "dssat/Summary.OUT").read_text().replace("SDAT", "\0" * 4)
    assert "zero bytes" in refusal("dssat/Summary.OUT", text)


def test_an_acmo_row_shorter_than_its_models_others_is_refused(stook, tmp_path):
    rows = ["#,EXNAME,CROP_MODEL,HWAH_S,CWAH_S,LAIX_S", "*,A,M,3100,9000", "*,B,M,3200,9100"]
    file = tmp_path / "ACMO.csv"
    file.write_text("\n".join(rows))
    assert stook("convert", file).table().query("variable == 'yield'")["value"].tolist() == [
        3.1,
        3.2,
    ]
    file.write_text("\n".join([*rows, "*,C,M,31"]))
    assert "row 4: this row ends early" in stook("convert", file).err
