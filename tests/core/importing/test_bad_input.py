"""Bad input gets a message with the file, the place and the cause, and changes nothing."""

import gzip
import io
import random
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from stook.core.compute.work import Work
from stook.core.importing.study import Inputs, read_mapping
from stook.core.importing.study.templates import TEMPLATES
from stook.core.model.errors import StookError
from stook.core.workspace.studies import import_into

HEADER = "model,case,date,yield\n"
GOOD = HEADER + "A,X,2020-04-23,4\n"


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n", "runs.csv: it is empty."),
        (HEADER, "runs.csv: it has column names but no rows."),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "neither text nor any format"),
        ("Dear colleague\n", "runs.csv: it"),
        ("model,case,remark\nA,X,fine", 'it needs a column "value"'),
        (
            GOOD + "A,Y,2020-0",
            "runs.csv, row 3: it has 3 cells, but the header has 4. Is the file cut",
        ),
        (GOOD + "A,Y,,4\nA,Z,,4,5", "row 4: it has 5 cells, but the header has 4."),
        (GOOD + "\nA,Y,,n.d.", 'runs.csv, row 4, column "yield": "n.d." is not a number.'),
        (GOOD + '"A","Y\nY",,1\nA,Z,,inf', 'row 5, column "yield": the value is infinite.'),
        (GOOD + "A,Y,2020-02-30,4", 'row 3, column "date": "2020-02-30" is not a date'),
        (GOOD + '"A,Y,,4\nA,Z,,5\n', "row 3: a quotation mark opens here and never closes."),
        ("model,case,value,value\nA,X,1,2", 'row 2, column "value #2"'),
        ("model,case,variable,low,high\nA,X,h,1,2", 'it needs a column "value"'),
        (GOOD + "A,,,4", 'row 3, column "case": the cell is empty'),
        (HEADER + "A,X,03/04/2020,4", "--dates day-first or --dates month-first"),
        (HEADER + "A,X,13/04/2020,4\nA,X,04/14/2020,4", 'row 3, column "date"'),
        (HEADER + 'A,X,,"4,521"', "--decimal point or --decimal comma"),
        ("model,case,year,doy,h\nA,X,2021,366,1", 'row 2, column "doy": 2021 has no day 366.'),
        ("case,yield,yield_sd\nX,4,-1", 'row 2, column "yield_sd": -1 is negative'),
        (gzip.compress(GOOD.encode())[:-9], "gzip file is damaged or cut short"),
        (pd.DataFrame({"a": [1]}).to_parquet()[:-9], "Parquet file is damaged or cut short"),
        (zipped({"a.csv": GOOD})[:-9], "zip or Excel file is damaged or cut short"),
        (zipped({"../a.csv": GOOD}), '"../a.csv" leads out of the zip\'s folder'),
        (zipped({"/a.csv": GOOD}), "leads out of the zip's folder"),
        (zipped({"C:\\a.csv": GOOD}), "leads out of the zip's folder"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "bytes",
)
def test_a_refusal_names_file_place_and_cause(refusal, content, message):
    assert message in refusal(content)


def test_the_options_that_messages_name_settle_the_doubt(stook, write):
    folder = write({"a.csv": HEADER + 'A,X,03/04/2020,"4,521"'})
    refused = stook("convert", folder)
    assert (refused.status, refused.out) == (2, "")
    options = ("--dates", "month-first", "--decimal", "point", "--unit", "yield=kg/ha")
    assert (
        stook("convert", folder, *options).out.splitlines()[1] == "A,X,,yield,2020-03-04,4.521,t/ha"
    )


@pytest.mark.parametrize(
    ("pattern", "message"), [("{modle}", "is not a name pattern"), ("x{case}", "does not fit")]
)
def test_a_bad_name_pattern_is_refused(stook, write, pattern, message):
    assert message in stook("convert", write({"a.csv": "das,lai\n1,1"}), "--names", pattern).err


def test_one_telling_date_settles_a_large_file(imported, monkeypatch):
    monkeypatch.setattr("stook.core.tables.delimited.CHUNK", 64)
    rows = "".join(f"A,{case},03/04/2020,1\n" for case in range(20))
    assert imported(HEADER + rows + "A,Z,04/23/2020,1").rows[0] == "A|0|yield|2020-03-04|1"


def test_a_fault_deep_in_a_large_file_has_its_row_number(refusal, monkeypatch):
    monkeypatch.setattr("stook.core.tables.delimited.CHUNK", 128)
    rows = "".join(f"A,{case},,1\r\n" for case in range(200))
    assert "row 204," in refusal("Title\n\n" + HEADER + rows + "A,Z,,?!\n" + rows)


def test_a_fault_among_many_small_files_names_its_own(refusal):
    files = {f"A/run_{n}.csv": "case,das,h\nX,1,1\n\nX,2,2" for n in range(9)}
    for row, cause in (("X,3,oops", '"oops" is not'), ("X,2,3", "is 3 here"), ("X,3", "2 cells")):
        message = refusal(files | {"A/run_6.csv": files["A/run_6.csv"] + f"\n{row}"})
        assert message.startswith("A/run_6.csv, row 5")
        assert cause in message


