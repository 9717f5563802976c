"""Results and job arguments as bytes, without pickle: reading them back runs no foreign code.

Handles plain values, lists, tuples, dicts, paths, arrays, data frames and Stook's own
dataclasses, nested in any way.
"""

import dataclasses
import hashlib
import pkgutil
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
import pandas as pd
import pyarrow as pa

_TUPLE, _PATH, _ARRAY, _OBJECTS, _FRAME, _RECORD = range(6)


def pack(value: object) -> bytes:
    return bytes(msgpack.packb(value, default=_encode, strict_types=True))


def unpack(data: bytes | memoryview) -> Any:
    return msgpack.unpackb(data, ext_hook=_decode, strict_map_key=False)


def fingerprint(*values: object) -> str:
    """A hash of the values. One with a `digest` (a study) is known by that, not by its place."""
    known = [v.digest if _is_record(v) and hasattr(v, "digest") else v for v in values]
    return hashlib.sha256(pack(known)).hexdigest()[:32]


def name_of(thing: Any) -> str:
    return f"{thing.__module__}:{thing.__qualname__}"


def resolve(name: str) -> Any:
    """The class or function of Stook's that `name_of` named."""
    thing = pkgutil.resolve_name(name) if name.startswith("stook.") else None
    if thing is None or name_of(thing) != name:
        raise ValueError(f"{name} is not part of Stook")
    return thing


def _is_record(value: object) -> bool:
    return dataclasses.is_dataclass(value) and not isinstance(value, type)


def _encode(value: Any) -> Any:
    match value:
        case np.generic():
            return value.item()
        case tuple():
            return msgpack.ExtType(_TUPLE, pack(list(value)))
        case Path():
            return msgpack.ExtType(_PATH, pack(str(value)))
        case np.ndarray() if value.dtype == object:
            return msgpack.ExtType(_OBJECTS, pack([value.shape, value.ravel().tolist()]))
        case np.ndarray():
            return msgpack.ExtType(_ARRAY, pack([value.dtype.str, value.shape, value.tobytes()]))
        case pd.DataFrame():
            table, sink = pa.Table.from_pandas(value), pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, table.schema) as writer:
                writer.write_table(table)
            return msgpack.ExtType(_FRAME, sink.getvalue().to_pybytes())
        case _ if _is_record(value):
            fields = {f.name: getattr(value, f.name) for f in dataclasses.fields(value)}
            return msgpack.ExtType(_RECORD, pack([name_of(type(value)), fields]))
    raise TypeError(f"Cannot store a {type(value).__name__}")


def _decode(code: int, data: bytes) -> Any:
    if code == _FRAME:
        return pa.ipc.open_stream(data).read_pandas()
    content = unpack(data)
    if code == _TUPLE:
        return tuple(content)
    if code == _PATH:
        return Path(content)
    if code == _OBJECTS:
        return np.array(content[1], dtype=object).reshape(content[0])
    if code == _ARRAY:
        return np.frombuffer(bytearray(content[2]), content[0]).reshape(content[1])
    record = resolve(content[0])
    if not (isinstance(record, type) and dataclasses.is_dataclass(record)):
        raise ValueError(f"{content[0]} is not a dataclass")
    return record(**content[1])
