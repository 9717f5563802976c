"""A real server is killed, or its disk fills. Every study that it acknowledged stays whole."""

import contextlib
import io
import re
import shutil
import signal
import subprocess
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from serving import PASSWORD, Visitor, gunicorn, until

from stook.core.workspace.jobs.job import load

SMALL = b"model,case,yield (t/ha)\nFirst,a,1\nSecond,a,2\n"


class Stalling:
    """A body that claims 4 MB and stops halfway."""

    len, resume = 2**22, threading.Event()

    def __iter__(self):
        yield bytes(2**21)
        self.resume.wait()


def content(visitor, id):
    """Every file of a study."""
    with zipfile.ZipFile(io.BytesIO(visitor.ask("GET", f"export/{id}").content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_kill_during_upload_import_compute_and_delete_loses_nothing(launch, workspace):
    workspace.people.add("admin", PASSWORD)
    (workspace.root / "demo-added").touch()
    with workspace.studies.adding("Doomed") as doomed:
        for number in range(5000):
            (doomed.folder / str(number)).touch()
    server = launch(gunicorn(), STOOK_WORKSPACE=workspace.root)
    admin = Visitor(server.url).sign_in("admin")
    acknowledged = admin.study_from(admin.save("batch0001", SMALL))
    before = content(admin, acknowledged)

    def freeze(job, when):
        process = until(lambda: server.process_of(job))
        until(when, pause=0)
        process.suspend()

    hindcast = "forecast?method=trend&year=2019&week=22"
    computing = re.search(r'"job":"(\w+)"', admin.view(hindcast).text)[1]
    freeze(computing, lambda: load(workspace.jobs.root / computing).state == "running")
    importing = admin.save("batch0002", SMALL)
    freeze(importing, lambda: list(workspace.studies.root.glob("*.draft/content/*")))
    with ThreadPoolExecutor() as background, contextlib.ExitStack() as ending:
        ending.callback(Stalling.resume.set)
        background.submit(admin.ask, "PUT", "upload/batch0003/files/x", data=Stalling())
        until(lambda: any(path.is_file() for path in workspace.uploads.root.iterdir()))
        background.submit(admin.press, "studies", {"entry": doomed.id, "act": "delete"})
        until(lambda: not (workspace.studies.root / doomed.id / "entry.json").exists(), pause=0)
        server.kill()

    admin.url = launch(gunicorn(app="stook.app:server"), STOOK_WORKSPACE=workspace.root).url
    assert content(admin, acknowledged) == before
    assert "First and Second" in admin.shown(f"similarity?study={acknowledged}")
    assert {path.name for path in workspace.studies.root.iterdir()} == {acknowledged, "lock"}
    assert not list(workspace.uploads.root.rglob("x"))
    for target in (hindcast, f"import?job={importing}"):
        assert "stopped unexpectedly" in admin.shown(target)
    admin.press("import", {"job": importing, "do": "retry", "in": "panel-waiting"})
    assert content(admin, admin.study_from(importing)).keys() == before.keys()


def test_a_full_disk_refuses_changes_and_loses_nothing(launch, workspace):
    """The disk is 16 MB of memory, mounted where only the server sees it."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("needs Linux's user namespaces")
    workspace.people.add("admin", PASSWORD)
    (workspace.root / "demo-added").touch()
    (disk := workspace.root.with_name("disk")).mkdir()
    script = 'mount -t tmpfs -o size=16m tmpfs "$0" && cp -r "$1" "$0" && shift && exec "$@"'
    within = ["unshare", "-rm", "sh", "-c", script, disk, workspace.root]
    server = launch(gunicorn(workers=1), within=within, STOOK_WORKSPACE=disk / "workspace")
    admin = Visitor(server.url).sign_in("admin")
    filler = Path(f"/proc/{server.popen.pid}/root{disk}/filler")
    assert shutil.disk_usage(filler.parent).total == 16 * 2**20

    def leave(free):
        filler.write_bytes(b"")
        filler.write_bytes(bytes(shutil.disk_usage(filler.parent).free - free))

    acknowledged = admin.study_from(admin.save("batch0001", SMALL))
    before = content(admin, acknowledged)
    values = np.random.default_rng(1).random(100_000)
    rows = pd.DataFrame({"model": "A", "case": "a", "member": range(len(values)), "yield": values})
    admin.ask("PUT", "upload/batch0002/files/large.csv", data=rows.assign(unit="t/ha").to_csv())

    leave(100_000)
    assert "disk is full" in admin.shown("import?batch=batch0002")

    leave(0)
    assert "no room" in admin.ask("PUT", "upload/batch0003/files/x", data=SMALL).text
    assert "disk is full" in admin.press("studies", {"entry": acknowledged, "act": "share"}).text
    server.popen.send_signal(signal.SIGHUP)  # so that it has to start on a full disk, too
    server.logged(r"(Worker exiting)")
    leave(0)
    admin = Visitor(server.url).sign_in("admin")
    assert content(admin, acknowledged) == before
    assert "First and Second" in admin.shown(f"similarity?study={acknowledged}")
    admin.press("studies", {"entry": acknowledged, "act": "delete"})
    assert admin.ask("GET", f"export/{acknowledged}").status_code == 404

    filler.unlink()
    assert admin.study_from(admin.save("batch0004", SMALL)) != acknowledged
