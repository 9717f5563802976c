"""NetCDF with dimensions for model, member, case and time, read a piece at a time."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from stook.core.model.errors import InputError
from stook.core.model.units import spelt
from stook.core.model.variables import KNOWN
from stook.core.readers.plain.factors import COORDINATES, IRRIGATION, is_factor_name, meaning
from stook.core.readers.plain.headings import named_as_observations, variable_and_unit
from stook.core.readers.sheet import Column, Kind, Role, Sheet
from stook.core.tables.cells import day_of, text_of
from stook.core.tables.days import as_dates
from stook.core.tables.source import NothingToImport, Source

from . import file_names, land_use, time_axis
from .cube import Axis, Cube
from .dataset import Dataset, Variable, opened
from .file_names import CROP, CROPS, RunName

PIECE = 2_000_000
"""Values read at a time."""
MOST_CELLS = 400_000_000
"""Cases that files may declare. A quarter of a global grid is land."""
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
_RUNS: set[Role] = {"model", "member"}
_OF_CASES = ("site", "year", "case", "factor")
_OBSERVED = re.compile(r"(?i)^(obs|observed|measured)[ _.]|[ _.](obs|observed|measured)$")
_GRIDDED = {
    "yield": "yield",
    "biom": "biomass",
    "anthday": "days to anthesis",
    "matyday": "days to maturity",
}
"""ISIMIP's and GGCMI's names, which go on with a crop and its watering: yield-swh-noirr."""
_WITH_CROP = re.compile(
    rf"(yield|biom|anth-?day|maty-?day)[-_]({CROPS})([-_](firr|cirr|noirr))?(-\w+)?"
)
_AREA = re.compile(r"(?i)((harvested|crop|sown|cell)_?)?area(_?(ha|km2))?")


def recognises(source: Source) -> bool:
    return source.start.startswith((b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF\r\n"))


def read(source: Source) -> Iterator[Sheet]:
    with opened(source) as data:
        axes = {dim: _axis(source, data, dim) for dim in data.sizes}
        named = [name for other in source.among if (name := file_names.parsed(other.name))]
        if land_use.is_input(data):
            places = {dim: axes[dim] for dim in _map_of(axes)}
            yield from land_use.areas(source, data, places, _crops(source, named))
            return
        _check_cases(source, data, axes, named)
        constants, factors, notes = _told(source, data, named)
        found = list(_columns(source, data, axes, notes))
        if not any(math.prod(data.variables[column.name].shape) for _, column in found):
            cause = "no variable is laid out by model, member, case or time alone."
            raise NothingToImport(source.name, cause)
        for kind, column in found:
            variable = data.variables[column.name]
            columns = (*(Column(dim, axes[dim].role) for dim in variable.dims), column)
            levels = factors if kind == "simulations" else {}
            for table in _tables(source, column.name, variable, axes):
                told = frozenset([column.name])
                yield Sheet(table, kind, columns, constants, levels, told, notes=tuple(notes))
                notes = []


def _columns(
    source: Source, data: Dataset, axes: dict[str, Axis], notes: list[str]
) -> Iterator[tuple[Kind, Column]]:
    """What each variable holds. One that is left out gets a note."""
    given = {n: v for n, v in data.variables.items() if v.dims and (v.is_numeric or v.is_text)}
    labels = {*axes, *(f"{dim}_name" for dim in axes)}
    roles = {n: {axes[dim].role for dim in v.dims} for n, v in given.items() if n not in labels}
    figures = [name for name in roles if name not in data.coordinates and given[name].is_numeric]
    layered = [name for name in figures if "ignore" in roles[name]]
    notes += [f'"{name}" has layers or bounds, and is left out.' for name in layered]
    meanings = _meanings(name for name in figures if name not in layered)
    by_run = any(roles[name] & _RUNS for name in figures)
    by_case = any(roles[name] & _RUNS and roles[name] - _RUNS for name in figures)
    for name, own in ((name, own) for name, own in roles.items() if "ignore" not in own):
        variable, within = variable_and_unit(_OBSERVED.sub("", meanings.get(name, name)))
        unit = spelt(str(given[name].attrs.get("units", within)))
        values = Column(name, "value", variable, None if unit in ("", "1") else unit)
        placing = meaning(name) in COORDINATES
        describes = name not in meanings or placing or bool(_AREA.fullmatch(name))
        if own <= _RUNS and (describes or (by_case and variable not in KNOWN)):
            yield (
                ("members", Column(name, "parameter"))
                if "member" in own
                else ("models", Column(name, "trait"))
            )
        elif not describes and (
            _OBSERVED.search(name) or (not by_run and named_as_observations(source.path.name))
        ):
            yield "observations", values
        elif (by_run or describes) and not own & {*_RUNS, "date", "days"}:
            # The cells of a grid that are listed along one dimension are still a grid.
            yield "cases", Column(name, "factor" if placing and own == {"factor"} else "covariate")
        elif by_run and not own & _RUNS and name in meanings:
            notes.append(f'"{name}" belongs to no model or member, and is left out.')
        elif name in meanings:
            yield "simulations", values


def _told(
    source: Source, data: Dataset, named: Sequence[RunName]
) -> tuple[dict[Role, str], dict[str, str], list[str]]:
    """The names and levels that a file's own name and its scalar coordinates give; and notes."""
    single = [n for n in data.variables if n in data.coordinates and not data.variables[n].dims]
    scalars = {name: text_of(data.variables[name].read().item()) for name in single}
    constants = {
        role: text for n, text in scalars.items() if (role := _role(n)) and role in _NAMING
    }
    factors = {
        name: text
        for name, text in scalars.items()
        if not _role(name) and is_factor_name(name) and meaning(name) not in COORDINATES
    }
    if not (own := file_names.parsed(source.name)):
        return constants, factors, []
    telling, dims = file_names.telling_details(named), set(map(meaning, data.sizes))
    levels = own.factors | {
        detail: own.details[detail] for detail in own.details if detail in telling
    }
    if not any(_role(dim) == "model" for dim in data.sizes):
        constants.setdefault("model", own.model)
    notes = [
        f"the files' names differ in their {detail}, which is not taken for a factor."
        for detail in sorted(file_names.unlike_details(named) - telling)
        if own is named[0]
    ]
    return constants, {f: level for f, level in levels.items() if f not in dims} | factors, notes


