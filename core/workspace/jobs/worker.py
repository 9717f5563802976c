"""The process of one job: `python -m stook.core.workspace.jobs.worker JOB_FOLDER SLOTS`.

It stays light until it has one of the queue's slots, so that waiting jobs cost little memory.
"""

import gc
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from stook.core.model.errors import StookError
from stook.core.storage import commit
from stook.core.storage.files import DISK_FULL, is_disk_full, is_held, read_if_there

from . import policy
from .job import ALIVE, CALL, CANCEL, SCRATCH, STARTER, Job, State, active_jobs, load, save

_TICK = 0.2


class _Run:
    """Runs one job. The work has a thread of its own, so it can be stopped in a library call."""

    def __init__(self, home: Path, job: Job, slots: int) -> None:
        self.home, self.job = home, job
        numbers = policy.slots_for(job, slots)
        self._slots = [FileLock(home.parent / f"slot-{n}", timeout=0) for n in numbers]
        self._signalled = False

    def main(self) -> None:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, self._on_signal)
        commit.listeners.append(self._on_commit)
        saved = self.job
        threading.Thread(target=self._work, daemon=True).start()
        while True:
            with commit.UNDECIDED, suppress(OSError):
                if not self.job.result and (stopped := self._stopped()):
                    self._end(stopped)
                if saved is not (latest := self.job):
                    save(self.home, latest)
                    saved = latest
            time.sleep(_TICK)

    def _on_signal(self, *_: object) -> None:
        self._signalled = True

    def _on_commit(self, id: str) -> None:
        self.job = replace(self.job, result=id)
        with suppress(OSError):
            save(self.home, self.job)

    def _stopped(self) -> Job | None:
        """The job as it ends, if there is a reason to stop it."""
        if (reason := read_if_there(self.home / CANCEL)) is not None:
            return self.job.in_state("cancelled", reason.decode())
        if self._signalled or not is_held(self.home / STARTER):
            state: State = "dropped" if self.job.disposable else "failed"
            return self.job.in_state(state, "The server was stopped before this was done.")
        return self.job.in_state("dropped") if policy.should_drop(self.home, self.job) else None

    def _work(self) -> None:
        try:
            while not self._take_slot():
                if self.job.state == "starting":
                    self.job = self.job.in_state("queued", "Waiting for other work to finish")
                time.sleep(_TICK)
            result = self._call()
            self._end(self.job.in_state("done", share=1, result=result))
        except BaseException as error:
            if not isinstance(error, StookError):
                traceback.print_exc()
            self._end(
                self.job.in_state("done")
                if self.job.result
                else self.job.in_state("failed", _cause(error))
            )

    def _take_slot(self) -> bool:
        waiting = (job for job in active_jobs(self.home.parent) if job.waiting)
        if any(policy.goes_before(job, self.job) for job in waiting):
            return False
        for slot in self._slots:
            with suppress(Timeout):
                slot.acquire()
                return True
        return False

    def _call(self) -> str:
        self._progress("Starting", 0)
        (self.home / SCRATCH).mkdir(exist_ok=True)
        tempfile.tempdir = str(self.home / SCRATCH)
        from stook.core.compute import codec
        from stook.core.compute.work import result_key

        workspace, name, args = codec.unpack((self.home / CALL).read_bytes())
        task = codec.resolve(name)
        if self.job.disposable and result_key(task, *args) != self.job.id:
            raise StookError("Stook was upgraded while its server ran. Restart the server.")
        result = task(*args, work=workspace.work(self._progress))
        if self.job.disposable and self.job.id not in workspace.cache:
            raise StookError("The result can't be kept: the disk is full or the cache too small.")
        return result if isinstance(result, str) else self.job.result

    def _progress(self, label: str, share: float) -> None:
        self.job = self.job.in_state("running", label, share=float(share))

    def _end(self, job: Job) -> None:
        """Leave at once. All that jobs store is stored atomically, so nothing needs unwinding."""
        with commit.UNDECIDED:
            try:
                shutil.rmtree(self.home / SCRATCH, ignore_errors=True)
                save(self.home, job)
            finally:
                os._exit(0)


def _cause(error: BaseException) -> str:
    match error:
        case StookError():
            return str(error)
        case MemoryError():
            return "The server ran out of memory."
        case FileNotFoundError():
            return "Its data was changed or deleted meanwhile."
        case OSError() if is_disk_full(error):
            return DISK_FULL
        case OSError():
            return f"{error.strerror or error}."
    return f"Stook ran into a fault of its own ({type(error).__name__}); see its log."


def _main(home: Path, slots: int) -> None:
    gc.set_threshold(50_000)  # or collecting takes a fifth of the time that imports take
    if sys.platform != "win32":
        os.nice(5)  # people's clicks come first
    with FileLock(home / ALIVE):
        if (job := load(home)) and job.active:  # or it was started twice, and is done
            _Run(home, job, slots).main()


if __name__ == "__main__":
    _main(Path(sys.argv[1]), int(sys.argv[2]))
