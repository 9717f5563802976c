"""Stored JSON, read and written through pydantic, which loads only when it is needed."""

from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")

_SCHEMAS: dict[type, "TypeAdapter[Any]"] = {}


def schema_of(kind: type[T]) -> "TypeAdapter[T]":
    """What reads and writes a dataclass as JSON."""
    from pydantic import TypeAdapter

    if kind not in _SCHEMAS:
        _SCHEMAS[kind] = TypeAdapter(kind)
    return _SCHEMAS[kind]
