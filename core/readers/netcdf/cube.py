"""A box of a NetCDF variable as a table: the array as it is, or long rows if those are needed."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.readers.sheet import Role
from stook.core.tables import cells
from stook.core.tables.cells import Coded, DateOrder
from stook.core.tables.source import Source
from stook.core.tables.table import ArrowTable, Piece, Pieces

from .dataset import FILL


class Axis(NamedTuple):
    """A dimension's role, and its steps: dates, day numbers or labels."""

    role: Role
    steps: pa.Array


@dataclass(frozen=True)
class _ArrayPiece(Piece):
    """Its columns have an entry for each step of their dimension, and are shaped to broadcast."""

    shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)
    variable: str = ""

    def __len__(self) -> int:
        return len(self.columns[self.variable])

    def names(self, column: str) -> Coded:
        names = super().names(column)
        return Coded(names.texts, names.codes.reshape(self.shapes[column]))

    def whole_numbers(self, column: str) -> Ints | None:
        numbers = super().whole_numbers(column)
        return None if numbers is None else numbers.reshape(self.shapes[column])

    def numbers(self, column: str, small: bool = False) -> Floats:
        values = self.columns[column].to_numpy()  # in the file's own precision
        if values.dtype.kind != "f" or (values <= -99).any():
            values = cells.without_codes(values.astype(float))
        return np.asarray(values.reshape(self.shapes[column]))

    def dates(self, column: str, order: DateOrder | None = None) -> Ints:
        return super().dates(column, order).reshape(self.shapes[column])

    def without(self, unwanted: Mask) -> Self:
        values = np.where(unwanted, np.nan, self.numbers(self.variable))
        return replace(self, columns=self.columns | {self.variable: pa.array(values.ravel())})


class Cube(ArrowTable):
    """A box's values, whose places are numbered on from `before`.

    The `map` dimensions, latitude and longitude, become one: of the cells that have a value.
    """

    def __init__(
        self,
        source: Source,
        name: str,
        values: np.ndarray,
        axes: dict[str, Axis],
        before: int = 0,
        map: Collection[str] = (),
    ) -> None:
        others = [dim for dim in axes if dim not in map]
        order = [list(axes).index(dim) for dim in (*others, *map)]
        arrays = {dim: axis.steps for dim, axis in axes.items()}
        whole, values, land = values.shape, values.transpose(order), None
        if map:
            maps = values.reshape(-1, math.prod(values.shape[-len(map) :]))
            land = np.flatnonzero(np.fmin.reduce(maps) < FILL)
            for dim, at in zip(map, np.unravel_index(land, values.shape[-len(map) :]), strict=True):
                arrays[dim] = pa.DictionaryArray.from_arrays(at.astype(np.int32), arrays[dim])
            values = maps.take(land, axis=1).reshape(*values.shape[: len(others)], len(land))
        if values.dtype.kind == "f" and (filled := np.abs(values) >= FILL).any():
            values = np.ascontiguousarray(values) if map else values.copy()
            values[filled] = np.nan
        along = {dim: at for at, dim in enumerate(others)} | dict.fromkeys(map, len(others))
        self.shapes = {name: values.shape} | {
            dim: tuple(size if i == at else 1 for i, size in enumerate(values.shape))
            for dim, at in along.items()
        }
        self.variable = name
        self.present = (
            ~np.isnan(values.ravel()) if values.dtype.kind == "f" else np.ones(values.size, bool)
        )

        def numbers() -> Ints:
            places = np.arange(1, 1 + math.prod(whole)).reshape(whole).transpose(order)
            kept = places if land is None else places.reshape(len(maps), -1)[:, land]
            return np.asarray(kept.ravel() + before)

        columns = [*arrays.values(), pa.array(values.ravel())]
        super().__init__(source, [*arrays, name], columns, numbers, sheet=name)

    def arrays(self, texts: Collection[str], numbers: Collection[str]) -> Pieces:
        if len(self.shapes[self.variable]) == 1:
            yield from self.pieces(texts, numbers)
        else:
            shaped = {"shapes": self.shapes, "variable": self.variable}
            yield lambda: _ArrayPiece(self, self.columns, self.numbers, **shaped)  # type: ignore[arg-type]

    def pieces(self, texts: Collection[str], numbers: Collection[str]) -> Pieces:
        def column(name: str) -> pa.Array:
            steps = np.arange(len(self.columns[name])).reshape(self.shapes[name])
            at = np.broadcast_to(steps, self.shapes[self.variable]).ravel()[self.present]
            given = self.columns[name]
            return (given.dictionary_encode() if given.type == pa.string() else given).take(at)

        columns = {name: column(name) for name in (*texts, *numbers)}
        yield lambda: Piece(self, columns, lambda: self.numbers()[self.present])

    def sample(self, column: str) -> list[str]:
        first = np.flatnonzero(self.present[:2000])[:5] if column == self.variable else range(5)
        given = self.columns[column]
        return [cells.text_of(given[int(at)].as_py()) for at in first if at < len(given)]

    def _texts(self) -> list[str]:
        return []
