"""Some of a study's cases and models."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd

from stook.core.model.arrays import Mask
from stook.core.model.block import Block, as_index
from stook.core.storage.contents import Contents, Outline


class Filtered(Contents):
    """The chosen cases, numbered anew. Its parts are the source's, cut down."""

    def __init__(self, source: Contents, cases: Mask, models: Mask) -> None:
        super().__init__()
        self.source, self.source_cases, self.notes = source, np.flatnonzero(cases), source.notes
        self.renumbered = np.full(len(cases), -1, np.int32)
        self.renumbered[self.source_cases] = np.arange(len(self.source_cases))
        self.most_members = dict(itertools.compress(source.most_members.items(), models))
        self.design = source.design.cut(self.source_cases, list(self.most_members))
        self.variables = {name: v for name, v in source.variables.items() if self.parts(name)}

    def raw_part(self, variable: str, part: int) -> list[Block]:
        return list(filter(None, map(self._cut, self.source.raw_part(variable, part))))

    def part(self, variable: str, part: int) -> list[Block]:
        return list(filter(None, map(self._cut, self.source.part(variable, part))))

    def _cut(self, block: Block) -> Block | None:
        cases = self.renumbered.take(block.cases)
        cells = np.flatnonzero(cases >= 0)
        runs = np.repeat([model in self.most_members for model in block.models], block.counts)
        if not (len(cells) and runs.any()):
            return None
        return replace(block, cases=cases).at(as_index(cells)).with_runs(runs)

    def _outline(self, variable: str) -> Outline:
        return self.source.outline(variable).of(self.source_cases)

    def _observations_of(self, variable: str) -> pd.DataFrame:
        seen = self.source.observations_of(variable)
        cases = self.renumbered.take(seen["case"].to_numpy())
        at = as_index(np.flatnonzero(cases >= 0))
        return seen.iloc[at].reset_index(drop=True).assign(case=cases[at])
