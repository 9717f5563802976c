import os
import shutil
import time

import numpy as np
import psutil
import pytest
from filelock import FileLock
from serving import PASSWORD, until

from stook.core.energy.summary import case_summary
from stook.core.model.errors import NotFoundError, StookError
from stook.core.storage.study import Study
from stook.core.workspace.jobs import policy
from stook.core.workspace.jobs.job import Job, load, ticket
from stook.core.workspace.jobs.queue import Pending
from stook.core.workspace.workspace import Workspace


def wait_for(workspace, job, *states):
    def reached():
        workspace.jobs.join(job.id, ticket(workspace.jobs.root / job.id, workspace.user).read_bytes)
        return (now := workspace.jobs.get(job.id)).state in states and now

    return until(reached)


def forget(workspace, *jobs):
    """As if the user's page had last asked for the jobs a minute ago."""
    for job in jobs:
        os.utime(ticket(workspace.jobs.root / job.id, workspace.user), (time.time() - 60,) * 2)


def insist(workspace, *jobs):
    """As if the user's page kept asking for the jobs."""
    for job in jobs:
        os.utime(ticket(workspace.jobs.root / job.id, workspace.user), (time.time() + 600,) * 2)
    return jobs


def state_of(workspace, job):
    return load(workspace.jobs.root / job.id).state


def yield_in(study, case):
    return study, "yield", study.design.case_named(case)


def pending(workspace, *args, patience=0):
    with pytest.raises(Pending) as raised:
        workspace.result(case_summary, *args, patience=patience)
    return raised.value.job


def processes_of(job):
    commands = {p: p.as_dict(["cmdline"])["cmdline"] or [] for p in psutil.Process().children()}
    return [process for process, words in commands.items() if job.id in " ".join(words)]


@pytest.fixture
def study(make_study):
    """Only the case "c" has a yield, so a job on any other fails."""
    others = {case: {"A": [1]} for case in [*"abdefghxyz", "nowhere", "late", "save", "kept"]}
    return make_study({"yield": {"c": {"A": [1, 3], "B": [2]}}, "biomass": others})


@pytest.fixture
def slot(workspace, monkeypatch):
    """The queue's only slot, which is taken until it is released."""
    monkeypatch.setenv("STOOK_JOBS", "1")
    with FileLock(workspace.jobs.root / "slot-0") as taken:
        yield taken


def test_quick_work_needs_no_job(workspace, study):
    assert workspace.result(case_summary, *yield_in(study, "c"), patience=99).squared[0, 0, 1] == 1
    assert not list(workspace.jobs.root.glob("*/state.json"))


def test_identical_requests_run_once_and_each_user_retries_on_their_own_copy(
    workspace, study, slot, tmp_path
):
    other = Workspace(workspace.root, "other")
    copy = Study(shutil.copytree(study.folder, tmp_path / "copy"))
    job = pending(workspace, *yield_in(study, "c"))
    assert ([own.id for own in workspace.jobs.active()], other.jobs.active()) == ([job.id], [])
    with pytest.raises(NotFoundError):
        other.jobs.cancel(job.id)
    assert pending(other, *yield_in(copy, "c"), patience=99).id == job.id
    insist(other, job)
    wait_for(workspace, job, "queued")
    assert len(processes_of(job)) == 1

    for user in (workspace, other):
        user.jobs.cancel(job.id)
    wait_for(other, job, "cancelled")
    shutil.rmtree(study.folder)
    slot.release()
    assert wait_for(other, other.jobs.retry(job.id), "done", "failed").state == "done"
    summary = other.result(case_summary, *yield_in(copy, "c"), patience=0)
    np.testing.assert_array_equal(summary.count, [[2, 1, 0]])


def test_cancelling_stops_a_job_for_nobody_else(workspace, study, slot):
    stays, comes_later = Workspace(workspace.root, "stays"), Workspace(workspace.root, "later")
    job = pending(workspace, *yield_in(study, "c"))
    insist(stays, pending(stays, *yield_in(study, "c")))
    workspace.jobs.cancel(job.id)
    assert pending(workspace, *yield_in(study, "c")).state == "cancelled"
    assert workspace.jobs.active() == []
    assert not (workspace.jobs.root / job.id / "cancel").exists()
    assert pending(stays, *yield_in(study, "c")).active

    assert workspace.jobs.retry(job.id).active
    stays.jobs.cancel(job.id)
    assert workspace.jobs.get(job.id).active
    workspace.jobs.cancel(job.id)
    until(lambda: not processes_of(job))

    assert pending(comes_later, *yield_in(study, "c")).active
    slot.release()
    assert wait_for(comes_later, job, "done", "failed").state == "done"
    assert stays.result(case_summary, *yield_in(study, "c"), patience=0).squared[0, 0, 1] == 1


def test_who_asked_for_an_earlier_attempt_keeps_no_job_running(workspace, study, slot):
    gone = Workspace(workspace.root, "gone")
    job = pending(gone, *yield_in(study, "c"))
    until(lambda: processes_of(job))[0].kill()
    until(lambda: not gone.jobs.get(job.id).active)
    assert pending(workspace, *yield_in(study, "c")).state == "failed"
    workspace.jobs.retry(job.id)
    workspace.jobs.cancel(job.id)
    assert until(lambda: not processes_of(job))
    assert gone.jobs.active() == []


