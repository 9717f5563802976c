"""Starting a job's process, tidying up after it, and stopping it with the server."""

import atexit
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from stook.core.compute.settings import settings
from stook.core.storage.files import write_atomically

from .job import CALL, CANCEL, SCRATCH, STARTER, Job, save

_STOPPING_SECONDS = 3
_reapers: dict["subprocess.Popen[bytes]", threading.Thread] = {}


def spawn(home: Path, job: Job, call: bytes, tidy: Callable[[], None]) -> None:
    """Run a job in a fresh process, never a fork, and call `tidy` however that ends."""
    command = [
        sys.executable,
        "-P",
        "-m",
        "stook.core.workspace.jobs.worker",
        str(home),
        str(settings().jobs),
    ]
    starter = FileLock(home / STARTER, thread_local=False)
    starter.acquire(timeout=60)  # the last run may have ended, and not yet been reaped
    try:
        (home / CANCEL).unlink(missing_ok=True)
        write_atomically(home / CALL, call)
        save(home, job)
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    except OSError:
        starter.release()
        raise

    def reap() -> None:
        process.wait()
        shutil.rmtree(home / SCRATCH, ignore_errors=True)
        starter.release()
        with suppress(OSError):
            tidy()
        _reapers.pop(process, None)

    _reapers[process] = reaper = threading.Thread(target=reap, daemon=True)
    reaper.start()


@atexit.register
def _stop_all() -> None:
    """Stop this process's jobs. If it is killed instead, they see that nobody holds STARTER."""
    reapers = dict(_reapers)
    for process in reapers:
        process.terminate()
    for process, reaper in reapers.items():
        reaper.join(_STOPPING_SECONDS)
        process.kill()
        reaper.join(_STOPPING_SECONDS)
