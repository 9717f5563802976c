"""Where heavy work runs: the one interface behind blocks of a study and folds of a hindcast."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from stook.core.model.errors import StookError

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")
R = TypeVar("R")


class Executor(Protocol):
    def map(self, function: Callable[[T], R], items: Iterable[T], at_once: int) -> Iterator[R]:
        """Results in order. Items are drawn as they are needed, so few are in memory.

        The function and the items must pickle, and hold their data: they may leave the machine.
        """

    def sees(self, path: Path) -> bool:
        """Whether the work can read this file wherever it runs, and so need not carry its data."""


class LocalExecutor:
    """Runs work on threads, since the heavy parts (numba, NumPy, Arrow) release the GIL."""

    def map(self, function: Callable[[T], R], items: Iterable[T], at_once: int) -> Iterator[R]:
        pool = ThreadPoolExecutor(at_once)
        try:
            yield from _in_order((pool.submit(function, item) for item in items), at_once)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def sees(self, path: Path) -> bool:
        return True


@dataclass(frozen=True)
class DaskExecutor:
    """Runs work on a Dask cluster. Any worker can redo a task that was lost."""

    address: str
    patience: float = 30
    """Seconds to wait for the scheduler, and for its first worker."""

    def map(self, function: Callable[[T], R], items: Iterable[T], at_once: int) -> Iterator[R]:
        with self._connect() as client:
            from distributed import CancelledError, KilledWorker

            # Inside a partial, an item is not searched for Dask's own keys and collections.
            futures = (client.submit(partial(function, item), pure=False) for item in items)
            try:
                yield from _in_order(futures, max(at_once, 2 * sum(client.nthreads().values())))
            except (KilledWorker, CancelledError) as error:
                cause = "its scheduler stopped, or its workers keep dying (of too little memory?)"
                raise StookError(f"The Dask cluster lost the work: {cause}.") from error

    def sees(self, path: Path) -> bool:
        with self._connect() as client:
            return all(client.run(os.access, str(path), os.R_OK).values())

    def _connect(self) -> "Client":
        try:
            import dask.config
            from distributed import Client
        except ImportError:
            raise StookError('STOOK_DASK needs Stook\'s "dask" extra to be installed.') from None

        dask.config.set({"distributed.admin.large-graph-warning-threshold": "4GB"})
        try:
            client = Client(self.address, timeout=self.patience, set_as_default=False)
        except (OSError, ValueError) as error:
            raise StookError(f"No Dask scheduler answers at {self.address}.") from error
        try:
            client.wait_for_workers(1, self.patience)
        except TimeoutError:
            client.close()
            raise StookError(f"The Dask cluster at {self.address} has no workers.") from None
        return client


def chosen_executor() -> Executor:
    """The Dask cluster whose scheduler STOOK_DASK names, or else this machine."""
    address = os.environ.get("STOOK_DASK")  # read here, since `settings` is slow to load
    return DaskExecutor(address) if address else LocalExecutor()


def _in_order(futures: Iterator[Future[R]], ahead: int) -> Iterator[R]:
    running: deque[Future[R]] = deque()
    for future in futures:
        running.append(future)
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
