import json

import numpy as np
import pandas as pd
import pytest

from stook import core


def test_frames_and_files_give_the_same(tmp_path):
    frame = pd.DataFrame(
        {"model": ["007", "NA"], "case": 2020, "variable": "yield", "value": [1, 3]}
    )
    frame.to_csv(path := tmp_path / "runs.csv", index=False)
    pairs = core.compare_models(frame.set_index("model"))
    pd.testing.assert_frame_equal(pairs, core.compare_models(str(path)))
    assert pairs[["case", "a", "b", "distance"]].to_numpy().tolist() == [["2020", "007", "NA", 2]]
    assert core.read_simulations(path)["value"].tolist() == [1, 3]


def test_an_observation_that_matches_nothing_is_a_warning():
    runs = pd.DataFrame({"model": ["A", "B"], "case": "Pusa", "variable": "yield", "value": [1, 3]})
    seen = pd.DataFrame({"case": ["Pusa", "Pussa"], "variable": "yield", "value": 2})
    with pytest.warns(UserWarning, match="Pussa") as caught:
        assert core.judge_models(runs, seen)["me"].tolist()[:2] == [-1, 1]
    assert {warning.filename for warning in caught} == {__file__}


@pytest.mark.parametrize(
    "column",
    [
        {"member": [1, "a"]},
        {"value": [1, "3,0"]},
        {"case": [2020, "2020"]},
        {"case": pd.PeriodIndex(["2020", "2020"], freq="Y")},
        {"model": pd.Categorical(["A", "B"], ["C", "B", "A"])},
        {"date": [pd.Timestamp("2020-05-01"), "1 May 2020"]},
        {"date": [pd.Timestamp("2020-05-01"), 43952]},
        {"date": [pd.NaT, pd.NaT]},
        {"member": pd.array([None, None], "Int64")},
    ],
)
def test_columns_may_be_of_any_type_or_mixed(column):
    runs = {"model": ["A", "B"], "case": "2020", "variable": "yield", "value": [1, 3]} | column
    pairs = core.compare_models(pd.DataFrame(runs))
    assert pairs[["case", "a", "b", "distance"]].to_numpy().tolist() == [["2020", "A", "B", 2]]


def test_frames_may_be_joined_end_to_end():
    parts = [pd.DataFrame({"model": [m], "case": "x", "yield": y}) for m, y in (("A", 1), ("B", 3))]
    assert core.compare_models(pd.concat(parts))["distance"].tolist() == [2]
    with pytest.raises(TypeError):
        core.compare_models(pd.concat(parts), ["seen.csv"])


def test_a_fault_in_a_frame_is_placed_by_its_row(monkeypatch):
    monkeypatch.setattr("stook.core.tables.frame._CELLS", 8)
    runs = pd.DataFrame({"model": list("ABCDE"), "case": "x", "variable": "yield", "value": 1.0})
    assert len(core.compare_models(runs)) == 10
    with pytest.raises(core.StookError, match='simulations, row 4, column "value"'):
        core.compare_models(runs.assign(value=[1, 1, 1, "tall", 1]))
    with pytest.raises(core.StookError, match="no rows"):
        core.compare_models(runs[:0])


def test_the_trend_of_a_frame_carries_on(tmp_path):
    years = np.arange(2000, 2020)
    panel = pd.DataFrame(
        {"region": "a", "year": years, "yield_kg_ha": 50 * (years - 1960) + years % 2}
    )
    square = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]]}
    regions = {
        "type": "FeatureCollection",
        "features": [{"type": "Feature", "id": "a", "geometry": square}],
    }
    (path := tmp_path / "regions.geojson").write_text(json.dumps(regions))
    assert core.forecast_yields(panel, regions, 2020, method="trend").draws.mean() == pytest.approx(
        3000, abs=2
    )
    past = core.hindcast_yields(panel, path, range(2015, 2018), method="trend").table()
    assert past["mean"].to_numpy() == pytest.approx(past["observed"].to_numpy(), abs=2)
