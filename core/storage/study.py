"""A study on disk, or a view of one: its design, simulations and observations."""

import functools
import itertools
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from natsort import natsorted

from stook.core.compute.codec import fingerprint
from stook.core.model.arrays import Ints, Mask
from stook.core.model.block import Block, Variable
from stook.core.model.errors import NotFoundError
from stook.core.model.studies.design import Design
from stook.core.model.studies.operations import Operations
from stook.core.model.variables import KNOWN

from .contents import Contents, Outline
from .revision import FORMAT, RevisionFolder
from .study_files.format_1 import Format1Files
from .study_files.layout import StudyManifest, observations_table
from .study_files.reading import StudyFiles
from .study_files.writing import BlockWriter, HeldFiles, write_tables
from .views import viewed
from .views.filtered import Filtered

_HELD_VALUES = 70_000_000


@dataclass(frozen=True)
class Study(RevisionFolder[StudyManifest]):
    """A case is a row of `design.cases`. A variable is read a *part*, of whole cases, at a time."""

    manifest_type = StudyManifest

    operations: Operations = field(default_factory=Operations)
    of_baselines: bool = False
    """Whether the baselines stand in place of the changes from them."""
    subset: bytes = b""
    """What `only` was given, as bits."""
    kept: tuple[str, ...] = ()
    """The only variables to show, if any are named."""

    def under(self, operations: Operations) -> Self:
        """Return a view with these operations added to its own. Bad ones raise `StookError`."""
        if operations and self.subset:
            raise ValueError("Operations come before `only`, whose cases they would number anew")
        view = replace(self, operations=self.operations + operations) if operations else self
        _ = view._contents
        return view

    def only(self, cases: Mask) -> Self:
        """Return a view of some of this one's cases, numbered anew."""
        chosen = self._subset(self._operated) if self.subset else np.ones(len(cases), bool)
        chosen[chosen] = cases
        return replace(self, subset=np.packbits(chosen).tobytes())

    def _subset(self, of: Contents) -> Mask:
        return np.unpackbits(np.frombuffer(self.subset, np.uint8))[: len(of.design.cases)] > 0

    @property
    def is_view(self) -> bool:
        return bool(self.operations or self.subset or self.kept)

    @property
    def whole(self) -> Self:
        """The study itself, under no operation."""
        return replace(self, operations=Operations(), of_baselines=False, subset=b"", kept=())

    def baselines(self) -> Self:
        """Return the view in which each change is replaced by the baseline that it is from."""
        return replace(self, of_baselines=True)

    @property
    def digest(self) -> str:
        """A hash of the content, and of the operations."""
        stored, view = self.manifest.digest, (self.operations, self.of_baselines, self.subset)
        return fingerprint(stored, *view, self.kept) if self.is_view else stored

    def __getstate__(self) -> dict[str, object]:
        """A study travels as its place and its operations, without what it has read."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @functools.cached_property
    def _files(self) -> StudyFiles:
        return _opened(self.whole, self.manifest.digest)

    @functools.cached_property
    def _operated(self) -> Contents:
        if not self.operations:
            return self._files
        return _viewed(replace(self, subset=b""), self.manifest.digest)

    @functools.cached_property
    def _contents(self) -> Contents:
        if not self.subset:
            return self._operated
        every_model = np.ones(len(self._operated.most_members), bool)
        return Filtered(self._operated, self._subset(self._operated), every_model)

    @property
    def design(self) -> Design:
        return self._contents.design

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what the operations had to leave out."""
        return self._contents.notes

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(self.most_members)

    @property
    def most_members(self) -> dict[str, int]:
        """Each model's largest number of members in a case."""
        return self._contents.most_members

    @property
    def variables(self) -> dict[str, Variable]:
        """The simulated variables, by name."""
        every = self._contents.variables
        return {name: every[name] for name in every if name in self.kept} if self.kept else every

    def variable(self, name: str) -> Variable:
        """Return a simulated variable, or raise `NotFoundError`."""
        if name not in self.variables:
            where = " in these cases" * (name in self._files.variables)
            known = ", ".join(self.variables)
            raise NotFoundError(f'No model simulates "{name}"{where}. The variables are: {known}.')
        return self.variables[name]

    def leading_variables(self) -> list[str]:
        """Return the variables in order of interest: yield, then those observed, then the known."""
        observed = set(self._files.observations["variable"].cat.categories)
        return sorted(
            self.variables, key=lambda v: (v != "yield", v not in observed, v not in KNOWN)
        )

    @functools.cached_property
    def cases(self) -> pd.DataFrame:
        """`Design.by_label`, which is not for a wide study."""
        return self.design.by_label()

    def observations_of(self, variable: str) -> pd.DataFrame:
        """Return the rows of `observations` that are of one variable."""
        if self.is_view and variable not in self.variables:
            return self._files.observations_of(variable)[:0]
        return self._contents.observations_of(variable)

    @functools.cached_property
    def observations(self) -> pd.DataFrame:
        """Those of the design's cases, by case, variable, time, value, sd (or NaN), unit and clock.

        Repeats are replicates. `echo` marks a model's copy of an observation, which the original
        replaces. A view has only those of the variables that it simulates.
        """
        if self.is_view:
            return pd.concat(map(self.observations_of, self.variables), ignore_index=True)
        every = self._files.observations.drop(columns="label")
        return every[every["case"] >= 0] if len(self.unmatched) else every

    @property
    def stored_observations(self) -> pd.DataFrame:
        """The whole study's, matched or not, as `write_study` takes them."""
        return self._files.observations

    @functools.cached_property
    def unmatched(self) -> pd.DataFrame:
        """The observations of cases that no model simulates, with their labels as `case`.

        A view has none, since nothing is known of those cases.
        """
        every = self._files.observations[: 0 if self.is_view else None]
        rows = every[every["case"] < 0]
        return rows.assign(case=rows["label"].astype("str")).drop(columns="label")

    def outline(self, variable: str) -> Outline:
        """Return which part holds each case, with its first time and its number of cells."""
        return self._contents.outline(self.variable(variable).name)

    def cases_of(self, variable: str) -> Ints:
        """Return the cases that have the variable, rising."""
        return np.flatnonzero(self.outline(variable).part >= 0)

    def size(self, variable: str) -> int:
        """Return how many values the variable has at most."""
        return int(self.outline(variable).cells.sum()) * sum(self.most_members.values())

    def parts(self, variable: str) -> list[int]:
        """Return the numbers of the variable's parts. A view's may have gaps."""
        return self._contents.parts(self.variable(variable).name)

    def part_of(self, variable: str, case: int) -> int:
        if (part := int(self.outline(variable).part[case])) < 0:
            label = self.design.label(case)
            raise NotFoundError(f'No model simulates "{variable}" in the case "{label}".')
        return part

    def raw_part(self, variable: str, part: int) -> list[Block]:
        """Return one part's blocks, as they were imported. In a view there may be none."""
        return self._contents.raw_part(self.variable(variable).name, part)

    def part(self, variable: str, part: int) -> list[Block]:
        """Return one part's blocks, with runs carried past their end by the variable's rule."""
        return self._contents.part(self.variable(variable).name, part)

    def blocks(self, variable: str) -> Iterator[Block]:
        return self._contents.blocks(self.variable(variable).name)

    def block(self, variable: str, case: int | str) -> Block:
        """Return the cells of one case, given by its number or its label."""
        case = self.design.case_named(case) if isinstance(case, str) else case
        for block in self.part(variable, self.part_of(variable, case)):
            if len((own := block.between(case, case)).cases):
                return own
        raise NotFoundError(f'These models have no "{variable}" in "{self.design.label(case)}".')


