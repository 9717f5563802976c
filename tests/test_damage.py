"""A stored file that is no longer what was written marks its study or data set, and no other."""

import os
import random
import shutil
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest

from stook.app import PAGES, create_app
from stook.components.figures.theme import to_json
from stook.components.ui.elements import Notice
from stook.core.model.errors import StookError
from stook.core.storage import checksums
from stook.core.workspace.workspace import Workspace, open_workspace

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"
PAGE = {page.path: page for page in PAGES}
RUNS = "model,case,yield (t/ha)\nA,North,4\nB,North,5\n"


def flip(file, at=None):
    """One bit, leaving the file's size and date as they were."""
    data, stat = bytearray(file.read_bytes()), file.stat()
    data[len(data) // 2 if at is None else at] ^= 1
    time.sleep(0.01)  # a file's clock ticks every few milliseconds
    file.write_bytes(data)
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def cut(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def errors(view):
    return " ".join(p.text for p in view.elements if isinstance(p, Notice) and p.kind == "error")


def card(view, id):
    return to_json(view.by_id[f"study-{id}"].content).decode()


@pytest.fixture
def run(stook, workspace, tmp_path):
    (tmp_path / "runs.csv").write_text(RUNS)
    return lambda *arguments: stook(*arguments, "--workspace", workspace.root)


@pytest.fixture
def save(run, tmp_path):
    return lambda *options: run("import", tmp_path / "runs.csv", *options).out.strip()


@pytest.fixture
def old(tmp_path):
    return open_workspace(shutil.copytree(FORMAT_1 / "workspace", tmp_path / "old"))


@pytest.mark.parametrize("harm", [flip, cut, Path.unlink])
@pytest.mark.parametrize("name", ["variable-0.parquet", "cases.arrow", "manifest.json"])
def test_damage_marks_one_study_until_it_is_undone(
    run, save, show, workspace, tmp_path, name, harm
):
    sound, id = save("--name", "Sound"), save("--name", "Harmed")
    save("--into", id)
    assert not errors(show(PAGE["similarity"], workspace, f"study={id}"))
    harm(workspace.study(id).folder / name)

    assert "This study is damaged" in errors(show(PAGE["similarity"], workspace, f"study={id}"))
    assert not errors(show(PAGE["similarity"], workspace, f"study={sound}"))
    studies = show(PAGE["studies"], workspace)
    assert "This study is damaged" in card(studies, id)
    assert "2 models" in card(studies, sound)
    for command in (
        ["export", id, "--out", tmp_path / "a.stook"],
        ["import", __file__, "--into", id],
    ):
        refused = run(*command)
        assert (refused.status, f"damaged: {name}" in refused.err) == (2, True)
    assert not (tmp_path / "a.stook").exists()

    run("undo", "Harmed")
    assert not errors(show(PAGE["similarity"], workspace, f"study={id}"))


def misdirect(file):
    file.write_text(file.read_text().replace('"revision":"', '"revision":"0'))


@pytest.mark.parametrize("harm", [cut, Path.unlink, misdirect])
def test_a_damaged_entry_stays_its_owners_and_can_be_put_back(workspace, show, make_study, harm):
    mine, theirs = (Workspace(workspace.root, user) for user in "ab")
    with mine.studies.adding("Trial") as draft:
        make_study({"yield": {"c": {"A": [1], "B": [2]}}}, folder=draft.folder)
    harm(workspace.studies.root / draft.id / "entry.json")
    workspace.sweep()
    assert theirs.studies.entries() == []
    assert "This study is damaged" in card(show(PAGE["studies"], mine), draft.id)
    mine.studies.undo(draft.id)
    assert (mine.study(draft.id).models, mine.studies.get(draft.id).name) == (("A", "B"), "Trial")


def test_export_over_http_refuses_damage_to_a_kept_file(save, workspace):
    flip(workspace.study(id := save()).folder / "imports" / "1" / "hashes.json")
    answer = create_app(workspace).test_client().get(f"/export/{id}")
    assert (answer.status_code, "This study is damaged" in answer.text) == (400, True)


def test_a_large_study_is_read_again_only_when_it_has_changed(save, show, workspace, monkeypatch):
    monkeypatch.setattr(checksums, "_LARGE", 0)
    id, read, checksum = save(), [], checksums._checksum
    monkeypatch.setattr(checksums, "_checksum", lambda file: read.append(file) or checksum(file))
    file = workspace.study(id).folder / "variable-0.parquet"
    assert read == []
    flip(file)
    assert "This study is damaged" in card(show(PAGE["studies"], workspace), id)


@pytest.mark.parametrize("seed", range(8))
def test_damage_to_what_the_first_release_stored_is_noticed(stook, old, tmp_path, seed):
    rng = random.Random(seed)
    kind, name = ("studies", "Trial") if seed % 2 else ("panels", "Canola")
    file = rng.choice(sorted(old.root.glob(f"{kind}/*/*/*.parquet")))
    flip(file, rng.randrange(file.stat().st_size))
    refused = stook("export", name, "--out", tmp_path / "a.stook", "--workspace", old.root)
    assert (refused.status, "is damaged" in refused.err) == (2, True)


def test_a_damaged_entry_of_the_first_release_can_be_put_back(stook, tmp_path):
    root = shutil.copytree(FORMAT_1 / "workspace", tmp_path / "old")
    cut(file := next(root.glob("studies/*/entry.json")))
    assert stook("undo", file.parent.name, "--workspace", root).status == 0
    assert open_workspace(root).study(file.parent.name).models == ("A", "Blé")


def test_a_damaged_study_that_the_first_release_exported_is_refused(run, tmp_path):
    with zipfile.ZipFile(FORMAT_1 / "trial.stook") as sound:
        members = {name: bytearray(sound.read(name)) for name in sound.namelist()}
    members["study/variable-1.parquet"][-20] ^= 1
    with zipfile.ZipFile(tmp_path / "a.stook", "w") as harmed:
        for name, content in members.items():
            harmed.writestr(name, bytes(content))
    assert "The study in it is damaged" in run("restore", tmp_path / "a.stook").err


def test_the_bin_keeps_a_study_for_its_owner_for_a_week(run, save, workspace):
    id, store = save("--name", "Trial"), workspace.studies
    store.share(id, True)
    store.move_to_bin(id)
    assert store.entries() == Workspace(workspace.root, "other").studies.binned() == []
    assert run("undo", "Trial").out == '"Trial" is back.\n'
    assert workspace.study(id).models == ("A", "B")
    store.move_to_bin(id)
    os.utime(store.root / id / "deleted.json", (0, time.time() - 8 * 24 * 3600))
    assert "There is no study" in run("undo", "Trial").err
    assert not (store.root / id).exists()


def test_values_that_change_after_the_check_are_refused_as_they_are_read(make_study):
    study = make_study({"yield": {"c": {"A": np.random.default_rng(1).random(5000)}}})
    flip(study.folder / "variable-0.parquet")
    with pytest.raises(StookError, match="This study is damaged"):
        study.block("yield", "c")
