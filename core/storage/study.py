"""A study on disk: simulations, observations and facts about cases.

Its folder holds `manifest.json`, `observations.parquet`, `cases.parquet`, and one Parquet file
a variable with one row a block. Nothing reads a whole study: a file is read a *part* (a row
group of neighbouring cases) at a time.
"""

import functools
import itertools
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from natsort import natsorted
from pydantic import TypeAdapter

from stook.core.model.block import Block, Variable
from stook.core.model.errors import DamagedError, NotFoundError
from stook.core.model.variables import KNOWN

from .revision import FORMAT, MANIFEST, Manifest, RevisionFolder

# A part closes at this weight: its values, plus the pairs of models that comparing it yields.
_PART_WEIGHT = 2_000_000
_HELD_VALUES = 70_000_000
_BLOCKS = pa.schema(
    {
        "case": pa.string(),
        "times": pa.list_(pa.int32()),
        "models": pa.list_(pa.string()),
        "counts": pa.list_(pa.int64()),
        "members": pa.list_(pa.string()),
        "values": pa.large_list(pa.field("element", pa.float64(), nullable=False)),
    }
)
_OBSERVATIONS = {"case": "str", "variable": "str", "time": "int32", "value": "f8", "sd": "f8"}
_OBSERVATIONS |= {"unit": "str", "clock": "str", "echo": "bool"}


@dataclass(frozen=True)
class VariableFile:
    """Where a variable's blocks are."""

    variable: Variable
    file: str
    parts: tuple[tuple[str, ...], ...]
    """The cases in each part."""
    size: int
    """How many values."""


@dataclass(frozen=True)
class StudyManifest(Manifest):
    models: dict[str, int]
    """Each model's largest number of members."""
    variables: tuple[VariableFile, ...]


@dataclass(frozen=True)
class Study(RevisionFolder[StudyManifest]):
    schema = TypeAdapter(StudyManifest)

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(self.manifest.models)

    @property
    def variables(self) -> dict[str, Variable]:
        """The simulated variables, by name."""
        return {s.variable.name: s.variable for s in self.manifest.variables}

    @functools.cached_property
    def observations(self) -> pd.DataFrame:
        """The observations, by case, variable, time, value, sd (or NaN), unit and clock.

        Repeats are replicates. `echo`, if it is there, marks a model's copy of an observation,
        which the original replaces.
        """
        return self._table("observations")

    @functools.cached_property
    def cases(self) -> pd.DataFrame:
        """Covariates, indexed by every simulated case in order."""
        return self._table("cases").set_index("case")

    def leading_variables(self) -> list[str]:
        """Return the variables in order of interest: yield, then those observed, then the known."""
        observed = set(self.observations["variable"].unique())
        return sorted(
            self.variables, key=lambda v: (v != "yield", v not in observed, v not in KNOWN)
        )

    def variable_file(self, variable: str) -> VariableFile:
        """Return where a variable is stored, or raise `NotFoundError`."""
        for stored in self.manifest.variables:
            if stored.variable.name == variable:
                return stored
        known = ", ".join(self.variables)
        raise NotFoundError(f'No model simulates "{variable}". The variables are: {known}.')

    def cases_of(self, variable: str) -> list[str]:
        return [case for part in self.variable_file(variable).parts for case in part]

    def part_of(self, variable: str, case: str) -> int:
        for part, cases in enumerate(self.variable_file(variable).parts):
            if case in cases:
                return part
        raise NotFoundError(f'No model simulates "{variable}" in the case "{case}".')

    def observations_of(self, variable: str) -> pd.DataFrame:
        return self.observations[self.observations["variable"] == variable]

    def raw_part(self, variable: str, part: int) -> list[Block]:
        """Return one part's blocks, exactly as they were imported."""
        path = self.folder / self.variable_file(variable).file
        try:  # a disk can change a bit without a trace in the file's dates
            file = pq.ParquetFile(path, page_checksum_verification=True)
            table = file.read_row_group(part, use_threads=False)
        except (OSError, pa.ArrowInvalid) as error:
            raise DamagedError(f"This study is damaged: {path.name} can't be read.") from error
        columns = [_split(table[name].chunk(0)) for name in _BLOCKS.names[1:]]
        return [
            Block(case, times, tuple(models), counts, members, values.reshape(len(times), -1))
            for case, times, models, counts, members, values in zip(
                table["case"].to_pylist(), *columns, strict=True
            )
        ]

    def part(self, variable: str, part: int) -> list[Block]:
        """Return one part's blocks, with runs carried past their end by the variable's rule."""
        rule, seen = self.variable_file(variable).variable.after_end, self.observations_of(variable)
        seen = seen[seen["case"].isin(self.variable_file(variable).parts[part])]
        times = defaultdict(list)
        for case, time in zip(seen["case"].tolist(), seen["time"].tolist(), strict=True):
            times[case].append(time)
        return [block.extended(rule, times[block.case]) for block in self.raw_part(variable, part)]

    def blocks(self, variable: str) -> Iterator[Block]:
        for part in range(len(self.variable_file(variable).parts)):
            yield from self.part(variable, part)

    def block(self, variable: str, case: str) -> Block:
        return next(b for b in self.part(variable, self.part_of(variable, case)) if b.case == case)


