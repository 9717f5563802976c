"""The job queue. Its state is all on disk, so every server process and page load shares it."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from stook.core.model.errors import NotFoundError, StookError
from stook.core.storage.files import is_id, read_if_there, write_atomically

from . import policy
from .job import CANCEL, Job, active_jobs, load, save, ticket, unasked_for, withdrawal
from .spawning import spawn

_KEEP_SECONDS, _KEEP_SPENT_SECONDS = 24 * 3600, 600
_LEAVING_SECONDS = 2


class Pending(Exception):
    """The result isn't there: this job is computing it, or has failed or been cancelled."""

    def __init__(self, job: Job) -> None:
        self.job = job


@dataclass(frozen=True)
class Jobs:
    """The queue, as one user sees it.

    Each user who asks for a job leaves a ticket in it, which holds their own call. One who
    cancels only withdraws. The work stops when nobody else is waiting for it.
    """

    root: Path
    user: str | None
    oversees: bool
    """Whether this user may see and stop everybody's jobs."""
    tidy: Callable[[], None]
    """Removes what a job that was stopped has left half done."""

    def start(self, job: Job, call: bytes) -> Job:
        """Run the call in a new process, unless it is being run already."""
        try:
            with FileLock(self.root / "lock"):
                if (present := load(self.root / job.id)) is None or not present.active:
                    return self._enqueue(job, call, present)
                self._leave_ticket(job.id, call)
                return present
        except OSError as error:
            raise StookError(f"The work can't be started: {error.strerror}.") from error

    def join(self, id: str, make_call: Callable[[], bytes]) -> Job | None:
        """The job for a call that this user has just made too, if there is one.

        Their call may name another copy of the same data, so that is the one that they retry.
        """
        job = self._as_seen(id)
        if job is None or (job.state == "cancelled" and not self._has_withdrawn(id)):
            return None  # what only others have cancelled is started afresh
        if job.state == "dropped":
            return self.start(job, make_call())
        with suppress(OSError):  # swept this instant, or the disk is full
            if read_if_there(self._ticket(id)) != (call := make_call()):
                write_atomically(self._ticket(id), call)
            os.utime(self._ticket(id))
        return job

    def leave(self, id: str) -> None:
        """Note that a page no longer shows the job. Any other page has a moment to ask for it."""
        asked = time.time() - policy.WANTED_SECONDS + _LEAVING_SECONDS
        with suppress(OSError):
            if is_id(id) and self._ticket(id).stat().st_mtime > asked:
                os.utime(self._ticket(id), (asked, asked))

    def watch(self) -> list[Job]:
        """This user's unfinished jobs. Those that they waited for still count as waited for."""
        for job in (jobs := self.active()):
            with suppress(OSError):
                if policy.is_wanted(self.root / job.id, job):
                    os.utime(self._ticket(job.id))
        return jobs

    def get(self, id: str) -> Job:
        """A job that this user has asked for."""
        if not (is_id(id) and self._ticket(id).exists()) or (job := self._as_seen(id)) is None:
            raise NotFoundError("There is no such job.")
        return job

    def active(self) -> list[Job]:
        """This user's unfinished jobs, oldest first."""
        jobs = (job for job in self._all() if self._ticket(job.id).exists())
        return [job for job in jobs if not self._has_withdrawn(job.id)]

    def of_others(self) -> list[Job]:
        """The other unfinished jobs, if this user oversees them."""
        own = {job.id for job in self.active()}
        return [job for job in self._all() if job.id not in own] if self.oversees else []

    def cancel(self, id: str) -> None:
        """Withdraw from a job, and stop it if nobody else waits for it."""
        home = self.root / self.get(id).id
        with FileLock(self.root / "lock"):
            withdrawal(self._ticket(id)).touch()
            if unasked_for(home) >= policy.WANTED_SECONDS:
                (home / CANCEL).touch()

    def stop(self, id: str) -> None:
        """Cancel a job for all who wait for it."""
        if not (self.oversees and is_id(id) and load(home := self.root / id)):
            raise NotFoundError("There is no such job.")
        with FileLock(self.root / "lock"):
            write_atomically(home / CANCEL, b"An administrator cancelled it.")
            for file in home.glob("*.ticket"):
                withdrawal(file).touch()

    def retry(self, id: str) -> Job:
        job = self.get(id)
        return job if job.state == "done" else self.start(job, self._ticket(id).read_bytes())

    def _enqueue(self, job: Job, call: bytes, before: Job | None) -> Job:
        """Start a job's process. A computation that finds no room waits until asked for again."""
        self._forget_old()
        home, active = self.root / job.id, active_jobs(self.root)
        turn = policy.next_turn(self.user, active)
        job = job.in_state(
            "starting", share=0, result="", owner=self.user, turn=turn, asked=time.time()
        )
        has_room = policy.has_room(job, active)
        if not (has_room or job.disposable):
            raise StookError("Too much work is waiting. Try again in a minute.")
        home.mkdir(exist_ok=True)
        self._leave_ticket(job.id, call)
        if not has_room:
            if before is None or before.state != "dropped":
                save(home, job.in_state("dropped"))
            return job.in_state("queued", "Waiting for a place in the queue")
        for other in set(home.glob("*.ticket")) - {self._ticket(job.id)}:
            if not withdrawal(other).exists():  # who still waits will join again
                other.unlink()
        spawn(home, job, call, self.tidy)
        return job

    def _leave_ticket(self, id: str, call: bytes) -> None:
        write_atomically(self._ticket(id), call)
        withdrawal(self._ticket(id)).unlink(missing_ok=True)

    def _ticket(self, id: str) -> Path:
        return ticket(self.root / id, self.user)

    def _has_withdrawn(self, id: str) -> bool:
        return withdrawal(self._ticket(id)).exists()

    def _all(self) -> list[Job]:
        return sorted(active_jobs(self.root), key=lambda job: job.asked)

    def _as_seen(self, id: str) -> Job | None:
        """The job as this user sees it: cancelled if they withdrew, even if it goes on for others.

        A save is not shown so, since only its own process knows whether it was stopped in time.
        """
        job = load(home := self.root / id)
        if job is None or not (job.disposable and self._has_withdrawn(id)):
            return job
        goes_on = job.active and not (home / CANCEL).exists()
        return job.in_state("cancelled") if goes_on or job.state == "dropped" else job

    def _forget_old(self) -> None:
        for home in filter(Path.is_dir, list(self.root.iterdir())):
            job = load(home)
            if job is None or _is_old(job):
                shutil.rmtree(home, ignore_errors=True)


def _is_old(job: Job) -> bool:
    """Whether a job's folder can go: soon for a computation that is done or dropped."""
    is_spent = job.disposable and job.state in ("done", "dropped")
    age = time.time() - job.updated
    return not job.active and age > (_KEEP_SPENT_SECONDS if is_spent else _KEEP_SECONDS)
