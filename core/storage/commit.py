"""The moment at which a change becomes permanent. A job is never stopped in it, or after it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

UNDECIDED = threading.RLock()
"""Held during a commit. Whoever would stop the process takes it first."""
listeners: list[Callable[[str], None]] = []


@contextmanager
def committing(id: str) -> Iterator[None]:
    """Wrap the step that makes a change to the study or data set `id` permanent."""
    with UNDECIDED:
        yield
        for listener in listeners:
            listener(id)
