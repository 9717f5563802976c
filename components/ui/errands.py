"""Pages and files are made beside the server's threads, so that no request holds one for long."""

import contextvars
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from stook.core.compute.time_limit import in_thread

R = TypeVar("R")

FIRST_WAIT, LATER_WAIT = 5.0, 0.3
"""Seconds that a request waits for an errand that it has started, and for one that is late."""
_KEEP_SECONDS = 10


class Late(Exception):
    """It is still being made: ask again."""


@dataclass
class _Errand(Generic[R]):
    outcome: Future[R] = field(init=False)
    asked: float = field(default_factory=time.monotonic)

    @property
    def is_forgotten(self) -> bool:
        return time.monotonic() - self.asked > _KEEP_SECONDS


class Errands(Generic[R]):
    """Runs `at_once` errands at a time, and keeps the late ones for whoever asks again."""

    def __init__(self, at_once: int) -> None:
        self._places = threading.Semaphore(at_once)
        self._late: dict[Hashable, _Errand[R]] = {}

    def result(self, key: Hashable, make: Callable[[], R]) -> R:
        """What `make` returns or raises, or else `Late`. The key must name the user too."""
        for old, errand in list(self._late.items()):
            if errand.is_forgotten and errand.outcome.done():
                self._late.pop(old, None)
        late = self._late.get(key)
        errand = late or self._start(make)
        is_done = wait([errand.outcome], LATER_WAIT if late else FIRST_WAIT).done
        errand.asked = time.monotonic()
        if not is_done:
            self._late.setdefault(key, errand)
            raise Late
        self._late.pop(key, None)
        return errand.outcome.result()

    def _start(self, make: Callable[[], R]) -> _Errand[R]:
        errand, request = _Errand[R](), contextvars.copy_context()

        def run() -> R:
            while not self._places.acquire(timeout=1):
                if errand.is_forgotten:
                    raise Late
            try:
                return request.run(make)
            finally:
                self._places.release()

        _, errand.outcome = in_thread(run)
        return errand
