"""Writing a study's folder, one block at a time."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from stook.core.model.arrays import Ints
from stook.core.model.block import Block, Variable, joined
from stook.core.model.studies.design import Design

from .layout import BLOCKS, DESIGN_TABLES, OBSERVATIONS, StudyManifest, VariableFile
from .reading import StudyFiles

PART_VALUES = 2_000_000
"""A part closes once it has this many values."""


@dataclass
class BlockWriter:
    """Writes each variable's blocks to a file, but for those that it has room to hold."""

    folder: Path
    room: int
    """How many more values may be held in memory."""
    held: dict[str, list[list[Block]]] = field(default_factory=dict)
    models: dict[str, int] = field(default_factory=dict)

    def write(self, variable: Variable, blocks: Iterable[Block]) -> VariableFile:
        path, size = self.folder / f"variable-{len(self.held)}.parquet", 0
        held = self.held[variable.name] = []
        options = {"compression": "lz4", "use_dictionary": False, "write_statistics": False}
        with pq.ParquetWriter(path, BLOCKS, write_page_checksum=True, **options) as file:
            for part in _in_parts(blocks):
                values = sum(block.values.size for block in part)
                size, self.room = size + values, self.room - values
                if self.room > 0:
                    held.append(part)
                else:
                    file.write_table(_as_table(part), row_group_size=len(part))
                for block in part:
                    for model, count in zip(block.models, block.counts.tolist(), strict=True):
                        self.models[model] = max(count, self.models.get(model, 0))
        return VariableFile(variable, path.name, size)


def write_tables(folder: Path, design: Design, observations: pd.DataFrame) -> None:
    observations.to_parquet(folder / OBSERVATIONS, index=False)
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    for name, file in DESIGN_TABLES.items():
        table = pa.Table.from_pandas(getattr(design, name)).combine_chunks()
        with (
            (folder / file).open("wb") as stream,
            pa.ipc.new_file(stream, table.schema, options=options) as writer,
        ):
            writer.write_table(table)


class HeldFiles(StudyFiles):
    """The contents of a study whose tables and first parts were never written."""

    def __init__(
        self,
        writer: BlockWriter,
        manifest: StudyManifest,
        design: Design,
        observations: pd.DataFrame,
    ) -> None:
        super().__init__(writer.folder, manifest)
        self.held, self.design, self.observations = writer.held, design, observations

    def raw_part(self, variable: str, part: int) -> list[Block]:
        held = self.held[variable]
        return held[part] if part < len(held) else super().raw_part(variable, part - len(held))

    def _cells(self, variable: str) -> Iterator[tuple[Ints, Ints]]:
        for part in self.held[variable]:
            yield np.concatenate([b.cases for b in part]), np.concatenate([b.times for b in part])
        yield from super()._cells(variable)


def _as_table(blocks: list[Block]) -> pa.Table:
    """Neighbouring blocks mostly share their array of members, which is then converted once."""
    shared = {id(block.members): block.members for block in blocks}
    texts = {key: pa.array(members, pa.string()) for key, members in shared.items()}
    members = [texts[id(block.members)] for block in blocks]
    columns = {name: [getattr(block, name) for block in blocks] for name in BLOCKS.names}
    columns["members"] = _lists(members)
    columns["values"] = _lists([pa.array(block.values.ravel()) for block in blocks])
    return pa.table(columns, BLOCKS)


def _lists(arrays: list[pa.Array]) -> pa.Array:
    """The arrays as a column of lists. A single one is not copied."""
    whole = pa.concat_arrays(arrays) if arrays[1:] else arrays[0]
    return pa.ListArray.from_arrays(np.cumsum([0, *map(len, arrays)]), whole)


def _in_parts(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    part, size = [], 0
    for block in itertools.chain.from_iterable(map(_cut, blocks)):
        part.append(block)
        size += block.values.size
        if size >= PART_VALUES:
            yield joined(part)
            part, size = [], 0
    if part:
        yield joined(part)


def _cut(block: Block) -> Iterator[Block]:
    """The block in pieces of whole cases, each with no more of them than fill a part."""
    cases, times = (np.asarray(each, np.int32) for each in (block.cases, block.times))
    block = replace(block, cases=cases, times=times, values=np.asarray(block.values, np.float64))
    start, cells = 0, -(-PART_VALUES // block.values.shape[1])
    while start + cells < len(cases):
        stop = int(cases.searchsorted(cases[start + cells - 1], "right"))
        yield block.at(slice(start, stop))
        start = stop
    if start < len(cases):
        yield block.at(slice(start, None))
