"""Compiled kernels, and a way to spread one over all cores.

Kernels are serial and release the GIL. numba's own `parallel=True` is not safe under a
threaded server.
"""

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar, cast

from threadpoolctl import ThreadpoolController

F = TypeVar("F", bound=Callable[..., object])
R = TypeVar("R")

CORES = os.cpu_count() or 1
# Below this many elementary operations, starting threads costs more than it saves.
_WORTH_THREADS = 200_000
_BLAS_SETTING = threading.RLock()
_thread_pools = functools.cache(ThreadpoolController)


def kernel(function: F) -> F:
    """Compile on first use. Sums may be reordered, so that they vectorise; NaN stays NaN.

    A kernel may call only those of its own file: numba's cache sees no change in any other.
    """
    import numba

    fastmath = {"reassoc", "contract"}
    jit = functools.partial(numba.jit, function, nogil=True, fastmath=fastmath, error_model="numpy")
    try:
        return cast(F, jit(cache=True))
    except RuntimeError:  # neither the install nor a home folder can be written to
        return cast(F, jit())


@contextmanager
def loading_numba() -> Iterator[None]:
    """Meanwhile, on another core, do the half second of loading that a first kernel would wait for.

    That is only if some module has defined a kernel.
    """
    with ThreadPoolExecutor(1) as pool:
        if "numba" in sys.modules and CORES > 1:
            pool.submit(lambda: kernel(_nothing)())
        yield


def _nothing() -> None:
    pass


def in_slices(function: Callable[[slice], R], length: int, cost_each: int) -> list[R]:
    """Call `function` on consecutive slices of `range(length)`, on all cores if worth it."""
    pieces = min(length, 64 * CORES, length * cost_each // _WORTH_THREADS)
    if pieces < 2:
        return [function(slice(0, length))]
    slices = [slice(length * i // pieces, length * (i + 1) // pieces) for i in range(pieces)]
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(function, slices))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, for threads that each multiply matrices. Callers take turns."""
    with _BLAS_SETTING, _thread_pools().limit(limits=1, user_api="blas"):
        yield
