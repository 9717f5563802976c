"""What any format version stored opens in every later release. Never remake these fixtures."""

import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from serving import PASSWORD

from stook.app import PAGES
from stook.components.ui.elements import Notice
from stook.core.importing.dataset.contents import DataSetContents
from stook.core.importing.study import Inputs
from stook.core.model.block import END
from stook.core.model.studies.operations import Operations
from stook.core.storage.provenance import recorded
from stook.core.workspace.export import restore
from stook.core.workspace.studies import import_into
from stook.core.workspace.workspace import Workspace, open_workspace

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"
FORMAT_2 = FORMAT_1.with_name("format-2")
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


@pytest.fixture
def history(tmp_path):
    """Format 1: A was imported, B added, C added and undone; and another study is in the bin."""
    root = shutil.copytree(FORMAT_1 / "history", tmp_path / "history")
    (root / "studies" / "binned" / "deleted.json").touch()  # or the bin would have let it go
    return root


def stored_bytes(root):
    files = (file for file in root.glob("studies/*/*/**/*") if file.is_file())
    return {file: file.read_bytes() for file in files}


def test_undo_redo_and_the_bin_work_across_versions_and_rewrite_nothing(history, tmp_path):
    before, workspace = stored_bytes(history), open_workspace(history)
    store = workspace.studies
    store.redo("sites")
    assert workspace.study("sites").models == ("A", "B", "C")
    (added := tmp_path / "D.csv").write_text("model,site,year,yield (t/ha)\nD,Ulm,2002,1\n")
    import_into(workspace, Inputs([added]), "", into="sites")
    found = []
    for _ in range(4):
        study = workspace.study("sites")
        found.append((study.manifest.format, "".join(study.models)))
        assert study.block("yield", "Pusa 2002").values[0, 0] == 4.5
        assert study.design.labels(study.observations["case"]).tolist() == ["Ulm 2001"]
        assert study.unmatched["case"].tolist() == ["Lost 2001"]
        if len(study.models) > 1:
            store.undo("sites")
    assert found == [(2, "ABCD"), (1, "ABC"), (1, "AB"), (1, "A")]
    assert [entry.name for entry in store.binned()] == ["Binned"]
    store.undo("binned")
    assert workspace.study("binned").block("yield", "Ulm 2002").values.tolist() == [[3.5]]
    assert before.items() <= stored_bytes(history).items()


def test_a_study_of_format_1_gains_its_factors(history):
    study = open_workspace(history).study("sites")
    assert study.design.factors == ("site", "year")
    view = study.under(Operations.parse([], ["year"], "site=Ulm"))
    assert view.block("yield", "Pusa").values.tolist() == [[1, 1, 1, 1]]


def test_a_full_disk_at_the_upgrade_leaves_the_workspace_whole(history, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert open_workspace(history).study("sites").models == ("A", "B")
    assert json.loads((history / "workspace.json").read_text()) == {"format": 1}
    (history / "workspace.json.0.tmp").write_text('{"form')  # all that a kill can leave
    assert open_workspace(history).study("sites").models == ("A", "B")
    assert json.loads((history / "workspace.json").read_text()) == {"format": 2}


@pytest.mark.parametrize("exported", [False, True])
def test_a_study_of_format_2_is_whole(tmp_path, exported):
    workspace = open_workspace(shutil.copytree(FORMAT_2 / "workspace", tmp_path / "two"))
    id = restore(workspace, FORMAT_2 / "warming.stook") if exported else "warming"
    study = workspace.study(id)
    design = study.design
    assert design.labels().tolist() == ["Ulm 0", "Ulm 2.5", "007 0", "007 2.5"]
    assert (design.factors, design.levels("site")) == (("site", "warming", "soil"), ["Ulm", "007"])
    np.testing.assert_array_equal(design.cases["rain"], [400, 400, 250, np.nan])
    assert design.members.to_numpy().tolist() == [["A", "1", 1.25], ["A", "2", 1.5]]
    assert design.models["family"].to_dict() == {"A": "x", "Blé": "y"}
    assert (design.opens_with, study.most_members) == (("warming=0",), {"A": 2, "Blé": 1})
    (final,), (daily,) = study.blocks("yield"), study.blocks("lai")
    np.testing.assert_array_equal(final.values, np.arange(12).reshape(4, 3) / 2)
    np.testing.assert_array_equal(daily.values, np.arange(9).reshape(3, 3) / 8)
    assert (daily.cases.tolist(), daily.times.tolist()) == ([0, 0, 2], [16801, 16802, 16801])
    assert study.observations[["case", "value", "sd"]].to_numpy().tolist() == [[2, 3.5, 0.25]]
    assert study.unmatched[["case", "value"]].to_numpy().tolist() == [["Lost", 9]]
