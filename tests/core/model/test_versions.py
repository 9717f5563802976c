import pandas as pd
import pytest

from stook.core.model.studies.versions import lineages


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("AE", None, None), ("AE_improved", "Improved", None), ("LO", None, None)], [0, 0, 1]),
        ([("prior A", "prior", None), ("posterior A", "posterior", None)], [0, 0]),
        (
            [("CERES v4.7", 4.7, "DSSAT"), ("CERES 5.0", 5.0, "DSSAT"), ("N", 4.7, "DSSAT")],
            [0, 0, 1],
        ),
        ([("Classic", "7.10", "APSIM"), ("NextGen", "2024", "APSIM"), ("X", "1", "X")], [0, 0, 1]),
        ([("CERES", None, "DSSAT"), ("NWheat", None, "DSSAT")], [0, 1]),
        ([("A", "Original", None), ("B", "Improved", None)], [0, 1]),
        ([("M1", "1", None), ("M2", "2", None), ("M12", "1", None)], [0, 0, 1]),
    ],
)
def test_versions_of_one_model_share_a_code(rows, expected):
    models = pd.DataFrame(rows, columns=["model", "version", "family"]).set_index("model")
    assert lineages(models).tolist() == expected


def test_without_versions_every_model_stands_alone():
    assert lineages(pd.DataFrame(index=["A", "B"])).tolist() == [0, 1]
