"""What a long computation is handed: an executor, a cache and somewhere to report progress."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ParamSpec, TypeVar, cast

from . import codec
from .build_id import build_id
from .executor import Executor, LocalExecutor
from .kernel import CORES

if TYPE_CHECKING:
    from .cache import Cache

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")


def _silent(label: str, share: float) -> None:
    """Report to nobody."""


@dataclass(frozen=True)
class Work:
    executor: Executor = field(default_factory=LocalExecutor)
    cache: "Cache | None" = None
    progress: Callable[[str, float], None] = _silent
    """Takes what is being done and the share of it that is done. It may raise, to stop the work."""

    def track(self, label: str, items: Iterable[T], total: int | None = None) -> Iterator[T]:
        """Yield the items, reporting progress. A generator needs `total`."""
        total = len(cast(Sized, items)) if total is None else total
        self.progress(label, 0)
        for done, item in enumerate(items, 1):
            yield item
            if done < total:
                self.progress(label, done / total)

    def map(
        self,
        label: str,
        function: Callable[[T], R],
        items: Iterable[T],
        total: int | None = None,
        at_once: int = CORES,
    ) -> Iterator[R]:
        """Run `function` over the items in parallel, in order, reporting progress."""
        total = len(cast(Sized, items)) if total is None else total
        return self.track(label, self.executor.map(function, items, at_once), total)

    def map_cached(
        self,
        label: str,
        function: Callable[[T], R],
        items: Mapping[str, Callable[[], T]],
        at_once: int = CORES,
    ) -> Iterator[R]:
        """`map` that keeps each result, so that stopped work resumes where it was.

        `items` has a cache key for each result, with a way to load its item if that is needed.
        """
        items = {_of_this_build(key): load for key, load in items.items()} if self.cache else items
        missing = {k: load for k, load in items.items() if not self.cache or k not in self.cache}
        fresh = self.executor.map(function, (load() for load in missing.values()), at_once)
        for key, load in self.track(label, items.items()):
            if self.cache and key not in missing and (kept := self.cache.get(key)) is not None:
                yield kept
                continue
            result = next(fresh) if key in missing else function(load())
            if self.cache:
                self.cache.set(key, result)
            yield result


LOCAL = Work()
"""This machine's cores, with no cache and no progress."""


def call_key(function: Callable[..., object], *args: object, **kwargs: object) -> str:
    """What identifies a call in any release: the function, and every argument but `work`."""
    call = inspect.signature(function).bind_partial(*args, **kwargs)
    call.apply_defaults()
    call.arguments.pop("work", None)
    return codec.fingerprint(codec.name_of(function), *call.arguments.values())


def result_key(function: Callable[..., object], *args: object, **kwargs: object) -> str:
    """What identifies a call's result: the call, and the code and libraries that compute it."""
    return _of_this_build(call_key(function, *args, **kwargs))


def _of_this_build(key: str) -> str:
    return codec.fingerprint(build_id(), key)


def cached(*, title: str = "", lengthy: bool = False) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Keep a function's results in the cache of its keyword-only argument `work`.

    As a job it goes by its `title`, and if it is `lengthy` it keeps no other work waiting.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(function)
        def remembering(*args: P.args, **kwargs: P.kwargs) -> R:
            cache = cast(Work, kwargs.get("work", LOCAL)).cache
            if cache is None:
                return function(*args, **kwargs)
            key = result_key(remembering, *args, **kwargs)
            if (result := cache.get(key)) is None:
                cache.set(key, result := function(*args, **kwargs))
            return cast(R, result)

        name = title or function.__name__.replace("_", " ").capitalize()
        vars(remembering).update(as_job={"title": name, "lengthy": lengthy})
        return remembering

    return decorate
