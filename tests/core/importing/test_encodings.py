import gzip
import random
from pathlib import Path

import pytest

CENTRAL = Path(__file__).parents[2] / "fixtures" / "faults" / "windows_1250.csv"
TABLE = "model,case,h\nA,{},1\n".format
ASCII_ROWS = "".join(f"A,plot {number},1\n" for number in range(20_000))


def test_a_doubtful_name_is_shown_and_the_option_answers(stook):
    asked = stook("convert", CENTRAL)
    assert asked.status == 2
    assert 'windows_1250.csv, row 2, column "case"' in asked.err
    assert '"Łódź" in windows-1250' in asked.err
    assert "--encoding windows-1250" in asked.err
    answered = stook("convert", CENTRAL, "--encoding", "windows-1250")
    assert set(answered.table()["case"]) == {"Łódź", "Plzeň"}


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Wrocław", "windows-1250"),
        ("Győr", "windows-1250"),
        ("Šťáhlavy", "windows-1250"),
        ("Краснодар", "windows-1251"),
        ("Азов", "windows-1251"),
        ("Œuilly – été", "windows-1252"),
        ("Αθήνα", "windows-1253"),
        ("Aydın", "windows-1254"),
        ("禹城", "gb18030"),
    ],
)
def test_a_name_that_depends_on_the_code_page_is_asked_about(imported, refusal, name, encoding):
    data = TABLE(name).encode(encoding)
    assert f'"{name}" in {encoding}' in refusal(data)
    assert imported(data, encoding=encoding).rows == [f"A|{name}|h|1"]


def test_a_heading_is_a_name_too(refusal):
    assert '"Wysokość"' in refusal("model,case,Wysokość\nA,X,1".encode("cp1250"))


@pytest.mark.parametrize("name", ["Köln", "Québec", "São Paulo", "Logroño", "Côte-d’Or"])
def test_western_names_that_read_only_one_way_need_no_question(imported, name):
    assert imported(TABLE(name).encode("cp1252")).rows == [f"A|{name}|h|1"]


def test_signs_in_units_and_letters_in_remarks_need_no_question(imported):
    table = "model,case,yield (g/m²),T (°C),water (m³/ha),note\nA,X,400,20,5,très sec"
    rows = ["A|X|T|20|°C", "A|X|water|5|m3/ha", "A|X|yield|4|t/ha"]
    assert imported(table.encode("cp1252")).rows == rows


@pytest.mark.parametrize("stated", [None, "windows-1250"])
def test_unicode_is_never_taken_for_a_code_page(imported, stated):
    rng = random.Random(0)
    letters = "ÃÂ©°ĐłŸźЖ北ßø"
    names = {f"{n}{''.join(rng.choices(letters, k=rng.randint(1, 4)))}" for n in range(30)}
    forms = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
    files = {f"file {n}th.csv": TABLE(name).encode(forms[n % 4]) for n, name in enumerate(names)}
    assert imported(files, encoding=stated).rows == sorted(f"A|{name}|h|1" for name in names)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(imported, encoding, pack):
    data = pack(f"model,case,h\n{ASCII_ROWS[:70_000].rpartition('A')[0]}A,Köln,2".encode(encoding))
    assert "A|Köln|h|2" in imported(data).rows


def test_a_byte_that_is_no_letter_is_refused_by_row(refusal):
    data = (TABLE("Łódź") + ASCII_ROWS).encode() + "A,Köln,2".encode("cp1252")
    assert refusal(data).startswith("runs.csv, row 20003: the byte 0xf6 is no letter")


def test_an_unknown_encoding_is_refused(stook):
    assert '"polish" is not an encoding' in stook("convert", CENTRAL, "--encoding", "polish").err
