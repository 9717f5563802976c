"""The job queue. Its state is all on disk, so every server process and page load shares it."""

import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from . import codec
from .errors import NotFoundError, StookError
from .files import write_atomically
from .job import Job, load, save

QUEUE_LIMIT = 24
_KEEP_SECONDS = 24 * 3600


class Pending(Exception):
    """The result isn't there: this job is computing it, or has failed or been cancelled."""

    def __init__(self, job: Job) -> None:
        self.job = job


@dataclass(frozen=True)
class Jobs:
    root: Path
    user: str | None

    def start(self, id: str, call: bytes) -> Job:
        """Run the call in a new process, unless it is being run already."""
        home = self.root / id
        with FileLock(self.root / "lock"):
            if (job := load(home)) is None or not job.active:
                if self._sweep() >= QUEUE_LIMIT:
                    raise StookError("Too much work is waiting. Try again in a minute.")
                home.mkdir(exist_ok=True)
                (home / "cancel").unlink(missing_ok=True)
                write_atomically(home / "call", call)
                save(home, job := Job(id))
                command = [sys.executable, "-P", "-m", "stook.core.worker", str(home)]
                process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
                threading.Thread(target=process.wait, daemon=True).start()
            self._ticket(id).touch()
        return job

    def join(self, id: str) -> Job | None:
        """The job for a call that this user has just made too, if there is one."""
        if (job := load(self.root / id)) is not None:
            with suppress(FileNotFoundError):  # swept this instant
                self._ticket(id).touch()
        return job

    def get(self, id: str) -> Job:
        """A job that this user has asked for."""
        known = id.isascii() and id.isalnum() and len(id) < 99 and self._ticket(id).exists()
        if not known or (job := load(self.root / id)) is None:
            raise NotFoundError("There is no such job.")
        return job

    def cancel(self, id: str) -> None:
        (self.root / self.get(id).id / "cancel").touch()

    def retry(self, id: str) -> Job:
        job = self.get(id)
        return (
            job if job.state == "done" else self.start(id, (self.root / id / "call").read_bytes())
        )

    def _ticket(self, id: str) -> Path:
        return self.root / id / f"asked-{codec.fingerprint(self.user)}"

    def _sweep(self) -> int:
        """Forget old jobs, and count the active ones."""
        active = 0
        for home in filter(Path.is_dir, list(self.root.iterdir())):
            job = load(home)
            if job and job.active:
                active += 1
            elif job is None or time.time() - job.updated > _KEEP_SECONDS:
                shutil.rmtree(home, ignore_errors=True)
        return active
