"""NetCDF with dimensions for model, member, case and time, read a piece at a time."""

import functools
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from stook.core.model.arrays import Ints, Mask
from stook.core.model.errors import InputError, StookError
from stook.core.model.units import spelt
from stook.core.readers.plain.headings import named_as_observations, variable_and_unit
from stook.core.readers.sheet import Column, Kind, Role, Sheet
from stook.core.tables.cells import day_of, text_of
from stook.core.tables.days import as_dates
from stook.core.tables.source import NothingToImport, Source
from stook.core.tables.table import ArrowTable

from . import time_axis

if TYPE_CHECKING:
    import xarray as xr

PIECE = 2_000_000
"""Values read at a time."""
_LONGEST = 2_000_000
"""Of a dimension: no study has more members, or as many cases."""
_MOST_PACKED = 2000
"""Values to a byte of the file. Deflate packs at most 1032 bytes into one."""
_ROLES: dict[Role, str] = {
    "model": "(crop_?)?models?(_name)?|source",
    "member": "(ensemble_?)?members?|ens(emble)?|reali[sz]ations?|number|runs?|draws?|samples?",
    "days": "das|dap|days?_after_(sowing|planting)",
    "date": "times?|dates?|days?|t",
    "year": "years?|seasons?",
    "site": "sites?|locations?|stations?",
    "case": "cases?|treatments?",
    "ignore": "depths?|(soil_?)?layers?|lev(el)?s?|z|bnds|bounds|nv",
}
_NAMING: tuple[Role, ...] = ("model", "member", "site", "year", "case")
_OBSERVED = re.compile(r"(?i)^(obs|observed|measured)[ _.]|[ _.](obs|observed|measured)$")
_GRIDDED = {
    "yield": "yield",
    "biom": "biomass",
    "anthday": "days to anthesis",
    "matyday": "days to maturity",
}
"""ISIMIP's and GGCMI's names, which go on with a crop and its watering: yield-swh-noirr."""
_WITH_CROP = re.compile(
    r"(yield|biom|anth-?day|maty-?day)[-_]([sw]wh|whe|mai|soy|ri[c12]|bar|bea|cas|cot|euc|mgr|mil"
    r"|mis|nut|oat|pea|pop|pot|rap|rye|sg[bc]|sor|su[gn])([-_](firr|noirr))?"
)


class _Axis(NamedTuple):
    """A dimension's role, and its steps: dates, day numbers, or indices into `labels`."""

    role: Role
    steps: np.ndarray
    labels: pa.Array | None = None

    @classmethod
    def named(cls, role: Role, names: Any) -> "_Axis":
        labels, codes = np.unique(np.asarray(names, str), return_inverse=True)
        return cls(role, codes.astype(np.min_scalar_type(-len(labels) - 1)), pa.array(labels))


