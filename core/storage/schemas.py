"""Stored JSON, read and written through pydantic, which loads only when it is needed."""

import functools
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")


def schema_of(kind: type[T]) -> "TypeAdapter[T]":
    """What reads and writes a dataclass as JSON."""
    return _adapter(kind)


@functools.cache
def _adapter(kind: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
