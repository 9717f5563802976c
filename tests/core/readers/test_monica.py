import pytest

from stook.core.model.errors import InputError


def test_each_table_of_a_file_is_read(convert, samples):
    result = convert(samples / "monica")
    assert len(result.cases) == 1
    assert result.values("lai", "2008-07-19") == [1.25]
    assert result.values("Stage (MONICA)", "2008-07-20") == [6]
    assert result.values("yield") == [5.1005]
    assert result.values("biomass") == [11.2]
    assert result.values("days to harvest") == [304]
    assert result.values("Precip (run)") == [612.5]


def test_units_aggregation_rows_and_the_separator_are_optional(convert, samples, tmp_path):
    lines = (samples / "monica" / "farm.csv").read_text().replace(";", ",").splitlines(True)
    kept = (line for line in lines if not line.startswith(("[", "m:", "j:")))
    (tmp_path / "farm.csv").write_text("".join(kept))
    assert convert(tmp_path).rows["value"].equals(convert(samples / "monica").rows["value"])


def test_a_table_without_names_says_how_to_get_them(convert, tmp_path):
    (tmp_path / "out.csv").write_text('"daily"\n2008-07-19,5,1.25\n2008-07-20,6,0\n')
    with pytest.raises(InputError, match="include-header-row"):
        convert(tmp_path)


def test_a_table_that_is_not_read_is_named(convert, samples, tmp_path):
    monthly = '\n"monthly"\nYear;Month;Precip\n2008;1;30.5\n2008;2;41.5\n'
    (tmp_path / "farm.csv").write_text((samples / "monica" / "farm.csv").read_text() + monthly)
    assert any('left out "monthly"' in note for note in convert(tmp_path).report.notes)


def test_a_table_saved_alone_is_known_by_its_units(convert, tmp_path):
    table = "Date,Stage,Yield\n[],[1-6/7],[kgDM ha-1]\n2008-07-19,5,4000\n"
    (tmp_path / "daily.csv").write_text(table)
    assert convert(tmp_path).values("Stage (MONICA)", "2008-07-19", model="MONICA") == [5]