def test_a_lengthy_job_keeps_no_other_waiting(workspace, study, monkeypatch):
    monkeypatch.setenv("STOOK_JOBS", "2")
    with FileLock(workspace.jobs.root / "slot-1"):  # another lengthy job
        with monkeypatch.context() as patch:
            patch.setitem(case_summary.as_job, "lengthy", True)
            lengthy = pending(workspace, *yield_in(study, "nowhere"))
        insist(workspace, wait_for(workspace, lengthy, "queued"))
        wait_for(workspace, pending(workspace, *yield_in(study, "c")), "done")
        assert workspace.jobs.get(lengthy.id).state == "queued"
    assert wait_for(workspace, lengthy, "failed").message.endswith('"nowhere".')


def test_a_job_killed_even_as_it_starts_fails_and_can_be_retried(workspace, study, slot):
    job = workspace.submit(case_summary, *yield_in(study, "nowhere"))
    until(lambda: processes_of(job))[0].kill()
    assert until(lambda: not workspace.jobs.get(job.id).active, seconds=10)
    assert "unexpectedly" in workspace.jobs.get(job.id).message
    slot.release()
    failed = wait_for(workspace, workspace.jobs.retry(job.id), "failed")
    assert failed.message == 'No model simulates "yield" in the case "nowhere".'


def test_saves_go_first_and_then_people_take_turns(workspace, study, slot):
    busy, other = (Workspace(workspace.root, name) for name in ("busy", "other"))
    x, y, z = (insist(busy, pending(busy, *yield_in(study, case)))[0] for case in "xyz")
    (late,) = insist(other, pending(other, *yield_in(study, "late")))
    save = other.submit(case_summary, *yield_in(study, "save"))
    queue = [save, x, late, y, z]
    until(lambda: all(state_of(workspace, job) == "queued" for job in queue))
    slot.release()
    until(lambda: all(state_of(workspace, job) == "failed" for job in queue))
    ended = [load(workspace.jobs.root / job.id).updated for job in queue]
    assert ended == sorted(ended)


def test_one_person_cant_fill_the_queue_and_computations_keep_no_save_out(
    workspace, study, slot, monkeypatch
):
    monkeypatch.setattr(policy, "PERSON_LIMIT", 2)
    monkeypatch.setattr(policy, "QUEUE_LIMIT", 3)
    other = Workspace(workspace.root, "other")
    asked = [insist(workspace, pending(workspace, *yield_in(study, case)))[0] for case in "abdefg"]
    assert all(job.waiting for job in asked)
    assert [job.id for job in workspace.jobs.active()] == [job.id for job in asked[:2]]
    insist(other, pending(other, *yield_in(study, "h")))
    saves = [workspace.submit(case_summary, *yield_in(study, case)) for case in "xy"]
    assert len(other.jobs.active()) == 1
    with pytest.raises(StookError, match="Too much work"):
        workspace.submit(case_summary, *yield_in(study, "z"))

    workspace.jobs.cancel(asked[2].id)  # which has no place yet
    assert pending(workspace, *yield_in(study, "d")).state == "cancelled"
    for job in (*saves, *asked[:2]):
        workspace.jobs.stop(job.id)
    wait_for(workspace, pending(workspace, *yield_in(study, "g")), "queued")


def test_a_job_that_nobody_waits_for_is_dropped_but_never_a_save(workspace, study, slot):
    left, kept = (pending(workspace, *yield_in(study, case)) for case in ("c", "kept"))
    save = workspace.submit(case_summary, *yield_in(study, "save"))
    insist(workspace, kept)
    forget(workspace, save)
    workspace.jobs.leave(left.id)
    until(lambda: state_of(workspace, left) == "dropped")
    assert {job.id for job in workspace.jobs.active()} == {kept.id, save.id}
    slot.release()
    assert wait_for(workspace, pending(workspace, *yield_in(study, "c")), "done")


def test_an_administrator_stops_any_job_and_a_removed_persons_stop(workspace, study, slot):
    admin, one, two = (
        Workspace(workspace.root, workspace.people.add(name, PASSWORD).id, inherits)
        for name, inherits in (("admin", (None,)), ("one", ()), ("two", ()))
    )
    shared = insist(one, pending(one, *yield_in(study, "c")))[0]
    pending(two, *yield_in(study, "c"))
    save = one.submit(case_summary, *yield_in(study, "save"))
    assert ([job.id for job in admin.jobs.of_others()], two.jobs.of_others()) == (
        [shared.id, save.id],
        [],
    )
    with pytest.raises(NotFoundError):
        two.jobs.stop(save.id)
    admin.jobs.stop(shared.id)
    assert "administrator" in wait_for(two, shared, "cancelled").message
    assert pending(one, *yield_in(study, "c")).state == "cancelled"
    admin.remove_person(one.user)
    until(lambda: not processes_of(save))
    assert state_of(workspace, save) == "cancelled"


def test_a_result_that_cant_be_kept_fails_instead_of_running_for_ever(
    workspace, study, monkeypatch
):
    monkeypatch.setenv("STOOK_CACHE_GB", "1e-7")
    job = wait_for(workspace, pending(workspace, *yield_in(study, "c")), "done", "failed")
    assert "cache too small" in job.message


@pytest.mark.parametrize(
    ("waiting", "gives_way"),
    [
        ({"owner": "other"}, ["newer"]),
        ({"owner": "busy", "disposable": False}, ["newer"]),
        ({"owner": "busy"}, []),
        ({"owner": "other", "lengthy": True}, []),
        ({"owner": "other", "asked": time.time() + 10**6}, []),
    ],
)
def test_who_holds_two_slots_gives_one_up_for_a_save_or_another_person(waiting, gives_way):
    running = [
        Job(id, "running", disposable=True, owner="busy", asked=asked)
        for asked, id in enumerate(("older", "newer"))
    ]
    active = [*running, Job("next", "queued", **{"disposable": True} | waiting)]
    assert [job.id for job in running if policy.must_give_way(job, active)] == gives_way
