import pytest

from stook.core.model.errors import InputError, Place
from stook.core.tables.formats import read_table


@pytest.mark.parametrize(
    ("cell", "asked", "cause"),
    [
        ("n.d.", "numbers", "is not a number."),
        ("soon", "dates", "is not a date such as 2020-04-23."),
        ("3/4/2020", "dates", "could have its day or its month first."),
    ],
)
def test_a_faulty_cell_gives_its_place_value_and_cause_apart(tmp_path, cell, asked, cause):
    (tmp_path / "field.csv").write_text(f"site,value\na,\nb,{cell}\n")
    with pytest.raises(InputError) as raised:
        read_table(tmp_path / "field.csv").frame(**{asked: ["value"]})
    assert raised.value.place == Place("field.csv", "", 3, "value")
    assert (raised.value.value, raised.value.cause) == (cell, cause)
