import io
import os
from dataclasses import replace

import pytest

from stook.core.model.errors import StookError


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [
        ("../x", 3, "another folder"),
        ("/x", 3, "another folder"),
        ("a/.. /x", 3, "another folder"),
        ("a\0b", 3, "can't be a file's name"),
        ("x" * 300, 3, "can't be"),
        ("x", 9, "broke off"),
        ("x", 10**12, "up to"),
    ],
)
def test_a_bad_upload_leaves_nothing(workspace, name, size, cause):
    with pytest.raises(StookError, match=cause):
        workspace.uploads.receive("batch0001", name, io.BytesIO(b"abc"), size)
    assert not list(workspace.uploads.root.iterdir())


def test_only_abandoned_uploads_are_swept(workspace):
    uploads = workspace.uploads
    for batch in ("batch0001", "batch0002"):
        uploads.receive(batch, "blé d'hiver/runs #1 (50%).csv", io.BytesIO(b"abc"), 3)
    for name in ("arriving", "abandoned"):
        (uploads.root / name).write_bytes(b"a")
    for old in (uploads.folder("batch0001"), uploads.root / "abandoned"):
        os.utime(old, (0, 0))
    uploads.sweep()
    assert set(uploads.root.iterdir()) == {uploads.folder("batch0002"), uploads.root / "arriving"}


def test_a_drop_whose_names_are_taken_stays_together(workspace):
    uploads = workspace.uploads

    def drop(number, **files):
        for name, text in files.items():
            uploads.receive("batch0001", f"out/{name}", io.BytesIO(text), len(text), str(number))
        uploads.join("batch0001", str(number), "import?batch=batch0001")

    drop(1, Summary=b"A", Measured=b"same")
    for number in (2, 3):
        drop(number, Summary=b"B", Daily=b"B", Measured=b"same")
    folder = uploads.folder("batch0001") / "out"
    held = {f.relative_to(folder).as_posix(): f.read_bytes() for f in uploads.files("batch0001")}
    assert held == {
        "Summary": b"A",
        "Measured": b"same",
        "upload 2/Summary": b"B",
        "upload 2/Daily": b"B",
    }
    assert [upload.batch for upload in uploads.unfinished()] == ["batch0001"]
    assert replace(uploads, user="somebody else").unfinished() == []
    with pytest.raises(StookError, match="another folder"):
        uploads.remove("batch0001", "../..")
