"""Slow work holds no request, and stopped work leaves nothing behind."""

import shutil
import signal
import threading

import psutil
import pytest
from filelock import FileLock
from serving import PASSWORD, Visitor, gunicorn, until

from stook.components.ui.elements import Notice
from stook.components.ui.view import Page
from stook.core.compute import build_id
from stook.core.compute.work import cached, result_key
from stook.core.workspace.jobs.job import load
from stook.core.workspace.jobs.queue import Pending

RUNS = b"model,case,yield (t/ha)\nFirst,a,1\nSecond,a,2\n"


@pytest.fixture
def admin(team, workspace, serve_team):
    return Visitor(serve_team(workspace).url).sign_in("admin")


def process_of(job):
    commands = {p: p.as_dict(["cmdline"])["cmdline"] or [] for p in psutil.Process().children()}
    return next((p for p, words in commands.items() if job in " ".join(words)), None)


def test_work_that_reports_no_progress_moves_to_a_job_and_stops_in_the_server(workspace):
    stopped, namespace = threading.Event(), {"__name__": "stook.core.silent"}
    exec("def spin():\n    while True: pass", namespace)

    @cached(title="Spinning")
    def endless(*, work):
        try:
            namespace["spin"]()
        finally:
            stopped.set()

    with FileLock(workspace.jobs.root / "slot-0"), FileLock(workspace.jobs.root / "slot-1"):
        with pytest.raises(Pending) as pending:
            workspace.result(endless, patience=0.01)
        assert (pending.value.job.title, stopped.wait(120)) == ("Spinning", True)
        workspace.jobs.cancel(pending.value.job.id)
        until(lambda: not load(workspace.jobs.root / pending.value.job.id).active)


def test_a_slow_page_or_file_is_made_once_while_requests_are_answered(
    serve, workspace, tab, monkeypatch
):
    monkeypatch.setattr("stook.components.ui.background.FIRST_WAIT", 0.01)
    page_is_ready, file_is_ready, made = threading.Event(), threading.Event(), []

    def make():
        made.append(file_is_ready.wait(300))
        return "The content"

    def slow(view):
        page_is_ready.wait(300)
        view.download("Łódź.txt", "Save", make)
        view.add(Notice("Ready"))

    tab.page.goto(serve(workspace, [Page("slow", "Slow", slow)]))
    tab.panel("late").wait_for()
    assert tab.page.get_by_role("link", name="Jobs").is_visible()
    page_is_ready.set()
    assert tab.settle().panel("notice").inner_text() == "Ready"
    with tab.page.expect_download() as download:
        tab.page.get_by_text("Save").click()
        tab.page.get_by_text("It will be saved as soon as it is ready").wait_for()
        file_is_ready.set()
    assert download.value.suggested_filename == "Łódź.txt"
    assert (download.value.path().read_text(), made) == ("The content", [True])


def test_a_save_that_has_committed_is_done_though_it_is_cancelled(admin, team):
    job, own = admin.save("batch0001", RUNS), team["admin"]
    until(lambda: any(own.studies.root.glob("*/entry.json")), pause=0)
    own.jobs.cancel(job)
    assert admin.study_from(job) == own.studies.entries()[0].id


def test_a_save_that_is_terminated_leaves_no_scratch_files(admin, workspace):
    root, rows = workspace.studies.root, b"".join(b"First,%d,1\n" % n for n in range(3000))

    def is_over():
        return not load(workspace.jobs.root / job).active

    for attempt in range(30):  # a save may be over before it is caught with its draft
        job = admin.save(f"batch{attempt:04}", RUNS + rows)
        until(lambda: any(root.glob("*.draft/content")) or is_over(), pause=0)
        with FileLock(root / "lock"):  # so that it can't commit
            saved = {path.name for path in root.iterdir() if path.suffix != ".draft"}
            if any(root.glob("*.draft/content")):
                process_of(job).terminate()
                until(is_over)
                break
        until(is_over)
    until(lambda: {path.name for path in root.iterdir()} == saved)
    assert not (workspace.jobs.root / job / "scratch").exists()
    assert "stopped before this was done" in admin.shown(f"import?job={job}")


SERVE = ["-m", "stook.app", "--port", 0, "--no-browser"]


@pytest.mark.parametrize(
    ("command", "stop"),
    [(SERVE, signal.SIGTERM), (SERVE, signal.SIGINT), (gunicorn(workers=1), signal.SIGTERM)],
)
def test_stopping_the_server_stops_its_jobs(launch, workspace, command, stop):
    workspace.people.add("admin", PASSWORD)
    (workspace.root / "demo-added").touch()
    server = launch(command, STOOK_WORKSPACE=workspace.root, STOOK_JOBS=1)
    admin = Visitor(server.url).sign_in("admin")
    admin.ask("PUT", "upload/batch0001/files/runs", data=RUNS)
    admin.shown("import?batch=batch0001")
    with FileLock(workspace.jobs.root / "slot-0"):
        job = admin.save("batch0001", RUNS)
        until(lambda: load(workspace.jobs.root / job).state == "queued")
        process = server.process_of(job)
        server.popen.send_signal(stop)
        server.popen.wait(120)
        assert not process.is_running()
    assert "server was stopped" in load(workspace.jobs.root / job).message


def test_a_change_to_any_code_or_library_changes_every_results_key(tmp_path, monkeypatch):
    def key():
        build_id.build_id.cache_clear()
        return result_key(until, None)

    core = shutil.copytree(build_id._CORE, tmp_path / "core", ignore=lambda *_: ["__pycache__"])
    keys = [key()]
    with monkeypatch.context() as patch:
        patch.setattr(build_id, "_CORE", core)
        assert key() == keys[0]
        with (core / "fit" / "indices.py").open("a") as file:
            file.write("CHANGED = True\n")
        keys.append(key())
        real = build_id.metadata.version
        patch.setattr(
            build_id.metadata, "version", lambda name: real(name) + ".1" * (name == "numba")
        )
        keys.append(key())
    assert (len(set(keys)), key()) == (3, keys[0])
