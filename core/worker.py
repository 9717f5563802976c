"""The process of one job: `python -m stook.core.worker JOB_FOLDER SLOTS`.

It stays light until it has one of the queue's slots, so that waiting jobs cost little memory.
"""

import gc
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import StookError
from .files import DISK_FULL, is_disk_full
from .job import ALIVE, CALL, CANCEL, LENGTHY, Job, cancelled, load, save

_TICK = 0.2


class _Run:
    def __init__(self, home: Path, slots: int) -> None:
        self.home, self.job = home, Job(home.name, "queued", "Waiting for other work to finish")
        self._lengthy = (home / LENGTHY).exists()
        numbers = range(self._lengthy and slots > 1, slots)
        self._slots = [FileLock(home.parent / f"slot-{n}", timeout=0) for n in numbers]
        self._saving = threading.Lock()

    def main(self) -> None:
        with FileLock(self.home / ALIVE):
            if (job := load(self.home)) is None or not job.active:
                return  # it was started twice, and the other process has done it
            threading.Thread(target=self._watch, daemon=True).start()
            try:
                self._wait_for_turn()
                self._take_slot()
                self._end(Job(job.id, "done", "Done", 1, self._call()))
            except Exception as error:
                if not isinstance(error, StookError):
                    traceback.print_exc()
                self._end(Job(job.id, "failed", _cause(error)))

    def _wait_for_turn(self) -> None:
        def is_ahead(home: Path) -> bool:
            with suppress(FileNotFoundError):
                job = load(home) if self._lengthy or not (home / LENGTHY).exists() else None
                return job is not None and job.waiting and _asked(home) < _asked(self.home)
            return False

        ahead = list(filter(Path.is_dir, self.home.parent.iterdir()))
        while ahead := list(filter(is_ahead, ahead)):
            time.sleep(_TICK)

    def _take_slot(self) -> None:
        while True:
            for slot in self._slots:
                with suppress(Timeout):
                    slot.acquire()
                    return
            time.sleep(_TICK)

    def _call(self) -> str:
        self._progress("Starting", 0)
        from . import codec

        workspace, name, args = codec.unpack((self.home / CALL).read_bytes())
        task = codec.resolve(name)
        result = task(*args, work=workspace.work(self._progress))
        if hasattr(task, "lengthy") and self.job.id not in workspace.cache:
            raise StookError("The result can't be kept: the disk is full or the cache too small.")
        return result if isinstance(result, str) else ""

    def _progress(self, label: str, share: float) -> None:
        self.job = Job(self.job.id, "running", label, float(share))

    def _watch(self) -> None:
        """Publish progress, and obey Cancel even in the middle of a long library call."""
        saved = None
        while not (self.home / CANCEL).exists():
            with self._saving, suppress(OSError):
                if saved is not (latest := self.job):
                    save(self.home, latest)
                    saved = latest
            time.sleep(_TICK)
        self._end(cancelled(self.job.id))

    def _end(self, job: Job) -> None:
        """Leave at once. All that jobs store is stored atomically, so nothing needs unwinding."""
        with self._saving:
            try:
                save(self.home, job)
            finally:
                os._exit(0)


def _asked(home: Path) -> int:
    return (home / CALL).stat().st_mtime_ns


def _cause(error: Exception) -> str:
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


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C on the server ends its jobs quietly
    gc.set_threshold(50_000)  # or collecting takes a fifth of the time that imports take
    if sys.platform != "win32":
        os.nice(5)  # people's clicks come first
    _Run(Path(sys.argv[1]), int(sys.argv[2])).main()
