"""An open NetCDF file: its dimensions, and its variables as the CF conventions decode them.

xarray would do this, but takes longer to load than a global grid takes to read.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from stook.core.model.errors import InputError, StookError
from stook.core.tables.source import Source

FILL = 9e19
"""Anything larger is a fill value, whether or not the file says so."""
_LONGEST = 2_000_000
"""Of a dimension: no study has more members, or more levels of a factor."""
_MOST_PACKED = 2000
"""Values to a byte of the file. Deflate packs at most 1032 bytes into one."""


class Variable:
    """An array in the file. Characters along a last dimension of their own are texts."""

    def __init__(self, stored: Any) -> None:
        self._stored, self.attrs = stored, {key: stored.getncattr(key) for key in stored.ncattrs()}
        self._spelt = stored.dtype == "S1" and stored.ndim > 0
        kept = slice(stored.ndim - self._spelt)
        self.dims: tuple[str, ...] = stored.dimensions[kept]
        self.shape: tuple[int, ...] = stored.shape[kept]
        chunks = stored.chunking()
        self.chunks: list[int] | None = chunks[kept] if isinstance(chunks, list) else None
        if self.chunks and math.prod(self.chunks) < 2**19:
            stored.set_var_chunk_cache(2**22)  # each is read once, so a large cache only costs time
        self.is_text = stored.dtype in (str, "S1")
        self.is_numeric = not self.is_text and np.dtype(stored.dtype).kind in "fiu"

    def read(self, window: tuple[slice, ...] = ()) -> np.ndarray:
        """The values, unpacked. A missing one is NaN, or else at least `FILL`."""
        values, attrs = np.asarray(self._stored[window or ...]), self.attrs
        if self._spelt:
            values = np.ascontiguousarray(values).view(f"S{values.shape[-1]}")[..., 0]
            return np.char.decode(values, errors="backslashreplace").astype(object)
        if not self.is_numeric:
            return values.astype(object)
        packed = "scale_factor" in attrs or "add_offset" in attrs
        given = (np.ravel(attrs[key]) for key in ("_FillValue", "missing_value") if key in attrs)
        codes = [code for codes in given for code in codes.astype(float) if packed or code < FILL]
        missing = np.isin(values, np.array(codes).astype(values.dtype)) if codes else None
        if str(attrs.get("_Unsigned")).lower() == "true" and values.dtype.kind == "i":
            values = values.astype(f"u{values.dtype.itemsize}")
        if packed:
            values = values * attrs.get("scale_factor", 1) + attrs.get("add_offset", 0)
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
        return values if missing is None or not missing.any() else np.where(missing, np.nan, values)


@dataclass(frozen=True)
class Dataset:
    variables: dict[str, Variable]
    attrs: dict[str, Any]

    @property
    def sizes(self) -> dict[str, int]:
        """The length of each dimension that some variable has."""
        pairs = (zip(v.dims, v.shape, strict=True) for v in self.variables.values())
        return {dim: length for its in pairs for dim, length in its}

    @property
    def coordinates(self) -> set[str]:
        """The variables that label others."""
        holders = [self.attrs, *(variable.attrs for variable in self.variables.values())]
        listed = {name for attrs in holders for name in str(attrs.get("coordinates", "")).split()}
        return (listed | self.sizes.keys()) & self.variables.keys()


@contextmanager
def opened(source: Source) -> Iterator[Dataset]:
    import netCDF4

    try:
        if source.start[:4] in (b"CDF\x01", b"CDF\x02"):
            _check_length(source)
        with netCDF4.Dataset(source.path) as file:
            file.set_auto_maskandscale(False)
            file.set_auto_chartostring(False)
            variables = {name: Variable(stored) for name, stored in file.variables.items()}
            data = Dataset(variables, {key: file.getncattr(key) for key in file.ncattrs()})
            _check_size(source, data)
            yield data
    except StookError:
        raise
    except (
        OSError,
        RuntimeError,
        ValueError,
        TypeError,
        LookupError,
        OverflowError,
        AttributeError,
    ):
        raise InputError(source.name, "this NetCDF file is damaged or cut short.") from None


def _check_length(source: Source) -> None:
    """netCDF-C reads zeros past the end of a classic file that is cut short; SciPy refuses it."""
    from scipy.io import netcdf_file

    netcdf_file(source.path, mmap=True).close()


def _check_size(source: Source, data: Dataset) -> None:
    """Refuse a file that declares more than is allowed, or than its bytes can hold."""
    for dim, length in data.sizes.items():
        if length > _LONGEST:
            cause = f'the dimension "{dim}" is {length:,} long, and the limit is {_LONGEST:,}.'
            raise InputError(source.name, cause)
    declared = sum(math.prod(variable.shape) for variable in data.variables.values())
    if declared > _MOST_PACKED * (stored := source.path.stat().st_size):
        cause = (
            f"it declares {declared:,} values, which its {stored:,} bytes can't hold. "
            "Was it written to the end?"
        )
        raise InputError(source.name, cause)
