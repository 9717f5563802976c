"""The process of one job: `python -m stook.core.worker JOB_FOLDER`.

It stays light until it has one of the queue's slots, so that waiting jobs cost little memory.
"""

import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import StookError
from .job import Job, save

SLOTS = 2
_TICK = 0.2


class _Run:
    def __init__(self, home: Path) -> None:
        self.home, self.job = home, Job(home.name, "queued", "Waiting for other work to finish")
        self._saving = threading.Lock()

    def main(self) -> None:
        with FileLock(self.home / "alive"):
            threading.Thread(target=self._watch, daemon=True).start()
            try:
                with self._slot():
                    result = self._call()
                self._end(Job(self.job.id, "done", "Done", 1, result))
            except StookError as error:
                self._end(Job(self.job.id, "failed", str(error)))
            except OSError as error:
                self._end(Job(self.job.id, "failed", f"{error.strerror or error}."))
            except Exception as error:
                traceback.print_exc()
                cause = f"Stook ran into a fault of its own ({type(error).__name__}); see its log."
                self._end(Job(self.job.id, "failed", cause))

    def _slot(self) -> FileLock:
        while True:
            for number in range(SLOTS):
                with suppress(Timeout):
                    slot = FileLock(self.home.parent / f"slot-{number}", timeout=0)
                    slot.acquire()
                    return slot
            time.sleep(_TICK)

    def _call(self) -> str:
        self._progress("Starting", 0)
        from . import codec

        workspace, name, args = codec.unpack((self.home / "call").read_bytes())
        result = codec.resolve(name)(*args, work=workspace.work(self._progress))
        return result if isinstance(result, str) else ""

    def _progress(self, label: str, share: float) -> None:
        self.job = Job(self.job.id, "running", label, float(share))

    def _watch(self) -> None:
        """Publish progress, and obey Cancel even in the middle of a long library call."""
        saved = None
        while not (self.home / "cancel").exists():
            with self._saving, suppress(OSError):
                if saved is not (latest := self.job):
                    save(self.home, latest)
                    saved = latest
            time.sleep(_TICK)
        self._end(Job(self.job.id, "cancelled", "Cancelled."))

    def _end(self, job: Job) -> None:
        """Leave at once. All that jobs store is stored atomically, so nothing needs unwinding."""
        with self._saving:
            try:
                save(self.home, job)
            finally:
                os._exit(0)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(5)  # people's clicks come first
    _Run(Path(sys.argv[1])).main()
