"""What a study holds, whether that is read from its files or made from another's by a view."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stook.core.model.arrays import Ints
from stook.core.model.block import END, Block, Variable, as_index
from stook.core.model.run_ends import extended
from stook.core.model.studies.design import Design


@dataclass(frozen=True)
class Outline:
    """Where a variable's values are. Each array has an entry for every case of the design."""

    part: Ints
    """−1 for a case that lacks the variable."""
    first_time: Ints
    cells: Ints

    def of(self, cases: Ints) -> "Outline":
        """The outline of some rising cases."""
        at = as_index(cases)
        return Outline(self.part[at], self.first_time[at], self.cells[at])

    def season_days(self, variable: Variable, cases: Ints, times: Ints) -> Ints:
        """The times of these cells as days of their cases' seasons; `END` stays `END`."""
        if variable.clock != "date":
            return times
        first = self.first_time[cases]
        return np.where(times == END, END, times - np.where(first == END, 0, first))


class Contents(ABC):
    """A design, its observations, and its simulations, which are read a *part* at a time."""

    design: Design
    variables: dict[str, Variable]
    most_members: dict[str, int]
    """Each model's largest number of members in a case."""
    notes: tuple[str, ...] = ()
    """What a view had to leave out."""

    def __init__(self) -> None:
        self._outlines: dict[str, Outline] = {}
        self._observations: dict[str, pd.DataFrame] = {}
        self._parts: dict[str, list[int]] = {}
        self._lock = threading.RLock()  # or each thread that reads a part would make its own

    @abstractmethod
    def raw_part(self, variable: str, part: int) -> list[Block]:
        """Return one part's blocks, in which no run is carried past its end."""

    @abstractmethod
    def _outline(self, variable: str) -> Outline: ...

    @abstractmethod
    def _observations_of(self, variable: str) -> pd.DataFrame: ...

    def outline(self, variable: str) -> Outline:
        with self._lock:
            if variable not in self._outlines:
                self._outlines[variable] = self._outline(variable)
        return self._outlines[variable]

    def observations_of(self, variable: str) -> pd.DataFrame:
        with self._lock:
            if variable not in self._observations:
                self._observations[variable] = self._observations_of(variable)
        return self._observations[variable]

    def parts(self, variable: str) -> list[int]:
        if variable not in self._parts:
            cases = np.bincount(self.outline(variable).part + 1)[1:]
            self._parts[variable] = np.flatnonzero(cases).tolist()
        return self._parts[variable]

    def part(self, variable: str, part: int) -> list[Block]:
        """Return one part's blocks, with runs carried past their end by the variable's rule."""
        blocks, about = self.raw_part(variable, part), self.variables[variable]
        if not (about.clock and about.after_end):
            return blocks
        seen = self.observations_of(variable)
        cases, times = seen["case"].to_numpy(), seen["time"].to_numpy()
        here = self.outline(variable).part[cases] == part
        return [extended(block, about.after_end, cases[here], times[here]) for block in blocks]

    def blocks(self, variable: str) -> Iterator[Block]:
        for part in self.parts(variable):
            yield from self.part(variable, part)
