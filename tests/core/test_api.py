import json
import warnings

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


def outline(name):
    shape = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 0]]]}
    return {"type": "Feature", "id": name, "geometry": shape}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("asked", ["encoding", "dates", "decimal"])
def test_a_files_question_is_answered_as_its_error_says(tmp_path, asked):
    runs, seen = tmp_path / "runs.csv", tmp_path / "seen.csv"
    row = "\tWrocław\t03/04/2020\t4,521\n"
    runs.write_text(f"model\tcase\tdate\tlai\nA{row}B{row}", "windows-1250")
    seen.write_text("case,date,lai\nWrocław,2020-04-03,4.5\n", "utf-8")
    answers = {"encoding": "windows-1250", "dates": "day-first", "decimal": "comma"}
    with pytest.raises(core.StookError, match=f'{asked}="{answers[asked]}"'):
        core.compare_models(runs, **answers | {asked: None})
    read = core.read_simulations(runs, **answers).iloc[0]
    assert (read["case"], read["date"], read["value"]) == ("Wrocław", "2020-04-03", 4.521)
    assert len(core.compare_models(runs, seen, **answers)) == 3
    assert core.judge_models(runs, seen, **answers)["me"][0] == pytest.approx(0.021)
    assert "stacking" in set(core.weigh_models(runs, seen, variable="lai", **answers)["method"])


def test_a_frames_question_is_answered_too():
    runs = pd.DataFrame({"model": ["A", "B"], "case": "x", "yield (t/ha)": ["1,125", "3,125"]})
    assert core.compare_models(runs, decimal="comma")["distance"].tolist() == [2]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("asked", ["encoding", "decimal", "numbered", "crop"])
def test_a_panels_question_is_answered(tmp_path, asked):
    rows = [
        f"Wrocław\t{crop}\t{year}\t{tonnes},{125 + year % 2}\t{year % 7}\t{year % 5}\t{year % 3}\n"
        for crop, tonnes in (("wheat", 3), ("barley", 2))
        for year in range(2000, 2020)
    ]
    header = "region\tcrop\tyear\tyield (t/ha)\train_6\train_7\tenso\n"
    (panel := tmp_path / "panel.csv").write_text(header + "".join(rows), "windows-1250")
    text = json.dumps(outline("Wrocław"), ensure_ascii=False)
    (regions := tmp_path / "regions.geojson").write_text(text, "windows-1250")
    answers = {"encoding": "cp1250", "decimal": "comma", "numbered": "months", "crop": "barley"}
    with pytest.raises(core.StookError) as refused:
        core.forecast_yields(panel, regions, 2020, method="trend", **answers | {asked: None})
    assert refused.value.remedy.setting == asked
    coming = core.forecast_yields(panel, regions, 2020, method="trend", **answers)
    assert coming.table()[["region", "mean"]].iloc[0].tolist() == [
        "Wrocław",
        pytest.approx(2126, abs=2),
    ]
    past = core.hindcast_yields(panel, regions, [2018], method="trend", **answers)
    assert past.table()["observed"].tolist() == [2125]


def test_a_predictor_may_be_dated():
    years = np.arange(2000, 2020)
    panel = pd.DataFrame(
        {"region": "a", "year": years, "yield_kg_ha": 3000 + years % 2, "enso": years % 3}
    )

    def notes(**reading):
        with warnings.catch_warnings(record=True, action="always") as caught:
            core.forecast_yields(panel, outline("a"), 2019, method="trend", **reading)
        return " ".join(str(warning.message) for warning in caught)

    assert 'season\'s end: "enso"' in notes()
    assert "enso" not in notes(known_from={"enso": 10})


def test_a_mistyped_answer_is_refused():
    runs = pd.DataFrame({"model": ["A", "B"], "case": "x", "yield": [1, 3]})
    with pytest.raises(core.StookError, match='"point", "comma", not ","'):
        core.compare_models(runs, decimal=",")
    with pytest.raises(TypeError, match="decimals"):
        core.compare_models(runs, decimals="comma")


def test_the_best_subsets_are_a_table_like_the_others():
    runs = pd.DataFrame({"model": list("ABC"), "case": "x", "yield": [1, 4, 7]})
    assert core.weigh_models(runs, variable="yield", show="subsets")["models"][0] == "B"


@pytest.mark.parametrize(
    ("function", "option"),
    [
        ("compare_models", "observed_as"),
        ("judge_models", "centre"),
        ("weigh_models", "show"),
    ],
)
def test_a_mistyped_choice_is_refused_not_taken_for_another(function, option):
    runs = pd.DataFrame({"model": ["A", "B"], "case": "Pusa", "variable": "yield", "value": [1, 3]})
    with pytest.raises(core.StookError, match=f'{option} is one of .* not "Mean"'):
        getattr(core, function)(
            runs, runs.drop(columns="model"), variable="yield", **{option: "Mean"}
        )


def test_units_are_those_of_values_whose_table_states_none():
    runs = pd.DataFrame({"model": ["A", "B"], "case": "Pusa", "yield": [100, 300]})
    assert core.compare_models(runs, units={"yield": "g/m2"})["distance"].tolist() == [2]
