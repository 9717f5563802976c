"""The timer and the table that all benchmarks share."""

import compileall
import time
from collections.abc import Callable
from pathlib import Path


def best_time(function: Callable[[], object], repeats: int = 5) -> float:
    """The shortest of several runs, in seconds; the first one pays for any compiling."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def compile_source() -> None:
    """Compile Stook to bytecode, as installing does, and as it has done for the peers."""
    for folder in ("cli", "components", "core", "pages"):
        compileall.compile_dir(Path(__file__).parents[1] / folder, quiet=1)


def report(task: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{task:<58} Stook {ours:8.4f} s   {peer} {theirs:8.4f} s   {theirs / ours:6.1f}×")
