"""The timer and the table that all benchmarks share."""

import time
from collections.abc import Callable


def best_time(function: Callable[[], object], repeats: int = 5) -> float:
    """The shortest of several runs, in seconds; the first one pays for any compiling."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def report(task: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{task:<58} Stook {ours:8.4f} s   {peer} {theirs:8.4f} s   {theirs / ours:6.1f}×")