def test_other_files_in_a_folder_are_skipped_with_the_reason(imported):
    files = {
        "a.csv": GOOD,
        "empty.csv": "",
        "weather.csv": "date,tmin\n2020-01-01,3",
        ".DS_Store": "x",
    }
    result = imported({"all.zip": zipped({"inner.zip": zipped(files)})})
    assert result.study.models == ("A",)
    assert [line.partition(":")[0] for line in result.report.skipped] == [
        "all.zip/inner.zip/empty.csv",
        "all.zip/inner.zip/weather.csv",
    ]


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        (
            "importing.sources.MAX_FILES",
            zipped({f"{n}.csv": GOOD for n in range(101)}),
            "up to 100 files",
        ),
        ("importing.sources.MAX_UNPACKED", zipped({"a.csv": GOOD * 9}), "it unpacks to over"),
        ("tables.source.MAX_UNPACKED", gzip.compress(GOOD.encode() * 9), "it unpacks to over"),
        (
            "importing.study.assembly.blocks.MAX_CELLS",
            "model,case,member,das,h\n" + "".join(f"A,X,{n},{n},1\n" for n in range(11)),
            "11 runs over 11 days",
        ),
    ],
    ids=["files", "zip", "gzip", "cells"],
)
def test_input_past_a_limit_is_refused(refusal, monkeypatch, limit, content, message):
    monkeypatch.setattr(f"stook.core.{limit}", 100)
    assert message in refusal(content)


@pytest.mark.parametrize("text", ["", "{", '{"modles": {}}', '{"tables": [{"kind": "x"}]}'])
def test_a_bad_mapping_file_is_refused(write, text):
    with pytest.raises(StookError, match=r"m\.json: this is not a valid mapping file"):
        read_mapping(write({"m.json": text}) / "m.json")


def _valid_files():
    text = TEMPLATES["simulations.csv"]
    frame = pd.read_csv(io.StringIO(text))
    frame.to_excel(book := io.BytesIO(), index=False, engine="xlsxwriter")
    wide = "Trial\nsite;year;rep;doy;LAI;yield;yield sd\n;;;;-;kg/ha;kg/ha\nX;2020;1;60;1,5;40;2\n"
    texts = {"long": text, "wide": wide + "X;2020;2;61;2,5;41;3\n", "cases": TEMPLATES["cases.csv"]}
    return {name: text.encode() for name, text in texts.items()} | {
        "utf-16": text.encode("utf-16"),
        "gzip": gzip.compress(text.encode(), mtime=0),
        "zip": zipped(TEMPLATES),
        "parquet": frame.to_parquet(),
        "excel": book.getvalue(),
    }


def damaged(data, rng):
    for _ in range(rng.randint(1, 3)):
        at, span = rng.randrange(len(data) + 1), rng.choice([1, 1, 4, 30])
        extra = rng.choice(
            [b'"', b",", b";", b"\n", b"\r", b"\0", b"\xff", b"-", b"e999", b"9" * 30]
        )
        insert = rng.choice([b"", extra, rng.randbytes(span), data[at : at + span] * 2])
        data = (
            data[:at]
            if rng.random() < 0.1
            else data[:at] + insert + data[at + rng.choice([0, len(insert), span]) :]
        )
    return data


@pytest.mark.parametrize("kind", _valid_files())
def test_a_damaged_file_gives_data_or_a_clear_refusal(imported, kind):
    rng, valid, refusals = random.Random(kind), _valid_files()[kind], []
    for _ in range(40):
        try:
            assert imported({"a": damaged(valid, rng), "b.csv": GOOD}).rows
        except StookError as error:
            refusals.append(str(error))
    assert refusals
    assert all(message.startswith(("a", "b.csv")) for message in refusals), refusals


def test_a_failed_cancelled_or_killed_import_leaves_the_study_untouched(workspace, write):
    id, _ = import_into(workspace, Inputs([write({"a.csv": GOOD})]), "Trial")
    before = (workspace.studies.entries(), workspace.study(id).digest)
    more = write({"b.csv": HEADER + "B,X,,5\n"})

    with pytest.raises(StookError, match="not a number"):
        import_into(workspace, Inputs([more, write({"c.csv": GOOD + "C,X,,x"})]), "", id)

    def cancel(label, share):
        if label == "Storing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_into(workspace, Inputs([more]), "", id, work=Work(progress=cancel))

    script = f"""
import os, pathlib
from stook.core.compute import work
from stook.core.importing.study import Inputs
from stook.core.workspace import workspace
from stook.core.workspace.studies import import_into
die = work.Work(progress=lambda label, share: label == "Storing" and os._exit(9))
opened = workspace.open_workspace(pathlib.Path({str(workspace.root)!r}))
import_into(opened, Inputs([pathlib.Path({str(more)!r})]), "", {id!r}, work=die)
"""
    assert subprocess.run([sys.executable, "-P", "-c", script], check=False).returncode == 9
    assert (workspace.studies.entries(), workspace.study(id).digest) == before
    assert workspace.study(id).block("yield", "X").values.tolist() == [[4]]


def test_the_import_command_makes_a_study_and_adds_to_it(stook, workspace, write):
    at = ("--workspace", workspace.root)
    id = stook("import", write({"a.csv": GOOD}), "--name", "Trial", *at).out.strip()
    more = write({"b.csv": HEADER + "B,X,,5\n"})
    assert 'The workspace has "Trial"' in stook("import", more, "--into", "Trail", *at).err
    assert stook("import", more, "--into", "Trial", *at).status == 0
    assert workspace.study(id).models == ("A", "B")
