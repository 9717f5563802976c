import datetime as dt
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from stook.core.model.errors import InputError
from stook.core.readers.apsim import database as apsim_database

DATABASE = """
PRAGMA journal_mode = WAL;
CREATE TABLE _Simulations (ID integer, Name text);
INSERT INTO _Simulations VALUES (1, 'N0'), (2, 'N80');
CREATE TABLE _Checkpoints (ID integer, Name text);
INSERT INTO _Checkpoints VALUES (1, 'Last week'), (2, 'Current');
CREATE TABLE _Factors (SimulationID integer, FactorName text, FactorValue text);
INSERT INTO _Factors VALUES (1, 'Nitrogen', '0'), (2, 'Nitrogen', '80');
CREATE TABLE _Units (TableName text, ColumnHeading text, Units text);
INSERT INTO _Units VALUES ('Days', 'Oats.AboveGround.Wt', 'kg/ha');
CREATE TABLE Days (CheckpointID integer, SimulationID integer, "Clock.Today" date,
    "Oats.Leaf.LAI" real, "Oats.AboveGround.Wt" real);
INSERT INTO Days VALUES
    (2, 1, '2015-10-01 12:00:00', 1.5, 3000), (2, 2, '2015-10-01 12:00:00', 2.5, 4000),
    (2, 1, '2015-10-02 12:00:00', 1.6, 3100), (2, 2, '2015-10-02 12:00:00', NULL, 4100),
    (1, 1, '2015-10-01 12:00:00', 9.9, 9999);
CREATE TABLE HarvestReport (CheckpointID integer, SimulationID integer, Nitrogen text,
    "Clock.Today" date, "Oats.Grain.Wt" real, Yield real);
INSERT INTO HarvestReport VALUES
    (2, 1, '0', '2015-12-01 00:00:00', 300, 3000), (2, 2, '80', '2015-12-09 00:00:00', 520, 5200);
"""


@pytest.fixture
def database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "oats.db")) as connection:
        connection.executescript(DATABASE)
    return tmp_path / "oats.db"


@pytest.mark.parametrize("cells", [1, 10**6])
def test_the_current_checkpoint_is_read_in_its_stated_units(convert, database, monkeypatch, cells):
    monkeypatch.setattr(apsim_database, "PIECE_CELLS", cells)
    result = convert(database)
    assert result.values("lai", "2015-10-01") == [1.5, 2.5]
    assert result.values("biomass", "2015-10-02") == [3.1, 4.1]
    assert result.values("yield") == [3, 5.2]
    assert [file.name for file in database.parent.iterdir()] == ["oats.db"]


def test_factors_are_facts_about_cases(convert, database):
    study = convert(database).study
    assert study.cases["Nitrogen"].astype(float).to_dict() == {"N0": 0, "N80": 80}
    assert "Nitrogen" not in study.variables


def test_results_still_in_the_log_are_found(convert, tmp_path):
    (tmp_path / "live").mkdir()
    with closing(sqlite3.connect(tmp_path / "live" / "oats.db")) as connection:
        connection.executescript(DATABASE)
        copy = shutil.copytree(
            tmp_path / "live", tmp_path / "copy", ignore=lambda *_: ["oats.db-shm"]
        )
    assert convert(copy).values("yield") == [3, 5.2]
    (copy / "oats.db-wal").unlink()
    with pytest.raises(ValueError, match=r"no tables.*-wal"):
        convert(copy)


@pytest.mark.parametrize("lost", [1, 4096, 9000])
def test_a_database_cut_short_is_refused(convert, database, lost):
    database.write_bytes(database.read_bytes()[:-lost])
    with pytest.raises(InputError, match="damaged or cut short"):
        convert(database)


def test_a_workbook_matches_on_the_date_or_the_stage(convert, database, tmp_path):
    observed = {
        "SimulationName": ["N0", "N80", "N80"],
        "Clock.Today": [dt.datetime(2015, 10, 1, 9, 30), None, None],
        "Oats.Phenology.CurrentStageName": [None, "HarvestRipe", "Flowering"],
        "Oats.Leaf.LAI": [1.4, None, 4.0],
        "Oats.Leaf.LAIError": [0.2, None, None],
        "Oats.Grain.Wt": [None, 495, None],
    }
    pd.DataFrame(observed).to_excel(tmp_path / "field.xlsx", index=False)
    result = convert(database, tmp_path / "field.xlsx")
    assert not result.report.unmatched
    assert result.study.observations_of("lai")[["value", "sd"]].to_numpy().tolist() == [[1.4, 0.2]]
    assert result.observed("yield", case="N80") == [4.95]
    assert any("before maturity" in note for note in result.report.notes)


def test_an_exported_harvest_report_has_no_dates(convert, samples):
    result = convert(samples / "apsim_next")
    assert result.cases == ["Early", "Late"]
    assert result.values("yield") == [5.125, 4.3325]


def test_a_report_of_text_alone_is_passed_over(convert, database):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(
            "CREATE TABLE Notes (SimulationID integer, Note text);"
            "INSERT INTO Notes VALUES (1, 'x');"
        )
    assert convert(database).values("yield") == [3, 5.2]


def test_a_simulation_that_crashed_is_reported_and_left_out(convert, database):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(
            """CREATE TABLE _Messages (SimulationID integer, Message text);
            INSERT INTO _Messages VALUES (1, 'Sown'),
                (2, 'System.Exception: No weather\n   at Models.Climate.Weather.Read()');"""
        )
    result = convert(database)
    assert ["N80" in run for run in result.report.failed] == [True]
    assert result.cases == ["N0"]


def test_a_table_with_a_value_for_every_day_is_a_report(convert, tmp_path):
    rows = "".join(f"Farm,2020-01-{day:02},{day / 10}\n" for day in range(1, 32))
    (tmp_path / "wheat.csv").write_text("SimulationName,Clock.Today,Wheat.LAI\n" + rows)
    assert convert(tmp_path).values("lai", "2020-01-05", model="APSIM NG") == [0.5]
