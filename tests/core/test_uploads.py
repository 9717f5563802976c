import io
import os

import pytest

from stook.core.errors import StookError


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