def _crops(source: Source, named: Sequence[RunName]) -> set[tuple[str, str]]:
    """The simulated crops and their watering: in the files, or in the study they are added to."""
    saved = itertools.product(source.levels.get(CROP, ()), source.levels.get(IRRIGATION, ()))
    return {
        *saved,
        *((name.factors[CROP], name.factors.get(IRRIGATION, "noirr")) for name in named),
    }


def _check_cases(
    source: Source, data: Dataset, axes: dict[str, Axis], named: Sequence[RunName]
) -> None:
    """Refuse more cases than a study can have, as this file and the others' names declare them."""
    lengths = {d: len(axis.steps) for d, axis in axes.items() if axis.role in _OF_CASES}
    declared = [math.prod(lengths.get(d, 1) for d in v.dims) for v in data.variables.values()]
    seasons = {(*name.factors.values(), *name.years): name.years for name in named if name.years}
    maps = sum(last - first + 1 for first, last in seasons.values())
    cells = (
        math.prod(lengths[dim] for dim in _map_of(axes)) if file_names.parsed(source.name) else 0
    )
    if (cases := max([*declared, maps * cells])) > MOST_CELLS:
        cause = (
            f"the files declare {cases:,} cases, the sea included, and the limit is "
            f"{MOST_CELLS:,}. Import a part, such as some of the years or scenarios."
        )
        raise InputError(source.name, cause)


def _map_of(dims: Iterable[str]) -> list[str]:
    """The dimensions of latitude and longitude, if both are there."""
    found = [dim for name in COORDINATES for dim in dims if meaning(dim) == name]
    return found if len(found) == 2 else []


def _meanings(names: Iterable[str]) -> dict[str, str]:
    """Names without their crop, unless that is what tells two of them apart."""
    matches = {name: _WITH_CROP.fullmatch(name) for name in names}
    short = {name: _GRIDDED[m[1].replace("-", "")] if m else name for name, m in matches.items()}
    counts = Counter(short.values())
    return {name: word if counts[word] == 1 else name for name, word in short.items()}


def _role(name: str) -> Role | None:
    return next((r for r, names in _ROLES.items() if re.fullmatch(f"(?i){names}", name)), None)


def _axis(source: Source, data: Dataset, dim: str) -> Axis:
    """A dimension's role and labels. An unknown one, such as latitude, is a factor."""
    role = _role(dim) or "factor"
    named = (v for n, v in data.variables.items() if n in (dim, f"{dim}_name") and v.dims == (dim,))
    axis = next(named, None)
    values = np.arange(data.sizes[dim]) + 1 if axis is None else axis.read()
    units = "" if axis is None else str(axis.attrs.get("units", ""))
    if axis is not None and time_axis.is_time(units):
        return _times(source, dim, values, units, str(axis.attrs.get("calendar", "standard")))
    if role in ("date", "days"):
        if axis is None:
            raise InputError(source.name, f'the dimension "{dim}" has no dates or day numbers.')
        if values.dtype.kind not in "fiu":
            return Axis("date", pa.array(as_dates([day_of(text_of(value)) for value in values])))
        if not (role == "days" or re.match("(?i)d", units or dim)):
            cause = f'"{dim}" needs units such as "days since 2020-01-01" or "days after sowing".'
            raise InputError(source.name, cause)
        return Axis("days", pa.array(values.astype(float)))
    if axis is None:
        return Axis(role, pa.array(values).cast(pa.string()))
    if values.dtype.kind == "f":  # a label of 49.1, not of 49.099998474121094
        values = values.astype(str).astype(float)
    return Axis(role, _labels(values.tolist()))


def _times(source: Source, dim: str, values: Any, units: str, calendar: str) -> Axis:
    if (years := time_axis.years_of(values, units, source.path.name)) is not None:
        return Axis("year", _labels(years.tolist()))
    try:
        return Axis("date", pa.array(time_axis.dates_of(values, units, calendar)))
    except (ValueError, AttributeError) as error:
        raise InputError(source.name, f'"{dim}" does not hold real dates ({error}).') from None


def _tables(source: Source, name: str, variable: Variable, axes: dict[str, Axis]) -> Iterator[Cube]:
    """Yield the boxes of a variable that hold a value."""
    dims, before = variable.dims, 0
    for window in _windows(variable.shape, variable.chunks):
        values = variable.read(window)
        within = {
            dim: Axis(axes[dim].role, axes[dim].steps[steps])
            for dim, steps in zip(dims, window, strict=True)
        }
        places = _map_of(dims) if values.dtype.kind == "f" else []
        cube = Cube(source, name, values, within, before, places)
        before += values.size
        if cube.present.any():
            yield cube


def _labels(names: Iterable[object]) -> pa.Array:
    return pa.array(list(map(text_of, names)), pa.string())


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