@dataclass(frozen=True)
class TemporaryStudy(Study):
    """A study that lasts one command. Its tables and first parts stay in memory."""

    held: HeldFiles = field(kw_only=True)

    @functools.cached_property
    def manifest(self) -> StudyManifest:
        return self.held.manifest

    @functools.cached_property
    def _files(self) -> StudyFiles:
        return self.held

    @functools.cached_property
    def _operated(self) -> Contents:
        return viewed(self.held, self.operations, self.of_baselines)


@functools.lru_cache(maxsize=4)
def _opened(study: Study, digest: str) -> StudyFiles:
    """A study's files, whose tables every click would otherwise read again."""
    kind = Format1Files if study.manifest.format == 1 else StudyFiles
    return kind(study.folder, study.manifest)


@functools.lru_cache(maxsize=3)
def _viewed(study: Study, digest: str) -> Contents:
    return viewed(study._files, study.operations, study.of_baselines)


def write_study(
    folder: Path,
    simulations: Iterable[tuple[Variable, Iterable[Block]]],
    observations: pd.DataFrame | None,
    design: Design,
    temporary: bool = False,
) -> Study:
    """Store a study, taking one block at a time. Blocks may be of any size.

    `observations` are as `observations_table` takes them. The design's `models` may lack some.
    """
    folder.mkdir(parents=True, exist_ok=True)
    writer = BlockWriter(folder, room=_HELD_VALUES if temporary else 0)
    variables = tuple(itertools.starmap(writer.write, simulations))
    models = dict(natsorted(writer.models.items()))
    traits = design.models.reindex(pd.Index(list(models), "str", name="model"))
    design, seen = replace(design, models=traits), observations_table(observations, design)
    # A temporary study isn't hashed, so it shares no cached result with any other.
    stated = models, variables, design.naming, design.opens_with
    manifest = StudyManifest(FORMAT, secrets.token_hex(), *stated)
    if temporary:
        return TemporaryStudy(folder, held=HeldFiles(writer, manifest, design, seen))
    write_tables(folder, design, seen)
    (study := Study(folder)).write_manifest(manifest)
    return study
