"""Where heavy work runs: the one interface behind blocks of a study and folds of a hindcast."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Executor(Protocol):
    def map(self, function: Callable[[T], R], items: Iterable[T], at_once: int) -> Iterator[R]:
        """Results in order. Items are drawn as they are needed, so few are in memory.

        The function and the items must pickle, and hold their data: they may leave the machine.
        """


class LocalExecutor:
    """Threads, since the heavy parts (numba, NumPy, Arrow) release the GIL."""

    def map(self, function: Callable[[T], R], items: Iterable[T], at_once: int) -> Iterator[R]:
        pool = ThreadPoolExecutor(at_once)
        running: deque[Future[R]] = deque()
        try:
            for item in items:
                running.append(pool.submit(function, item))
                if len(running) > at_once:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