@dataclass(frozen=True)
class TemporaryStudy(Study):
    """A study that lasts one command. Its first parts stay in memory, and are never written."""

    held: dict[str, list[list[Block]]]

    @property
    def digest(self) -> str:
        """It isn't hashed, so nothing is cached for it."""
        return secrets.token_hex()

    def write_manifest(self, manifest: StudyManifest) -> None:
        (self.folder / MANIFEST).write_bytes(self.schema.dump_json(manifest))

    def raw_part(self, variable: str, part: int) -> list[Block]:
        held = self.held.get(variable, [])
        return held[part] if part < len(held) else super().raw_part(variable, part - len(held))


def _split(lists: pa.Array) -> list[np.ndarray]:
    """Return each list of an Arrow column as an array."""
    if lists.type.value_type == pa.string():  # names repeat, and each text that is made costs
        coded = lists.values.dictionary_encode()
        flat = coded.dictionary.to_numpy(zero_copy_only=False).take(coded.indices.to_numpy())
    else:
        flat = lists.values.to_numpy()
    return [flat[start:stop] for start, stop in itertools.pairwise(lists.offsets.to_pylist())]


def write_study(
    folder: Path,
    simulations: Iterable[tuple[Variable, Iterable[Block]]],
    observations: pd.DataFrame | None = None,
    cases: pd.DataFrame | None = None,
    temporary: bool = False,
) -> Study:
    """Store a study, taking one block at a time. Give a variable's cases in natural order.

    `observations` and `cases` are as `Study` returns them; `cases` may lack some.
    """
    folder.mkdir(parents=True, exist_ok=True)
    writer = _Writer(folder, room=_HELD_VALUES if temporary else 0)
    variables = tuple(itertools.starmap(writer.write, simulations))
    seen = pd.DataFrame(observations).reindex(columns=list(_OBSERVATIONS))
    seen = seen.fillna({"echo": 0}).astype(_OBSERVATIONS)
    seen.to_parquet(folder / "observations.parquet", index=False)
    names = natsorted({case for stored in variables for part in stored.parts for case in part})
    facts = pd.DataFrame(cases).reindex(pd.Index(names, name="case"))
    facts.reset_index().to_parquet(folder / "cases.parquet", index=False)
    study = TemporaryStudy(folder, writer.held) if temporary else Study(folder)
    study.write_manifest(
        StudyManifest(FORMAT, "", dict(natsorted(writer.models.items())), variables)
    )
    return study


@dataclass
class _Writer:
    folder: Path
    room: int
    """How many more values may be held in memory."""
    held: dict[str, list[list[Block]]] = field(default_factory=dict)
    models: dict[str, int] = field(default_factory=dict)

    def write(self, variable: Variable, blocks: Iterable[Block]) -> VariableFile:
        path, parts, size = self.folder / f"variable-{len(self.held)}.parquet", [], 0
        held = self.held[variable.name] = []
        options = {"compression": "lz4", "use_dictionary": False, "write_statistics": False}
        with pq.ParquetWriter(path, _BLOCKS, write_page_checksum=True, **options) as file:
            for part in _in_parts(blocks):
                values = sum(block.values.size for block in part)
                size, self.room = size + values, self.room - values
                if self.room > 0:
                    held.append(part)
                else:
                    file.write_table(_as_table(part), row_group_size=len(part))
                parts.append(tuple(block.case for block in part))
                for block in part:
                    for model, count in zip(block.models, block.counts.tolist(), strict=True):
                        self.models[model] = max(count, self.models.get(model, 0))
        return VariableFile(variable, path.name, tuple(parts), size)


def _as_table(blocks: list[Block]) -> pa.Table:
    """Neighbouring blocks mostly share their array of members, which is then converted once."""
    shared = {id(block.members): block.members for block in blocks}
    texts = {key: pa.array(members, pa.string()) for key, members in shared.items()}
    members = [texts[id(block.members)] for block in blocks]
    offsets = np.cumsum([0, *map(len, members)])
    columns = {name: [getattr(block, name) for block in blocks] for name in _BLOCKS.names}
    columns["members"] = pa.ListArray.from_arrays(offsets, pa.concat_arrays(members))
    columns["values"] = [block.values.ravel() for block in blocks]
    return pa.table(columns, _BLOCKS)


def _in_parts(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    part, weight = [], 0
    for block in blocks:
        part.append(block)
        weight += block.values.size + len(block.times) * len(block.models) ** 2
        if weight >= _PART_WEIGHT:
            yield part
            part, weight = [], 0
    if part:
        yield part
