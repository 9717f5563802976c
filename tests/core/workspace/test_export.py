import io
import json
import random
import shutil
import zipfile
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stook.core.importing.dataset.contents import DataSetContents, write_dataset
from stook.core.model.errors import StookError
from stook.core.prairies.demo import DEMO
from stook.core.storage.dataset import DataSet
from stook.core.storage.study import write_study
from stook.core.workspace.export import exported, restore, restore_upload
from stook.core.workspace.workspace import Workspace, open_workspace


def export(workspace, id):
    return b"".join(exported(workspace.studies, workspace.studies.get(id)))


def files_of(workspace, id):
    folder = workspace.study(id).folder
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def edited(data, name, change):
    """With checksums to match, so that only its content can give it away."""
    with zipfile.ZipFile(io.BytesIO(data)) as old:
        members = {member: old.read(member) for member in old.namelist()}
    content = change(members[name])
    members[name] = content.encode() if isinstance(content, str) else content
    kind, _, file = name.partition("/")
    if sums := members.get(f"{kind}/checksums.json"):
        sums = json.loads(sums) | {file: zlib.crc32(members[name])}
        members[f"{kind}/checksums.json"] = json.dumps(sums)
    with zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        for member, content in members.items():
            new.writestr(member, content)
    return out.getvalue()


@pytest.fixture
def small(workspace, make_study):
    with workspace.studies.adding("Small", "small") as draft:
        make_study({"yield": {"c": {"A": [1, 3], "B": [2]}}}, folder=draft.folder)
    return export(workspace, "small")


@pytest.fixture
def take(tmp_path):
    """Restore bytes into another workspace, and give the study."""
    other = open_workspace(tmp_path / "other")

    def restored(data):
        (tmp_path / "file").write_bytes(data)
        try:
            return other.study(restore(other, tmp_path / "file"))
        except StookError:
            assert not list(other.studies.root.glob("*.draft"))
            raise

    return restored


def test_an_uploaded_export_is_the_same_study_and_private_to_its_new_owner(
    demo_workspace, workspace
):
    mine, data = Workspace(workspace.root, "me"), export(demo_workspace, "demo")
    mine.uploads.receive("batch0001", "files/any name", io.BytesIO(data), len(data))
    id = restore_upload(mine, "batch0001")
    (entry,) = mine.studies.entries()
    assert (entry.name, entry.owner, entry.shared) == ("Wheat trials (demo)", "me", False)
    assert files_of(mine, id) == files_of(demo_workspace, "demo")


def test_a_data_set_moves_with_its_uploads_and_cant_claim_a_digest(workspace, tmp_path):
    with workspace.datasets.adding("Prairies", "prairies") as draft:
        original = write_dataset(
            draft.folder, replace(DataSetContents.of(DEMO), weather=pd.DataFrame())
        )
        digest = original.digest
        (draft.folder / "uploads").mkdir()
        (draft.folder / "uploads" / "panel.csv").write_bytes(b"as it came")
    store = workspace.store_of("prairies")
    data = b"".join(exported(store, store.get("prairies")))
    forged = edited(
        data, "data set/manifest.json", lambda text: text.replace(digest.encode(), b"0")
    )
    (tmp_path / "file").write_bytes(forged)

    other = open_workspace(tmp_path / "other")
    entry = other.datasets.get(restore(other, tmp_path / "file"))
    moved = DataSet(other.datasets.folder(entry))
    assert (entry.name, moved.digest, moved.about) == ("Prairies", digest, DEMO.about)
    pd.testing.assert_frame_equal(moved.frame("table"), DEMO.frame("table"))
    assert (moved.folder / "uploads" / "panel.csv").read_bytes() == b"as it came"
    assert other.studies.entries() == []


def test_the_commands_move_a_study(stook, demo_workspace, workspace, tmp_path):
    file = tmp_path / "demo.stook"
    stook("export", "Wheat trials (demo)", "--out", file, "--workspace", demo_workspace.root)
    id = stook("restore", file, "--name", "Moved", "--workspace", workspace.root).out.strip()
    assert workspace.studies.get(id).name == "Moved"
    pd.testing.assert_frame_equal(workspace.study(id).cases, demo_workspace.study("demo").cases)
    refused = stook("restore", __file__, "--workspace", workspace.root)
    assert (refused.status, "not a file that Stook exported" in refused.err) == (2, True)


def test_export_finds_a_data_set_by_name_unless_that_is_in_doubt(stook, workspace, tmp_path):
    def export(name):
        return stook("export", name, "--out", tmp_path / "a.stook", "--workspace", workspace.root)

    with workspace.datasets.adding("Prairies") as draft:
        shutil.copytree(DEMO.folder, draft.folder, dirs_exist_ok=True)
    assert export("Prairies").status == 0
    assert "data set/manifest.json" in zipfile.ZipFile(tmp_path / "a.stook").namelist()
    assert 'no study or data set "Plains". The workspace has "Prairies"' in export("Plains").err
    with workspace.studies.adding("Prairies"):
        pass
    assert draft.id in export("Prairies").err


def test_a_file_cant_claim_another_studys_digest_or_files(small, take, workspace):
    def manifest(**changes):
        def change(text):
            content = json.loads(text)
            content["variables"][0].update(changes)
            return json.dumps(content | {"digest": "somebody else's"})

        return edited(small, "study/manifest.json", change)

    original = workspace.study("small")
    assert take(manifest()).digest == original.digest
    with pytest.raises(StookError, match="damaged"):
        take(manifest(file=str(original.folder / "variable-0.parquet")))
    with pytest.raises(StookError, match="another folder"):
        take(small.replace(b"study/cases.arrow", b"study/../../gone!"))


def test_blocks_that_contradict_themselves_are_refused(small, take, workspace, tmp_path):
    study = workspace.study("small")
    block = replace(study.block("yield", "c"), counts=np.array([2, 10**6]))
    bad = write_study(
        tmp_path / "bad", [(study.variables["yield"], [block])], None, study.design
    ).folder
    name = "variable-0.parquet"
    with pytest.raises(StookError, match="damaged"):
        take(edited(small, f"study/{name}", lambda _: (bad / name).read_bytes()))


def test_a_newer_export_is_refused(small, take):
    with pytest.raises(StookError, match="newer Stook"):
        take(
            edited(small, "stook-export.json", lambda _: '{"format": 99, "name": "x", "files": 1}')
        )


def test_a_damaged_file_is_refused_or_gives_the_same_study(small, take, workspace):
    rng, refused = random.Random(1), 0
    for _ in range(200):
        at = rng.choice([rng.randrange(len(small)), len(small) - rng.randrange(1, 450)])
        rest = bytes([small[at] ^ 1 << rng.randrange(8)]) + small[at + 1 :]
        try:
            study = take(small[:at] + (rest if rng.random() < 0.9 else b""))
        except StookError:
            refused += 1
        else:
            assert study.digest == workspace.study("small").digest
    assert refused > 50