def recognises(source: Source) -> bool:
    return source.start.startswith((b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF\r\n"))


@contextmanager
def _opened(source: Source) -> Iterator["xr.Dataset"]:
    import xarray as xr

    # netCDF-C reads zeros past the end of a classic file that is cut short; SciPy refuses it.
    engine = "scipy" if source.start[:4] in (b"CDF\x01", b"CDF\x02") else "netcdf4"
    try:
        with xr.open_dataset(
            source.path,
            engine=engine,
            decode_times=False,
            decode_timedelta=False,
            cache=False,
            create_default_indexes=False,  # they would be read before their size is checked
        ) as data:
            _check_size(source, data)
            yield data
    except StookError:
        raise
    except (OSError, RuntimeError, ValueError, TypeError, LookupError, OverflowError):
        raise InputError(source.name, "this NetCDF file is damaged or cut short.") from None


def _check_size(source: Source, data: "xr.Dataset") -> None:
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


def read(source: Source) -> Iterator[Sheet]:
    with _opened(source) as data:
        if str(data.attrs.get("product")) == "input" and "isimip" in str(data.attrs.get("project")):
            raise NothingToImport(source.name, "it is one of ISIMIP's inputs to the models.")
        axes = {str(dim): _axis(source, data, str(dim)) for dim in data.sizes}
        figures = {str(name): v for name, v in data.data_vars.items() if v.dtype.kind in "fiu"}
        roles = {name: {axes[str(dim)].role for dim in v.dims} for name, v in figures.items()}
        layered = [name for name, own in roles.items() if "ignore" in own]
        usable = [name for name, own in roles.items() if own and name not in layered]
        if not any(figures[name].size for name in usable):
            cause = "no variable is laid out by model, member, case or time alone."
            raise NothingToImport(source.name, cause)
        notes = tuple(f'"{name}" has layers or bounds, and is left out.' for name in layered)
        by_run = any(own & {"model", "member"} for own in roles.values())
        for name, meaning in _meanings(usable).items():
            variable, within = variable_and_unit(_OBSERVED.sub("", meaning))
            unit = spelt(str(figures[name].attrs.get("units", within)))
            kind: Kind = "simulations"
            column = Column(name, "value", variable, None if unit in ("", "1") else unit)
            if _OBSERVED.search(name) or (not by_run and named_as_observations(source.path.name)):
                kind = "observations"
            elif by_run and not roles[name] & {"model", "member", "date", "days"}:
                kind, column = "cases", Column(name, "covariate")
            elif by_run and not roles[name] & {"model", "member"}:
                notes += (f'"{name}" belongs to no model or member, and is left out.',)
                continue
            for table in _tables(source, figures[name], axes):
                keys = (Column(dim, axes[dim].role) for dim in map(str, figures[name].dims))
                yield Sheet(table, kind, (*keys, column), _constants(data), notes=notes)
                notes = ()


def _meanings(names: Iterable[str]) -> dict[str, str]:
    """Names without their crop, unless that is what tells two of them apart."""
    matches = {name: _WITH_CROP.fullmatch(name) for name in names}
    short = {name: _GRIDDED[m[1].replace("-", "")] if m else name for name, m in matches.items()}
    counts = Counter(short.values())
    return {name: meaning if counts[meaning] == 1 else name for name, meaning in short.items()}


def _role(name: str) -> Role | None:
    return next((r for r, names in _ROLES.items() if re.fullmatch(f"(?i){names}", name)), None)


def _constants(data: "xr.Dataset") -> dict[Role, str]:
    """Return the names that scalar coordinates give to a file of one model, member or case."""
    scalars = {str(name): coord.item() for name, coord in data.coords.items() if not coord.dims}
    roles = {_role(name): text_of(value) for name, value in scalars.items()}
    return {role: roles[role] for role in _NAMING if role in roles}


def _axis(source: Source, data: "xr.Dataset", dim: str) -> _Axis:
    """A dimension's role and labels. An unknown one, such as latitude, is part of the case."""
    role = _role(dim) or "case"
    named = (v for n, v in data.variables.items() if n in (dim, f"{dim}_name") and v.dims == (dim,))
    axis = next(named, None)
    values = np.arange(data.sizes[dim]) + 1 if axis is None else axis.to_numpy()
    units = "" if axis is None else str(axis.attrs.get("units", ""))
    if axis is not None and time_axis.is_time(units):
        return _times(source, dim, values, units, str(axis.attrs.get("calendar", "standard")))
    if role in ("date", "days"):
        if axis is None:
            raise InputError(source.name, f'the dimension "{dim}" has no dates or day numbers.')
        if values.dtype.kind not in "fiu":
            return _Axis("date", as_dates([day_of(text_of(value)) for value in values]))
        if not (role == "days" or re.match("(?i)d", units or dim)):
            cause = f'"{dim}" needs units such as "days since 2020-01-01" or "days after sowing".'
            raise InputError(source.name, cause)
        return _Axis("days", values.astype(float))
    if axis is None:
        codes = (values - 1).astype(np.min_scalar_type(-len(values) - 1))
        return _Axis(role, codes, pa.array(values).cast(pa.string()))
    if values.dtype.kind == "f":  # a label of 49.1, not of 49.099998474121094
        values = values.astype(str).astype(float)
    return _Axis.named(role, [text_of(value) for value in values.tolist()])


def _times(source: Source, dim: str, values: Any, units: str, calendar: str) -> _Axis:
    if (years := time_axis.years_of(values, units, source.path.name)) is not None:
        return _Axis.named("year", years)
    try:
        return _Axis("date", time_axis.dates_of(values, units, calendar))
    except (ValueError, AttributeError) as error:
        raise InputError(source.name, f'"{dim}" does not hold real dates ({error}).') from None


def _tables(
    source: Source, variable: "xr.DataArray", axes: dict[str, _Axis]
) -> Iterator[ArrowTable]:
    """Yield long rows without the missing ones, each numbered by its place in the variable."""
    dims, name, places = list(map(str, variable.dims)), str(variable.name), 0
    for window in _windows(variable.shape, variable.encoding.get("chunksizes")):
        block = variable.variable[window].to_numpy()
        values = block.ravel()
        present = (
            np.abs(values) < 9e19 if block.dtype.kind == "f" else np.ones(1, bool)
        )  # fill values
        kept = slice(None) if present.all() else present
        arrays = []
        for i, dim in enumerate(dims):
            _, steps, labels = axes[dim]
            along = steps[window[i]].reshape([-1 if j == i else 1 for j in range(len(dims))])
            each = pa.array(np.broadcast_to(along, block.shape).ravel()[kept])
            coded = labels is not None
            arrays.append(
                pa.DictionaryArray.from_arrays(each, labels, safe=False) if coded else each
            )
        arrays.append(pa.array(values[kept]))
        rows = functools.partial(_places, places, block.size, kept)
        places += block.size
        if present.any():
            yield ArrowTable(source, [*dims, name], arrays, rows, sheet=name)


def _places(before: int, size: int, kept: slice | Mask) -> Ints:
    return np.arange(before + 1, before + 1 + size)[kept]


def _windows(shape: Sequence[int], chunks: Sequence[int] | None) -> Iterator[tuple[slice, ...]]:
    """Boxes of whole chunks, so that none is unpacked twice, grown from the last dimension on."""
    steps = list(chunks or [1] * len(shape))
    for i in range(len(shape)):
        if (excess := math.prod(steps) // (2 * PIECE)) > 1:
            steps[i] = math.ceil(steps[i] / excess)
    for i in reversed(range(len(shape))):
        steps[i] = max(1, min(shape[i], steps[i] * max(1, PIECE // math.prod(steps))))
    starts = (range(0, size, step) for size, step in zip(shape, steps, strict=True))
    for corner in itertools.product(*starts):
        yield tuple(slice(at, at + step) for at, step in zip(corner, steps, strict=True))
