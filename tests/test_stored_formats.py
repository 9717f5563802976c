"""What the first release stored opens in every later one. Never remake or edit these fixtures."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from serving import PASSWORD

from stook.app import PAGES
from stook.components.ui.elements import Notice
from stook.core.importing.dataset.contents import DataSetContents
from stook.core.model.block import END
from stook.core.storage.provenance import recorded
from stook.core.workspace.export import restore
from stook.core.workspace.workspace import Workspace, open_workspace

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"
CASES = ["007", "NA", "Pusa 2016"]


@pytest.fixture
def old(tmp_path):
    """The workspace, opened for the person who owns what it holds."""
    opened = open_workspace(shutil.copytree(FORMAT_1 / "workspace", tmp_path / "old"))
    return Workspace(opened.root, opened.people.verify("owner", PASSWORD).id)


@pytest.mark.parametrize("exported", [False, True])
def test_the_study_is_whole(old, exported):
    (entry,) = old.studies.entries()
    assert (entry.name, entry.shared, entry.owner) == ("Trial", True, old.user)
    study = old.study(restore(old, FORMAT_1 / "trial.stook") if exported else entry.id)
    assert study.models == ("A", "Blé")
    assert [v.label for v in study.variables.values()] == ["lai (m2/m2)", "yield (t/ha)"]
    for number, case in enumerate(CASES):
        final, daily = study.block("yield", case), study.block("lai", case)
        assert (final.times.tolist(), daily.times.tolist()) == ([END], [16801, 16802, 16803])
        assert final.members.tolist() == ["1", "2", "1", "2"]
        np.testing.assert_array_equal(final.values - number, [[3.25, 3.5, 4.25, 4.5]])
        runs = np.array([1, 2, 2, 3]) + number
        np.testing.assert_array_equal(daily.values, np.outer([1, 2, 3], runs) / 8)
    seen = study.observations_of("yield")[["value", "sd"]]
    np.testing.assert_array_equal(seen, [[3.5, 0.25], [5, 0.5], [5.5, np.nan]])
    assert study.cases["rain"].to_dict() == dict(zip(CASES, [100, 250, 175], strict=True))
    assert recorded(study)["file"].tolist() == ["runs.csv", "field.csv", "cases.csv"]
    assert next(study.folder.rglob("cases.csv")).read_text().startswith("case,rain\n007,100\n")


def test_the_data_set_is_whole(old):
    (entry,) = old.datasets.entries()
    assert (entry.name, entry.shared) == ("Canola", False)
    data = old.dataset(entry.id)
    rows = data.panel("canola").to_frame().set_index(["region", "year"])
    assert (len(rows), list(data.regions.ids)) == (36, ["R1", "R2", "R3"])
    assert rows.loc[("R3", 2021), ["yield_kg_ha", "area_ha"]].tolist() == [2700, 3000]
    predictors = rows.loc[("R1", 2021), ["Rain18", "GDD19", "NDVI18_20"]]
    assert predictors.tolist() == pytest.approx([14, 70, 0.38])
    assert (len(DataSetContents.of(data).weather), len(DataSetContents.of(data).ndvi)) == (14, 4)


def test_every_page_shows_it(old, show, monkeypatch):
    monkeypatch.setattr(
        Workspace, "result", lambda own, task, *args, **_: task(*args, work=own.work(print))
    )
    for page in PAGES:
        view = show(page, old, f"data={old.datasets.entries()[0].id}&method=trend")
        assert view.elements
        assert [p.text for p in view.elements if isinstance(p, Notice) and p.kind == "error"] == []
