"""One job's folder: its state, who waits for it, and the locks that show who is alive."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from stook.core.storage.files import is_held, read_if_there, write_atomically

State = Literal["starting", "queued", "running", "done", "failed", "cancelled", "dropped"]
"""A dropped job has no process, and starts again as soon as somebody asks for its result."""

CALL, CANCEL, SCRATCH = "call", "cancel", "scratch"
ALIVE, STARTER = "alive", "starter"
"""Locks held by the job's process, and by the process that started it."""


@dataclass(frozen=True)
class Job:
    """The state of a piece of work, as its process last saved it."""

    id: str
    state: State = "starting"
    message: str = "Starting"
    """What it is doing, or why it failed."""
    share: float = 0.0
    result: str = ""
    """What a task returned, if that was text, such as the id of a new study."""
    updated: float = field(default_factory=time.time)
    title: str = "Job"
    disposable: bool = False
    """Whether it only computes a result to show. One that saves something is never dropped."""
    lengthy: bool = False
    """Whether it may take many minutes. It then leaves a slot free, and lets others pass."""
    owner: str | None = None
    """Whose share of the queue it takes."""
    turn: int = 0
    """Its round in the queue: each round holds one job of each person."""
    asked: float = 0.0

    @property
    def waiting(self) -> bool:
        return self.state in ("starting", "queued")

    @property
    def active(self) -> bool:
        return self.waiting or self.state == "running"

    def in_state(self, state: State, message: str = "", **changes: Any) -> "Job":
        """The same job in a new state."""
        message = message or state.capitalize()
        return replace(self, state=state, message=message, updated=time.time(), **changes)


def save(home: Path, job: Job) -> None:
    write_atomically(home / "state.json", json.dumps(asdict(job)).encode())


def load(home: Path) -> Job | None:
    """The job as it stands: one whose process is gone has failed, unless it had committed."""
    job = _saved(home)
    if job is None or not job.active or is_held(home / ALIVE) or is_held(home / STARTER):
        return job
    if (latest := _saved(home)) != job:
        return latest  # it finished a moment ago
    if job.result:
        return replace(job, state="done", message="Done")
    cause = "The work stopped unexpectedly: the server restarted, or ran out of memory or disk."
    return replace(job, state="failed", message=cause)


def active_jobs(root: Path) -> list[Job]:
    """Everybody's jobs that are waiting or running."""
    return [job for home in root.iterdir() if (job := load(home)) and job.active]


def ticket(home: Path, user: str | None) -> Path:
    """A file that holds the user's own call, and is touched whenever they ask how the job is."""
    return home / f"{user}.ticket"


def withdrawal(ticket: Path) -> Path:
    """A file that marks the ticket of somebody who has cancelled."""
    return ticket.with_suffix(".withdrawn")


def unasked_for(home: Path) -> float:
    """Seconds since anybody who hasn't withdrawn last asked how the job is."""
    return time.time() - max(_times_asked(home), default=0)


def _times_asked(home: Path) -> Iterator[float]:
    for file in home.glob("*.ticket"):
        with suppress(FileNotFoundError):
            if not withdrawal(file).exists():
                yield file.stat().st_mtime


def _saved(home: Path) -> Job | None:
    try:
        return Job(**json.loads(read_if_there(home / "state.json") or b""))
    except (ValueError, TypeError):
        return None  # a state that can't be read is as good as none: the job is run again
