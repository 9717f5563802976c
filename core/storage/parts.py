"""Work on every part of a study, on this machine's cores or on a cluster."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from stook.core.compute.work import Work

from .revision import MANIFEST
from .study import Study

T = TypeVar("T")
R = TypeVar("R")


def map_parts(
    label: str,
    study: Study,
    parts: Sequence[int],
    load: Callable[[Study, int], T],
    compute: Callable[[T], R],
    work: Work,
) -> Iterator[R]:
    """Yield `compute(load(study, part))` for each part, in order. Both functions must pickle.

    Workers that can see the study's folder load their own parts. Others are sent what is loaded.
    """
    if (study.folder / MANIFEST).exists() and work.executor.sees(study.folder / MANIFEST):
        return work.map(label, functools.partial(_loaded_there, study, load, compute), parts)
    return work.map(label, compute, (load(study, part) for part in parts), len(parts))


def _loaded_there(
    study: Study, load: Callable[[Study, int], T], compute: Callable[[T], R], part: int
) -> R:
    return compute(load(study, part))
