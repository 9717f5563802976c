"""One job's folder: its state, and the lock by which its process shows that it is alive."""

import json
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from .files import write_atomically

State = Literal["starting", "queued", "running", "done", "failed", "cancelled"]
_START_SECONDS = 30


@dataclass(frozen=True)
class Job:
    id: str
    state: State = "starting"
    message: str = "Starting"
    """What it is doing, or why it failed."""
    share: float = 0.0
    result: str = ""
    """What a task returned, if that was text, such as the id of a new study."""
    updated: float = field(default_factory=time.time)

    @property
    def active(self) -> bool:
        return self.state in ("starting", "queued", "running")


def save(home: Path, job: Job) -> None:
    write_atomically(home / "state.json", json.dumps(asdict(job)).encode())


def load(home: Path) -> Job | None:
    """The job as it stands: one whose process is gone has failed, whatever it last wrote."""
    job = _saved(home)
    if job is None or not job.active:
        return job
    if job.state == "starting" and time.time() - job.updated < _START_SECONDS:
        return job
    try:
        with FileLock(home / "alive", timeout=0):
            job = _saved(home)  # it may have finished a moment ago
    except Timeout:
        return job
    if job is None or not job.active:
        return job
    cause = "The work stopped unexpectedly. The machine may have restarted or run out of memory."
    return replace(job, state="failed", message=cause)


def _saved(home: Path) -> Job | None:
    try:
        return Job(**json.loads((home / "state.json").read_bytes()))
    except FileNotFoundError:
        return None
