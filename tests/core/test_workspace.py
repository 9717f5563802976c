import io
import json
import time

import numpy as np
import psutil
import pytest
from filelock import FileLock

from stook.core.energy.summary import case_summary
from stook.core.errors import NotFoundError, StookError
from stook.core.jobs import Pending
from stook.core.workspace import Workspace, open_workspace


def add(shelf, name, text="one"):
    with shelf.adding(name) as draft:
        (draft.folder / "file").write_text(text)
    return shelf.get(draft.id)


def wait_for(workspace, job, *states):
    deadline = time.monotonic() + 120
    while (job := workspace.jobs.get(job.id)).state not in states:
        assert time.monotonic() < deadline, job
        time.sleep(0.05)
    return job


@pytest.fixture
def study(make_study):
    return make_study({"yield": {"c": {"A": [1, 3], "B": [2]}}})


@pytest.fixture
def full_queue(workspace):
    slots = [FileLock(workspace.jobs.root / f"slot-{number}") for number in range(2)]
    for slot in slots:
        slot.acquire()
    yield slots
    for slot in slots:
        slot.release()


def test_entries_are_added_renamed_replaced_and_deleted(workspace):
    shelf = workspace.studies
    entry = add(shelf, " Trial  1 ")
    assert entry.name == "Trial 1"
    with shelf.replacing(entry) as draft:
        (draft.folder / "file").write_text("two")
        shelf.rename(entry.id, "Trial 2")
    (entry,) = shelf.entries()
    assert entry.name == "Trial 2"
    assert [file.read_text() for file in shelf.root.rglob("file")] == ["two"]
    shelf.delete(entry.id)
    assert shelf.entries() == []
    assert not list(shelf.root.rglob("file"))


def test_a_change_that_fails_or_comes_second_changes_nothing(workspace):
    shelf = workspace.studies
    stale = add(shelf, "Trial")
    with shelf.replacing(stale) as draft:
        (draft.folder / "file").write_text("two")
    with pytest.raises(StookError, match="meanwhile"), shelf.replacing(stale) as draft:
        (draft.folder / "file").write_text("lost update")
    with pytest.raises(FileNotFoundError), shelf.replacing(shelf.get(stale.id)) as draft:
        (draft.folder / "no" / "file").write_text("half")
    assert [file.read_text() for file in shelf.root.rglob("file")] == ["two"]


def test_entries_are_private_until_shared_and_then_only_readable(workspace):
    mine, theirs = (Workspace(workspace.root, user).studies for user in ("a", "b"))
    entry = add(mine, "Trial")
    assert theirs.entries() == []
    with pytest.raises(NotFoundError):
        theirs.get(entry.id)
    mine.share(entry.id, True)
    assert theirs.get(entry.id).name == "Trial"
    with pytest.raises(StookError, match="Only its owner"):
        theirs.delete(entry.id)


def test_a_newer_workspace_or_somebodys_folder_is_refused(workspace, tmp_path):
    (workspace.root / "workspace.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(StookError, match="newer Stook"):
        open_workspace(workspace.root)
    (tmp_path / "own" / "studies" / "thesis").mkdir(parents=True)
    with pytest.raises(StookError, match="not a workspace"):
        open_workspace(tmp_path / "own")


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [
        ("../x", 3, "another folder"),
        ("/x", 3, "another folder"),
        ("x", 9, "broke off"),
        ("x", 10**12, "up to"),
    ],
)
def test_a_bad_upload_leaves_nothing(workspace, name, size, cause):
    with pytest.raises(StookError, match=cause):
        workspace.uploads.receive("batch0001", name, io.BytesIO(b"abc"), size)
    assert not list(workspace.uploads.root.iterdir())


def test_quick_work_needs_no_job(workspace, study):
    assert workspace.result(case_summary, study, "yield", "c", patience=99).squared[0, 0, 1] == 1
    assert not list(workspace.jobs.root.glob("*/state.json"))


def test_slow_work_becomes_one_job_whose_result_a_later_request_finds(workspace, study):
    with pytest.raises(Pending) as first:
        workspace.result(case_summary, study, "yield", "c", patience=0)
    with pytest.raises(Pending) as second:
        Workspace(workspace.root).result(case_summary, study, "yield", "c")
    assert first.value.job.id == second.value.job.id
    with pytest.raises(NotFoundError):
        Workspace(workspace.root, "stranger").jobs.cancel(first.value.job.id)
    assert wait_for(workspace, first.value.job, "done", "failed").state == "done"
    summary = workspace.result(case_summary, study, "yield", "c", patience=0)
    np.testing.assert_array_equal(summary.count, [[2, 1, 0]])


def test_a_job_can_be_cancelled_and_a_killed_one_fails_and_can_be_retried(
    workspace, study, full_queue
):
    job = wait_for(workspace, workspace.submit(case_summary, study, "yield", "nowhere"), "queued")
    workspace.jobs.cancel(job.id)
    wait_for(workspace, job, "cancelled")

    wait_for(workspace, workspace.jobs.retry(job.id), "queued")
    for process in psutil.Process().children():
        if job.id in " ".join(process.cmdline()):
            process.kill()
    assert "unexpectedly" in wait_for(workspace, job, "failed").message

    full_queue[0].release()
    failed = wait_for(workspace, workspace.jobs.retry(job.id), "failed")
    assert failed.message == 'No model simulates "yield" in the case "nowhere".'
