import numpy as np
import pytest

from stook.core.model.block import END
from stook.core.model.errors import NotFoundError
from stook.core.storage import study as store
from stook.core.storage.study_files import writing

nan = np.nan
RUNS = {"c": {"A": [[1, nan, nan], [2, 5, nan], [nan, nan, nan], [nan, 6, nan]]}}


@pytest.mark.parametrize(
    ("variable", "early_run"),
    [("biomass", [1, 2, 2, 2]), ("lai", [1, 2, 0, 0]), ("soil water", [1, 2, nan, nan])],
)
def test_a_run_that_ends_early_follows_its_variables_rule(make_study, variable, early_run):
    values = make_study({variable: RUNS}).block(variable, "c").values
    np.testing.assert_array_equal(values.T, [early_run, [nan, 5, nan, 6], [nan] * 4])


def test_observations_after_the_runs_end_meet_what_accumulated(make_study):
    seen = [("c", v, time, 1.0) for v in ("biomass", "lai") for time in (10, 400, END)]
    study = make_study({"biomass": RUNS, "lai": RUNS}, seen)
    biomass, lai = study.block("biomass", "c"), study.block("lai", "c")
    assert biomass.times.tolist() == [0, 1, 2, 3, 10, END]
    np.testing.assert_array_equal(biomass.values[-2:], [[2, 6, nan]] * 2)
    assert lai.times.tolist() == [0, 1, 2, 3, 10]
    np.testing.assert_array_equal(lai.values[-1], [0, 0, nan])


def test_blocks_come_back_whole_across_parts(make_study, monkeypatch):
    monkeypatch.setattr(writing, "PART_VALUES", 100)
    rng = np.random.default_rng(0)
    cases = {f"c{i}": {"NA": rng.random((4, i)), "007": rng.random((4, 2))} for i in range(1, 12)}
    study = make_study({"x": cases})
    assert len(study.parts("x")) > 2
    assert study.manifest.models == {"007": 2, "NA": 11}
    assert list(study.cases.index) == list(cases)
    for block in study.blocks("x"):
        for model, values in cases[study.design.label(block.cases[0])].items():
            np.testing.assert_array_equal(block.values[:, block.runs_of(model)], values)


def test_the_digest_follows_the_content_alone(make_study):
    one, same, other = (make_study({"x": {"c": {"A": [value]}}}) for value in (1, 1, 2))
    observed = make_study({"x": {"c": {"A": [1]}}}, [("c", "x", END, 1.0)])
    assert one.digest == same.digest
    assert len({one.digest, other.digest, observed.digest}) == 3


def test_an_unknown_variable_lists_the_known_ones(make_study):
    with pytest.raises(NotFoundError, match="The variables are: lai"):
        make_study({"lai": RUNS}).variable("LAI")


@pytest.mark.parametrize("room", [1, 30, 1000])
def test_a_temporary_study_gives_back_what_a_stored_one_does(
    make_study, tmp_path, monkeypatch, room
):
    monkeypatch.setattr(store, "_HELD_VALUES", room)
    monkeypatch.setattr(writing, "PART_VALUES", 20)
    stored = make_study({"x": {f"c{i}": {"A": np.full((4, 3), i)} for i in range(5)}})
    blocks = [(stored.variables["x"], stored.blocks("x"))]
    temporary = store.write_study(tmp_path / "brief", blocks, None, stored.design, temporary=True)
    assert len(temporary.parts("x")) > 1
    for ours, theirs in zip(temporary.blocks("x"), stored.blocks("x"), strict=True):
        np.testing.assert_equal(vars(ours), vars(theirs))
