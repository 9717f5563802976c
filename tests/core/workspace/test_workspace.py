import json

import pytest

from stook.core.compute.settings import settings
from stook.core.model.errors import StookError
from stook.core.workspace.workspace import open_workspace


def test_a_newer_workspace_or_somebodys_folder_is_refused(workspace, tmp_path):
    (workspace.root / "workspace.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(StookError, match="newer Stook"):
        open_workspace(workspace.root)
    (tmp_path / "own" / "studies" / "thesis").mkdir(parents=True)
    with pytest.raises(StookError, match="not a workspace"):
        open_workspace(tmp_path / "own")


def test_an_empty_setting_is_the_default_and_a_bad_one_is_named(monkeypatch):
    monkeypatch.setenv("STOOK_JOBS", "")
    assert settings().jobs == 2
    monkeypatch.setenv("STOOK_URL", "example.org/stook")
    with pytest.raises(StookError, match=r'STOOK_URL is "example\.org/stook"'):
        settings()


@pytest.mark.parametrize("content", [b"", b'{"form', b"{}", b"[1]", b'{"format": "1"}', b"\xff\0"])
def test_a_damaged_stamp_is_named_with_its_remedy(workspace, stook, content):
    (workspace.root / "workspace.json").write_bytes(content)
    result = stook("export", "demo", "--workspace", workspace.root, "--out", workspace.root / "x")
    assert (result.status, "workspace.json is damaged" in result.err) == (2, True)
